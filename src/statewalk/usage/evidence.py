"""What a run's results say about each cell, and how much of that was new."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Floats, Longs, totals
from statewalk.model.errors import SuiteError
from statewalk.model.kinds import graph_of
from statewalk.model.suite import Test, call_text
from statewalk.usage.cells import Cells
from statewalk.usage.chain import ENDING, Chain


class Execution(NamedTuple):
    test: Test
    failed_at: int | None
    """The step that failed, from 0."""


class Outcome(NamedTuple):
    """A distinct test with a verdict."""

    cells: tuple[int, ...]
    failed: bool
    """If so, the last of the cells did."""
    new_from: int
    """The first step that does not just repeat the beginning of an earlier test."""


class Counts(NamedTuple):
    """By cell."""

    passes: Floats
    failures: Floats


class Tally(NamedTuple):
    """What some tests did. A step is new if no earlier test had the same inputs up to there."""

    seen: Counts
    new: Counts
    settled: Counts
    """The new steps, each weighted by the chance that a use begins with just its inputs."""
    ended: Floats
    """By state, the tests that passed and stopped there."""
    passed_share: float
    """The chance that a use is exactly a test that passed."""
    fewest_failures: Floats
    """By cell, with each failing combination of classes counted at most as often as it is used."""
    most_failures: Floats
    """With each failure scaled up for the class before it that the tests neglect most."""


@dataclass(frozen=True)
class Evidence:
    cells: Cells
    outcomes: list[Outcome]
    """In order of first appearance."""
    executions: list[int]
    """For each test that was run, its outcome's number."""
    erratic: bool
    """Whether the same inputs both passed and failed."""

    @classmethod
    def of(cls, executions: Iterable[Execution], cells: Cells) -> "Evidence":
        reader = _Reader(cells)
        order = list(map(reader.outcome_of, executions))
        return cls(cells, reader.outcomes, order, reader.erratic())

    @property
    def failed(self) -> int:
        return sum(self.outcomes[number].failed for number in self.executions)

    def growing(self, usage: Chain, sizes: Iterable[int]) -> Iterator[Tally]:
        """What the first so many tests did."""
        paths, failed, new_from = zip(*self.outcomes, strict=True)
        lengths = np.array(list(map(len, paths)))
        cells, chance = np.fromiter(chain.from_iterable(paths), np.int64), self._chances(usage)
        outcome, last = np.repeat(np.arange(len(paths)), lengths), np.cumsum(lengths) - 1
        failing = np.zeros(len(cells), np.bool_)
        failing[last] = failed
        new = np.arange(len(cells)) > (last - lengths + new_from)[outcome]
        end_states = np.array(self.cells.targets)[cells[last]]
        ending = usage.by_node(usage.probability * (usage.transition == ENDING))[end_states]
        executions, count = np.array(self.executions), len(self.cells.transition)

        def counts(weights: np.ndarray) -> Counts:
            return Counts(*(totals(cells, weights * each, count) for each in (~failing, failing)))

        for size in sizes:
            runs = np.bincount(executions[:size], minlength=len(paths))
            passes, first = runs * ~failing[last], new & (runs > 0)[outcome]
            seen = counts(runs[outcome])
            yield Tally(
                seen,
                counts(first),
                counts(first * chance),
                totals(end_states, passes, usage.start),
                min(1.0, float((chance[last] * ending) @ (passes > 0))),
                *self._rescaled_failures(usage, runs, seen),
            )

    def _rescaled_failures(self, usage: Chain, runs: Longs, seen: Counts) -> Floats:
        cells, failing = self.cells, Counter[tuple[int, ...]]()
        for outcome, times in zip(self.outcomes, runs.tolist(), strict=True):
            if outcome.failed and times:
                failing[outcome.cells] += times
        taken = seen.passes + seen.failures
        due = totals(cells.transition, taken, 0)[cells.transition] * cells.weight
        neglect = np.maximum(due / np.maximum(taken, 1), 1).tolist()
        first, later = _step_chances(usage, cells, cells.weight)
        rescaled, tests = np.zeros((2, len(taken))), int(runs.sum())
        for path, times in failing.items():
            used = tests * first[path[0]] * prod(later[cell] for cell in path[1:])
            most = times * max((neglect[cell] for cell in path[:-1]), default=1)
            rescaled[:, path[-1]] += min(times, used), most
        return rescaled

    def _chances(self, usage: Chain) -> Floats:
        """For each step of each outcome, the chance that a use begins with the steps so far."""
        data = self.cells.weight * np.array([1 / each.size for each in self.cells.classes])
        first, later = _step_chances(usage, self.cells, data)
        products = (
            accumulate(map(later.__getitem__, path[1:]), mul, initial=first[path[0]])
            for path, _, _ in self.outcomes
        )
        return np.fromiter(chain.from_iterable(products), np.float64)


def _step_chances(usage: Chain, cells: Cells, data: Floats) -> Iterator[list[float]]:
    """Each cell's chance as a use's first step, and as a later one, given that of its data."""
    for arcs in usage.source == usage.start, usage.source != usage.start:
        yield (usage.by_transition(usage.probability * arcs)[cells.transition] * data).tolist()


class _Reader:
    """Follows tests through the model, in a tree of the distinct beginnings seen so far."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._graph = cells, graph_of(cells.model)
        self._moves: dict[tuple[object, ...], tuple[int, int]] = {}
        self._tree: dict[int, int] = {}
        """A node's child, by the node and the move in one number."""
        self._numbers: dict[tuple[int, bool], int] = {}
        self.outcomes: list[Outcome] = []

    def erratic(self) -> bool:
        failing = {node for node, failed in self._numbers if failed}
        ended = (node for node, failed in self._numbers if not failed)
        return not failing.isdisjoint(chain(ended, (branch >> 32 for branch in self._tree)))

    def outcome_of(self, execution: Execution) -> int:
        (test, failed_at), moves, tree = execution, self._moves, self._tree
        inputs = test.inputs if failed_at is None else test.inputs[: failed_at + 1]
        state, node, path, new_from = self._graph.initial, 0, [], len(inputs)
        targets, failed = self._cells.targets, failed_at is not None
        for step, symbol in enumerate(inputs):
            args = test.args[step] if test.args else None
            key = (state, symbol, repr(args)) if args else (state, symbol)
            if key not in moves:
                moves[key] = len(moves), self._cell(state, symbol, test, step)
            move, cell = moves[key]
            if (branch := node << 32 | move) not in tree:
                tree[branch], new_from = len(tree) + 1, min(new_from, step)
            node, state = tree[branch], targets[cell]
            path.append(cell)
        if (node, failed) not in self._numbers:
            self._numbers[node, failed] = len(self.outcomes)
            self.outcomes.append(Outcome(tuple(path), failed, new_from))
        return self._numbers[node, failed]

    def _cell(self, state: int, symbol: str, test: Test, step: int) -> int:
        args = test.args[step] if test.args else {}
        for cell in self._cells.choices.get((state, symbol), ()):
            if self._cells.classes[cell].holds(args):
                return cell
        raise SuiteError(
            f"a test has {call_text(symbol, args)} in state {self._graph.states[state]!r}, "
            "which is no transition and class of data of this model",
            hint="Run tests from `generate --method usage` or `--method sample` on this model.",
        )
