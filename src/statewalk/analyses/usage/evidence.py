"""What a run's results say about each cell, and how much of that was new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.analyses.usage.distinct_tests import DistinctTests
from statewalk.analyses.usage.strata import TINY, HistoryWeights, Strata
from statewalk.model.arrays import Flags, Floats, Longs, totals


class Counts(NamedTuple):
    """By cell."""

    passes: Floats
    failures: Floats

    @property
    def total(self) -> Floats:
        return self.passes + self.failures

    def scaled(self, factor: Floats) -> "Counts":
        return Counts(self.passes * factor, self.failures * factor)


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


class Observed(NamedTuple):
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
class RunEvidence:
    cells: Cells
    distinct: DistinctTests
    executions: Longs
    """For each test that was run, its number among the distinct ones."""

    @property
    def failed(self) -> int:
        return int(self.distinct.failed[self.executions].sum())

    @property
    def erratic(self) -> bool:
        """Whether the same inputs both passed and failed."""
        beginnings, failing = self.distinct.beginnings, self._failing
        return bool(len(failing) and np.isin(beginnings[self._passing], beginnings[failing]).any())

    @cached_property
    def _failing(self) -> Longs:
        return self.distinct.last[self.distinct.failed]

    @cached_property
    def _passing(self) -> Flags:
        passing = np.zeros(len(self.distinct.beginnings), np.bool_)
        passing[self.distinct.steps_run()] = True
        passing[self._failing] = False
        return passing

    def growing(
        self, usage: Chain, sizes: Iterable[int], strength: int | None
    ) -> Iterator[Observed]:
        """What the first so many tests did.

        `strength` is that of their covering arrays, or None if they mix classes as use does.
        """
        (cells, offsets), count = self.distinct.plans, len(self.cells.transition)
        lengths, last, failed = np.diff(offsets), self.distinct.last, self.distinct.failed
        new, chance = self._new_steps(), self._chances(usage)
        end_states = np.array(self.cells.targets)[cells[last]]
        ending = usage.by_node(usage.probability * (usage.transition == ENDING))[end_states]
        strata = Strata(self.cells, cells, lengths, strength) if strength else None
        # One count does for the steps that passed, that failed and that were not run.
        verdicts = np.where(self._passing, cells, np.int64(2 * count))
        verdicts[self._failing] = count + cells[self._failing]

        def counts(times: np.ndarray) -> Counts:
            found = totals(verdicts[: len(times)], times, 2 * count)
            return Counts(found[:count], found[count : 2 * count])

        def readings(
            times: Floats, fresh: Flags, weights: HistoryWeights | None
        ) -> Iterator[Reading]:
            if weights is None:
                yield from (Reading(counts(each)) for each in (times, fresh))
                return
            stand_ins = counts(times * weights.stand_ins)
            for each in times, fresh:
                # Uneven weights are worth fewer steps: Kish's effective sample size.
                weighted, squares = (
                    counts(once := each * weights.steps),
                    counts(once * weights.steps),
                )
                scale = (weighted.total + TINY) / (squares.total + TINY)
                yield Reading(weighted.scaled(scale), Gap(weights.left_out * scale, stand_ins))

        for size in sizes:
            runs = totals(self.executions[:size], np.ones(size), 0)
            begun, fresh = slice(len(runs)), new[: offsets[len(runs)]]
            passes, times = runs * ~failed[begun], np.repeat(runs, lengths[begun])
            weights = None if strata is None else strata.weights(runs)
            at_random, deterministic = readings(times, fresh, weights)
            settled = counts(fresh * chance[: len(fresh)])
            yield Observed(
                counts(times),
                at_random,
                deterministic._replace(settled=settled),
                float(settled.failures.sum()),
                totals(end_states[begun], passes, usage.start),
                min(1.0, float((chance[last] * ending)[begun] @ (passes > 0))),
            )

    def _new_steps(self) -> Flags:
        """Those that do not just repeat the beginning of an earlier test."""
        run, new = self.distinct.steps_run(), np.zeros(len(self._passing), np.bool_)
        order = run[np.argsort(self.distinct.beginnings[run])]
        alike = self.distinct.beginnings[order]
        new[np.minimum.reduceat(order, np.flatnonzero(np.r_[True, alike[1:] != alike[:-1]]))] = True
        return new

    def _chances(self, usage: Chain) -> Floats:
        """For each step of each plan, the chance that a use begins with the steps so far."""
        cells, (steps, offsets) = self.cells, self.distinct.plans
        data = cells.weight * np.array([1 / each.size for each in cells.classes])
        first, later = (
            usage.by_transition(usage.probability * arcs)[cells.transition] * data
            for arcs in (usage.source == usage.start, usage.source != usage.start)
        )
        chances: Floats = later[steps]
        chances[offsets[:-1]] = first[steps[offsets[:-1]]]
        for begin, end in pairwise(offsets.tolist()):
            np.multiply.accumulate(chances[begin:end], out=chances[begin:end])
        return chances
