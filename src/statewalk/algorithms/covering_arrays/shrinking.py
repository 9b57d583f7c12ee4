"""Making a covering array smaller: drop a row, then move what it alone had into the others.

Each move takes a missing combination and forces it into the row where that loses least. The
combinations that stay missing gain weight, which leads the search out of local optima.
"""

from math import comb

import numpy as np

from statewalk.algorithms.covering_arrays.repair import (
    CONFLICT,
    ZERO,
    ClauseIndex,
    hold,
    release,
    repair,
)
from statewalk.algorithms.covering_arrays.weighted_array import (
    MOST_MISSING,
    WeightedArray,
    rewrite,
    weight_slot,
    weighted,
)
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.rng import below
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.progress import stage

_ROWS_REPAIRED = 6
"""Rows scored in full for each move: more find better moves, and fewer make more of them."""
_TABU_TENURE = 3
"""Moves for which a changed cell stays fixed, so that the search does not just undo its last."""
_MOST_CELLS = 3 * 10**8
"""Past this the table of losses would take gigabytes, and the work would drop only a few rows."""


def shrink(
    formula: ClauseIndex,
    cells: Flags,
    values: Ints,
    strength: int,
    kept: int,
    fewest: int,
    work: int,
    rng: Longs,
) -> Flags:
    """Rows that cover the same, no fewer than `fewest`, with the first `kept` unchanged."""
    if cells.size > _MOST_CELLS:
        return cells
    array = weighted(cells, values, strength)
    free = np.arange(kept, len(cells))
    per_row = int(cells[0, values].sum())
    change_work = comb(per_row, strength - 1)
    drop, settle = sized(rewrite, work), sized(_settle, work)
    changed_at = np.zeros((len(cells), cells.shape[1] // 2), dtype=np.int32)
    clock = np.array([_TABU_TENURE + 1])
    patience, best = work // 2, cells[kept:]
    with stage("Shrinking", "rows dropped") as shown:
        while len(free) > fewest - kept:
            lightest = free[array.row_loss[free].argmin()]
            negations = (np.flatnonzero(array.cells[lightest]) ^ 1).astype(np.int32)
            drop(array, lightest, negations, len(negations), 0)
            free = free[free != lightest]
            allowed = min(work, patience)
            left = settle(formula, array, free, changed_at, clock, change_work, allowed, rng)
            if array.missing_count[0]:
                break
            work -= allowed - left + comb(per_row, strength)
            best = array.cells[free]
            shown.done += 1
    return np.vstack([cells[:kept], best])


@stage("Choosing the rows that cover most")
def trim(
    formula: ClauseIndex,
    cells: Flags,
    values: Ints,
    strength: int,
    kept: int,
    most: int,
    work: int,
    rng: Longs,
) -> Flags:
    """`most` rows that cover as much as was found possible, with the first `kept` unchanged."""
    array = weighted(cells[: max(most, _MOST_CELLS // cells.shape[1])], values, strength)
    while len(array.cells) > most:
        heaviest = kept + np.argsort(-array.row_loss[kept:], kind="stable")
        staying = heaviest[: max(most - kept, len(heaviest) * 3 // 4)]
        array = weighted(np.vstack([cells[:kept], array.cells[staying]]), values, strength)
    change_work = comb(int(cells[0, values].sum()), strength - 1)
    if kept < most:
        sized(_hill_climb, work)(formula, array, kept, change_work, work, rng)
    return array.cells


@kernel
def _settle(
    formula: ClauseIndex,
    array: WeightedArray,
    free: Longs,
    changed_at: Ints,
    clock: Longs,
    change_work: int,
    work: int,
    rng: Longs,
) -> int:
    """Move until nothing is missing or the work is spent; returns the work left."""
    literal_count, row_count = array.loss.shape
    cells, loss, missing = array.cells, array.loss, array.missing
    held = np.zeros(literal_count, dtype=np.bool_)
    trail = np.zeros(literal_count, dtype=np.int32)
    changes = np.zeros(literal_count, dtype=np.int32)
    row_losses = np.zeros(row_count, dtype=np.int32)
    shortlist = np.zeros(_ROWS_REPAIRED, dtype=np.int64)
    while work > 0 and len(free) and 0 < array.missing_count[0] < MOST_MISSING:
        clock[0] += 1
        missing_count = array.missing_count[0]
        target = missing[below(rng, missing_count)]
        size = ZERO
        for literal in target:
            size = hold(formula, held, trail, size, int(literal))
        listed = _shortlist(loss, trail, size, free, row_losses, shortlist, rng)
        work -= size * (20 + row_count // 16) + 2 * len(free) + 500

        best_row, best_score, change_count = -1, 0, ZERO
        for place in range(listed):
            row = shortlist[place]
            end = repair(formula, held, trail, size, cells[row], loss, row, rng)
            if end == CONFLICT:
                continue
            score, tabu = 0, False
            for step in range(end):
                if not cells[row, trail[step]]:
                    score -= loss[trail[step] ^ 1, row]
                    tabu |= clock[0] - changed_at[row, trail[step] >> 1] <= _TABU_TENURE
            for entry in range(0 if tabu else missing_count):
                covered = True
                for part in range(missing.shape[1]):
                    literal = missing[entry, part]
                    covered &= held[literal] | (cells[row, literal] & ~held[literal ^ 1])
                if covered:
                    score += 1 + array.weights[weight_slot(array, entry)]
            if not tabu and (best_row < 0 or score > best_score):
                best_row, best_score = row, score
                change_count = _differences(cells[row], trail, end, changes)
            release(held, trail, size, end)
            work -= 20 * (end - size) + 4 * size + 2 * missing_count
        release(held, trail, ZERO, size)

        if best_row >= 0:
            rewrite(array, best_row, changes, change_count, change_count)
            for place in range(change_count):
                changed_at[best_row, changes[place] >> 1] = clock[0]
            work -= (2 * change_count + 1) * change_work
            _strike_covered(array, best_row)
    return work


@lean_kernel
def _shortlist(
    loss: Ints, trail: Ints, size: int, free: Longs, row_losses: Ints, shortlist: Longs, rng: Longs
) -> int:
    """List the rows that lose least by the trail alone; returns how many."""
    for row in range(len(row_losses)):
        row_losses[row] = 0
    for place in range(size):
        lost = loss[trail[place] ^ 1]
        for row in range(len(row_losses)):
            row_losses[row] += lost[row]
    listed, index = 0, below(rng, len(free))
    for _ in range(len(free)):
        index = index + 1 if index + 1 < len(free) else 0
        row = free[index]
        if listed < _ROWS_REPAIRED:
            listed += 1
        elif row_losses[row] >= row_losses[shortlist[listed - 1]]:
            continue
        place = listed - 1
        while place and row_losses[shortlist[place - 1]] > row_losses[row]:
            shortlist[place] = shortlist[place - 1]
            place -= 1
        shortlist[place] = row
    return listed


@lean_kernel
def _differences(cells: Flags, trail: Ints, size: int, changes: Ints) -> int:
    count = 0
    for place in range(size):
        if not cells[trail[place]]:
            changes[count] = trail[place]
            count += 1
    return count


@lean_kernel
def _strike_covered(array: WeightedArray, row: int) -> None:
    """Take what a row now covers off the missing list, and add weight to the rest."""
    missing, cells, count = array.missing, array.cells[row], 0
    if array.missing_count[0] == MOST_MISSING:
        return  # some were not listed, so the list must never look empty
    for entry in range(array.missing_count[0]):
        covered = True
        for part in range(missing.shape[1]):
            covered &= cells[missing[entry, part]]
            missing[count, part] = missing[entry, part]
        if not covered:
            array.weights[weight_slot(array, count)] += 1
            count += 1
    array.missing_count[0] = count


@kernel
def _hill_climb(
    formula: ClauseIndex, array: WeightedArray, kept: int, change_work: int, work: int, rng: Longs
) -> None:
    """Force random values into random rows, and take back each change that covers less."""
    row_count, literal_count = array.cells.shape
    held = np.zeros(literal_count, dtype=np.bool_)
    trail = np.zeros(literal_count, dtype=np.int32)
    changes = np.zeros(literal_count, dtype=np.int32)
    while work > 0:
        row = kept + below(rng, row_count - kept)
        cells, value = array.cells[row], int(array.values[below(rng, len(array.values))])
        work -= 20
        if cells[value]:
            continue
        size = hold(formula, held, trail, ZERO, value)
        end = repair(formula, held, trail, size, cells, array.loss, row, rng)
        count = _differences(cells, trail, end, changes)
        release(held, trail, ZERO, max(size, end))
        if count and rewrite(array, row, changes, count, count) < 0:
            for place in range(count):
                changes[place] ^= 1
            rewrite(array, row, changes, count, count)
        work -= 20 * size + (6 * count + 2) * change_work
