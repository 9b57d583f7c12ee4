"""The cheapest covering walks, by searching every set of goals that can have been met."""

from heapq import heappop, heappush
from itertools import count


def cheapest(edges, start, ends, goals_of_edge, reset_cost, at_start=frozenset()):
    """The largest set of goals that tests can meet, with its least (cost, number of tests)."""
    best, tie = {}, count()
    heap = [((0, 0), next(tie), None, frozenset())]  # None: between tests
    while heap:
        (cost, tests), _, node, met = heappop(heap)
        if (node, met) in best:
            continue
        best[node, met] = cost, tests
        if node is None:
            heappush(heap, ((cost + reset_cost, tests + 1), next(tie), start, met | at_start))
        elif node in ends:
            heappush(heap, ((cost, tests), next(tie), None, met))
        for (source, target), goals in zip(edges, goals_of_edge, strict=True):
            if source == node:
                heappush(heap, ((cost + 1, tests), next(tie), target, met | goals))
    most = max((met for node, met in best if node is None), key=len)
    return most, best[None, most]
