"""Means of class masses where there are too many classes to count.

The frontier is thinned whenever it outgrows its width. Thinning at random, with the
survivors counted for those dropped, estimates Σ m^α without bias. At large α a few rare
classes decide that sum and no sample can be trusted, so the answer is a pair of proven bounds.
"""

import math
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from statewalk.algorithms.rng import new_rng
from statewalk.algorithms.threads import map_in_threads
from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.estimate import Estimate
from statewalk.analyses.masking.frontier import Frontier
from statewalk.analyses.masking.logarithms import NOTHING, log_norms
from statewalk.analyses.masking.spectrum import Spectrum
from statewalk.model.arrays import Floats

LARGEST_SAMPLED_ALPHA = 4.0

_RUNS = 12
_STUDENT_95 = 2.201  # for 11 degrees of freedom
_LEAST_STEP_WORK = 2000
"""In edges. Python's share of a step costs as much, so a narrower frontier saves nothing."""
_WIDEST = 4096
_WORK_OF_A_ROW = 8
"""In edges: to hash, sort and pick it."""
_LEAST_IMPORTANCE_BITS = -900
"""Keeps every chance above 0, as an unbiased estimate needs."""
_FEW_EDGES = 20_000


def estimated_means(
    channel: Channel, totals: Mapping[int, float], alpha: float, *, work: float, seed: int
) -> dict[int, Estimate]:
    """`Spectrum.mean` at each length in `totals`, following about `work` edges.

    A length that is reached before any thinning is exact.
    """
    ceilings = _ceilings(channel, totals.keys(), max(alpha, 1))
    thinning = _Thinning(channel, totals.keys(), alpha, _worths(channel, ceilings, alpha), work)
    beam = dict(thinning.run(None, patient=alpha > LARGEST_SAMPLED_ALPHA))
    means = {
        length: Estimate.exactly(_mean(spectrum, totals[length], alpha))
        for length, (spectrum, whole) in beam.items()
        if whole
    }
    rest = [length for length in totals if length not in means]
    if alpha > LARGEST_SAMPLED_ALPHA:
        for length in rest:
            means[length] = _bounds(beam[length][0], ceilings[length], totals[length], alpha)
    elif rest:

        def sample(run: int) -> dict[int, float]:
            found = thinning.run(np.random.default_rng(new_rng(seed, run)))
            return {length: _mean(each, totals[length], alpha) for length, (each, _) in found}

        # Threads would only take turns where the steps are short.
        cores = os.cpu_count() if len(channel.source) > _FEW_EDGES else 1
        samples = map_in_threads(sample, range(_RUNS), threads=cores or 1)
        for length in rest:
            means[length] = _interval(np.array([each[length] for each in samples]), alpha)
    return means


@dataclass(frozen=True)
class _Thinning:
    channel: Channel
    lengths: Collection[int]
    alpha: float
    worths: list[Floats]
    work: float

    def run(
        self, rng: np.random.Generator | None, *, patient: bool = True
    ) -> Iterator[tuple[int, tuple[Spectrum, bool]]]:
        """Each length's spectrum, and whether it is whole.

        Without `rng` the most promising rows stay, or else, unless `patient`, the run ends.
        """
        frontier, whole = Frontier.ones(1), True
        steps, share = max(self.lengths), self.work / (_RUNS if rng else 2)
        for length in range(1, steps + 1):
            work, flatten = frontier.work(self.channel), self.alpha == 0
            frontier = frontier.extended(self.channel, work, flatten=flatten, ahead=int(share))
            if length in self.lengths:
                yield length, (Spectrum(frontier.log_masses(), frontier.log_count), whole)
            row_work = max(frontier.work(self.channel) / frontier.rows, 1) + _WORK_OF_A_ROW
            affordable = max(share / steps, _LEAST_STEP_WORK) / row_work
            width = int(min(max(affordable, 2), _WIDEST))
            if frontier.rows > width and length < steps:
                if not patient:
                    return
                frontier, whole = self._thinned(frontier, length, width, rng), False

    def _thinned(
        self, frontier: Frontier, length: int, width: int, rng: np.random.Generator | None
    ) -> Frontier:
        promise = frontier.log_masses(self.worths[length])
        alive = np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > NOTHING)]
        if rng is None:
            return frontier.only(alive[:width], frontier.log_count[alive[:width]])
        # Picks at even spacing along sorted rows keep the spread of their masses.
        chances = _chances(frontier.log_count[alive] + self.alpha * promise[alive], width)
        picked = np.diff(np.floor(np.cumsum(chances) + rng.random()), prepend=0) > 0
        rows = alive[picked]
        return frontier.only(rows, frontier.log_count[rows] - np.log2(chances[picked]))


def _chances(log_importance: Floats, width: int) -> Floats:
    """Chances of staying, in proportion to importance but at most 1, that add up to `width`."""
    if len(log_importance) <= width:
        return np.ones(len(log_importance))
    importance = np.exp2(np.maximum(log_importance - log_importance.max(), _LEAST_IMPORTANCE_BITS))
    tails = np.cumsum(np.sort(importance))[::-1][:width]
    chances: Floats = np.minimum(importance * (np.arange(width, 0, -1) / tails).max(), 1.0)
    return chances


def _ceiling_step(channel: Channel, later: Floats, power: float) -> Floats:
    """By Minkowski's inequality, a bound on the norm of each state's classes one step longer."""
    fork, state = channel.forks
    by_fork = log_norms(later[channel.target] + channel.log_weight, fork, len(state))
    return log_norms(by_fork, state, channel.state_count, power)


def _ceilings(channel: Channel, lengths: Collection[int], power: float) -> dict[int, float]:
    """For each length, an upper bound on log2 (Σ m^power)^(1 / power)."""
    bounds, ceilings = np.zeros(channel.state_count), {}
    for length in range(1, max(lengths) + 1):
        bounds = _ceiling_step(channel, bounds, power)
        if length in lengths:
            ceilings[length] = float(bounds[0])
    return ceilings


def _worths(channel: Channel, ceilings: Mapping[int, float], alpha: float) -> list[Floats]:
    """After each step, how much a unit of weight in each state adds to the lengths to come."""
    worths = [np.full(channel.state_count, NOTHING)]
    for length in range(max(ceilings), 0, -1):
        later = np.logaddexp2(worths[-1], -ceilings[length]) if length in ceilings else worths[-1]
        worths.append(_ceiling_step(channel, later, max(alpha, 1)))
    return worths[::-1]


def _mean(found: Spectrum, total: float, alpha: float) -> float:
    """Against the true total, which the classes found may not add up to."""
    if alpha in (1, np.inf):
        return found.mean(alpha)
    return (found.power_sum(alpha) - total) / (alpha - 1)


def _bounds(found: Spectrum, ceiling: float, total: float, alpha: float) -> Estimate:
    low, high = _mean(found, total, alpha), ceiling + (ceiling - total) / (alpha - 1)
    if high - low < 1e-12 * abs(high):
        return Estimate.exactly(low)
    return Estimate(low, low, max(low, high), "bounded")


def _interval(figures: Floats, alpha: float) -> Estimate:
    """Cox's interval for a log-normal mean: the runs are unbiased before their logarithm."""
    variance = float(figures.var(ddof=1))
    bias = math.log(2) * (alpha - 1) * variance / 2
    centre = float(figures.mean()) + bias
    error = math.sqrt(variance / _RUNS + 2 * bias**2 / (_RUNS - 1))
    margin = _STUDENT_95 * error + 1e-10 * (1 + abs(centre))
    return Estimate(centre, centre - margin, centre + margin, "sampled")
