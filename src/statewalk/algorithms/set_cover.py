"""Choosing a few cheap sets whose union is that of them all."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statewalk.model.arrays import Floats, offsets_of

_Elements: TypeAlias = NDArray[np.integer[Any]]
Sets: TypeAlias = Sequence[Sequence[int] | _Elements]
"""Each set lists its elements, which are small non-negative integers, once each."""


class Cover(NamedTuple):
    chosen: list[int]
    optimal: bool
    """Whether no cheaper cover exists. False means not proven."""


def greedy_order(
    sets: Sets, costs: ArrayLike | None = None, *, budget: float = inf, besides: Sequence[int] = ()
) -> Iterator[int]:
    """Again and again, the set that adds most elements for its cost; the first among equals.

    A set that no longer fits the `budget` is passed over. Those `besides` count as chosen before.
    """
    members, prices = _members(sets), _prices(sets, costs).tolist()
    missing = np.ones(_element_count(members), dtype=np.bool_)
    for index in besides:
        missing[members[index]] = False
    # Gains only shrink, so a set whose stale gain is still true at the top is the best.
    heap = [(prices[index] / len(each), index) for index, each in enumerate(members) if len(each)]
    heapq.heapify(heap)
    while heap:
        promised, index = heapq.heappop(heap)
        if prices[index] > budget:
            continue
        members[index] = fresh = members[index][missing[members[index]]]
        if not len(fresh):
            continue
        if (price := prices[index] / len(fresh)) > promised:
            heapq.heappush(heap, (price, index))
        else:
            missing[fresh], budget = False, budget - prices[index]
            yield index


def greedy_cover(sets: Sets, costs: ArrayLike | None = None) -> list[int]:
    """A cover in greedy order, from which no set can be dropped. Costs are 1 unless given."""
    members, prices = _members(sets), _prices(sets, costs)
    chosen = list(greedy_order(members, prices))
    holders = np.zeros(_element_count(members), dtype=np.int32)
    for index in chosen:
        holders[members[index]] += 1
    dropped = set()
    for index in sorted(chosen, key=prices.__getitem__)[::-1]:
        if holders[members[index]].min() > 1:
            holders[members[index]] -= 1
            dropped.add(index)
    return [index for index in chosen if index not in dropped]


def exact_cover(sets: Sets, costs: ArrayLike | None = None, *, node_limit: int = 2000) -> Cover:
    """The cheapest cover in index order, or the best found within `node_limit` search nodes."""
    members, prices = _members(sets), _prices(sets, costs)
    forced, members = _take_sole_holders(members)
    rest, optimal = greedy_cover(members, prices), True
    if rest:
        solved, optimal = _branch_and_bound(members, prices, node_limit)
        if solved and prices[solved].sum() < prices[rest].sum():
            rest = solved
    return Cover(sorted(forced + rest), optimal)


def _take_sole_holders(members: list[_Elements]) -> tuple[list[int], list[_Elements]]:
    """The sets that alone hold some element, and what they leave of every set."""
    holders = np.bincount(np.concatenate([np.zeros(0, dtype=np.int64), *members]))
    forced = [index for index, each in enumerate(members) if (holders[each] == 1).any()]
    for index in forced:
        holders[members[index]] = 0
    return forced, [each[holders[each] > 0] for each in members]


def _branch_and_bound(members: list[_Elements], prices: Floats, node_limit: int) -> Cover:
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
    result = milp(
        prices,
        constraints=LinearConstraint(holds[list(distinct.values())], lb=1),
        integrality=np.ones(len(prices), dtype=np.int32),
        bounds=Bounds(0, 1),
        options={"node_limit": node_limit, "mip_rel_gap": 0},
    )
    if result.x is None:
        return Cover([], optimal=False)
    return Cover(np.flatnonzero(result.x > 0.5).tolist(), optimal=result.status == 0)


def _members(sets: Sets) -> list[_Elements]:
    """Arrays stay as they are: a copy of a large suite's kills would not be small."""
    return [each if isinstance(each, np.ndarray) else np.array(each, np.int64) for each in sets]


def _prices(sets: Sets, costs: ArrayLike | None) -> Floats:
    return np.ones(len(sets)) if costs is None else np.asarray(costs, dtype=np.float64)


def _element_count(members: list[_Elements]) -> int:
    return 1 + max((int(each.max()) for each in members if len(each)), default=-1)
