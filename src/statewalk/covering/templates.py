"""The templates of an invariant: sums to bound, with thresholds for widening, and predicates."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from statewalk.covering.goals import Goal
from statewalk.model.expressions.evaluate import defined
from statewalk.model.expressions.linear import (
    Weights,
    comparisons,
    gap,
    in_lowest_terms,
    kind_of,
    linear,
)
from statewalk.model.expressions.operators import COMPARISONS
from statewalk.model.expressions.tree import (
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    names_in,
    parts,
)
from statewalk.semantics.data.slicing import TransitionSystem

_MOST_PAIRED = 5
"""With no more numbers than this, the sum and difference of each pair is bounded (octagons)."""
_MOST_ATOMS = 8


class Templates(NamedTuple):
    sums: Mapping[Weights, list[int]]
    """Each with its likely bounds, which are the thresholds."""
    atoms: Sequence[Expression]
    """Comparisons of numbers that are not of sums."""


def templates_for(
    system: TransitionSystem, goals: Sequence[Goal], names: Sequence[str]
) -> Templates:
    """For proofs about these goals."""
    numbers = [name for name in names if system.variables[name].domain.kind is int]
    if not numbers:
        return Templates({}, [])
    thresholds: dict[Weights, set[int]] = {((name, 1),): {0} for name in numbers}
    if len(numbers) <= _MOST_PAIRED:
        for first, second in combinations(sorted(numbers), 2):
            thresholds |= {((first, 1), (second, sign)): {0} for sign in (1, -1)}
    for expression, threshold in _bounded(system, goals, numbers):
        form = linear(expression)
        if form and (own := [(name, w) for name, w in form.weights if name in numbers]):
            weights, divisor = in_lowest_terms(tuple(own))
            thresholds.setdefault(weights, {0}).add((threshold - form.constant) // divisor)
    steps = [_steps(transition.updates, numbers) for transition in system.transitions]
    for weights in _linked(steps, numbers):
        thresholds.setdefault(weights, set()).update(
            *(thresholds[((name, 1),)] for name, _ in weights)
        )
    strides = {name: {0, *(each.get(name, 0) for each in steps)} for name in numbers}
    sums = {
        weights: sorted(
            {
                threshold + weight * stride + beside
                for threshold in near
                for name, weight in weights
                for stride in strides[name]
                for beside in (-1, 0, 1)
            }
        )
        for weights, near in thresholds.items()
    }
    return Templates(sums, [*dict.fromkeys(_other_atoms(system, goals, names))][:_MOST_ATOMS])


def _bounded(
    system: TransitionSystem, goals: Sequence[Goal], numbers: Sequence[str]
) -> Iterator[tuple[Expression, int]]:
    """Numbers that the model compares, divides or assigns, each with a value that it stands by."""
    conditions = enumerate(transition.condition for transition in system.transitions)
    for number, condition in (*conditions, *(each for goal in goals for each in goal.disjuncts)):
        for part in parts(condition):
            match part:
                case Apply("%", (dividend, _)):
                    yield dividend, 0
                case Apply(operator, (left, _)) if operator in COMPARISONS:
                    if kind_of(left, system.domains(number)) is int:
                        yield gap(part), 0
    for transition in system.transitions:
        for name in (name for name in numbers if name in transition.updates):
            for part in parts(transition.updates[name]):
                if isinstance(part, Constant) and part.kind is int:
                    yield Name(name), int(part.value)


def _steps(updates: Mapping[str, Expression], numbers: Sequence[str]) -> dict[str, int]:
    """The constants that a transition adds."""
    forms = ((name, linear(updates[name])) for name in numbers if name in updates)
    return {name: form.constant for name, form in forms if form and (name, 1) in form.weights}


def _linked(steps: Sequence[Mapping[str, int]], numbers: Sequence[str]) -> Iterator[Weights]:
    """Sums that some transitions leave as they are.

    They are a variable plus all that it trades with, as `sold` does with each kind in stock,
    and the difference of two that move together.
    """
    for name in numbers:
        moving = [each for each in steps if each.get(name)]
        if others := {other for each in moving for other in each if each[other] == -each[name]}:
            yield tuple((each, 1) for each in sorted({name, *others}))
        for other in numbers:
            together = sum(each.get(other) == each[name] for each in moving)
            if name < other and 2 * together >= len(moving) > 0:
                yield (name, 1), (other, -1)


def _other_atoms(
    system: TransitionSystem, goals: Sequence[Goal], names: Sequence[str]
) -> Iterator[Expression]:
    for transition, predicate in (each for goal in goals for each in goal.disjuncts):
        for atom in comparisons(system.condition(transition, predicate)):
            plain = set(names_in(atom)) <= set(names) and defined(atom) == TRUE
            if plain and kind_of(atom.operands[0], system.domains(transition)) is int:
                yield from [] if linear(gap(atom)) else [atom]
