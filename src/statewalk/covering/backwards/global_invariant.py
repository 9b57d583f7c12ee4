"""What holds everywhere: guessed from what was seen, and kept if nothing breaks it (Houdini)."""

from collections.abc import Iterable
from math import inf
from typing import Any

from statewalk.covering.backwards.boxes import Boxes
from statewalk.covering.backwards.quantities import LARGEST_NUMBER, GlobalInvariant
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.tree import (
    Apply,
    Constant,
    Expression,
    Name,
    apply,
    names_in,
    negated,
)
from statewalk.semantics.data.arguments import Row
from statewalk.semantics.data.slicing import TransitionSystem


def global_invariant(system: TransitionSystem, seen: Iterable[Row]) -> GlobalInvariant:
    """True by induction, provided that the start is among the values `seen`."""
    guesses = [*_guesses(system, seen)]
    writers: dict[str, list[int]] = {name: [] for name in system.variables}
    for number, transition in enumerate(system.transitions):
        for name in transition.updates:
            writers[name].append(number)
    while True:
        boxes = Boxes(system, invariant := _invariant_of(system, guesses))
        kept = [
            guess
            for guess in guesses
            if not any(
                boxes.enabling(
                    transition, negated(substituted(guess, system.transitions[transition].updates))
                )
                for name in names_in(guess)
                for transition in writers[name]
            )
        ]
        if kept == guesses:
            return invariant
        guesses = kept


def _guesses(system: TransitionSystem, seen: Iterable[Row]) -> Iterable[Expression]:
    columns = map(set, zip(*seen, strict=True))
    for (name, (domain, _)), values in zip(system.variables.items(), columns, strict=True):
        if domain.kind is int:
            ends = (">=", min(values), domain.low), ("<=", max(values), domain.high)
            for side, end, typed in ends:
                if end != typed and abs(end) <= LARGEST_NUMBER:
                    yield apply(side, Name(name), end)
        elif domain.kind is bool:
            yield from [Name(name)] * (False not in values)
            yield from [negated(Name(name))] * (True not in values)
        else:
            yield from (apply("!=", Name(name), c) for c in domain.choices if c not in values)


def _invariant_of(system: TransitionSystem, facts: Iterable[Expression]) -> GlobalInvariant:
    lows: dict[str, Any] = {}
    highs: dict[str, Any] = {}
    for name, (domain, _) in system.variables.items():
        if domain.kind is int:
            lows[name] = _if_small(min(domain.choices, default=domain.low), -inf)
            highs[name] = _if_small(max(domain.choices, default=domain.high), inf)
    truths: dict[Expression, bool] = {}
    for fact in facts:
        match fact:
            case Apply(">=", (Name(name), Constant(end))):
                lows[name] = end
            case Apply("<=", (Name(name), Constant(end))):
                highs[name] = end
            case Name():
                truths[fact] = True
            case _:
                truths[negated(fact)] = False
    return GlobalInvariant({name: (lows[name], highs[name]) for name in lows}, truths)


def _if_small(end: Any, otherwise: float) -> Any:
    return otherwise if end is None or abs(end) > LARGEST_NUMBER else end
