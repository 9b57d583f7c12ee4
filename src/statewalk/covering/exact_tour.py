"""The cheapest tests for a few goals, by A* search over a node and the goals met so far."""

from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import Any

from statewalk.covering.guidance import Cost, Guide
from statewalk.semantics.graph import ROOT, Edge, Path

MOST_GOALS = 48

_Trail = tuple["_Trail", Edge[Any] | None] | None
"""Edges taken, the latest outermost. None in place of an edge is a reset."""


def better_tour(
    guide: Guide, reset_cost: int, to_beat: Cost, limit: int
) -> tuple[list[Path] | None, bool]:
    """Tests with a lower cost, if found; and whether nothing cheaper can exist."""
    exploration = guide.exploration
    graph, order = exploration.graph, count()
    bits = {goal: 1 << index for index, goal in enumerate(exploration.paths)}
    mask_of = cache(lambda goals: sum(bits.get(goal, 0) for goal in goals))
    steps_left = cache(guide.least_steps(reset_cost))
    reached: dict[tuple[int, int], tuple[int, int]] = {}
    waiting: list[tuple[int, int, int, int, int, int, _Trail]] = []

    def offer(node: int, left: int, cost: int, tests: int, trail: _Trail) -> None:
        bound = cost + steps_left(guide.state(node), left)
        if (bound, tests) < to_beat and (cost, tests) < reached.get((node, left), to_beat):
            reached[node, left] = cost, tests
            heappush(waiting, (bound, tests, -cost, next(order), node, left, trail))

    offer(ROOT, sum(bits.values()), reset_cost, 1, None)
    whole = True
    while waiting and limit > 0:
        _, tests, negated_cost, _, node, left, trail = heappop(waiting)
        if (cost := -negated_cost, tests) != reached[node, left]:
            continue
        if graph.may_end(node):
            if not left:
                return _tests(trail), whole and guide.all_edges_known
            offer(ROOT, left, cost + reset_cost, tests + 1, (trail, None))
        edges = graph.edges(node)
        whole &= node not in graph.sampled
        limit -= 1 + len(edges)
        for edge in edges:
            offer(edge.target, left & ~mask_of(edge.goals), cost + 1, tests, (trail, edge))
    finished = all(bound >= to_beat.steps for bound, *_ in waiting)
    return None, finished and whole and guide.all_edges_known


def _tests(trail: _Trail) -> list[Path]:
    tests: list[Path] = [[]]
    while trail:
        trail, edge = trail
        if edge:
            tests[-1].append(edge)
        else:
            tests.append([])
    return [test[::-1] for test in reversed(tests) if test]
