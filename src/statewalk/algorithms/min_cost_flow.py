"""Cheapest flow through arcs of unlimited capacity, by the primal-dual method.

Each round, Dijkstra's search moves the node prices so that all cheapest routes cost nothing, and
Dinic's blocking flows then fill those routes. Short routes need few rounds.
"""

from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.graphs import distinct_edges, grouped_by
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs

_FAR = 1 << 60
_UNLIMITED = 1 << 30
_WORK_PER_ARC = 40


class _Network(NamedTuple):
    """Every arc and its reverse, in slots sorted by tail."""

    starts: Longs
    head: Ints
    twin: Ints
    cost: Longs
    room: Ints
    free_starts: Ints
    free: Ints
    """The slots that cost nothing at the current prices, again by tail."""


class _Nodes(NamedTuple):
    excess: Ints
    price: Longs
    distance: Longs
    level: Ints
    cursor: Ints
    trail: Ints


class Circulation:
    """The cheapest flow that leaves each node as it enters it, as lower bounds on arcs rise.

    Costs must not be negative. Each answer starts from the last, so a small rise is quick.
    """

    def __init__(self, node_count: int, source: Ints, target: Ints, cost: Longs) -> None:
        self._source, self._target = source, target
        self._flow = np.zeros(len(source), dtype=np.int64)
        self._price = np.zeros(node_count, dtype=np.int64)
        arcs = self._arcs = _useful_arcs(source, target, cost)
        order, starts = grouped_by(np.concatenate([source[arcs], target[arcs]]), node_count)
        slot = np.empty(len(order), dtype=np.int32)
        slot[order] = np.arange(len(order), dtype=np.int32)
        self._reverse_slots = slot[len(arcs) :]
        self._network = _Network(
            starts,
            np.concatenate([target[arcs], source[arcs]])[order],
            np.roll(slot, len(arcs))[order],
            np.concatenate([cost[arcs], -cost[arcs]])[order],
            np.full(len(order), _UNLIMITED, dtype=np.int32),
            np.zeros(len(starts), dtype=np.int32),
            np.zeros_like(slot),
        )

    def through(self, required: Flags) -> Longs:
        """Each arc's flow, at least 1 on the required. Those must include any required before."""
        flow, size = np.maximum(self._flow, required), len(self._price)
        balance = np.bincount(self._target, flow, size) - np.bincount(self._source, flow, size)
        if balance.any():
            least = required[self._arcs]
            self._network.room[self._reverse_slots] = flow[self._arcs] - least
            flow[self._arcs] = (
                least + self._rooms_after(balance.astype(np.int32))[self._reverse_slots]
            )
        self._flow = flow
        return flow

    def _rooms_after(self, excess: Ints) -> Ints:
        network: Any = self._network
        nodes: Any = [excess, self._price, np.zeros_like(self._price)]
        nodes += list(np.zeros((3, len(excess)), dtype=np.int32))
        solve = sized(_solve, len(self._arcs) * _WORK_PER_ARC)
        if solve is _solve:  # the interpreter indexes lists several times faster than arrays
            network, nodes = ([each.tolist() for each in arrays] for arrays in (network, nodes))
        network, nodes = _Network(*network), _Nodes(*nodes)
        if not solve(network, nodes):
            raise ValueError("a required arc lies on no cycle")
        self._price = np.asarray(nodes.price)
        return np.asarray(network.room)


def _useful_arcs(source: Ints, target: Ints, cost: Longs) -> Longs:
    """The cheapest arc between each two different nodes."""
    arcs = np.flatnonzero(source != target)
    arcs = arcs[np.argsort(cost[arcs], kind="stable")]
    return arcs[distinct_edges(source[arcs], target[arcs])]


@kernel
def _solve(network: _Network, nodes: _Nodes) -> bool:
    while True:
        if not _reprice(network, nodes):
            return True
        _list_free_slots(network, nodes.price)
        if not _layer(network, nodes):
            return False
        _fill(network, nodes)
        while _layer(network, nodes):
            _fill(network, nodes)


@kernel
def _reprice(network: _Network, nodes: _Nodes) -> bool:
    """Add to each price the distance from the nearest excess. False when none is left."""
    starts, head, _, cost, room, _, _ = network
    excess, price, distance = nodes.excess, nodes.price, nodes.distance
    count = len(excess)
    heap = [node for node in range(count) if excess[node] > 0]
    if len(heap) == 0:
        return False
    for node in range(count):
        distance[node] = 0 if excess[node] > 0 else _FAR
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


@lean_kernel
def _list_free_slots(network: _Network, price: Longs) -> None:
    starts, head, _, cost, _, free_starts, free = network
    listed = 0
    for node in range(len(price)):
        for slot in range(starts[node], starts[node + 1]):
            if price[node] + cost[slot] == price[head[slot]]:
                free[listed] = slot
                listed += 1
        free_starts[node + 1] = listed


@lean_kernel
def _layer(network: _Network, nodes: _Nodes) -> bool:
    """Number the nodes by free arcs from an excess. True if that reaches a demand."""
    _, head, _, _, room, free_starts, free = network
    excess, _, _, level, cursor, queue = nodes
    queued = 0
    for node in range(len(excess)):
        level[node] = -1
        cursor[node] = free_starts[node]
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
        for place in range(free_starts[node], free_starts[node + 1]):
            slot = free[place]
            if room[slot] > 0 and level[head[slot]] < 0:
                level[head[slot]] = level[node] + 1
                queue[queued] = head[slot]
                queued += 1
    return found


@lean_kernel
def _fill(network: _Network, nodes: _Nodes) -> None:
    """Send excess down the layers to any demand, until every such route is blocked."""
    _, head, twin, _, room, free_starts, free = network
    excess, _, _, level, cursor, trail = nodes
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
            elif cursor[node] < free_starts[node + 1]:
                slot = free[cursor[node]]
                if room[slot] > 0 and level[head[slot]] == level[node] + 1:
                    trail[depth] = slot
                    node, depth = head[slot], depth + 1
                else:
                    cursor[node] += 1
            elif depth == 0:
                break
            else:
                level[node] = -1
                depth -= 1
                node = head[twin[trail[depth]]]
