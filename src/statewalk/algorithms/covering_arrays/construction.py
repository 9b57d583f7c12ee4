"""A first covering array: each combination goes into the first row that can take it.

Like YASA (Krieter et al., 2020) a row holds only the literals that it needs. Each also keeps a
whole valid assignment as a witness, which is repaired locally, so that a SAT solver is asked only
about combinations that fit no row.
"""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.columns import (
    ROWS_PER_WORD,
    ZERO,
    columns_of,
    next_combination,
    toggle,
)
from statewalk.algorithms.covering_arrays.repair import (
    CONFLICT,
    ClauseIndex,
    clause_index,
    hold,
    release,
    repair,
)
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.rng import below, uniform
from statewalk.model.arrays import Flags, Ints, Longs

_MOST_ROWS_TRIED = 64


class _Rows(NamedTuple):
    cells: Flags
    held: Flags
    columns: Longs
    """Of the held literals alone."""


def construct(
    clauses: list[list[int]], values: Ints, strength: int, given: Flags, rng: Longs
) -> Flags:
    """The given rows, then valid ones that cover each combination of `values` that can occur."""
    count, literal_count = given.shape
    clauses = list(clauses)
    sweep = sized(_sweep, 50 * comb(len(values), strength))
    values = values[np.argsort([uniform(rng) for _ in values], kind="stable")]
    rows = _with_room(_Rows(given, given, columns_of(given)))
    signed = [list(map(_signed, clause)) for clause in clauses]
    formula = clause_index(clauses, literal_count)
    with Cnf(literal_count // 2, signed).solver() as solver:
        for stride in _strides(len(values)):
            cursor = np.arange(strength - 1, -1, -1)
            while sweep(formula, rows, count, values, cursor, stride, rng):
                combination = values[cursor].tolist()
                if not solver.solve(assumptions=list(map(_signed, combination))):
                    # Propagation missed this, so teach it for the next pass.
                    clauses.append([literal ^ 1 for literal in combination])
                    cursor[-1] += stride
                    continue
                if count == len(rows.cells):
                    rows = _with_room(rows)
                witness = np.array(solver.get_model()) > 0
                rows.cells[count, 1::2], rows.cells[count, ::2] = witness, ~witness
                count += 1
            if len(clauses) >= 1.1 * len(formula.starts):
                formula = clause_index(clauses, literal_count)
    return rows.cells[:count]


def _strides(value_count: int) -> Iterator[int]:
    """Ever denser passes over the combinations.

    They stand in for a random order, which needs far fewer rows than a regular one.
    """
    stride = value_count // 2
    while stride > 1:
        yield stride
        stride = stride * 3 // 4
    yield 1


def _signed(literal: int) -> int:
    return (literal >> 1) + 1 if literal & 1 else -(literal >> 1) - 1


def _with_room(rows: _Rows) -> _Rows:
    words = len(rows.columns) + 1
    spare = ((0, 2 * words * ROWS_PER_WORD - len(rows.cells)), (0, 0))
    columns = np.pad(rows.columns, ((0, words + 1), (0, 0)))
    return _Rows(np.pad(rows.cells, spare), np.pad(rows.held, spare), columns)


@kernel
def _sweep(
    formula: ClauseIndex,
    rows: _Rows,
    count: int,
    values: Ints,
    cursor: Longs,
    stride: int,
    rng: Longs,
) -> bool:
    """Place combinations from `cursor` on. True if it stopped at one that fits no row."""
    columns, literal_count = rows.columns, rows.cells.shape[1]
    words, last = (count + ROWS_PER_WORD - 1) // ROWS_PER_WORD, len(cursor) - 1
    held = np.zeros(literal_count, dtype=np.bool_)
    trail = np.zeros(literal_count, dtype=np.int32)
    row_trail = np.zeros(literal_count, dtype=np.int32)
    no_prices = np.zeros((literal_count, 1), dtype=np.int32)
    with_prefix = np.zeros(words, dtype=np.int64)
    while True:
        size, stop = ZERO, cursor[last - 1] if last else len(values)
        for place in range(last if cursor[last] < stop else 0):
            grown = hold(formula, held, trail, size, int(values[cursor[place]]))
            if grown == CONFLICT:
                stop = 0
            size = max(size, grown)
        stale = True
        for index in range(cursor[last], stop, stride):
            literal = values[index]
            if held[literal ^ 1]:
                continue
            if stale:
                stale = False
                for word in range(words):
                    with_prefix[word] = -1
                    for place in range(last):
                        with_prefix[word] &= columns[word, values[cursor[place]]]
            word = 0
            while word < words and not with_prefix[word] & columns[word, literal]:
                word += 1
            if word < words:
                continue
            end = hold(formula, held, trail, size, int(literal))
            if end == CONFLICT:
                continue
            cursor[last] = index
            if not _place(
                formula, rows, count, values, cursor, trail, end, row_trail, no_prices, rng
            ):
                return True
            release(held, trail, size, end)
            stale = True
        release(held, trail, ZERO, size)
        cursor[last] = below(rng, stride)
        if not next_combination(cursor, last, len(values)):
            return False


@lean_kernel
def _place(
    formula: ClauseIndex,
    rows: _Rows,
    count: int,
    values: Ints,
    cursor: Longs,
    implied: Ints,
    implied_count: int,
    trail: Ints,
    no_prices: Ints,
    rng: Longs,
) -> bool:
    """Put a combination in a row, if possible in one that holds a part of it already."""
    columns, tries = rows.columns, 0
    words = (count + ROWS_PER_WORD - 1) // ROWS_PER_WORD
    for turn in range(2):
        for word in range(words):
            begun = 0
            for index in cursor:
                begun |= columns[word, values[index]]
            fitting = ~begun & ((1 << ROWS_PER_WORD) - 1) if turn else begun
            for place in range(implied_count - 1, -1, -1):
                fitting &= ~columns[word, implied[place] ^ 1]
                if not fitting:
                    break
            row = word * ROWS_PER_WORD
            while fitting and row < count:
                # The last row is always tried, since it may have been opened for this.
                if fitting & 1 and (tries < _MOST_ROWS_TRIED or row == count - 1):
                    if _take(formula, rows, row, values, cursor, trail, no_prices, rng):
                        return True
                    tries += 1
                fitting >>= 1
                row += 1
    return False


@lean_kernel
def _take(
    formula: ClauseIndex,
    rows: _Rows,
    row: int,
    values: Ints,
    cursor: Longs,
    trail: Ints,
    no_prices: Ints,
    rng: Longs,
) -> bool:
    held, cells = rows.held[row], rows.cells[row]
    size = end = ZERO
    for index in cursor:
        if end != CONFLICT:
            end = hold(formula, held, trail, size, int(values[index]))
            size = max(size, end)
    if end != CONFLICT:
        end = repair(formula, held, trail, size, cells, no_prices, ZERO, rng)
    if end == CONFLICT:
        release(held, trail, ZERO, size)
        return False
    for place in range(end):
        cells[trail[place]], cells[trail[place] ^ 1] = True, False
    for place in range(size):
        toggle(rows.columns, row, int(trail[place]))
    release(held, trail, size, end)
    return True
