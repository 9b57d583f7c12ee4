"""Arrays that cover the combinations of neighbouring columns only, in the fewest rows."""

from collections.abc import Sequence
from math import prod

import numpy as np

from statewalk.model.arrays import Ints


def adjacent_rows(sizes: Sequence[int], strength: int) -> int:
    """The largest product of `strength` neighbouring sizes, which no array can go below."""
    starts = range(max(1, len(sizes) - strength + 1))
    return max(prod(sizes[start : start + strength]) for start in starts)


def adjacent_array(sizes: Sequence[int], strength: int) -> Ints:
    """`[row, column]` values in which any `strength` neighbours take all their combinations.

    Sorted by the preceding columns, the nearest first, rows that agree on any number of them
    stand together. Dealing the next column's values in turn splits each such group evenly, so
    a combination with p alternatives always has at least rows // p rows. Row 0 is all zeros.
    """
    turns = np.arange(adjacent_rows(sizes, strength))
    array = np.zeros((len(turns), len(sizes)), np.int32)
    order = turns
    for column, size in enumerate(sizes):
        array[order, column] = turns % size
        order = order[np.argsort(turns % size, kind="stable")]
    return array
