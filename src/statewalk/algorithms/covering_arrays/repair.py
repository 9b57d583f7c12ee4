"""Changing a valid row as little as possible so that it holds some literals and stays valid.

A literal is `2 * variable + value`, so `literal ^ 1` is its negation, and an assignment is one
flag per literal. The literals being forced are `held`, and listed in `trail` in order.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.rng import below
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of

CONFLICT = -1

# numba would compile a kernel once more for each plain integer constant that it is called with.
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))


class ClauseIndex(NamedTuple):
    literals: Ints
    starts: Longs
    weakened: Ints
    """The clauses that hold each literal's negation, in runs that begin at `weakened_starts`."""
    weakened_starts: Longs
    implied: Ints
    """Clauses of two literals are kept apart, as what each literal implies."""
    implied_starts: Longs


def clause_index(clauses: Sequence[Sequence[int]], literal_count: int) -> ClauseIndex:
    pairs = np.fromiter(chain.from_iterable(c for c in clauses if len(c) == 2), dtype=np.int32)
    clauses = [clause for clause in clauses if len(clause) != 2]
    lengths = np.fromiter(map(len, clauses), dtype=np.int64, count=len(clauses))
    literals = np.fromiter(chain.from_iterable(clauses), dtype=np.int32)
    order, weakened_starts = grouped_by(literals ^ 1, literal_count)
    weakened = np.repeat(np.arange(len(clauses), dtype=np.int32), lengths)[order]
    order, implied_starts = grouped_by(pairs ^ 1, literal_count)
    starts = offsets_of(lengths)
    return ClauseIndex(
        literals, starts, weakened, weakened_starts, pairs[order ^ 1], implied_starts
    )


@lean_kernel
def release(held: Flags, trail: Ints, start: int, end: int) -> None:
    for place in range(start, end):
        held[trail[place]] = False


@lean_kernel
def hold(formula: ClauseIndex, held: Flags, trail: Ints, size: int, literal: int) -> int:
    """Hold a literal and all that follows by unit propagation; returns the trail's new size.

    On `CONFLICT` nothing has changed.
    """
    if held[literal]:
        return size
    if held[literal ^ 1]:
        return CONFLICT
    literals, starts, weakened, weakened_starts, implied, implied_starts = formula
    held[literal] = True
    trail[size] = literal
    done, end = size, size + 1
    while done < end:
        cause = trail[done]
        done += 1
        for slot in range(implied_starts[cause], implied_starts[cause + 1]):
            effect = implied[slot]
            if not held[effect]:
                if held[effect ^ 1]:
                    release(held, trail, size, end)
                    return CONFLICT
                held[effect] = True
                trail[end] = effect
                end += 1
        for slot in range(weakened_starts[cause], weakened_starts[cause + 1]):
            clause = weakened[slot]
            open_count = last_open = 0
            for place in range(starts[clause], starts[clause + 1]):
                if not held[literals[place] ^ 1]:
                    last_open = literals[place]
                    open_count += 1
                    if open_count > 1 or held[last_open]:
                        break
            if open_count == 0:
                release(held, trail, size, end)
                return CONFLICT
            if open_count == 1 and not held[last_open]:
                held[last_open] = True
                trail[end] = last_open
                end += 1
    return end


@lean_kernel
def hold_all(formula: ClauseIndex, held: Flags, trail: Ints, size: int, literals: Ints) -> int:
    end = size
    for literal in literals:
        grown = hold(formula, held, trail, end, int(literal))
        if grown == CONFLICT:
            release(held, trail, size, end)
            return CONFLICT
        end = grown
    return end


@lean_kernel
def repair(
    formula: ClauseIndex,
    held: Flags,
    trail: Ints,
    size: int,
    cells: Flags,
    price: Ints,
    row: int,
    rng: Longs,
) -> int:
    """Hold more literals until the valid row `cells`, overwritten by the trail, is valid again.

    A broken clause gives up the literal with the least `price[literal, row]`. The search never
    goes back on a choice, so `CONFLICT` proves nothing; nothing has changed then.
    """
    literals, starts, weakened, weakened_starts, _, _ = formula
    done, end = 0, size
    while done < end:
        cause = trail[done]
        done += 1
        if cells[cause]:
            continue
        slot = weakened_starts[cause]
        while slot < weakened_starts[cause + 1]:
            first, stop = starts[weakened[slot]], starts[weakened[slot] + 1]
            broken = True
            for place in range(first, stop):
                literal = literals[place]
                if held[literal] or (cells[literal] and not held[literal ^ 1]):
                    broken = False
                    break
            if not broken:
                slot += 1
                continue
            choice, turn = -1, below(rng, stop - first)
            for place in range(stop - first):
                literal = literals[first + (place + turn) % (stop - first)]
                if not held[literal ^ 1] and (
                    choice < 0 or price[literal ^ 1, row] < price[choice ^ 1, row]
                ):
                    choice = literal
            grown = hold(formula, held, trail, end, int(choice))
            if grown == CONFLICT:
                grown = hold(formula, held, trail, end, int(choice ^ 1))
            if grown == CONFLICT:
                release(held, trail, size, end)
                return CONFLICT
            end = grown
    return end
