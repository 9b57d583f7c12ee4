"""Cheapest flow through arcs of unlimited capacity, by the primal-dual method.

Each round, Dijkstra's search moves the node prices so that all cheapest routes cost nothing, and
Dinic's blocking flows then fill those routes. Short routes need few rounds.
"""

from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Ints, Longs

_UNLIMITED = 1 << 60
_WORK_PER_ARC = 40


class _Network(NamedTuple):
    """Every arc and its reverse, in slots sorted by tail."""

    starts: Longs
    head: Ints
    twin: Ints
    cost: Longs
    room: Longs


class _Nodes(NamedTuple):
    excess: Longs
    price: Longs
    distance: Longs
    level: Longs
    cursor: Longs
    trail: Longs


def cheapest_flow(source: Ints, target: Ints, cost: Longs, supply: Longs) -> Longs:
    """The flow on each arc that carries every node's supply to the nodes that lack some.

    Costs must not be negative, and such a flow must exist.
    """
    flow = np.zeros(len(source), dtype=np.int64)
    if not supply.any():
        return flow
    arcs = _useful_arcs(source, target, cost, len(supply))
    count = len(arcs)
    order, starts = grouped_by(np.concatenate([source[arcs], target[arcs]]), len(supply))
    slot = np.empty(2 * count, dtype=np.int32)
    slot[order] = np.arange(2 * count, dtype=np.int32)
    network: list[Any] = [
        starts,
        np.concatenate([target[arcs], source[arcs]])[order],
        np.roll(slot, count)[order],
        np.concatenate([cost[arcs], -cost[arcs]])[order],
        np.where(order < count, _UNLIMITED, 0),
    ]
    nodes: list[Any] = [supply.copy(), *np.zeros((5, len(supply)), dtype=np.int64)]
    solve = sized(_solve, count * _WORK_PER_ARC)
    if solve is _solve:  # the interpreter indexes lists several times faster than arrays
        network, nodes = ([each.tolist() for each in arrays] for arrays in (network, nodes))
    if not solve(_Network(*network), _Nodes(*nodes)):
        raise ValueError("the supply cannot reach the demand")
    flow[arcs] = np.asarray(network[-1])[slot[count:]]
    return flow


def _useful_arcs(source: Ints, target: Ints, cost: Longs, node_count: int) -> Longs:
    """The cheapest arc between each two different nodes."""
    arcs = np.flatnonzero(source != target)
    arcs = arcs[np.argsort(cost[arcs], kind="stable")]
    pairs = source[arcs].astype(np.int64) * node_count + target[arcs]
    return arcs[np.unique(pairs, return_index=True)[1]]


@kernel
def _solve(network: _Network, nodes: _Nodes) -> bool:
    while True:
        if not _reprice(network, nodes):
            return True
        if not _layer(network, nodes):
            return False
        _fill(network, nodes)
        while _layer(network, nodes):
            _fill(network, nodes)


@kernel
def _reprice(network: _Network, nodes: _Nodes) -> bool:
    """Add to each price the distance from the nearest excess. False when none is left."""
    starts, head, _, cost, room = network
    excess, price, distance = nodes.excess, nodes.price, nodes.distance
    count = len(excess)
    heap = [node for node in range(count) if excess[node] > 0]
    if len(heap) == 0:
        return False
    for node in range(count):
        distance[node] = 0 if excess[node] > 0 else _UNLIMITED
    reached = 0
    while len(heap) > 0:
        key = heappop(heap)
        node = key % count
        if key // count != distance[node]:
            continue
        reached = distance[node]
        base = reached + price[node]
        for slot in range(starts[node], starts[node + 1]):
            if room[slot] > 0:
                other = head[slot]
                through = base + cost[slot] - price[other]
                if through < distance[other]:
                    distance[other] = through
                    heappush(heap, through * count + other)
    for node in range(count):
        price[node] += min(distance[node], reached)
    return True


@kernel
def _layer(network: _Network, nodes: _Nodes) -> bool:
    """Number the nodes by free arcs from an excess. True if that reaches a demand."""
    starts, head, _, cost, room = network
    excess, price, _, level, cursor, queue = nodes
    queued = 0
    for node in range(len(excess)):
        level[node] = -1
        cursor[node] = starts[node]
        if excess[node] > 0:
            level[node] = 0
            queue[queued] = node
            queued += 1
    done, found = 0, False
    while done < queued:
        node = queue[done]
        done += 1
        if excess[node] < 0:
            found = True
        for slot in range(starts[node], starts[node + 1]):
            if room[slot] > 0:
                other = head[slot]
                if level[other] < 0 and price[node] + cost[slot] == price[other]:
                    level[other] = level[node] + 1
                    queue[queued] = other
                    queued += 1
    return found


@kernel
def _fill(network: _Network, nodes: _Nodes) -> None:
    """Send excess down the layers to any demand, until every such route is blocked."""
    starts, head, twin, cost, room = network
    excess, price, _, level, cursor, trail = nodes
    for root in range(len(excess)):
        node, depth = root, 0
        while excess[root] > 0:
            if excess[node] < 0:
                amount = min(excess[root], -excess[node])
                for step in range(depth):
                    amount = min(amount, room[trail[step]])
                for step in range(depth):
                    room[trail[step]] -= amount
                    room[twin[trail[step]]] += amount
                excess[root] -= amount
                excess[node] += amount
                node, depth = root, 0
                continue
            slot, stop = cursor[node], starts[node + 1]
            while slot < stop and not (
                room[slot] > 0
                and level[head[slot]] == level[node] + 1
                and price[node] + cost[slot] == price[head[slot]]
            ):
                slot += 1
            cursor[node] = slot
            if slot < stop:
                trail[depth] = slot
                node, depth = head[slot], depth + 1
            elif depth == 0:
                break
            else:
                level[node] = -1
                depth -= 1
                node = head[twin[trail[depth]]]
