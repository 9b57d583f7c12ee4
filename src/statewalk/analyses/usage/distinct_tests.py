"""The tests of a run as cells of the usage model, each distinct test and verdict once."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from statewalk.analyses.usage.cells import Cells
from statewalk.model.arrays import Flags, Longs, offsets_of, ranges
from statewalk.model.errors import SuiteError
from statewalk.model.semantics import Action
from statewalk.model.suite import Test, Walks
from statewalk.model.usage import DataClass


class Execution(NamedTuple):
    test: Test
    failed_at: int | None
    """The step that failed, from 0."""


class DistinctTests(NamedTuple):
    """Distinct tests with a verdict, in order of first appearance."""

    plans: Walks
    """Their cells, with those that would have followed a failure."""
    ran: Longs
    """How many of those each test took."""
    failed: Flags
    """If so, the last that it took did."""
    beginnings: Longs
    """For each step, a hash of the inputs and arguments so far."""

    @property
    def last(self) -> Longs:
        return self.plans.offsets[:-1] + self.ran - 1

    def steps_run(self) -> Longs:
        return ranges(self.plans.offsets[:-1], self.ran)


def distinct_tests(executions: Iterable[Execution], cells: Cells) -> tuple[DistinctTests, Longs]:
    """With the number of each execution's among them."""
    finder, numbers = _CellFinder(cells), dict[bytes, int]()
    order, all_calls, all_cells, shapes = array("q"), array("i"), array("i"), array("q")
    for test, failed_at in executions:
        calls, path = finder.cells_of(test)
        ran = len(path) if failed_at is None else failed_at + 1
        key = calls if failed_at is None else [*calls[:ran], -1, *path[ran:]]
        order.append(numbers.setdefault(array("i", key).tobytes(), known := len(numbers)))
        if order[-1] == known:
            all_calls.fromlist(calls)
            all_cells.fromlist(path)
            shapes.extend((len(path), ran, failed_at is not None))
    lengths, steps_run, failed = np.array(shapes).reshape(-1, 3).T
    plans = Walks(np.array(all_cells, np.int32), offsets_of(lengths))
    beginnings = running_hashes(np.array(all_calls), lengths)
    return DistinctTests(plans, steps_run, failed > 0, beginnings), np.array(order)


def running_sums(values: np.ndarray, lengths: Longs) -> np.ndarray:
    """Each value plus those before it in its test, for tests of these lengths end to end."""
    sums, firsts = np.cumsum(values), offsets_of(lengths)[:-1]
    sums -= np.repeat(sums[firsts] - values[firsts], lengths)
    return sums


def running_hashes(values: np.ndarray, lengths: Longs) -> Longs:
    """The same for 64-bit hashes, which steps share if their tests agree so far."""
    rng = np.random.default_rng(0)

    def keys(numbers: np.ndarray) -> Longs:
        return rng.integers(2**63, size=int(numbers.max(initial=0)) + 1).take(numbers)

    return running_sums(keys(values) * (keys(ranges(lengths * 0, lengths)) | 1), lengths)


class _CellFinder:
    """Numbers each call, an input with its arguments, and finds its cell in each state.

    Calls of one kind have the same input and are in the same classes of data.
    """

    def __init__(self, cells: Cells) -> None:
        self._cells, self._graph = cells, cells.model.control
        self._classes: dict[str, dict[int, DataClass]] = {}
        for (_, symbol), choices in cells.choices.items():
            known = self._classes.setdefault(symbol, {})
            known |= {id(cells.classes[cell]): cells.classes[cell] for cell in choices}
        self._calls: dict[str | tuple[str, str], int] = {}
        self._kinds: dict[tuple[object, ...], int] = {}
        self._kind_of: list[int] = []
        self._cell_of: list[dict[int, int]] = [{} for _ in self._graph.states]

    def cells_of(self, test: Test) -> tuple[list[int], list[int]]:
        keys: Iterable[str | tuple[str, str]] = test.inputs
        if test.args:
            steps = zip(test.inputs, test.args, strict=True)
            keys = [(symbol, repr(args)) if args else symbol for symbol, args in steps]
        numbers, kind_of, cell_of = self._calls, self._kind_of, self._cell_of
        state, targets = self._graph.initial, self._cells.targets
        calls, path = list[int](), list[int]()
        for key in keys:
            try:
                cell = cell_of[state][kind_of[call := numbers[key]]]
            except KeyError:
                args = test.args[len(path)] if test.args else {}
                call, cell = self._first_time(key, state, test.inputs[len(path)], args)
            calls.append(call)
            path.append(cell)
            state = targets[cell]
        return calls, path

    def _first_time(
        self, key: str | tuple[str, str], state: int, symbol: str, args: Mapping[str, Any]
    ) -> tuple[int, int]:
        holding = [n for n, each in self._classes.get(symbol, {}).items() if each.holds(args)]
        if key not in self._calls:
            self._calls[key] = len(self._calls)
            self._kind_of.append(self._kinds.setdefault((symbol, *holding), len(self._kinds)))
        for cell in self._cells.choices.get((state, symbol), ()):
            if id(self._cells.classes[cell]) in holding:
                self._cell_of[state][self._kind_of[self._calls[key]]] = cell
                return self._calls[key], cell
        raise SuiteError(
            f"a test has {Action(symbol, args)} in state {self._graph.states[state]!r}, "
            "which is no transition and class of data of this model",
            hint="Run tests from `generate --method usage` or `--method sample` on this model.",
        )
