"""Sizing a complete suite before building it, since it grows exponentially with extra states."""

import numpy as np

from statewalk.conformance.obligations import Obligations
from statewalk.conformance.specification import Job, Specification
from statewalk.model.arrays import totals
from statewalk.model.errors import LimitError
from statewalk.model.words import counted

MAX_STEPS = 3_000_000_000

_MOST_SYMBOLS_HELD = 200_000_000


def estimated_symbols(job: Job, identifiers: Obligations | None = None) -> float:
    """About how many steps the suite's obligations hold. Refuses a suite past the limit.

    Without identifiers, it takes the least that each state's could be.
    """
    spec = job.spec
    if identifiers is None:
        words, length = np.ones((2, spec.state_count))
        if spec.fully_specified:
            order, gap = spec.refinement
            length[order] = np.maximum(gap[:-1], gap[1:])
    else:
        words = np.maximum(np.bincount(identifiers.state, minlength=spec.state_count), 1)
        length = totals(identifiers.state, identifiers.lengths, spec.state_count)
    points, symbols = spec.arrivals.astype(np.float64), 0.0
    for extra in range(job.extra_states + 1):
        fitted = symbols
        symbols += float(points @ (length + words * (extra + 1)))
        if symbols > _limit(job.spec):
            raise _too_large(job, extra, symbols, fitted)
        if extra == job.extra_states or not points.any():
            break
        points = totals(spec.machine.target, points[spec.machine.source], spec.state_count)
    return symbols


def _limit(spec: Specification) -> float:
    """Even a suite that streams holds a traversal for each state, and one state's tests."""
    share_held = spec.state_count / max(1, int(spec.arrivals.sum())) + 1 / spec.state_count
    return min(MAX_STEPS, _MOST_SYMBOLS_HELD / share_held)


def _too_large(job: Job, extra: int, symbols: float, fitted: float) -> LimitError:
    smaller = f"--extra-states {extra - 1} needs about {fitted:.1e} steps. " if extra else ""
    return LimitError(
        f"a complete suite for {counted(job.extra_states, 'extra state')} needs "
        f"{'about' if extra == job.extra_states else 'far more than'} {symbols:.1e} steps, and "
        f"the limit for this model is {_limit(job.spec):.1e}",
        hint=f"{smaller}--budget STEPS gives the strongest suite that fits.",
    )
