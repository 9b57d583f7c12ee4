"""Ordering given tests so that faults are caught early, and cutting them down to a budget."""

import heapq
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.model.suite import Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.ledger import Ledger, newly_caught
from statewalk.search.terrain import Budget


class Tally(Protocol):
    def __call__(self, test: int, *, strike: bool) -> float:
        """What a test catches beyond those struck so far; with `strike`, it joins them."""


def early_order(lengths: Sequence[int], budget: Budget, tally: Tally) -> list[int]:
    """The tests that fit, each next one catching the most new faults for its cost."""
    costs = [budget.cost(length, 1) for length in lengths]
    fitting = [test for test, cost in enumerate(costs) if cost <= budget.steps]
    # A test's gain only falls, so an old figure is a bound and few need working out again.
    queue = sorted((-tally(test, strike=False) / (costs[test] or 1), test) for test in fitting)
    order, left = [], budget.steps
    while queue:
        bound, test = heapq.heappop(queue)
        if costs[test] > left:
            continue
        entry = bound and -tally(test, strike=False) / (costs[test] or 1), test
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        if entry[0]:
            tally(test, strike=True)
        order.append(test)
        left -= costs[test]
    return order


def fault_tally(space: FaultSpace, walks: Walks, seed: int) -> Tally:
    """Counts single transfer faults. A transition's output fault counts as one more."""
    model, ledger = space.grids[0], Ledger.of(space, seed)
    count = sized(newly_caught, 5 * len(walks.transitions) * len(ledger.wrong))
    tests = np.split(np.array(walks.transitions), walks.offsets[1:-1])
    untaken = set(space.all_outputs().transition[:, 0].tolist())

    def tally(test: int, *, strike: bool) -> float:
        new = untaken.intersection(tests[test].tolist())
        if strike:
            untaken.difference_update(new)
        return count(model, ledger, tests[test], strike) + len(new)

    return tally
