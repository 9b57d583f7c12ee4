"""Rows seen by column: for each literal, the set of rows that have it, as bits.

A combination is covered when its literals' sets meet, so no table of combinations is stored.
"""

from math import comb, log2

import numpy as np

from statewalk.algorithms.covering_arrays.repair import (
    CONFLICT,
    ZERO,
    ClauseIndex,
    clause_index,
    hold_all,
    release,
)
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.rng import below, new_rng
from statewalk.model.arrays import Flags, Ints, Longs

ROWS_PER_WORD = 62
"""Two bits are spare, so that no arithmetic on a word overflows."""


def columns_of(cells: Flags) -> Longs:
    """`[literal, word]` bits from `[row, literal]` flags."""
    columns = np.zeros((cells.shape[1], -(-len(cells) // ROWS_PER_WORD)), dtype=np.int64)
    for word in range(columns.shape[1]):
        rows = cells[word * ROWS_PER_WORD :][:ROWS_PER_WORD]
        columns[:, word] = (1 << np.arange(len(rows))) @ rows
    return columns


@lean_kernel
def toggle(columns: Longs, row: int, literal: int) -> None:
    columns[literal, row // ROWS_PER_WORD] ^= 1 << row % ROWS_PER_WORD


@lean_kernel
def first_row(word: int, bits: int) -> int:
    return word * ROWS_PER_WORD + int(log2(bits & -bits) + 0.5)


@lean_kernel
def first_row_with(columns: Longs, combinations: Ints, index: int) -> int:
    """-1 if there is none."""
    for word in range(columns.shape[1]):
        bits = -1
        for place in range(combinations.shape[1]):
            bits &= columns[combinations[index, place], word]
        if bits:
            return first_row(word, bits)
    return -1


@lean_kernel
def rows_open_to(columns: Longs, word: int, bits: int, trail: Ints, size: int) -> int:
    """Those of the rows `bits` that have the negation of nothing on the trail."""
    for place in range(size):
        if not bits:
            break
        bits &= ~columns[trail[place] ^ 1, word]
    return bits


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


def search_steps(value_count: int, strength: int) -> float:
    """Inner-loop steps for the search, few enough on small inputs to need no compiling."""
    count = comb(value_count, strength)
    return min(60 * float(count**1.5), 4e8 + 40 * count, 2e9)


def covered_count(rows: Flags, strength: int) -> int:
    """How many ways of setting `strength` variables on and off the rows show."""
    columns = np.vstack([columns_of(rows), columns_of(~rows)])
    # Each setting poses as a variable of its own, so that propagation skips nothing.
    values = 2 * np.flatnonzero(columns.any(axis=1)).astype(np.int32)
    formula, columns = clause_index([], 2 * len(columns)), columns.repeat(2, axis=0)
    missing = uncovered(formula, columns, values, strength, new_rng(0), most=0)[1]
    return comb(len(values), strength) - missing


def uncovered(
    formula: ClauseIndex,
    columns: Longs,
    values: Ints,
    strength: int,
    rng: Longs,
    *,
    stride: int = 1,
    settled: int = 0,
    once: bool = False,
    most: int = 1 << 20,
) -> tuple[Ints, int]:
    """Combinations that no row has, or with `once` at most one: `most` of them, and their number.

    They come in random order. It looks at one in `stride`, and skips those among the first
    `settled` values and most of those that propagation refutes.
    """
    total = comb(len(values), strength) - comb(settled, strength)
    found = np.zeros((min(total, most), strength), dtype=np.int32)
    cursor = np.arange(strength - 1, -1, -1)
    cursor[0] = max(cursor[0], settled)
    scan = sized(_scan, search_steps(len(values), strength) if most else 5 * total)
    count = int(scan(formula, columns, values, cursor, stride, once, found, rng)) if total else 0
    return found[:count], count


@kernel
def _scan(
    formula: ClauseIndex,
    columns: Longs,
    values: Ints,
    cursor: Longs,
    stride: int,
    once: bool,
    found: Ints,
    rng: Longs,
) -> int:
    literal_count, words = columns.shape
    last, count = len(cursor) - 1, 0
    held = np.zeros(literal_count, dtype=np.bool_)
    trail = np.zeros(literal_count, dtype=np.int32)
    prefix = np.zeros(last, dtype=np.int32)
    with_prefix = np.zeros(words, dtype=np.int64)
    while True:
        start = below(rng, stride) + (0 if last else cursor[0])
        stop = cursor[last - 1] if last else len(values)
        if start < stop:
            with_prefix[:] = -1
            for place in range(last):
                prefix[place] = values[cursor[place]]
                for word in range(words):
                    with_prefix[word] &= columns[prefix[place], word]
            size = hold_all(formula, held, trail, ZERO, prefix)
            for index in range(start, 0 if size == CONFLICT else stop, stride):
                literal, word = values[index], 0
                if held[literal ^ 1]:
                    continue
                while word < words and not with_prefix[word] & columns[literal, word]:
                    word += 1
                if word < words and (not once or _twice(with_prefix, columns[literal], word)):
                    continue
                # Fisher and Yates's shuffle, which is a fair sample too once `found` is full.
                entry = below(rng, count + 1) if len(found) else 0
                if entry < len(found):
                    for place in range(last + 1):
                        if count < len(found):
                            found[count, place] = found[entry, place]
                        found[entry, place] = prefix[place] if place < last else literal
                count += 1
            release(held, trail, ZERO, size)
        if not next_combination(cursor, last, len(values)):
            return count


@lean_kernel
def _twice(first: Longs, second: Longs, start: int) -> bool:
    seen = False
    for word in range(start, len(first)):
        bits = first[word] & second[word]
        if bits:
            if seen or bits & (bits - 1):
                return True
            seen = True
    return False
