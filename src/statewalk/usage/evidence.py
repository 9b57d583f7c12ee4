"""What a run's results say about each cell, and how much of that was new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from operator import add, mul
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Flags, Floats, Longs, totals
from statewalk.model.errors import SuiteError
from statewalk.model.kinds import graph_of
from statewalk.model.suite import Test, call_text
from statewalk.usage.cells import Cells
from statewalk.usage.chain import ENDING, Chain
from statewalk.usage.strata import TINY, Strata, Weights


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
    unrun: tuple[int, ...]
    """The cells that would have followed the failure."""


class Counts(NamedTuple):
    """By cell."""

    passes: Floats
    failures: Floats

    @property
    def total(self) -> Floats:
        return self.passes + self.failures

    def scaled(self, factor: Floats) -> "Counts":
        return Counts(self.passes * factor, self.failures * factor)

    def passing(self, more: Floats) -> "Counts":
        return Counts(self.passes + more, self.failures)


class Gap(NamedTuple):
    """By cell, the use whose history of classes is in no covering array."""

    size: Floats
    """In the units of the counts that it goes with."""
    counts: Counts
    """Of the tested histories that stand in for it."""


class Reading(NamedTuple):
    """One way to take the results."""

    counts: Counts
    gap: Gap | None = None
    settled: Counts | None = None
    """The part of use whose verdicts are known, so that no rate applies to it."""

    @property
    def gap_share(self) -> Floats:
        size = self.gap.size if self.gap else 0
        return size / np.maximum(size + self.counts.total, TINY)

    def passing(self, steps: Floats) -> "Reading":
        """After so many more steps of random uses have passed in each cell."""
        within = steps * self.gap_share
        gap = self.gap and Gap(self.gap.size + within, self.gap.counts.passing(within))
        return Reading(self.counts.passing(steps - within), gap, self.settled)


class Tally(NamedTuple):
    """What some tests did."""

    seen: Counts
    at_random: Reading
    """If the system fails at random, every step is evidence."""
    deterministic: Reading
    """If it does again what it did, what was tested is settled, for the chance that a use begins
    with just those inputs. Only steps that repeat no earlier test say anything of the rest."""
    failed_share: float
    """The chance that a use begins as a test that failed."""
    ended: Floats
    """By state, the tests that passed and stopped there."""
    passed_share: float
    """The chance that a use is exactly a test that passed."""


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

    def growing(self, usage: Chain, sizes: Iterable[int], strength: int | None) -> Iterator[Tally]:
        """What the first so many tests did.

        `strength` is that of their covering arrays, or None if they mix classes as use does.
        """
        paths, failed, new_from, unrun = zip(*self.outcomes, strict=True)
        plans = list(map(add, paths, unrun))
        lengths = np.array(list(map(len, plans)))
        cells = np.fromiter(chain.from_iterable(plans), np.int64)
        outcome, first = np.repeat(np.arange(len(plans)), lengths), np.cumsum(lengths) - lengths
        last, step = first + list(map(len, paths)) - 1, np.arange(len(cells))
        failing = np.zeros(len(cells), np.bool_)
        failing[last] = failed
        passing = (step <= last[outcome]) & ~failing
        new, chance = step >= (first + new_from)[outcome], self._chances(usage, plans)
        end_states = np.array(self.cells.targets)[cells[last]]
        ending = usage.by_node(usage.probability * (usage.transition == ENDING))[end_states]
        executions, count = np.array(self.executions), len(self.cells.transition)
        strata = Strata(self.cells, cells, lengths, strength) if strength else None

        def counts(times: np.ndarray) -> Counts:
            return Counts(*(totals(cells, times * each, count) for each in (passing, failing)))

        def readings(times: Longs, fresh: Flags, weights: Weights | None) -> Iterator[Reading]:
            if weights is None:
                yield from (Reading(counts(each)) for each in (times, fresh))
                return
            stand_ins = counts(times * weights.stand_ins)
            for each in times, fresh:
                # Uneven weights are worth fewer steps: Kish's effective sample size.
                weighted, squares = (counts(each * weights.steps**power) for power in (1, 2))
                scale = (weighted.total + TINY) / (squares.total + TINY)
                yield Reading(weighted.scaled(scale), Gap(weights.left_out * scale, stand_ins))

        for size in sizes:
            runs = np.bincount(executions[:size], minlength=len(plans))
            passes, times = runs * ~failing[last], runs[outcome]
            fresh, weights = new & (times > 0), strata.weights(runs) if strata else None
            at_random, deterministic = readings(times, fresh, weights)
            settled = counts(fresh * chance)
            yield Tally(
                counts(times),
                at_random,
                deterministic._replace(settled=settled),
                float(settled.failures.sum()),
                totals(end_states, passes, usage.start),
                min(1.0, float((chance[last] * ending) @ (passes > 0))),
            )

    def _chances(self, usage: Chain, plans: list[tuple[int, ...]]) -> Floats:
        """For each step of each plan, the chance that a use begins with the steps so far."""
        cells = self.cells
        data = cells.weight * np.array([1 / each.size for each in cells.classes])
        first, later = (
            (usage.by_transition(usage.probability * arcs)[cells.transition] * data).tolist()
            for arcs in (usage.source == usage.start, usage.source != usage.start)
        )
        products = (
            accumulate(map(later.__getitem__, plan[1:]), mul, initial=first[plan[0]])
            for plan in plans
        )
        return np.fromiter(chain.from_iterable(products), np.float64)


class _Reader:
    """Follows tests through the model, in a tree of the distinct beginnings seen so far."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._graph = cells, graph_of(cells.model)
        self._moves: dict[tuple[object, ...], tuple[int, int]] = {}
        self._tree: dict[int, int] = {}
        """A node's child, by the node and the move in one number."""
        self._numbers: dict[tuple[int, bool, tuple[int, ...]], int] = {}
        self.outcomes: list[Outcome] = []

    def erratic(self) -> bool:
        failing = {node for node, failed, _ in self._numbers if failed}
        ended = (node for node, failed, _ in self._numbers if not failed)
        return not failing.isdisjoint(chain(ended, (branch >> 32 for branch in self._tree)))

    def outcome_of(self, execution: Execution) -> int:
        (test, failed_at), moves, tree = execution, self._moves, self._tree
        ran = len(test.inputs) if failed_at is None else failed_at + 1
        state, node, path, new_from = self._graph.initial, 0, [], ran
        targets, failed = self._cells.targets, failed_at is not None
        for step, symbol in enumerate(test.inputs):
            args = test.args[step] if test.args else None
            key = (state, symbol, repr(args)) if args else (state, symbol)
            if key not in moves:
                moves[key] = len(moves), self._cell(state, symbol, test, step)
            move, cell = moves[key]
            if step < ran:
                if (branch := node << 32 | move) not in tree:
                    tree[branch], new_from = len(tree) + 1, min(new_from, step)
                node = tree[branch]
            state = targets[cell]
            path.append(cell)
        unrun = tuple(path[ran:])
        number = self._numbers.setdefault((node, failed, unrun), len(self.outcomes))
        if number == len(self.outcomes):
            self.outcomes.append(Outcome(tuple(path[:ran]), failed, new_from, unrun))
        return number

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
