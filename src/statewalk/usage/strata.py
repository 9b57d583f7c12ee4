"""Weights that make tests mix their classes of data as use does.

A step can fail because of the classes of earlier steps, so its stratum is its whole history of
transitions and classes. Covering arrays run some histories too often, and others never.
"""

from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Floats, Longs, totals
from statewalk.usage.cells import Cells

TINY = 1e-30
_ROUNDING = 1e-6


class Weights(NamedTuple):
    steps: Floats
    """How many steps of use each run of a step stands for."""
    left_out: Floats
    """By cell, the steps of use whose history the arrays leave out."""
    stand_ins: Floats
    """What each run of a step is worth as evidence of those."""


class _Groups(NamedTuple):
    """Numbers shared by steps that agree in their cells, or their transitions, and earlier ones."""

    cells: Longs
    transitions: Longs
    chance: Floats
    """Of those cells, in a use that takes those transitions."""

    def due(self, times: np.ndarray) -> Floats:
        """For each step, how often use would have its cells, on the tests' transitions."""
        return _group_totals(self.transitions, times) * self.chance


class Strata:
    """For distinct tests of these lengths, whose cells stand one after another in `steps`."""

    def __init__(self, cells: Cells, steps: Longs, lengths: Longs, strength: int) -> None:
        self._cells, self._steps, self._lengths = cells, steps, lengths
        self._firsts = np.cumsum(lengths) - lengths
        self._position = np.arange(len(steps)) - np.repeat(self._firsts, lengths)
        self._history, self._recent = self._histories(), self._last_classes(strength)
        transitions = cells.transition[steps]
        bits = self._sums(np.log2(cells.sizes[transitions]))
        bits -= np.roll(bits, strength) * (self._position >= strength)
        self._array_rows = np.exp2(np.maximum.reduceat(bits, self._firsts)).round()
        match = np.log(totals(cells.transition, cells.weight**2, 0))[transitions]
        self._same_before = np.exp(self._sums(match) - match)
        """The chance that two uses on these transitions had the same classes before the step."""
        kinds: dict[tuple[int, float], int] = {}
        keys = zip(map(id, cells.classes), cells.weight.tolist(), strict=True)
        self._kind = np.array([kinds.setdefault(key, len(kinds)) for key in keys])

    def weights(self, runs: Longs) -> Weights:
        """Given how often each test ran. A path with tests enough for its array has one."""
        history, times = self._history, np.repeat(runs, self._lengths)
        path = history.transitions[self._firsts + self._lengths - 1]
        has_array = np.repeat(_group_totals(path, runs) >= self._array_rows, self._lengths)
        arrayed = times * has_array
        in_arrays = history.due(arrayed) / np.maximum(_group_totals(history.cells, arrayed), 1)
        weight = np.where(has_array, in_arrays, self._at_random(times - arrayed))
        covered = arrayed * in_arrays
        left_out = _beyond(self._due_by_cell(arrayed), self._by_cell(covered))
        stand_ins, worth = self._stand_ins(times, weight, arrayed, covered)
        # They were not drawn from what is left out, so more of them cannot vouch for all of it.
        worth = np.minimum(worth, left_out**2 / self._squares_left_out(arrayed, covered))
        scale = worth / (self._by_cell(times * stand_ins) + TINY)
        return Weights(weight, left_out, stand_ins * scale[self._steps])

    def _at_random(self, times: Longs) -> Floats:
        """For classes drawn step by step: their chance in use, over that in these tests."""
        due = totals(self._kind, self._due_by_cell(times), 0)
        drawn = totals(self._kind, self._by_cell(times), 0)
        ratio = np.divide(due, drawn, out=np.ones(len(due)), where=drawn > 0)
        logs = self._sums(np.log(ratio)[self._kind[self._steps]])
        weight: Floats = np.exp(np.minimum(logs, 100))  # so that squares stay finite
        return weight

    def _stand_ins(
        self, times: Longs, weight: Floats, arrayed: Longs, covered: Floats
    ) -> tuple[Floats, Floats]:
        """Histories left out are shared among the tested ones with the same last classes.

        Also gives, by cell, how many histories that comes to by Kish's effective sample size.
        """
        history, recent = self._history.cells, self._recent.cells
        left_out = _beyond(self._recent.due(arrayed), _group_totals(recent, covered))
        shares = left_out * weight / (_group_totals(recent, times * weight) + TINY)
        squares = self._by_cell(times * shares * _group_totals(history, times * shares))
        return shares, self._by_cell(times * shares) ** 2 / (squares + TINY)

    def _squares_left_out(self, arrayed: Longs, covered: Floats) -> Floats:
        """By cell, each history's due steps squared: of all that there are, less those tested."""
        pairs = arrayed * _group_totals(self._history.transitions, arrayed) * self._same_before
        tested = self._by_cell(covered * self._history.due(arrayed))
        return np.maximum(self._due_by_cell(pairs) * self._cells.weight - tested, _ROUNDING)

    def _by_cell(self, times: np.ndarray) -> Floats:
        return totals(self._steps, times, len(self._cells.weight))

    def _due_by_cell(self, times: np.ndarray) -> Floats:
        return _group_totals(self._cells.transition, self._by_cell(times)) * self._cells.weight

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Each step's value plus those before it in its test."""
        sums = np.cumsum(values)
        within: np.ndarray = sums - np.repeat((sums - values)[self._firsts], self._lengths)
        return within

    def _histories(self) -> _Groups:
        """By every step so far, through a 64-bit hash."""
        rng, cells = np.random.default_rng(0), self._cells

        def keys(numbers: np.ndarray) -> Longs:
            return rng.integers(2**63, size=int(numbers.max()) + 1).take(numbers)

        by_cell, by_transition = (
            _numbered(self._sums(keys(each) * keys(self._position)))
            for each in (self._steps, cells.transition[self._steps])
        )
        chance = np.exp(self._sums(np.log(cells.weight)[self._steps]))
        return _Groups(by_cell, by_transition, chance)

    def _last_classes(self, count: int) -> _Groups:
        """By the step, and the last so many before it that had a choice of classes."""
        cells, steps = self._cells, self._steps
        transitions, weights = cells.transition[steps].astype(np.int64), cells.weight[steps]
        choosing = weights < 1
        in_test = self._sums(choosing) - choosing
        in_all: Longs = np.cumsum(choosing) - choosing
        groups = _Groups(steps, transitions, weights)
        for back in range(1, min(count, in_test.max()) + 1):
            earlier = np.flatnonzero(choosing)[np.maximum(in_all - back, 0)]
            exists = in_test >= back
            groups = _Groups(
                _numbered(groups.cells << 32 | (steps[earlier] + 1) * exists),
                _numbered(groups.transitions << 32 | (transitions[earlier] + 1) * exists),
                groups.chance * np.where(exists, weights[earlier], 1),
            )
        return groups


def _numbered(keys: Longs) -> Longs:
    return np.unique(keys, return_inverse=True)[1]


def _group_totals(groups: np.ndarray, values: np.ndarray) -> Floats:
    """For each item, the sum of the values in its group."""
    return totals(groups, values, 0).take(groups)


def _beyond(due: Floats, covered: Floats) -> Floats:
    return np.where(covered < due * (1 - _ROUNDING), due - covered, 0)
