"""What a diagram's probabilities mean: draw a tree, add what it requires, lose what is invalid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, reduce
from typing import TypeAlias

from statewalk.algorithms.graphs import closure, strong_components
from statewalk.analyses.products.diagram_chances.picks import TOP, Pick, picks_of
from statewalk.analyses.products.feature_model import Condition, FeatureModel

_Short: TypeAlias = set[tuple[int, int]]
"""Clauses of at most one feature that is off and one that is on, with 0 for none."""


@dataclass(frozen=True, eq=False)
class Component:
    """Features that bring each other, and so are in a product together or not at all."""

    members: list[int]
    tops: list[int]
    """Those whose parent is no member. If any member is drawn, one of these is."""
    bringers: list[int]
    """Other features that bring a member."""


@dataclass(frozen=True, eq=False)
class Draws:
    model: FeatureModel
    picks: list[list[Pick]]
    """Under `TOP` and each feature."""

    @classmethod
    def of(cls, model: FeatureModel, probabilities: Mapping[int, Decimal]) -> "Draws":
        picks: list[list[Pick]] = [[] for _ in range(len(model.features) + 1)]
        for pick in picks_of(model, probabilities):
            picks[pick.parent].append(pick)
        return cls(model, picks)

    @cached_property
    def pick_of(self) -> dict[int, Pick]:
        return {child: pick for picks in self.picks for pick in picks for child in pick.weights}

    @cached_property
    def requirements(self) -> list[tuple[int, int]]:
        """Each feature, or `TOP`, with one that a constraint makes it require."""
        clauses = (_short_clauses(condition)[0] for condition, _ in self.model.constraints)
        return sorted({pair for each in clauses for pair in each if pair[1]})

    @cached_property
    def brings(self) -> list[list[int]]:
        """A feature brings its parent, its mandatory children and what it requires."""
        brings: list[list[int]] = [[] for _ in self.picks]
        for child, pick in self.pick_of.items():
            brings[child].append(pick.parent)
            if pick.least == len(pick.weights):
                brings[pick.parent].append(child)
        for feature, needed in self.requirements:
            brings[feature].append(needed)
        return brings

    @cached_property
    def addable(self) -> frozenset[int]:
        """The features that a product may have without their being drawn."""
        always = frozenset(closure([TOP], self._mandatory_children))
        required = (needed for _, needed in self.requirements)
        return frozenset(closure(required, lambda each: set(self.brings[each]) - always)) - always

    def _mandatory_children(self, feature: int) -> list[int]:
        picks = (pick for pick in self.picks[feature] if pick.least == len(pick.weights))
        return [child for pick in picks for child in pick.weights]

    @cached_property
    def components(self) -> list[Component]:
        """Each comes before those that it brings. The last has `TOP`."""
        components = strong_components(self.brings)
        place = {member: number for number, each in enumerate(components) for member in each}
        bringers: list[set[int]] = [set() for _ in components]
        for feature, brought in enumerate(self.brings):
            for other in brought:
                if place[other] != place[feature]:
                    bringers[place[other]].add(feature)
        return [
            Component(
                members,
                [m for m in members if m == TOP or place[self.pick_of[m].parent] != number],
                sorted(bringers[number]),
            )
            for number, members in enumerate(components)
        ]

    def line_to(self, feature: int) -> list[int]:
        """From `TOP` down to a feature."""
        line = [feature]
        while line[-1] != TOP:
            line.append(self.pick_of[line[-1]].parent)
        return line[::-1]

    def above_all(self, features: list[int]) -> int:
        """The lowest feature that is drawn whenever one of these is."""
        if len(features) == 1:
            return features[0]
        levels: Iterator[tuple[int, ...]] = zip(*map(self.line_to, features), strict=False)
        return [level[0] for level in levels if len(set(level)) == 1][-1]


def _short_clauses(condition: Condition) -> tuple[_Short, _Short]:
    """Those among the clauses that a condition multiplies out to, and those of its negation."""
    if isinstance(condition, int):
        on, off = {(0, abs(condition))}, {(abs(condition), 0)}
        return (on, off) if condition > 0 else (off, on)
    operator, operands = condition
    holding, failing = [], []
    for holds, fails in map(_short_clauses, operands):
        holding.append(holds)
        failing.append(fails)
    if operator == "!":
        return failing[0], holding[0]
    if operator == "<=>":
        return (
            _either([failing[0], holding[1]]) | _either([holding[0], failing[1]]),
            _either(holding) | _either(failing),
        )
    if operator == "=>":
        holding[0], failing[0] = failing[0], holding[0]
    if operator == "&":
        return set().union(*holding), _either(failing)
    return _either(holding), set().union(*failing)


def _either(parts: list[_Short]) -> _Short:
    return reduce(lambda left, right: set(_joined(left, right)), parts, {(0, 0)})


def _joined(left: _Short, right: _Short) -> Iterator[tuple[int, int]]:
    for off, on in left:
        for other_off, other_on in right:
            fits = other_off in (0, off or other_off) and other_on in (0, on or other_on)
            if fits and not 0 < (off or other_off) == (on or other_on):
                yield off or other_off, on or other_on
