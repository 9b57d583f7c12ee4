"""A lower bound on rows: valid combinations no two of which fit in one row.

They are a clique in the graph of conflicts, as in the tool Sammy. Each is valid because a row
has it, and each two conflict by unit propagation. A member is filed under its first row.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.covering_arrays.columns import (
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
    hold_all,
    release,
)
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.progress import stage

# Only the rarest candidates are tried: common ones seldom stay, and each costs a propagation.
_CANDIDATES_PER_ROW = 10
_FEWEST_CANDIDATES = 5000
_UNLIMITED = 2**62


class _Clique(NamedTuple):
    members: Ints
    """`[row, place]`, with -1 where a row has none."""
    taken: Longs
    """One column: the rows that have a member."""
    implied: Longs
    """The columns of what each row's member implies."""


@stage("Proving a lower bound")
def exclusive_combinations(
    formula: ClauseIndex, cells: Flags, values: Ints, best: Ints, kept: int, work: int, rng: Longs
) -> Ints:
    """At least as many as `best`, among those that the first `kept` of the covering rows lack."""
    if kept + len(best) == len(cells):
        return best
    columns, strength, frequency = columns_of(cells), best.shape[1], cells.sum(axis=0, dtype=float)
    total, steps = comb(len(values), strength), search_steps(len(values), strength)
    most = _FEWEST_CANDIDATES + _CANDIDATES_PER_ROW * len(cells)
    grow, find_rows = sized(_grow, steps), sized(_find_rows, steps)

    def candidates(among: Longs, *, once: bool) -> tuple[Ints, Ints]:
        """Those that some rows lack, the rarest first, and the first row that has each."""
        pool = uncovered(formula, among, values, strength, rng, once=once)[0]
        pool = pool[np.argsort(frequency[pool].prod(axis=1), kind="stable")]
        find_rows(columns, pool, rows := np.zeros(len(pool), dtype=np.int32))
        return pool[rows >= kept], rows[rows >= kept]

    # A row that is needed for only a few combinations is probably needed because of one of them.
    rare, rows = candidates(columns, once=True)
    lonely = rare[np.argsort(np.bincount(rows)[rows], kind="stable")]
    starts = [rare, best, lonely] if len(best) else [lonely, rare]
    if len(best) > 0.9 * (len(cells) - kept):  # a fresh start would hardly do better
        starts = [best, lonely, rare]
    for start in starts:
        members = np.full((len(cells), strength), -1, dtype=np.int32)
        clique = _Clique(members, np.zeros_like(columns[:1]), np.zeros_like(columns))
        work -= grow(formula, columns, clique, start[:most], 0, _UNLIMITED)
        for swapping in False, True:
            # What fits with no member, or with only one, is in no more of their rows than that.
            closed = (members[:, :1] >= 0) | (np.arange(len(cells))[:, None] < kept)
            pool = candidates(columns & columns_of(closed), once=swapping)[0]
            work -= 2 * total + 100 * len(pool)
            order = pool[:most][::-1].copy() if swapping else pool[:most]  # so rare ones stay
            work -= grow(
                formula, columns, clique, order, int(swapping), work if swapping else _UNLIMITED
            )
            if work <= 0:
                break
        best = max(best, members[members[:, 0] >= 0], key=len)
        if work <= 0 or kept + len(best) == len(cells):
            break
    return best


@lean_kernel
def _find_rows(columns: Longs, pool: Ints, rows: Ints) -> None:
    for index in range(len(pool)):
        rows[index] = first_row_with(columns, pool, index)


@kernel
def _grow(
    formula: ClauseIndex, columns: Longs, clique: _Clique, pool: Ints, most_rivals: int, work: int
) -> int:
    """Add each candidate that fits with at most so many members, which leave; returns the work."""
    members, taken, implied = clique
    held = np.zeros(len(columns), dtype=np.bool_)
    trail = np.zeros(len(columns), dtype=np.int32)
    spent = 0
    for index in range(len(pool)):
        if spent >= work:
            break
        home = first_row_with(columns, pool, index)
        if members[home, 0] >= 0 and not most_rivals:
            continue
        size, rival, rivals = hold_all(formula, held, trail, ZERO, pool[index]), -1, 0
        for word in range(columns.shape[1]):
            bits = rows_open_to(implied, word, taken[0, word], trail, size)
            while bits and rivals <= most_rivals:
                row = first_row(word, bits)
                bits &= bits - 1
                end = hold_all(formula, held, trail, size, members[row])
                spent += 10 * size
                if end != CONFLICT:
                    release(held, trail, size, end)
                    rival, rivals = row, rivals + 1
            if rivals > most_rivals:
                break
        release(held, trail, ZERO, size)
        spent += (20 if rivals > most_rivals else 60) * size + 4 * columns.shape[1]
        if rivals <= most_rivals:
            if rivals:
                _toggle_member(formula, clique, rival, held, trail)
                members[rival] = -1
            for place in range(pool.shape[1]):
                members[home, place] = pool[index, place]
            _toggle_member(formula, clique, home, held, trail)
    return spent


@lean_kernel
def _toggle_member(
    formula: ClauseIndex, clique: _Clique, row: int, held: Flags, trail: Ints
) -> None:
    size = hold_all(formula, held, trail, ZERO, clique.members[row])
    for place in range(size):
        toggle(clique.implied, row, int(trail[place]))
    toggle(clique.taken, row, ZERO)
    release(held, trail, ZERO, size)
