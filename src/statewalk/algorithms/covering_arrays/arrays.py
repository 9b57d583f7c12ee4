"""Covering arrays, with and without constraints, and counting what rows cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb, prod

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.columns import columns_of, next_combination
from statewalk.algorithms.covering_arrays.construction import construct
from statewalk.algorithms.covering_arrays.reduction import reduced, unreduced
from statewalk.algorithms.covering_arrays.repair import clause_index
from statewalk.algorithms.covering_arrays.shrinking import shrink, trim
from statewalk.algorithms.jit import kernel, sized
from statewalk.algorithms.rng import new_rng
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError

MAX_COMBINATIONS = 10**10
MAX_ROWS = 100_000


@dataclass(frozen=True)
class Covering:
    rows: Flags
    """`[row, variable]`: the given rows, then the new ones."""
    complete: Flags
    """Rows that cover everything possible: the same, unless there was a cap."""


def covering_array(
    sizes: Sequence[int], strength: int, *, effort: Effort = "normal", seed: int = 0
) -> Ints:
    """`[row, parameter]` values in which any `strength` parameters take all their combinations.

    Parameter `p` has the values `range(sizes[p])`.
    """
    fewest = prod(sorted(sizes, reverse=True)[:strength])
    if fewest > MAX_ROWS:
        raise LimitError(
            f"strength {strength} needs at least {fewest:,} rows, past the limit of {MAX_ROWS:,}",
            hint="Lower --strength.",
        )
    if strength >= len(sizes):
        return np.array(list(product(*map(range, sizes))), dtype=np.int32)
    starts = offsets_of(np.array(sizes)).tolist()
    clauses: list[list[int]] = []
    for start, size in zip(starts, sizes, strict=False):
        choices = range(start + 1, start + size + 1)
        clauses += [list(choices), *([-a, -b] for a, b in combinations(choices, 2))]
    values = range(1, starts[-1] + 1)
    covering = cover(
        Cnf(len(values), clauses), values, strength, fewest=fewest, effort=effort, seed=seed
    )
    chosen = np.nonzero(covering.rows)[1].reshape(-1, len(sizes))
    return np.array(chosen - starts[:-1], dtype=np.int32)


def cover(
    cnf: Cnf,
    values: Sequence[int],
    strength: int,
    *,
    given: Flags | None = None,
    most_new: int | None = None,
    fewest: int = 1,
    effort: Effort = "normal",
    seed: int = 0,
) -> Covering:
    """Few solutions of a satisfiable formula that show all possible combinations of `values`.

    `values` are signed variables, of which every solution makes the same number true. `given`
    are solutions to start from. The search ends early at `fewest` rows.
    """
    if (combination_count := comb(len(values), strength)) > MAX_COMBINATIONS:
        raise LimitError(
            f"strength {strength} gives about {combination_count:.1e} combinations, "
            f"past the limit of {MAX_COMBINATIONS:.0e}",
            hint="Lower --strength.",
        )
    if given is None:
        given = np.zeros((0, cnf.variables), dtype=np.bool_)
    kept = len(given)
    most = None if most_new is None else kept + most_new
    complete = _complete(cnf, values, strength, given, most, fewest, effort, seed)
    if most is None or len(complete) <= most:
        return Covering(complete, complete)
    if most == kept:
        return Covering(given, complete)
    # Constants and copies cost a complete array nothing, but they count in a partial one.
    whole = unreduced(cnf)
    cells, literals = whole.reduce(complete), whole.literals(values)
    literals = literals[cells[:, literals].any(axis=0)]
    strength = min(strength, int(cells[0, literals].sum()))
    formula = clause_index(whole.clauses, whole.literal_count)
    work, rng = _work(comb(len(literals), strength), effort), new_rng(seed)
    cells = trim(formula, cells, literals, strength, kept=kept, most=most, work=work, rng=rng)
    return Covering(whole.restore(cells), complete)


def _complete(
    cnf: Cnf,
    values: Sequence[int],
    strength: int,
    given: Flags,
    most: int | None,
    fewest: int,
    effort: Effort,
    seed: int,
) -> Flags:
    reduction, kept, rng = reduced(cnf), len(given), new_rng(seed)
    literals = reduction.literals(values)
    with cnf.solver() as solver:
        solver.solve()
        some_row = np.array([solver.get_model()]) > 0
    strength = min(strength, int(reduction.reduce(some_row)[0, literals].sum()))
    if strength == 0:
        return given if kept else some_row
    cells = construct(reduction.clauses, literals, strength, reduction.reduce(given), rng)
    if most is None or len(cells) - kept <= 2 * (most - kept):  # else it will hardly reach the cap
        formula = clause_index(reduction.clauses, reduction.literal_count)
        work = _work(comb(len(literals), strength), effort)
        cells = shrink(
            formula, cells, literals, strength, kept=kept, fewest=fewest, work=work, rng=rng
        )
    return reduction.restore(cells)


def _work(combination_count: int, effort: Effort) -> int:
    """Inner-loop steps for the search, few enough on small inputs to need no compiling."""
    usual = min(60 * combination_count**1.5, 4e8 + 40 * combination_count, 2e9)
    return int(usual * by_effort(effort, low=0.05, normal=1.0, high=25.0))


def covered_count(has: Flags, strength: int) -> int:
    """How many sets of `strength` columns are all true in some row."""
    has = has[:, has.any(axis=0)]
    if has.shape[1] < strength:
        return 0
    count = sized(_count_covered, (3 + len(has) // 64) * comb(has.shape[1], strength))
    return int(count(columns_of(has), np.arange(strength - 1, -1, -1)))


@kernel
def _count_covered(columns: Longs, chosen: Longs) -> int:
    words, column_count = columns.shape
    last, count = len(chosen) - 1, 0
    met = np.zeros(column_count, dtype=np.int64)
    while True:
        stop = chosen[last - 1] if last else column_count
        for word in range(words):
            bits = -1
            for place in range(last):
                bits &= columns[word, chosen[place]]
            if bits:
                line = columns[word]
                for column in range(stop):
                    met[column] |= bits & line[column]
        for column in range(stop):
            count += met[column] != 0
            met[column] = 0
        if not next_combination(chosen, last, column_count):
            return count
