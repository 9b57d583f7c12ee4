"""Covering arrays, with and without constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb, prod

import numpy as np

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.covering_arrays.bound import exclusive_combinations
from statewalk.algorithms.covering_arrays.columns import search_steps
from statewalk.algorithms.covering_arrays.construction import construct
from statewalk.algorithms.covering_arrays.reduction import reduced, unreduced
from statewalk.algorithms.covering_arrays.repair import clause_index
from statewalk.algorithms.covering_arrays.shrinking import shrink, trim
from statewalk.algorithms.rng import new_rng
from statewalk.model.arrays import Flags, Ints, offsets_of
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
    exclusive: Ints
    """Possible combinations of signed variables, each of which needs a new row of its own."""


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
    covering = cover(Cnf(len(values), clauses), values, strength, effort=effort, seed=seed)
    chosen = np.nonzero(covering.rows)[1].reshape(-1, len(sizes))
    return np.array(chosen - starts[:-1], dtype=np.int32)


def cover(
    cnf: Cnf,
    values: Sequence[int],
    strength: int,
    *,
    given: Flags | None = None,
    most_new: int | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> Covering:
    """Few solutions of a satisfiable formula that show all possible combinations of `values`.

    `values` are signed variables, of which every solution makes the same number true. `given`
    are solutions to start from.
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
    complete, exclusive = _complete(cnf, values, strength, given, most, effort, seed)
    if most is None or len(complete) <= most:
        return Covering(complete, complete, exclusive)
    if most == kept:
        return Covering(given, complete, exclusive)
    # Constants and copies cost a complete array nothing, but they count in a partial one.
    whole = unreduced(cnf)
    cells, literals = whole.reduce(complete), whole.literals(values)[0]
    literals = literals[cells[:, literals].any(axis=0)]
    strength = min(strength, int(cells[0, literals].sum()))
    formula = clause_index(whole.clauses, whole.literal_count)
    work, rng = _work(len(literals), strength, effort), new_rng(seed)
    cells = trim(formula, cells, literals, strength, kept, most, work, rng)
    return Covering(whole.restore(cells), complete, exclusive)


def _complete(
    cnf: Cnf,
    values: Sequence[int],
    strength: int,
    given: Flags,
    most: int | None,
    effort: Effort,
    seed: int,
) -> tuple[Flags, Ints]:
    reduction, kept, rng = reduced(cnf), len(given), new_rng(seed)
    (literals, originals), clauses = reduction.literals(values), list(reduction.clauses)
    with cnf.solver() as solver:
        solver.solve()
        some_row = np.array([solver.get_model()]) > 0
    strength = min(strength, int(reduction.reduce(some_row)[0, literals].sum()))
    if strength == 0:
        return given if kept else some_row, np.zeros((0 if kept else 1, 0), dtype=np.int32)
    start, exclusive = reduction.reduce(given), np.zeros((0, strength), dtype=np.int32)
    work = _work(len(literals), strength, effort)
    if strength > 2:  # each invalid pair that this finds would be found again in many triples
        construct(clauses, literals, start, exclusive[:, :2], rng)
    cells = construct(clauses, literals, start, exclusive, rng)
    formula = clause_index(clauses, reduction.literal_count)

    def bounded(cells: Flags, best: Ints) -> Ints:
        return exclusive_combinations(formula, cells, literals, best, kept, work // 6, rng)

    exclusive = bounded(cells, exclusive)
    hopeful = most is None or len(cells) - kept <= 2 * (most - kept)  # of reaching the cap
    if hopeful and len(cells) > kept + len(exclusive):
        cells = min(cells, construct(clauses, literals, start, exclusive, rng), key=len)
        exclusive = bounded(cells, exclusive)
    if hopeful and len(cells) > (fewest := kept + len(exclusive)):
        cells = shrink(formula, cells, literals, strength, kept, fewest, work, rng)
        exclusive = bounded(cells, exclusive)
    return reduction.restore(cells), originals[np.searchsorted(literals, exclusive)]


def _work(value_count: int, strength: int, effort: Effort) -> int:
    factor = by_effort(effort, low=0.05, normal=1.0, high=25.0)
    return int(search_steps(value_count, strength) * factor)
