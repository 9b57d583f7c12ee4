"""Ordering given tests so that faults are caught early, and cutting them down to a budget."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from statewalk.algorithms.packed_sets import PackedSets, Sets
from statewalk.algorithms.set_cover import greedy_order, needless
from statewalk.budgeted.budget import Budget
from statewalk.model.arrays import Ints


def early_order(
    lengths: Sequence[int],
    caught: Sets | PackedSets,
    budget: Budget,
    *,
    besides: Sequence[int] = (),
) -> list[int]:
    """The tests that fit, each next one catching the most new faults for its cost.

    `caught` numbers the faults of each test. The tests `besides` count as run and paid for.
    """
    costs = [budget.cost(length, 1) for length in lengths]
    order = greedy_order(caught, costs, budget=budget.steps, besides=besides)
    left = budget.steps - sum(costs[test] for test in order)
    for test in sorted(set(range(len(costs))).difference(order, besides)):  # these add nothing
        if costs[test] <= left:
            order.append(test)
            left -= costs[test]
    return order


def best_few(lengths: Sequence[int], caught: Sequence[Ints], budget: Budget) -> list[int]:
    """Tests that fit and catch the most, without any that the others make needless."""
    packed = PackedSets.of(caught)

    def pruned_from(first: int) -> tuple[int, int, list[int]]:
        left = replace(budget, steps=(budget.room - lengths[first]) * budget.reset)
        order = [first, *early_order(lengths, packed, left, besides=[first])]
        faults = len(np.unique(np.concatenate([caught[test] for test in order])))
        dropped = needless(caught, order[::-1])
        order = [test for test in order if test not in dropped]
        cost = budget.cost(sum(lengths[test] for test in order), len(order))
        return -faults, cost, order

    # The best test for its cost may leave no room for one that alone catches more.
    fitting = [test for test, length in enumerate(lengths) if length <= budget.room]
    firsts = heapq.nlargest(3, fitting, key=lambda test: len(caught[test]))
    firsts += early_order(lengths, packed, budget)[:1]
    return min(map(pruned_from, firsts))[-1] if firsts else []
