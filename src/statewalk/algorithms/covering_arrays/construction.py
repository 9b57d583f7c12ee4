"""A covering array by first fit: each missing combination goes into a row that can take it.

Every row is a whole valid assignment, and covers most combinations by chance. Only those that
had to be placed are held, as in YASA (Krieter et al., 2020). The rest of a row may be repaired
around later ones, so the search for missing combinations repeats until it finds none.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.columns import (
    ROWS_PER_WORD,
    columns_of,
    first_row,
    first_row_with,
    rows_open_to,
    search_steps,
    toggle,
    uncovered,
)
from statewalk.algorithms.covering_arrays.repair import (
    CONFLICT,
    ZERO,
    ClauseIndex,
    clause_index,
    hold_all,
    release,
    repair,
)
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.rng import below
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.progress import stage

_MOST_ROWS_TRIED = 64
_FIRST_BATCH = 1000


class _Rows(NamedTuple):
    cells: Flags
    """The row after those in use is a valid one too, ready to be opened."""
    held: Flags
    columns: Longs
    held_columns: Longs
    used: Longs
    overwritten: Flags
    """The literals that some row has lost since the last search for missing combinations."""


def construct(
    clauses: list[list[int]], values: Ints, given: Flags, first: Ints, rng: Longs
) -> Flags:
    """The given rows, then valid ones that cover each combination of `values` that can occur.

    The combinations `first` are placed first. Invalid ones that propagation does not rule out in
    advance are added to `clauses`: without them, later repairs would run into the same dead ends.
    """
    (kept, literal_count), strength = given.shape, first.shape[1]
    columns, overwritten = columns_of(given), np.zeros(literal_count, dtype=np.bool_)
    rows = _Rows(given, given, columns, columns, np.array([kept]), overwritten)
    formula, total = clause_index(clauses, literal_count), comb(len(values), strength)
    place = sized(_place_all, search_steps(len(values), strength))
    # Ever denser samples stand in for a random order. A regular one needs far more rows.
    batch, stride, settled, exhaustive = first, total // _FIRST_BATCH, 0, False
    cnf = Cnf(literal_count // 2, [list(map(_signed, clause)) for clause in clauses])
    with cnf.solver() as solver, stage("Covering the interactions", "rows") as shown:
        while True:
            done, invalid = 0, np.zeros(len(batch), dtype=np.bool_)
            while (done := place(formula, rows, batch, done, invalid, rng)) < len(batch):
                if not solver.solve(assumptions=list(map(_signed, batch[done].tolist()))):
                    invalid[done] = True
                    done += 1
                    continue
                if rows.used[0] + 1 >= len(rows.cells):
                    rows = _with_room(rows)
                spare, solution = rows.cells[rows.used[0]], np.array(solver.get_model()) > 0
                spare[1::2], spare[::2] = solution, ~solution
            shown.done = int(rows.used[0])
            if invalid.any():
                clauses += (batch[invalid] ^ 1).tolist()
                formula = clause_index(clauses, literal_count)
            if exhaustive:
                values = values[np.argsort(overwritten[values], kind="stable")]
                settled = len(values) - int(overwritten[values].sum())
            if settled == len(values):
                return rows.cells[: rows.used[0]]
            overwritten[:] = False
            batch, count = uncovered(
                formula, rows.columns, values, strength, rng, stride=max(stride, 1), settled=settled
            )
            exhaustive, stride, settled = stride <= 1 and count == len(batch), stride // 4, 0


def _signed(literal: int) -> int:
    return (literal >> 1) + 1 if literal & 1 else -(literal >> 1) - 1


def _with_room(rows: _Rows) -> _Rows:
    more = rows.columns.shape[1] // 4 + 1
    down = (0, (rows.columns.shape[1] + more) * ROWS_PER_WORD - len(rows.cells)), (0, 0)
    across = (0, 0), (0, more)
    cells, held = np.pad(rows.cells, down), np.pad(rows.held, down)
    columns, held_columns = np.pad(rows.columns, across), np.pad(rows.held_columns, across)
    return _Rows(cells, held, columns, held_columns, rows.used, rows.overwritten)


@kernel
def _place_all(
    formula: ClauseIndex, rows: _Rows, combinations: Ints, start: int, invalid: Flags, rng: Longs
) -> int:
    """Place combinations from `start` on; returns the first that needs the solver, or room."""
    cells, columns, literal_count = rows.cells, rows.columns, rows.cells.shape[1]
    held = np.zeros(literal_count, dtype=np.bool_)
    implied = np.zeros(literal_count, dtype=np.int32)
    trail = np.zeros(literal_count, dtype=np.int32)
    no_prices = np.zeros((literal_count, 1), dtype=np.int32)
    for index in range(start, len(combinations)):
        if first_row_with(columns, combinations, index) >= 0:
            continue
        combination, used = combinations[index], rows.used[0]
        words = (used + ROWS_PER_WORD - 1) // ROWS_PER_WORD
        size = hold_all(formula, held, implied, ZERO, combination)
        release(held, implied, ZERO, size)
        if size == CONFLICT:
            invalid[index] = True
            continue
        placed, tries = False, 0
        for step in range(2 * words):  # first the rows that hold a part of it already
            word = step % words
            begun, fitting = 0, (1 << min(used - word * ROWS_PER_WORD, ROWS_PER_WORD)) - 1
            for literal in combination:
                begun |= rows.held_columns[literal, word]
                fitting &= ~rows.held_columns[literal ^ 1, word]
            fitting &= begun if step < words else ~begun
            fitting = rows_open_to(rows.held_columns, word, fitting, implied, size)
            while fitting and not placed and tries < _MOST_ROWS_TRIED:
                row = first_row(word, fitting)
                placed = _take(formula, rows, row, combination, trail, no_prices, rng)
                fitting &= fitting - 1
                tries += 1
            if placed:
                break
        if placed:
            continue
        if used + 1 >= len(cells) or not _take(
            formula, rows, used, combination, trail, no_prices, rng
        ):
            return index
        word, bit, source = used // ROWS_PER_WORD, used % ROWS_PER_WORD, below(rng, used + 1)
        for literal in range(literal_count):
            if cells[used, literal] != columns[literal, word] >> bit:
                toggle(columns, used, literal)
            cells[used + 1, literal] = cells[source, literal]
        rows.used[0] += 1
    return len(combinations)


@lean_kernel
def _take(
    formula: ClauseIndex,
    rows: _Rows,
    row: int,
    combination: Ints,
    trail: Ints,
    no_prices: Ints,
    rng: Longs,
) -> bool:
    held, cells = rows.held[row], rows.cells[row]
    size = end = hold_all(formula, held, trail, ZERO, combination)
    if size != CONFLICT:
        end = repair(formula, held, trail, size, cells, no_prices, ZERO, rng)
    if end == CONFLICT:
        release(held, trail, ZERO, size)
        return False
    for place in range(end):
        literal = int(trail[place])
        if place < size:
            toggle(rows.held_columns, row, literal)
        if not cells[literal]:
            cells[literal], cells[literal ^ 1] = True, False
            toggle(rows.columns, row, literal)
            toggle(rows.columns, row, literal ^ 1)
            rows.overwritten[literal ^ 1] = True
    release(held, trail, size, end)
    return True
