"""The boxes of configurations in which a move is enabled, or from which it leads into a box."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from math import inf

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
from statewalk.paths.backwards.cases import MOST_CASES, cases_before
from statewalk.paths.backwards.quantities import Box, Known, Quantities, Sides
from statewalk.paths.slicing import TransitionSystem

_MOST_SOLUTIONS = 2
_WORK_OF_A_CASE = 100


class Boxes:
    def __init__(self, system: TransitionSystem, known: Known) -> None:
        self.work = 0
        """Roughly in microseconds."""
        self._system = system
        self._domains = {name: variable.domain for name, variable in system.variables.items()}
        self.quantities = Quantities(self._domains, known)
        self._enabling: dict[tuple[int, Sides], list[Box]] = {}
        self._updated: dict[tuple[object, ...], list[Box]] = {}
        self._changes: dict[tuple[int, int], int | None] = {}
        self._writings: dict[tuple[object, ...], int] = {}

    def enabling(self, move: int, wish: Expression) -> list[Box]:
        """Where some arguments enable a move and meet a wish."""
        system = self._system
        parameters, domains = system.moves[move].parameters, system.domains(move)
        return self._of(cases_before([wish, system.moves[move].condition], parameters, domains))

    def before(self, move: int, box: Box) -> list[Box]:
        """Where a move can lead into a box."""
        updates = self._system.moves[move].updates
        kept, chosen, factors = {}, [], []
        for side in box.items():
            if self.quantities[side[0]].names.isdisjoint(updates):
                kept[side[0]] = side[1]
            elif (change := self._change(move, side[0])) is None:
                chosen.append(side)
            else:
                if (key := (change, side)) not in self._updated:
                    after = self.after(move, [side])
                    self._updated[key] = self._of(cases_before([after], {}, self._domains))
                factors.append(self._updated[key])
        if (way := (move, tuple(chosen))) not in self._enabling:
            self._enabling[way] = self.enabling(move, self.after(move, chosen))
        return self._product([kept], [*factors, self._enabling[way]])

    def after(self, move: int, sides: Sides) -> Expression:
        """The condition that a move, if it is taken, leads into a box."""
        return self._where(sides, self._system.moves[move].updates)

    def first_solutions(self, box: Box) -> list[Box]:
        """If a box has an equation such as `5 * a == 8 * b + 1`, its parts with the least `a`."""
        for number, (low, high) in box.items():
            weights = self.quantities[number].weights
            if low == high and len(weights) > 1 and any(abs(weight) > 1 for _, weight in weights):
                name = weights[0][0]
                if (least := self.quantities.span_of(((name, 1),), box)[0]) != -inf:
                    parts = (self._pinned(box, name, least + n) for n in range(MOST_CASES))
                    return [*islice(chain.from_iterable(parts), _MOST_SOLUTIONS)]
        return []

    def _pinned(self, box: Box, name: str, value: int) -> list[Box]:
        rest = self._where(box.items(), {name: Constant(value)})
        return self._of(cases_before([apply("==", Name(name), value), rest], {}, self._domains))

    def _where(self, sides: Sides, meanings: Mapping[str, Expression]) -> Expression:
        try:
            return substituted(self.quantities.condition(sides), meanings)
        except LimitError:
            return TRUE

    def _change(self, move: int, quantity: int) -> int | None:
        """A number for what a quantity is after a move, or None if that depends on arguments."""
        if (move, quantity) not in self._changes:
            value, change = self.quantities[quantity].value, None
            _, _, parameters, _, updates = self._system.moves[move]
            written = [(name, updates[name]) for name in names_in(value) if name in updates]
            if parameters.keys().isdisjoint(names_in(*(each for _, each in written))):
                change = self._writings.setdefault(tuple(written), len(self._writings))
            self._changes[move, quantity] = change
        return self._changes[move, quantity]

    def _of(self, cases: Iterable[Expression]) -> list[Box]:
        found: list[Box] = []
        for case in cases:
            self.work += _WORK_OF_A_CASE
            found += self._product([{}], map(self.quantities.of_test, conjuncts(case)))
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
