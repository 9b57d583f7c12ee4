"""Pre-images: the boxes in which a transition is enabled, or from which it leads into a box."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from math import inf

from statewalk.covering.backwards.cases import MOST_CASES, cases_before
from statewalk.covering.backwards.quantities import Bounds, Box, GlobalInvariant, Quantities
from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import substituted
from statewalk.model.expressions.tree import (
    TRUE,
    Constant,
    Expression,
    Name,
    apply,
    conjuncts,
    names_in,
)
from statewalk.semantics.data.slicing import TransitionSystem

_MOST_SOLUTIONS = 2
_WORK_OF_A_CASE = 100


class Boxes:
    def __init__(self, system: TransitionSystem, invariant: GlobalInvariant) -> None:
        self.work = 0
        """Roughly in microseconds."""
        self._system = system
        self._domains = system.variable_domains
        self.quantities = Quantities(self._domains, invariant)
        self._enabling: dict[tuple[int, Bounds], list[Box]] = {}
        self._updated: dict[tuple[object, ...], list[Box]] = {}
        self._changes: dict[tuple[int, int], int | None] = {}
        self._change_numbers: dict[tuple[object, ...], int] = {}

    def enabling(self, transition: int, predicate: Expression) -> list[Box]:
        """Where some arguments enable a transition and meet a predicate."""
        system = self._system
        parameters, domains = system.transitions[transition].parameters, system.domains(transition)
        return self._of(
            cases_before([predicate, system.transitions[transition].condition], parameters, domains)
        )

    def before(self, transition: int, box: Box) -> list[Box]:
        """Where a transition can lead into a box."""
        updates = self._system.transitions[transition].updates
        kept, chosen, factors = {}, [], []
        for bound in box.items():
            number, interval = bound
            if self.quantities[number].names.isdisjoint(updates):
                kept[number] = interval
            elif (change := self._change(transition, number)) is None:
                chosen.append(bound)
            else:
                if (key := (change, bound)) not in self._updated:
                    after = self.after(transition, [bound])
                    self._updated[key] = self._of(cases_before([after], {}, self._domains))
                factors.append(self._updated[key])
        if (way := (transition, tuple(chosen))) not in self._enabling:
            self._enabling[way] = self.enabling(transition, self.after(transition, chosen))
        return self._product([kept], [*factors, self._enabling[way]])

    def after(self, transition: int, bounds: Bounds) -> Expression:
        """The condition that a transition, if it is taken, leads into a box."""
        return self._where(bounds, self._system.transitions[transition].updates)

    def first_solutions(self, box: Box) -> list[Box]:
        """If a box has an equation such as `5 * a == 8 * b + 1`, its parts with the least `a`."""
        for number, (low, high) in box.items():
            weights = self.quantities[number].weights
            if low == high and len(weights) > 1 and any(abs(weight) > 1 for _, weight in weights):
                (name, _), *_ = weights
                least, _ = self.quantities.interval_of(((name, 1),), box)
                if least != -inf:
                    parts = (self._pinned(box, name, least + n) for n in range(MOST_CASES))
                    return [*islice(chain.from_iterable(parts), _MOST_SOLUTIONS)]
        return []

    def _pinned(self, box: Box, name: str, value: int) -> list[Box]:
        rest = self._where(box.items(), {name: Constant(value)})
        return self._of(cases_before([apply("==", Name(name), value), rest], {}, self._domains))

    def _where(self, bounds: Bounds, meanings: Mapping[str, Expression]) -> Expression:
        try:
            return substituted(self.quantities.condition(bounds), meanings)
        except LimitError:
            return TRUE

    def _change(self, transition: int, quantity: int) -> int | None:
        """A number for what a transition makes of a quantity; None if that depends on arguments."""
        if (transition, quantity) not in self._changes:
            value, change = self.quantities[quantity].value, None
            taken = self._system.transitions[transition]
            parameters, updates = taken.parameters, taken.updates
            written = [(name, updates[name]) for name in names_in(value) if name in updates]
            if parameters.keys().isdisjoint(names_in(*(each for _, each in written))):
                change = self._change_numbers.setdefault(tuple(written), len(self._change_numbers))
            self._changes[transition, quantity] = change
        return self._changes[transition, quantity]

    def _of(self, cases: Iterable[Expression]) -> list[Box]:
        found: list[Box] = []
        for case in cases:
            self.work += _WORK_OF_A_CASE
            found += self._product([{}], map(self.quantities.of_atom, conjuncts(case)))
        return list({frozenset(box.items()): box for box in found}.values())

    def _product(self, boxes: list[Box], factors: Iterable[list[Box]]) -> list[Box]:
        for others in factors:
            if len(boxes) == 1 or len(boxes) * len(others) <= MOST_CASES:
                self.work += len(boxes) * len(others)
                overlaps = (_overlap(box, other) for box in boxes for other in others)
                boxes = [box for box in overlaps if box is not None]
        return list(filter(self.quantities.may_hold, boxes))


def _overlap(box: Box, other: Box) -> Box | None:
    both = box | other
    if len(both) < len(box) + len(other):
        for number in box.keys() & other.keys():
            (low, high), (least, most) = box[number], other[number]
            low, high = both[number] = max(low, least), min(high, most)
            if low > high:
                return None
    return both
