"""What holds everywhere: guessed from the configurations seen, and kept if no move breaks it."""

from collections.abc import Iterable
from math import inf
from typing import Any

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
from statewalk.paths.arguments import Row
from statewalk.paths.backwards.boxes import Boxes
from statewalk.paths.backwards.quantities import LARGEST_NUMBER, Known
from statewalk.paths.slicing import TransitionSystem


def known_of(system: TransitionSystem, seen: Iterable[Row]) -> Known:
    """True by induction, provided that the start is among the values `seen`."""
    guesses = [*_guesses(system, seen)]
    writers: dict[str, list[int]] = {name: [] for name in system.variables}
    for number, move in enumerate(system.moves):
        for name in move.updates:
            writers[name].append(number)
    while True:
        boxes = Boxes(system, known := _known(system, guesses))
        kept = [
            guess
            for guess in guesses
            if not any(
                boxes.enabling(move, negated(substituted(guess, system.moves[move].updates)))
                for move in writers[names_in(guess)[0]]
            )
        ]
        if kept == guesses:
            return known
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


def _known(system: TransitionSystem, facts: Iterable[Expression]) -> Known:
    ends: dict[str, list[Any]] = {}
    for name, (domain, _) in system.variables.items():
        if domain.kind is int:
            typed: list[Any] = sorted(domain.choices)
            typed = typed or [domain.low, domain.high]
            ends[name] = [_modest(typed[0], -inf), _modest(typed[-1], inf)]
    truths: dict[Expression, bool] = {}
    for fact in facts:
        match fact:
            case Apply(">=" | "<=" as side, (Name(name), Constant(end))):
                ends[name][side == "<="] = end
            case Name():
                truths[fact] = True
            case _:
                truths[negated(fact)] = False
    return Known({name: (low, high) for name, (low, high) in ends.items()}, truths)


def _modest(end: Any, otherwise: float) -> Any:
    return otherwise if end is None or abs(end) > LARGEST_NUMBER else end
