"""Choosing a few cheap sets whose union is that of them all."""

import heapq
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statewalk.algorithms.jit import kernel, sized
from statewalk.algorithms.packed_sets import PackedSets, Sets
from statewalk.algorithms.threads import interruptibly
from statewalk.model.arrays import Floats, Longs, offsets_of

_Elements: TypeAlias = NDArray[np.integer[Any]]

_ONES = np.bitwise_count(np.arange(1 << 16))
_STEPS_PER_ENTRY = 30


class SetCover(NamedTuple):
    chosen: list[int]
    optimal: bool
    """Whether no cheaper cover exists. False means not proven."""


def greedy_order(
    sets: Sets | PackedSets,
    costs: ArrayLike | None = None,
    *,
    budget: float = inf,
    besides: Sequence[int] = (),
) -> list[int]:
    """Again and again, the set that adds most elements for its cost; the first among equals.

    A set that no longer fits the `budget` is passed over. Those `besides` count as chosen before.
    """
    offsets, word, bits = packed = PackedSets.of(sets)
    held = np.zeros(word.max(initial=0) + 1, dtype=np.uint32)
    for index in besides:
        entries = slice(offsets[index], offsets[index + 1])
        held[word[entries]] |= bits[entries]
    prices, order = _prices(len(offsets) - 1, costs), np.empty(len(offsets), dtype=np.int64)
    choose = sized(_choose, _STEPS_PER_ENTRY * len(word))
    return list(order[: choose(packed, prices, float(budget), held, order)].tolist())


@kernel
def _choose(
    sets: PackedSets, prices: Floats, budget: float, held: NDArray[np.uint32], order: Longs
) -> int:
    # Gains only shrink, so a set whose stale gain is still true at the top is the best.
    heap, count = [(-1.0, index) for index in range(len(prices))], 0
    while heap:
        promised, index = heapq.heappop(heap)
        if prices[index] > budget:
            continue
        entries, gain = range(sets.offsets[index], sets.offsets[index + 1]), 0
        for entry in entries:
            fresh = int(sets.bits[entry] & ~held[sets.word[entry]])
            if fresh:
                gain += int(_ONES[fresh & 0xFFFF]) + int(_ONES[fresh >> 16])
        if gain and prices[index] / gain > promised:
            heapq.heappush(heap, (prices[index] / gain, index))
        elif gain:
            for entry in entries:
                held[sets.word[entry]] |= sets.bits[entry]
            order[count], count, budget = index, count + 1, budget - prices[index]
    return count


def greedy_cover(sets: Sets, costs: ArrayLike | None = None) -> list[int]:
    """A cover in greedy order, from which no set can be dropped. Costs are 1 unless given."""
    members, prices = _members(sets), _prices(len(sets), costs)
    chosen = greedy_order(members, prices)
    dropped = needless(members, sorted(chosen, key=prices.__getitem__)[::-1])
    return [index for index in chosen if index not in dropped]


def needless(sets: Sequence[_Elements], chosen: Sequence[int]) -> set[int]:
    """Those of the chosen sets that can be dropped, in this order, with no element lost."""
    holders, dropped = _holder_counts(sets[index] for index in chosen), set()
    for index in chosen:
        if np.all(holders[sets[index]] > 1):
            holders[sets[index]] -= 1
            dropped.add(index)
    return dropped


def exact_cover(sets: Sets, costs: ArrayLike | None = None, *, node_limit: int = 2000) -> SetCover:
    """The cheapest cover in index order, or the best found within `node_limit` search nodes."""
    members, prices = _members(sets), _prices(len(sets), costs)
    forced, members = _take_sole_holders(members)
    rest, optimal = greedy_cover(members, prices), True
    if rest:
        solved, optimal = _branch_and_bound(members, prices, node_limit)
        if solved and prices[solved].sum() < prices[rest].sum():
            rest = solved
    return SetCover(sorted(forced + rest), optimal)


def _take_sole_holders(members: list[_Elements]) -> tuple[list[int], list[_Elements]]:
    """The sets that alone hold some element, and what they leave of every set."""
    holders = _holder_counts(members)
    forced = [index for index, each in enumerate(members) if (holders[each] == 1).any()]
    for index in forced:
        holders[members[index]] = 0
    return forced, [each[holders[each] > 0] for each in members]


def _branch_and_bound(members: list[_Elements], prices: Floats, node_limit: int) -> SetCover:
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csc_array

    elements = np.concatenate(members)
    starts = offsets_of(np.array([len(each) for each in members]))
    holds = csc_array((np.ones(len(elements)), elements, starts)).tocsr()
    # Elements that the same sets hold are one constraint.
    distinct = {
        holds.indices[start:stop].tobytes(): element
        for element, (start, stop) in enumerate(pairwise(holds.indptr.tolist()))
        if stop > start
    }
    solve = partial(
        milp,
        prices,
        constraints=LinearConstraint(holds[list(distinct.values())], lb=1),
        integrality=np.ones(len(prices), dtype=np.int32),
        bounds=Bounds(0, 1),
        options={"node_limit": node_limit, "mip_rel_gap": 0},
    )
    result = interruptibly(solve)
    if result.x is None:
        return SetCover([], optimal=False)
    return SetCover(np.flatnonzero(result.x > 0.5).tolist(), optimal=result.status == 0)


def _members(sets: Sets) -> list[_Elements]:
    return [np.asarray(each, dtype=np.int64) for each in sets]


def _prices(count: int, costs: ArrayLike | None) -> Floats:
    return np.ones(count) if costs is None else np.array(costs, dtype=np.float64)


def _holder_counts(sets: Iterable[_Elements]) -> _Elements:
    return np.bincount(np.concatenate([np.zeros(0, dtype=np.int64), *sets]))
