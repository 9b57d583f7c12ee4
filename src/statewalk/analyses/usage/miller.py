"""Single-use reliability by Miller's model: each step fails at a rate of its own.

A rate has a uniform prior, so after s passes and f failures it is Beta(1 + f, 1 + s). The
chance that a use meets a failure is then a rational function of the rates, whose posterior is
taken as the Beta distribution with the same value and, to first order, the same variance.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import betainc, betaincinv

from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.analyses.usage.evidence import Counts, Reading
from statewalk.model.arrays import Floats, totals

View: TypeAlias = Literal["optimistic", "expected", "pessimistic"]
"""How many failures that nobody saw count: none, one in each cell, or one in its gap as well."""


class Risk(NamedTuple):
    """The chance that one use fails."""

    known: float
    estimated: float
    variance: float
    by_cell: Floats
    """The chance that it is the first step to fail."""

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

    def risk(self, reading: Reading, view: View = "expected") -> Risk:
        chain, cells = self.chain, self.cells
        (rate, spread), target = _rates(reading, view), chain.machine.target[cells.transition]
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
        variance = (attempts * (1 - later)) ** 2 @ spread
        known, estimated = float(failed.sum()), float(attempts @ rate)
        return Risk(known, estimated, float(variance), failed + attempts * rate)

    def estimate(self, ways: Sequence[Reading], level: float) -> tuple[Risk, tuple[float, float]]:
        """The greatest risk of the `ways`, and an interval that spans theirs.

        The uniform prior charges every step with a failure that nobody saw. That makes the lower
        end cautious, but would put the upper end below the truth, so that end does without it.
        """
        tail, risks = (1 - level) / 2, [self.risk(each) for each in ways]
        worst = max(risks, key=lambda risk: risk.mean)
        risks += [self.risk(each, "pessimistic") for each in ways if each.gap]
        most = max(risk.quantile(1 - tail) for risk in risks)
        least = min(self.risk(each, "optimistic").quantile(tail) for each in ways)
        return worst, (max(0, 1 - max(most, worst.mean)), 1 - min(least, worst.mean))

    def lower_bound(self, ways: Sequence[Reading], level: float) -> float:
        """The one-sided bound on reliability that holds under each of the `ways`."""
        return 1 - max(self.risk(each, "pessimistic").quantile(level) for each in ways)


def _rates(reading: Reading, view: View) -> tuple[Floats, Floats]:
    """The mean and variance of each cell's failure rate. Its gap has a rate of its own."""
    (passes, failures), share = reading.counts, reading.gap_share
    rate, variance = _beta(failures + (view != "optimistic"), passes + 1)
    mean, variance = (1 - share) * rate, (1 - share) ** 2 * variance
    if reading.gap and view != "optimistic":
        # One made-up step at the cell's rate, which is all there is to go by with no stand-in.
        passes, failures = reading.gap.counts
        rate, spread = _beta(failures + rate + (view == "pessimistic"), passes + 1 - rate)
        mean, variance = mean + share * rate, variance + share**2 * spread
    return mean, variance


def _beta(bad: Floats, good: Floats) -> tuple[Floats, Floats]:
    mean = bad / (bad + good)
    return mean, mean * (1 - mean) / (bad + good + 1)


def binomial_interval(tests: int, failed: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, for tests that are independent random uses."""
    passed, tail = tests - failed, (1 - level) / 2
    low = float(betaincinv(passed, failed + 1, tail)) if passed else 0.0
    return low, float(betaincinv(passed + 1, failed, 1 - tail)) if failed else 1.0


def tests_to_show(target: float, level: float, failed: int = 0) -> int:
    """The fewest random uses, with this many failures among them, that show a reliability.

    The bound is Clopper and Pearson's, one-sided.
    """

    def enough(tests: int) -> bool:
        return tests > failed and bool(betainc(tests - failed, failed + 1, target) <= 1 - level)

    most = failed + 1
    while not enough(most):
        most *= 2
    return bisect_left(range(most), True, lo=most // 2, key=enough)
