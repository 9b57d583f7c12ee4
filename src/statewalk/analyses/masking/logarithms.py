"""Sums of numbers held as base-2 logarithms, because counts of sequences overflow floats."""

import numpy as np

from statewalk.model.arrays import Floats, Ints, Longs, totals

NOTHING = -np.inf
"""The logarithm of zero."""


def log2(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log2(values)


def or_zero(logs: Floats) -> Floats:
    """Logarithms that can be subtracted: that of nothing becomes 0."""
    return np.where(logs > NOTHING, logs, 0.0)


def log_sum(logs: Floats) -> float:
    top = float(logs.max(initial=NOTHING))
    return top if top == NOTHING else top + float(np.log2(np.exp2(logs - top).sum()))


def log_sums(logs: Floats, offsets: Longs) -> Floats:
    """The sum of each non-empty run `logs[offsets[i]:offsets[i + 1]]`."""
    tops = or_zero(np.maximum.reduceat(logs, offsets[:-1]))
    shares = np.exp2(logs - np.repeat(tops, np.diff(offsets)))
    return tops + log2(np.add.reduceat(shares, offsets[:-1]))


def log_norms(logs: Floats, keys: Ints | Longs, key_count: int, power: float = 1.0) -> Floats:
    """For each key, (Σ x^power)^(1 / power) over its numbers x; the largest at infinity."""
    tops = np.full(key_count, NOTHING)
    np.maximum.at(tops, keys, logs)
    if power == np.inf:
        return tops
    shares = np.exp2(power * (logs - or_zero(tops)[keys]))
    norms: Floats = tops + log2(totals(keys, shares, key_count)) / power
    return norms


def log_difference(larger: float, smaller: float) -> float:
    """A difference, which is nothing where rounding alone could explain it."""
    if larger <= smaller + 1e-13 * max(abs(larger), 1.0) or larger == NOTHING:
        return NOTHING
    return larger + float(np.log2(-np.expm1((smaller - larger) * np.log(2))))
