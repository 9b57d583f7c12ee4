"""The probabilities with the least symmetric divergence from those of several experts."""

import numpy as np
from scipy.special import wrightomega

from statewalk.model.arrays import Flags, Floats, Ints, totals

NEAR_ZERO = 1e-6
"""What an expert's zero counts as, where another expert disagrees."""


def merged(opinions: Floats, speaks: Flags, state: Ints) -> Floats:
    """`opinions[expert, choice]` counts where `speaks`. In each state the total is kept.

    With a and g the arithmetic and geometric means of the opinions, the optimum has
    ln(c / g) - a / c the same throughout a state, and that constant is found by bisection.
    """
    voices = speaks.sum(axis=0)
    mean: Floats = (opinions * speaks).sum(axis=0) / voices
    disputed = totals(state, (np.abs(opinions - mean) * speaks).sum(axis=0), 0) > 1e-12
    chosen = disputed[state] & (mean > 0)
    floored = np.maximum(opinions, NEAR_ZERO * (opinions == 0))[:, chosen]
    speaks, voices, group = speaks[:, chosen], voices[chosen], state[chosen]
    arithmetic = (floored * speaks).sum(axis=0) / voices
    spread = np.log(arithmetic) - (np.log(floored) * speaks).sum(axis=0) / voices
    wanted = totals(group, mean[chosen], 0)
    low, high = np.full(len(wanted), -40.0), np.full(len(wanted), 40.0)
    for _ in range(60):
        middle = (low + high) / 2
        centre = arithmetic / wrightomega(spread + middle[group])
        too_much = totals(group, centre, 0) > wanted
        low, high = np.where(too_much, middle, low), np.where(too_much, high, middle)
    mean[chosen] = centre
    return mean
