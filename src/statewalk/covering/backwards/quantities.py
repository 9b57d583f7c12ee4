"""Atomic conditions on the variables, as bounds on numbered quantities.

A quantity is a sum of variables, its remainder, a string, or the truth of any other atom. A box
bounds some of them. What cannot be bounded is left out, so a box may hold too much.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import inf, lcm
from typing import Any, NamedTuple, TypeAlias

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import defined
from statewalk.model.expressions.linear import (
    Linear,
    Weights,
    gap,
    in_lowest_terms,
    kind_of,
    linear,
    weighted_sum,
)
from statewalk.model.expressions.tree import (
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    apply,
    names_in,
    negated,
)

Interval: TypeAlias = tuple[Any, Any]
"""The least and greatest value. They are the same for a string or a truth."""
Box: TypeAlias = dict[int, Interval]
"""By the number of the quantity."""
Bounds: TypeAlias = Iterable[tuple[int, Interval]]

_LARGEST_ATOM = 40
LARGEST_NUMBER = 2**100
_LONGEST_PERIOD = 256
_INTERVALS = {"==": (0, 0), "<": (-inf, -1), "<=": (-inf, 0), ">": (1, inf), ">=": (0, inf)}


class Quantity(NamedTuple):
    value: Expression
    names: frozenset[str]
    weights: Weights = ()
    """If it is a sum."""
    terms: tuple[int, ...] = ()
    """If it is a sum of several variables: their own quantities."""
    interval: Interval = (-inf, inf)
    """If it is a number: all that it can be."""
    dividend: int | None = None
    """If it is a remainder: the sum that is divided."""


class GlobalInvariant(NamedTuple):
    """What holds in every configuration that can be reached."""

    intervals: Mapping[str, Interval]
    """For each integer variable."""
    truths: Mapping[Expression, bool]
    """For some flags, and some atoms of the form `mode == "idle"`."""


class Quantities:
    """Those met so far. Their boxes leave out what is known never to happen."""

    def __init__(self, domains: Mapping[str, Domain], invariant: GlobalInvariant) -> None:
        self._all: list[Quantity] = []
        self._numbers: dict[Expression, int] = {}
        self._domains = domains
        self._intervals, self._truths = invariant
        self._alone = {name: self._sum(((name, 1),)) for name in self._intervals}

    def __getitem__(self, number: int) -> Quantity:
        return self._all[number]

    def condition(self, bounds: Bounds) -> Expression:
        atoms: list[Expression] = []
        for number, (low, high) in bounds:
            value, (least, most) = self._all[number].value, self._all[number].interval
            if isinstance(low, bool):
                atoms.append(value if low else negated(value))
            elif low == high:
                atoms.append(apply("==", value, low))
            else:
                atoms += [apply(">=", value, low)] if low > least else []
                atoms += [apply("<=", value, high)] if high < most else []
        return all_of(atoms)

    def may_hold(self, box: Box) -> bool:
        """False if a sum is out of reach of its variables, or its remainders contradict it."""
        remainders: dict[int, list[tuple[int, Interval]]] = {}
        for number, (low, high) in box.items():
            quantity = self._all[number]
            if quantity.terms:
                least, most = self.interval_of(quantity.weights, box)
                if least > high or most < low:
                    return False
            elif quantity.dividend is not None:
                _, largest = quantity.interval
                remainders.setdefault(quantity.dividend, []).append((largest + 1, (low, high)))
        return all(
            _has_a_number(box.get(total) or self._all[total].interval, *each)
            for total, each in remainders.items()
        )

    def interval_of(self, weights: Weights, box: Box) -> Interval:
        least = most = 0
        for name, weight in weights:
            low, high = (
                box.get(self._alone[name], self._intervals[name]) if box else self._intervals[name]
            )
            least += weight * (low if weight > 0 else high)
            most += weight * (high if weight > 0 else low)
        return least, most

    def of_atom(self, atom: Expression) -> list[Box]:
        if isinstance(atom, Constant):
            return [{}] if atom.value else []
        if isinstance(atom, Apply) and (atom.size > _LARGEST_ATOM or defined(atom) != TRUE):
            return [{}]
        match atom:
            case Apply(operator, (left, _)) if operator in _INTERVALS and (
                kind_of(left, self._domains) is int
            ):
                if (boxes := self._of_comparison(atom)) is not None:
                    return boxes
            case Apply("==" | "!=" as operator, (Name() as name, Constant(str(text)))) | Apply(
                "==" | "!=" as operator, (Constant(str(text)), Name() as name)
            ):
                value = {self._number(name): (text, text)} if operator == "==" else {}
                return [b | value for b in self._truth(apply("==", name, text), operator == "==")]
        opposite = isinstance(atom, Apply) and atom.operator in ("not", "!=")
        return self._truth(negated(atom) if opposite else atom, not opposite)

    def _truth(self, atom: Expression, wanted: bool) -> list[Box]:
        if atom in self._truths:
            return [{}] if self._truths[atom] == wanted else []
        return [{self._number(atom): (wanted, wanted)}]

    def _of_comparison(self, atom: Apply) -> list[Box] | None:
        low, high = _INTERVALS[atom.operator]
        if form := linear(gap(atom)):
            return self._of_sum(form, low, high)
        match atom.operands:
            case Apply("%", (inner, Constant(int(modulus)))), Constant(int(value)) if (
                0 < modulus < LARGEST_NUMBER > abs(value)
            ):
                if form := linear(_without_remainders(inner, modulus)):
                    return [*self._of_remainder(form, modulus, low + value, high + value)]
        return None

    def _of_sum(self, form: Linear, low: Any, high: Any) -> list[Box]:
        if not form.weights:
            return [{}] if low <= form.constant <= high else []
        if max(abs(form.constant), *(abs(w) for _, w in form.weights)) > LARGEST_NUMBER:
            return [{}]
        weights, divisor = in_lowest_terms(form.weights)
        low, high = low - form.constant, high - form.constant
        if divisor < 0:
            low, high, divisor = -high, -low, -divisor
        low = low if low == -inf else -(-low // divisor)
        high = high if high == inf else high // divisor
        return self._within(self._sum(weights), low, high)

    def _of_remainder(self, form: Linear, modulus: int, low: Any, high: Any) -> Iterator[Box]:
        """The constant shifts the interval, which may then wrap around."""
        weights = tuple((name, w % modulus) for name, w in form.weights if w % modulus)
        low, high, shift = max(low, 0), min(high, modulus - 1), form.constant % modulus
        if not weights:
            yield from [{}] if low <= shift <= high else []
            return
        total = weighted_sum(weights)
        number = self._number(
            apply("%", total, modulus), interval=(0, modulus - 1), dividend=self._sum(weights)
        )
        for offset in (-shift, modulus - shift):
            yield from self._within(number, low + offset, high + offset)

    def _within(self, number: int, low: Any, high: Any) -> list[Box]:
        least, most = self._all[number].interval
        interval = low, high = max(low, least), min(high, most)
        return [] if low > high else [{} if interval == (least, most) else {number: interval}]

    def _sum(self, weights: Weights) -> int:
        terms = tuple(self._alone[name] for name, _ in weights) if len(weights) > 1 else ()
        interval = self.interval_of(weights, {})
        return self._number(weighted_sum(weights), weights=weights, terms=terms, interval=interval)

    def _number(self, value: Expression, **traits: Any) -> int:
        if value not in self._numbers:
            self._numbers[value] = len(self._all)
            self._all.append(Quantity(value, frozenset(names_in(value)), **traits))
        return self._numbers[value]


@lru_cache(maxsize=4096)
def _has_a_number(interval: Interval, *remainders: tuple[int, Interval]) -> bool:
    """Whether a number in the interval may have each remainder, given with its modulus."""
    if (period := lcm(*(modulus for modulus, _ in remainders))) > _LONGEST_PERIOD:
        return True
    least, most = interval
    numbers = range(period) if most - least >= period else range(least, most + 1)
    return any(all(low <= n % m <= high for m, (low, high) in remainders) for n in numbers)


def _without_remainders(value: Expression, modulus: int) -> Expression:
    """A value with the same remainder: `(n + 1) % 8 + 1` is like `n + 1 + 1`."""
    match value:
        case Apply("%", (inner, Constant(int(own)))) if own % modulus == 0:
            return _without_remainders(inner, modulus)
        case Apply("+" | "-" | "*" | "negate" as operator, operands):
            return Apply(operator, tuple(_without_remainders(x, modulus) for x in operands))
    return value
