"""Ordering given tests so that faults are caught early, and cutting them down to a budget."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from statewalk.model.arrays import Ints
from statewalk.search.budget import Budget


def early_order(
    lengths: Sequence[int], caught: Sequence[Ints], budget: Budget, *, besides: Sequence[int] = ()
) -> list[int]:
    """The tests that fit, each next one catching the most new faults for its cost.

    `caught` numbers the faults of each test. The tests `besides` count as run and paid for.
    """
    alive = np.ones(_fault_count(caught), dtype=np.bool_)
    for test in besides:
        alive[caught[test]] = False
    fresh, costs = list(caught), [budget.cost(length, 1) for length in lengths]

    def entry(test: int) -> tuple[float, int]:
        return -len(fresh[test]) / (costs[test] or 1), test

    # A test's gain only falls, so an old figure is a bound and few need working out again.
    queue = sorted(entry(test) for test in range(len(costs)) if test not in besides)
    order, left = [], budget.steps
    while queue:
        _, test = heapq.heappop(queue)
        if costs[test] > left:
            continue
        fresh[test] = fresh[test][alive[fresh[test]]]
        if queue and entry(test) > queue[0]:
            heapq.heappush(queue, entry(test))
        else:
            alive[fresh[test]], left = False, left - costs[test]
            order.append(test)
    return order


def best_few(lengths: Sequence[int], caught: Sequence[Ints], budget: Budget) -> list[int]:
    """Tests that fit and catch the most, without any that the others make needless."""

    def pruned_from(first: int) -> tuple[int, int, list[int]]:
        left = replace(budget, steps=(budget.room - lengths[first]) * budget.reset)
        order = [first, *early_order(lengths, caught, left, besides=[first])]
        catchers = np.bincount(np.concatenate([caught[test] for test in order]))
        for test in order[::-1]:
            if np.all(catchers[caught[test]] > 1):
                catchers[caught[test]] -= 1
                order.remove(test)
        cost = budget.cost(sum(lengths[test] for test in order), len(order))
        return -int(np.count_nonzero(catchers)), cost, order

    # The best test for its cost may leave no room for one that alone catches more.
    fitting = [test for test, length in enumerate(lengths) if length <= budget.room]
    firsts = heapq.nlargest(3, fitting, key=lambda test: len(caught[test]))
    firsts += early_order(lengths, caught, budget)[:1]
    return min(map(pruned_from, firsts))[-1] if firsts else []


def _fault_count(caught: Sequence[Ints]) -> int:
    return 1 + max((int(faults.max()) for faults in caught if len(faults)), default=0)
