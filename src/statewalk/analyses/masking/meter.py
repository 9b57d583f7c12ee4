"""Measuring one channel at several lengths, each figure by the best method that fits."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.collisions import colliding_weights
from statewalk.analyses.masking.estimate import Estimate, monotone
from statewalk.analyses.masking.exact import exact_means
from statewalk.analyses.masking.logarithms import NOTHING, log_difference
from statewalk.analyses.masking.thinning import estimated_means
from statewalk.model.effort import Effort, by_effort


class Meter:
    """The figures of a channel at lengths where it has paths. All are base-2 logarithms."""

    def __init__(
        self,
        channel: Channel,
        lengths: Sequence[int],
        alphas: Sequence[float],
        *,
        effort: Effort = "normal",
        seed: int = 0,
    ) -> None:
        """`alphas` are those that will be asked for, so that one exact pass serves them all."""
        self._channel, self._lengths, self._seed = channel, lengths, seed
        self._alphas = sorted({*map(_usable, alphas), 2.0})
        self._budget = by_effort(effort, low=2e8, normal=4e9, high=4e10)
        self._sample_work = by_effort(effort, low=4e6, normal=5e7, high=5e8) / len(self._alphas)
        self._estimated: dict[float, dict[int, Estimate]] = {}

    @cached_property
    def totals(self) -> list[float]:
        """By length, the weight of all paths."""
        return self._channel.totals(max(self._lengths))

    def mean(self, length: int, alpha: float) -> Estimate:
        """`Spectrum.mean` of the classes."""
        alpha = _usable(alpha)
        if length in self._exact:
            return Estimate.exactly(self._exact[length][self._alphas.index(alpha)])
        if alpha == 2 and self._colliding:
            return Estimate.exactly(self._squares(length) - self.totals[length])
        if alpha not in self._estimated:
            totals = {each: self.totals[each] for each in self._lengths if each not in self._exact}
            self._estimated[alpha] = estimated_means(
                self._channel, totals, alpha, work=self._sample_work, seed=self._seed
            )
        estimate = self._estimated[alpha][length]
        return self._tightened(estimate, length, alpha)

    def squeeziness(self, alpha: float) -> list[Estimate]:
        """At each length, the entropy of the inputs less that of the outputs."""
        own = self._channel.path_means(self.totals, _usable(alpha))
        means = ((self.mean(each, alpha), Estimate.exactly(own[each])) for each in self._lengths)
        return [monotone(lambda mean, own: max(0.0, mean - own), *pair) for pair in means]

    def collision(self, length: int) -> Estimate:
        """The chance that two paths drawn by weight show the same symbols, if they differ."""
        total, same = self.totals[length], self._same_path[length]
        different = log_difference(2 * total, same)
        if different == NOTHING:
            return Estimate.exactly(NOTHING)
        # Subtracting the pairs of equal paths loses precision only if they are nearly all.
        counted = length in self._exact and self.mean(length, 2).value + total > same + 1e-3
        if not counted and self._colliding:
            return Estimate.exactly(min(0.0, self._colliding[length] - different))
        return monotone(
            lambda mean: min(0.0, log_difference(mean + total, same) - different),
            self.mean(length, 2),
        )

    def _tightened(self, estimate: Estimate, length: int, alpha: float) -> Estimate:
        """Means rise with α, and no norm past the second exceeds it."""
        if estimate.method != "bounded" or not self._colliding:
            return estimate
        squares, total = self._squares(length), self.totals[length]
        low = max(estimate.low, squares - total)
        high = squares / 2 + (squares / 2 - total) / (alpha - 1)
        return Estimate(low, low, max(low, min(estimate.high, high)), "bounded")

    def _squares(self, length: int) -> float:
        assert self._colliding
        return float(np.logaddexp2(self._colliding[length], self._same_path[length]))

    @cached_property
    def _exact(self) -> dict[int, list[float]]:
        return exact_means(self._channel, self._lengths, self._alphas, self._budget)

    @cached_property
    def _colliding(self) -> list[float] | None:
        return colliding_weights(self._channel, max(self._lengths), self._budget)

    @cached_property
    def _same_path(self) -> list[float]:
        if self._channel.uniform:
            return self.totals
        return self._channel.totals(max(self._lengths), power=2)


def _usable(alpha: float) -> float:
    """The limit at 1 or at infinity, where floats cannot tell α from it."""
    return 1.0 if abs(alpha - 1) < 1e-6 else np.inf if alpha > 1e12 else float(alpha)
