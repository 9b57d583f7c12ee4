"""Single-use reliability by Miller's model: each step fails at a rate of its own.

A rate has a uniform prior, so after s passes and f failures it is Beta(1 + f, 1 + s). The
chance that a use meets a failure is then a rational function of the rates, whose posterior is
taken as the Beta distribution with the same value and, to first order, the same variance.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from statewalk.model.arrays import Floats, totals
from statewalk.usage.cells import Cells
from statewalk.usage.chain import ENDING, Chain
from statewalk.usage.evidence import Counts, Tally

_MOST_TESTS = 10**15


class Reading(NamedTuple):
    """One way to take the results."""

    counts: Counts
    settled: Counts | None = None
    """The part of use whose verdicts are known, so that no rate applies to it."""


def readings(tally: Tally, *, independent: bool) -> list[Reading]:
    """Repeats are evidence only of a system that fails at random.

    A deterministic one does again what it did: what was tested is settled, and only new steps
    say anything of the rest. Unless it is known which kind the system is, both readings count.
    """
    return [Reading(tally.seen)] + [Reading(tally.new, tally.settled)] * (not independent)


def rescaled_readings(tally: Tally) -> list[Reading]:
    """For tests that do not mix classes of data as use does, and so fail more or less often."""
    failures = tally.fewest_failures, tally.most_failures
    return [Reading(Counts(tally.seen.passes, each)) for each in failures]


class Risk(NamedTuple):
    """The chance that one use fails."""

    known: float
    estimated: float
    variance: float
    by_cell: Floats
    """The chance that it is the first step to fail."""
    attempts: Floats
    """By cell, how often a use takes it with the verdict still open."""

    @property
    def mean(self) -> float:
        return min(1.0, self.known + self.estimated)

    def quantile(self, level: float) -> float:
        room = 1 - self.known
        if not self.variance or not 0 < self.estimated < room:
            return self.mean
        mean = self.estimated / room
        weight = max(mean * (1 - mean) * room**2 / self.variance - 1, 1e-9)
        return self.known + room * float(betaincinv(mean * weight, (1 - mean) * weight, level))


@dataclass(frozen=True)
class Miller:
    chain: Chain
    cells: Cells

    def risk(self, reading: Reading, *, prior_failures: float = 1) -> Risk:
        """With no `prior_failures`, only the failures that were seen count against the system."""
        chain, cells = self.chain, self.cells
        bad, good = reading.counts.failures + prior_failures, reading.counts.passes + 1
        rate, target = bad / (bad + good), chain.machine.target[cells.transition]
        passed, failed = reading.settled or Counts(*np.zeros((2, len(rate))))
        loss = totals(cells.transition, cells.weight * rate, len(cells.sizes))
        loss = loss[chain.transition] * (chain.transition != ENDING)
        surviving = chain.surviving(loss)
        # Settled steps deliver what they were seen to, in place of what their rate would.
        arrivals = totals(target, passed - (passed + failed) * (1 - rate), chain.end)
        arrivals[chain.start] = 1
        flow = surviving.visits(arrivals)[chain.source] * chain.probability
        attempts = chain.by_transition(flow)[cells.transition] * cells.weight - passed - failed
        attempts[attempts < 1e-12 * (passed + failed)] = 0
        later = surviving.expected_total(chain.by_node(chain.probability * loss))[target]
        variance = (attempts * (1 - later)) ** 2 @ (rate * (1 - rate) / (bad + good + 1))
        known, estimated = float(failed.sum()), float(attempts @ rate)
        return Risk(known, estimated, float(variance), failed + attempts * rate, attempts)

    def estimate(
        self, ways: Sequence[Reading], extremes: Sequence[Reading], level: float
    ) -> tuple[Risk, tuple[float, float]]:
        """The greatest risk of the `ways`, and an interval that spans theirs and the `extremes`.

        The uniform prior charges every step with a failure that nobody saw. That makes the lower
        end cautious, but would put the upper end below the truth, so that end does without it.
        """
        tail, cautious = (1 - level) / 2, [self.risk(each) for each in (*ways, *extremes)]
        worst = max(cautious[: len(ways)], key=lambda risk: risk.mean)
        most = max(risk.quantile(1 - tail) for risk in cautious)
        least = min(self.risk(each, prior_failures=0).quantile(tail) for each in (*ways, *extremes))
        return worst, (max(0, 1 - max(most, worst.mean)), 1 - min(least, worst.mean))

    def further_tests(self, reading: Reading, target: float, level: float) -> int | None:
        """How many more random uses must pass to reach a target; None if no number can."""
        hopeful, (passes, failures) = self.risk(reading, prior_failures=0), reading.counts

        def enough(tests: int) -> bool:
            later = reading._replace(counts=Counts(passes + tests * hopeful.attempts, failures))
            return self.risk(later).quantile(level) <= 1 - target

        return _least(enough) if hopeful.known < 1 - target else None


def binomial_interval(tests: int, failed: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, for tests that are independent random uses."""
    passed, tail = tests - failed, (1 - level) / 2
    low = float(betaincinv(passed, failed + 1, tail)) if passed else 0.0
    return low, float(betaincinv(passed + 1, failed, 1 - tail)) if failed else 1.0


def tests_to_show(target: float, level: float) -> int:
    """How many random uses, all passing, show a reliability with no model of failures."""
    return math.ceil(math.log1p(-level) / math.log(target))


def _least(enough: Callable[[int], bool]) -> int | None:
    """The least count that is enough, or one at most 0.1% above it."""
    low, high = -1, 0
    while not enough(high):
        if high > _MOST_TESTS:
            return None
        low, high = high, max(16 * high, 16)
    while high - low > max(1, high // 1000):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
