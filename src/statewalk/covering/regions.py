"""Sets of valuations, given by ranges, remainders, linear relations and the model's own atoms."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from math import gcd

from statewalk.covering.templates import Templates
from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.linear import Weights, in_lowest_terms, weighted_sum
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import (
    TRUE,
    Constant,
    Expression,
    Name,
    any_of,
    apply,
    negated,
)

_MOST_VALUES = 8
_WIDENING_DELAY = 2
"""How often a bound moves just as far as it must, before it starts to jump."""


class Widening(Enum):
    """How far a bound moves to take in a point."""

    NONE = "just as far as it must"
    THRESHOLDS = "to the next threshold, if it keeps moving"
    SIGNS = "to zero, or else without end"


@dataclass(slots=True)
class _StridedInterval:
    """The values of one sum: between two bounds, and a multiple of `stride` from `anchor`."""

    anchor: int
    low: int | None
    high: int | None
    stride: int = 0
    steps_grown: int = 0

    @classmethod
    def at(cls, value: int) -> "_StridedInterval":
        return cls(anchor=value, low=value, high=value)

    def add(self, value: int, thresholds: list[int], widening: Widening) -> None:
        self.stride = gcd(self.stride, value - self.anchor)
        jump = (
            thresholds
            if widening is Widening.THRESHOLDS and self.steps_grown >= _WIDENING_DELAY
            else None
        )
        jump = [0] if widening is Widening.SIGNS else jump
        if self.low is not None and value < self.low:
            self.low = [None, *jump][bisect_right(jump, value)] if jump else value
        elif self.high is not None and value > self.high:
            self.high = [*jump, None][bisect_left(jump, value)] if jump else value
        else:
            return
        self.steps_grown += widening is not Widening.NONE

    def facts(self, total: Expression) -> Iterator[Expression]:
        if self.stride == 0:
            yield apply("==", total, self.anchor)
            return
        if self.low is not None:
            yield apply(">=", total, self.low)
        if self.high is not None:
            yield apply("<=", total, self.high)
        if self.stride > 1:
            yield apply("==", apply("%", total, self.stride), self.anchor % self.stride)


class Region:
    """Such a set around some points. It can only grow, and only a finite number of times."""

    def __init__(
        self,
        point: Mapping[str, Value],
        domains: Mapping[str, Domain],
        templates: Templates,
    ) -> None:
        sums, atoms = templates.sums, templates.atoms
        self._atoms = _true_at(point, [*atoms, *map(negated, atoms)])
        self._sums = {
            w: thresholds for w, thresholds in sums.items() if all(n in point for n, _ in w)
        }
        self._intervals = {w: _StridedInterval.at(_total(w, point)) for w in self._sums}
        self._choices = {n: [value] for n, value in point.items() if domains[n].kind is not int}
        self._origin = {n: int(value) for n, value in point.items() if domains[n].kind is int}
        self._relations: list[dict[str, int]] = [{name: 1} for name in self._origin]
        """Sums that have the same value at every point as at the origin."""

    def add(self, point: Mapping[str, Value], widening: Widening) -> None:
        for weights, interval in self._intervals.items():
            interval.add(_total(weights, point), self._sums[weights], widening)
        for name, values in list(self._choices.items()):
            if point[name] not in values:
                values.append(point[name])
                if len(values) > _MOST_VALUES or isinstance(point[name], bool):
                    del self._choices[name]
        self._atoms = _true_at(point, self._atoms)
        if self._relations:
            self._keep_relations({n: int(point[n]) - value for n, value in self._origin.items()})

    def facts(self) -> list[Expression]:
        """What holds at every point, the simplest first."""
        facts: list[Expression] = []
        for name, values in self._choices.items():
            if isinstance(values[0], bool):
                facts.append(Name(name) if values[0] else negated(Name(name)))
            else:
                facts.append(any_of(apply("==", Name(name), value) for value in values))
        for weights, interval in self._intervals.items():
            facts += interval.facts(weighted_sum(weights))
        for relation in self._relations:
            weights, _ = in_lowest_terms(tuple(sorted(relation.items())))
            facts.append(apply("==", weighted_sum(weights), _total(weights, self._origin)))
        return list(dict.fromkeys(facts + self._atoms))

    def _keep_relations(self, offset: Mapping[str, int]) -> None:
        """Karr's step: give up one relation that the offset breaks, and mend the others with it."""
        errors = [sum(w * offset[n] for n, w in each.items()) for each in self._relations]
        if not any(errors):
            return
        broken = next(index for index, error in enumerate(errors) if error)
        pivot, pivot_error = self._relations.pop(broken), errors.pop(broken)
        for index, (relation, error) in enumerate(zip(self._relations, errors, strict=True)):
            mended = {n: relation.get(n, 0) * pivot_error - pivot.get(n, 0) * error for n in offset}
            divisor = gcd(*mended.values())
            self._relations[index] = {
                n: weight // divisor for n, weight in mended.items() if weight
            }


def _true_at(point: Mapping[str, Value], atoms: list[Expression]) -> list[Expression]:
    with suppress(LimitError):
        values = {name: Constant(value) for name, value in point.items()} if atoms else {}
        return [atom for atom in atoms if substituted(atom, values) == TRUE]
    return []


def _total(weights: Weights, point: Mapping[str, Value]) -> int:
    return sum([weight * int(point[name]) for name, weight in weights])
