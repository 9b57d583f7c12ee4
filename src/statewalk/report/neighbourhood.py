"""Choosing the part of a model that one picture can hold."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import Machine


def nearest_first(graph: Machine, centre: int, depth: int | None = None) -> list[int]:
    """The states by their steps from the centre; with a `depth`, those that many steps before
    or after it. Without one, states that no path leads to come last."""
    count = len(graph.states)
    distance = _distances(count, graph.source, graph.target, centre)
    if depth is not None:
        distance = np.minimum(distance, _distances(count, graph.target, graph.source, centre))
    farthest = count if depth is None else min(depth, count - 1)
    order = np.argsort(distance, kind="stable")
    states: list[int] = order[distance[order] <= farthest].tolist()
    return states


def _distances(count: int, source: Ints, target: Ints, root: int) -> Ints:
    distance, _ = shortest_paths(count, source, target, [root])
    return np.where(distance == UNREACHED, count, distance)


def sizes(graph: Machine, states: list[int]) -> Longs:
    """For each n, the boxes and arrows in a picture of the first n + 1 states."""
    count = len(states)
    place = np.full(len(graph.states), count, dtype=np.int64)
    place[states] = np.arange(count)
    pairs = np.unique(place[graph.source] * (count + 1) + place[graph.target])
    source, target = np.divmod(pairs, count + 1)
    joins_at = np.maximum(source, target)[source != target]
    return np.cumsum(np.bincount(joins_at, minlength=count)[:count] + 1)


def transitions_from(graph: Machine, states: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each transition that leaves one of the states, with its source and target."""
    order, starts = graph.outgoing
    for state in states:
        for transition in sorted(order[starts[state] : starts[state + 1]].tolist()):
            yield transition, state, int(graph.target[transition])
