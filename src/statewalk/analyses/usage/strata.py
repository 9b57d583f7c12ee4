"""Weights that make tests mix their classes of data as use does.

A step can fail because of the classes of earlier steps, so its stratum is its whole history of
transitions and classes. Covering arrays run some histories too often, and others never.
"""

from typing import NamedTuple

import numpy as np

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.distinct_tests import running_hashes, running_sums
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, ranges, totals

TINY = 1e-30
_ROUNDING = 1e-6


class HistoryWeights(NamedTuple):
    steps: Floats
    """How many steps of use each run of a step stands for."""
    left_out: Floats
    """By cell, the steps of use whose history the arrays leave out."""
    stand_ins: Floats
    """What each run of a step is worth as evidence of those."""


class _Groups(NamedTuple):
    """Numbers shared by steps that agree in their cells, or their transitions, and earlier ones."""

    cells: Ints
    transitions: Ints
    chance: Floats
    """Of those cells, in a use that takes those transitions."""


class _Arrayed(NamedTuple):
    """The steps of the paths that have tests enough for their array."""

    places: Longs
    cells: Ints
    times: Floats
    alike: Floats
    """How often the tests took the same transitions."""
    due: Floats
    """How often use would have the step's history, on those."""
    covered: Floats
    """The step's part of that."""


class Strata:
    """For distinct tests of these lengths, whose cells stand one after another in `steps`."""

    def __init__(self, cells: Cells, steps: Ints, lengths: Longs, strength: int) -> None:
        self._cells, self._steps, self._lengths = cells, steps, lengths
        self._offsets, transitions = offsets_of(lengths), cells.transition[steps]
        self._history = _Groups(
            _numbered(running_hashes(steps, lengths)),
            _numbered(running_hashes(transitions, lengths)),
            np.exp(self._sums(np.log(cells.weight)[steps])),
        )
        self._recent = self._last_classes(strength)
        bits = self._sums(np.log2(np.maximum(cells.sizes, 1))[transitions])
        bits -= np.roll(bits, strength) * (ranges(lengths * 0, lengths) >= strength)
        self._array_rows = np.exp2(np.maximum.reduceat(bits, self._offsets[:-1])).round()
        match = np.log(_group_totals(cells.transition, cells.weight**2))[steps]
        self._same_before = np.exp(self._sums(match) - match)
        """The chance that two uses on these transitions had the same classes before the step."""
        kinds: dict[tuple[int, float], int] = {}
        keys = zip(map(id, cells.classes), cells.weight.tolist(), strict=True)
        self._kind = np.array([kinds.setdefault(key, len(kinds)) for key in keys])

    def weights(self, runs: Floats) -> HistoryWeights:
        """For the steps of the first tests, given how often each ran: at least once."""
        times = np.repeat(runs, self._lengths[: len(runs)])
        arrayed, drawn = self._arrayed(runs), times.copy()
        drawn[arrayed.places] = 0
        weight = self._at_random(drawn, len(runs))
        weight[arrayed.places] = arrayed.covered / arrayed.times
        covered = self._by_cell(arrayed.cells, arrayed.covered)
        left_out = _beyond(self._due_by_cell(arrayed.cells, arrayed.times), covered)
        return HistoryWeights(weight, left_out, self._stand_ins(times, weight, arrayed, left_out))

    def _arrayed(self, runs: Floats) -> _Arrayed:
        history, count = self._history, len(runs)
        path = history.transitions[self._offsets[1 : count + 1] - 1]
        tests = np.flatnonzero(_group_totals(path, runs) >= self._array_rows[:count])
        places = ranges(self._offsets[tests], self._lengths[tests])
        times = np.repeat(runs[tests], self._lengths[tests])
        alike = _group_totals(history.transitions[places], times)
        due = alike * history.chance[places]
        covered = due * times / _group_totals(history.cells[places], times)
        return _Arrayed(places, self._steps[places], times, alike, due, covered)

    def _at_random(self, times: Floats, test_count: int) -> Floats:
        """For classes drawn step by step: their chance in use, over that in these tests."""
        steps = self._steps[: len(times)]
        due = _group_totals(self._kind, self._due_by_cell(steps, times))
        drawn = _group_totals(self._kind, self._by_cell(steps, times))
        ratio = np.divide(due, drawn, out=np.ones(len(due)), where=(drawn > 0) & (due > 0))
        logs = running_sums(np.log(ratio)[steps], self._lengths[:test_count])
        weight: Floats = np.exp(np.minimum(logs, 100, out=logs), out=logs)  # squares stay finite
        return weight

    def _stand_ins(
        self, times: Floats, weight: Floats, arrayed: _Arrayed, left_out: Floats
    ) -> Floats:
        """Histories left out are shared among the tested ones with the same last classes."""
        recent, count = self._recent, max(len(self._steps), len(self._cells.weight))
        alike = totals(recent.transitions[arrayed.places], arrayed.times, count)
        places = np.flatnonzero((alike > 0)[recent.transitions[: len(times)]])
        groups, cells = recent.cells[places], self._steps[places]
        due = alike[recent.transitions[places]] * recent.chance[places]
        covered = totals(recent.cells[arrayed.places], arrayed.covered, count)[groups]
        shares = times[places] * weight[places]
        shares *= _beyond(due, covered) / (_group_totals(groups, shares) + TINY)
        squares = shares * _group_totals(self._history.cells[places], shares)
        # How many histories that comes to, by Kish's effective sample size.
        worth = (total := self._by_cell(cells, shares)) ** 2 / (
            self._by_cell(cells, squares) + TINY
        )
        # They were not drawn from what is left out, so more of them cannot vouch for all of it.
        worth = np.minimum(worth, left_out**2 / self._squares_left_out(arrayed))
        stand_ins = np.zeros(len(times))
        stand_ins[places] = shares / times[places] * (worth / (total + TINY))[cells]
        return stand_ins

    def _squares_left_out(self, arrayed: _Arrayed) -> Floats:
        """By cell, each history's due steps squared: of all that there are, less those tested."""
        pairs = arrayed.times * arrayed.alike * self._same_before[arrayed.places]
        every = self._due_by_cell(arrayed.cells, pairs) * self._cells.weight
        tested = self._by_cell(arrayed.cells, arrayed.covered * arrayed.due)
        return np.maximum(every - tested, _ROUNDING)

    def _by_cell(self, cells: Ints, times: Floats) -> Floats:
        return totals(cells, times, len(self._cells.weight))

    def _due_by_cell(self, cells: Ints, times: Floats) -> Floats:
        by_cell = self._by_cell(cells, times)
        return _group_totals(self._cells.transition, by_cell) * self._cells.weight

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return running_sums(values, self._lengths)

    def _last_classes(self, count: int) -> _Groups:
        """By the step, and the last so many before it that had a choice of classes."""
        cells, steps = self._cells, self._steps
        transitions, weights = cells.transition[steps], cells.weight[steps]
        choosing = (cells.sizes > 1)[transitions]
        in_test = (self._sums(choosing.astype(np.int32)) - choosing).astype(np.int32)
        in_all = np.cumsum(choosing, dtype=np.int32) - choosing
        groups = _Groups(steps, transitions, weights)
        for back in range(1, min(count, in_test.max()) + 1):
            earlier = np.flatnonzero(choosing)[np.maximum(in_all - back, 0)]
            exists = in_test >= back
            groups = _Groups(
                _paired(groups.cells, (steps[earlier] + 1) * exists),
                _paired(groups.transitions, (transitions[earlier] + 1) * exists),
                groups.chance * np.where(exists, weights[earlier], 1),
            )
        return groups


def _paired(first: Ints, second: Ints) -> Ints:
    return _numbered(first.astype(np.int64) << 32 | second)


def _numbered(keys: Longs) -> Ints:
    """Numbers from 0 for the distinct keys, in half the memory that `np.unique` takes."""
    order, numbers = np.argsort(keys), np.zeros(len(keys), np.int32)
    keys = keys[order]
    numbers[order[1:]] = np.cumsum(keys[1:] != keys[:-1], dtype=np.int32)
    return numbers


def _group_totals(groups: np.ndarray, values: np.ndarray) -> Floats:
    """For each item, the sum of the values in its group."""
    return totals(groups, values, 0).take(groups)


def _beyond(due: Floats, covered: Floats) -> Floats:
    return np.where(covered < due * (1 - _ROUNDING), due - covered, 0)
