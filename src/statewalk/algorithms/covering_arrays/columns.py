"""Rows seen by column: for each literal, the set of rows that have it, as bits.

A combination is covered when its literals' sets meet, so no table of combinations is stored.
"""

from typing import cast

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.model.arrays import Flags, Longs

ROWS_PER_WORD = 62
"""Two bits are spare, so that no arithmetic on a word overflows."""

# numba would compile a kernel once more for each plain integer constant that it is called with.
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))


def columns_of(cells: Flags) -> Longs:
    """`[word, literal]` bits from `[row, literal]` flags."""
    columns = np.zeros((-(-len(cells) // ROWS_PER_WORD), cells.shape[1]), dtype=np.int64)
    for row, flags in enumerate(cells):
        columns[row // ROWS_PER_WORD] |= flags.astype(np.int64) << row % ROWS_PER_WORD
    return columns


@lean_kernel
def toggle(columns: Longs, row: int, literal: int) -> None:
    columns[row // ROWS_PER_WORD, literal] ^= 1 << row % ROWS_PER_WORD


@lean_kernel
def next_combination(chosen: Longs, size: int, among: int) -> bool:
    """Step `chosen[:size]`, falling indices below `among`, to the next; False after the last."""
    for place in range(size - 1, -1, -1):
        if chosen[place] + 1 < (chosen[place - 1] if place else among):
            chosen[place] += 1
            for later in range(place + 1, size):
                chosen[later] = size - later
            return True
    return False
