"""Maximum entropy under linear constraints, by a primal-dual interior-point method.

Experts' constraints often repeat each other or force a probability to zero. Active-set and
quasi-Newton solvers stall on those; a path through the interior does not.
"""

from typing import Any

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import splu

from statewalk.model.arrays import Flags, Floats

_MOST_STEPS = 200
_ACCURACY = 1e-13


def most_entropy(matrix: Any, bound: Floats, equal: Flags, start: Floats) -> Floats:
    """The best positive point with `matrix @ point == bound` where `equal`, and `<=` elsewhere."""
    loose, size = np.flatnonzero(~equal), len(start)
    # Probabilities, then the inequalities' slacks; each stays positive, as does its price.
    values = np.append(start, np.ones(len(loose)))
    prices, duals = np.ones(len(values)), (~equal).astype(np.float64)
    best, least_error = start, np.inf
    for _ in range(_MOST_STEPS):
        point, gap = values[:size], float(values @ prices) / len(values)
        excess = matrix @ point - bound
        excess[loose] += values[size:]
        slope = np.append(np.log(point) + matrix.T @ duals, duals[loose])
        error = max(np.abs(excess).max(), np.abs(values * (slope - prices)).max(), gap * 1e4)
        if error < least_error:
            best, least_error = point, error
        if error < _ACCURACY or gap < _ACCURACY**2:
            break
        aim = 0.1 * gap / values
        freedom = values / (prices + (np.arange(len(values)) < size))
        pull = freedom * (slope - aim)
        right, own = excess - matrix @ pull[:size], np.zeros(len(bound))
        right[loose] -= pull[size:]
        own[loose] = freedom[size:]
        system = matrix @ diags_array(freedom[:size]) @ matrix.T
        system += diags_array(own + 1e-14 * system.diagonal() + 1e-30)  # rows may repeat
        dual_step = splu(system.tocsc()).solve(right)
        step = -pull - freedom * np.append(matrix.T @ dual_step, dual_step[loose])
        price_step = aim - prices - prices * step / values
        length = 1 / max(1, (-step / values).max() / 0.99, (-price_step / prices).max() / 0.99)
        values, prices = values + length * step, prices + length * price_step
        duals = duals + length * dual_step
    return best
