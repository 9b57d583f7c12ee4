"""How many classes have each mass, from which every form of Squeeziness follows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from statewalk.analyses.masking.logarithms import log_sum
from statewalk.model.arrays import Floats


class Spectrum(NamedTuple):
    """`2**log_count[i]` classes have mass `2**log_mass[i]`."""

    log_mass: Floats
    log_count: Floats

    @classmethod
    def of(cls, masses: ArrayLike, counts: ArrayLike = 1) -> "Spectrum":
        mass, count = np.broadcast_arrays(np.asarray(masses, float), np.asarray(counts, float))
        present = (mass > 0) & (count > 0)
        return cls(np.log2(mass[present]), np.log2(count[present]))

    def power_sum(self, alpha: float) -> float:
        """log2 Σ m^α over the classes."""
        return log_sum(self.log_count + alpha * self.log_mass)

    def mean(self, alpha: float) -> float:
        """log2 (Σ m^α / Σ m) / (α − 1): under uniform inputs, Rényi's Squeeziness."""
        if alpha == np.inf:
            return float(self.log_mass.max())
        total = self.power_sum(1)
        if alpha == 1:
            return float(np.exp2(self.log_count + self.log_mass - total) @ self.log_mass)
        return (self.power_sum(alpha) - total) / (alpha - 1)


def joint_means(parts: Iterable[Spectrum], alphas: Sequence[float]) -> list[float]:
    """The means of a spectrum that comes in parts, too many to hold at once."""
    summaries = np.array(
        [[part.power_sum(1), *map(part.mean, alphas)] for part in parts if len(part.log_mass)]
    )
    if len(summaries) == 1:
        return list(summaries[0, 1:].tolist())
    # A part counts as would classes of its mean mass that make up its total.
    totals, *means = summaries.T
    return [
        Spectrum(mean, totals - mean).mean(alpha) for mean, alpha in zip(means, alphas, strict=True)
    ]
