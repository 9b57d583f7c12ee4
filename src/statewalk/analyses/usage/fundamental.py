"""The fundamental matrix N = (I - Q)^-1 of an absorbing chain, without forming it.

States with few neighbours are eliminated in rounds, many at a time, which takes apart lines,
trees and hubs however slowly they mix. What is left is inverted if it is small. If it is not,
it is solved by iteration, which is quick where the states are richly connected, or else by a
sparse factorisation, which is quick where they are not.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewalk.model.arrays import Floats, Ints, Longs, ranges, totals

ELIMINATE_ABOVE = 300
INVERT_UP_TO = 3000

_MOST_NEIGHBOURS = 48
_LEAST_PROGRESS = 0.01
_LEAST_GAIN = 5
_MOST_MOVES_AT_ONCE = 1e5
_MOST_VISITS, _MOST_VISITS_SOLVED_FOR = 1e20, 1e9


class _Links(NamedTuple):
    """Q off its diagonal, sorted by `row * size + column`. Each link has a reverse, if only 0."""

    keys: Longs
    weight: Floats


class _Round(NamedTuple):
    """States eliminated together, no two of them neighbours; and the links of each."""

    states: Longs
    pivot: Floats
    """By state: for these, the chance of moving elsewhere."""
    state: Longs
    neighbour: Longs
    outward: Floats
    inward: Floats
    """Both are divided by the state's pivot."""

    def pairs(self) -> tuple[Longs, Longs]:
        """Every ordered pair of links of one state."""
        first = np.searchsorted(self.state, self.state)
        degree = np.searchsorted(self.state, self.state, side="right") - first
        return np.repeat(np.arange(len(first)), degree), ranges(first, degree)


class Fundamental:
    """`leak` is each state's chance of leaving the chain. Loops are implied by the rest."""

    def __init__(self, source: Ints, target: Ints, weight: Floats, leak: Floats) -> None:
        self._size = len(leak)
        self._leak = leak.copy()
        self._alive = np.ones(self._size, np.bool_)
        self._rounds: list[_Round] = []
        moves = source != target
        rows, columns = source[moves].astype(np.int64), target[moves].astype(np.int64)
        keys = np.append(rows * self._size + columns, columns * self._size + rows)
        self._links = _merged(keys, np.append(weight[moves], np.zeros(len(rows))))
        room, rng = 2 * len(keys) + 200_000, np.random.default_rng(0)
        while self._alive.sum() > ELIMINATE_ABOVE and self._eliminate(room, rng):
            pass
        self._core = np.flatnonzero(self._alive)
        self._factors: Any = None

    @property
    def exact_entries(self) -> bool:
        """Whether `entries` can be had."""
        return len(self._core) <= INVERT_UP_TO

    @property
    def most_visits(self) -> float:
        """Past this many in one use, rounding would show in the figures."""
        return _MOST_VISITS if self.exact_entries else _MOST_VISITS_SOLVED_FOR

    def visits(self, arrivals: Floats) -> Floats:
        """A vector times N: the visits to each state, of uses that enter the chain as given."""
        return np.maximum(self._solve(arrivals.copy(), transposed=True), 0)

    def expected_total(self, reward: Floats) -> Floats:
        """N times a vector: from each state, the sum of the rewards of the states visited."""
        return self._solve(reward.copy(), transposed=False)

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        """Entries of N on the diagonal or between neighbours (Takahashi's recurrence)."""
        size, place = self._size, np.cumsum(self._alive) - 1
        keys = np.append(self._links.keys, self._core * (size + 1))
        values = self._inverse[place[keys // size], place[keys % size]]
        keys, values = _merged(keys, values)
        for each in reversed(self._rounds):
            left, right = each.pairs()
            known = values[
                np.searchsorted(keys, each.neighbour[left] * size + each.neighbour[right])
            ]
            row = totals(right, each.outward[left] * known, len(each.state))
            column = totals(left, known * each.inward[right], len(each.state))
            own = 1 / each.pivot + totals(each.state, each.outward * column, size)
            added = each.state * size + each.neighbour, each.neighbour * size + each.state
            keys, values = _merged(
                np.concatenate([keys, *added, each.states * (size + 1)]),
                np.concatenate([values, row, column, own[each.states]]),
            )
        entries: Floats = values[np.searchsorted(keys, rows.astype(np.int64) * size + columns)]
        return entries

    def _eliminate(self, room: int, rng: np.random.Generator) -> bool:
        size, (keys, weight) = self._size, self._links
        rows, columns = np.divmod(keys, size)
        degree = np.bincount(rows, minlength=size)
        rank = np.log2(degree + 1) + rng.random(size)
        chosen = self._alive & (degree <= _MOST_NEIGHBOURS)
        chosen[rows[rank[columns] <= rank[rows]]] = False
        growth = (degree * (degree - 3))[chosen].sum()
        if chosen.sum() < _LEAST_PROGRESS * self._alive.sum() or len(keys) + growth > room:
            return False
        # Summing the ways out, where 1 - loop would cancel, keeps rare exits accurate.
        pivot = np.where(chosen, self._leak + totals(rows, weight, size), 1)
        own = chosen[rows]
        state, neighbour = rows[own], columns[own]
        inward = weight[np.searchsorted(keys, neighbour * size + state)] / pivot[state]
        each = _Round(
            np.flatnonzero(chosen), pivot, state, neighbour, weight[own] / pivot[state], inward
        )
        left, right = each.pairs()
        left, right = left[left != right], right[left != right]
        kept = ~own & ~chosen[columns]
        self._links = _merged(
            np.append(keys[kept], neighbour[left] * size + neighbour[right]),
            np.append(weight[kept], inward[left] * weight[own][right]),
        )
        self._leak += totals(neighbour, inward * self._leak[state], size)
        self._alive &= ~chosen
        self._rounds.append(each)
        return True

    def _solve(self, vector: Floats, *, transposed: bool) -> Floats:
        for each in self._rounds:
            share = each.outward if transposed else each.inward
            vector += totals(each.neighbour, share * vector[each.state], self._size)
        if self.exact_entries:
            inverse = self._inverse.T if transposed else self._inverse
            vector[self._core] = inverse @ vector[self._core]
        else:
            vector[self._core] = self._iterate(vector[self._core], transposed)
        for each in reversed(self._rounds):
            share = each.inward if transposed else each.outward
            onward = totals(each.state, share * vector[each.neighbour], self._size)
            vector[each.states] = (vector / each.pivot + onward)[each.states]
        return vector

    def _core_links(self) -> tuple[Longs, Longs, Floats]:
        """The rows, columns and values of Q over the states that are left."""
        place, (keys, weight) = np.cumsum(self._alive) - 1, self._links
        return place[keys // self._size], place[keys % self._size], weight

    @cached_property
    def _inverse(self) -> Floats:
        rows, columns, weight = self._core_links()
        moves = np.zeros((len(self._core),) * 2)
        moves[rows, columns] = weight
        return _inverted(moves, self._leak[self._core])

    @cached_property
    def _sparse(self) -> Any:
        """I - Q over the states that are left."""
        from scipy.sparse import csr_array, diags_array

        rows, columns, weight = self._core_links()
        moves = csr_array((weight, (rows, columns)), shape=(len(self._core),) * 2)
        return diags_array(self._leak[self._core] + moves.sum(axis=1)).tocsr() - moves

    def _iterate(self, vector: Floats, transposed: bool) -> Floats:
        from scipy.sparse.linalg import splu

        if self._factors is None:
            matrix = self._sparse.T if transposed else self._sparse
            if (solution := _converged(matrix, vector)) is not None:
                return solution
            in_place: Any = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
            try:
                self._factors = splu(self._sparse.T, "MMD_AT_PLUS_A", **in_place)
            except RuntimeError:  # singular, as rounding has closed every way out
                return np.full(len(vector), np.inf)
        return np.asarray(self._factors.solve(vector, "N" if transposed else "T"), np.float64)


def _inverted(moves: Floats, leak: Floats) -> Floats:
    """N at once, or where that would cancel a rare exit, by halves (Grassmann et al., 1985)."""
    np.fill_diagonal(moves, 0)
    if len(leak) < 2:
        return np.diag(1 / leak)
    pivot = leak + moves.sum(axis=1)
    with suppress(np.linalg.LinAlgError):
        # Transposed, it needs no exchange of rows, so small entries stay accurate.
        inverse = np.linalg.inv(np.diag(pivot) - moves.T).T.astype(np.float64, copy=False)
        if np.abs(inverse @ pivot).max() < _MOST_MOVES_AT_ONCE:
            return inverse
    half = len(leak) // 2
    out, back = moves[:half, half:], moves[half:, :half]
    first = _inverted(moves[:half, :half], leak[:half] + out.sum(axis=1))
    crossing, returning = first @ out, back @ first
    second = _inverted(moves[half:, half:] + back @ crossing, leak[half:] + returning @ leak[:half])
    across = crossing @ second
    return np.block([[first + across @ returning, across], [second @ returning, second]])


def _converged(matrix: Any, vector: Floats) -> Floats | None:
    """The solution by GMRES, or None as soon as that proves slow."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import gmres

    scaling = diags_array(1 / matrix.diagonal())
    solution, residual = np.zeros(len(vector)), np.linalg.norm(vector)
    while True:
        solution, unfinished = gmres(
            matrix, vector, solution, rtol=1e-11, restart=40, maxiter=1, M=scaling
        )
        before, residual = residual, np.linalg.norm(matrix @ solution - vector)
        # Large solutions cannot bring the residual that low, and do not need to.
        if not unfinished or residual <= 1e-14 * np.linalg.norm(solution):
            return solution
        if np.abs(solution).max() > _MOST_VISITS_SOLVED_FOR * np.abs(vector).max(initial=1):
            return np.full(len(vector), np.inf)
        if not residual < before / _LEAST_GAIN:
            return None


def _merged(keys: Longs, values: Floats) -> _Links:
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return _Links(keys[starts], np.add.reduceat(values[order], starts))
