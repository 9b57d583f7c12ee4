"""Searches over directed graphs, most of them given as arrays of edges."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple, TypeVar

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of

UNREACHED = -1
_Node = TypeVar("_Node", bound=Hashable)


class ShortestPaths(NamedTuple):
    distance: Ints
    edge: Ints


def grouped_by(keys: Ints, key_count: int) -> tuple[Ints, Longs]:
    """Indices sorted by key, keeping their order, and where each key's begin."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    return order, offsets_of(np.bincount(keys, minlength=key_count))


def distinct_edges(source: Ints | Longs, target: Ints | Longs) -> Longs:
    """The first edge between each two nodes, in order of source and then target."""
    return np.unique(source.astype(np.int64) << 32 | target, return_index=True)[1]


def shortest_paths(
    node_count: int, source: Ints, target: Ints, roots: Ints | list[int]
) -> ShortestPaths:
    """Breadth-first distances from the roots, and the edge that first enters each node.

    Both are `UNREACHED` where there is none. Swap `source` and `target` to search backwards.
    """
    edges, starts = grouped_by(source, node_count)
    search = sized(_breadth_first, len(source))
    return ShortestPaths(*search(edges, starts, target[edges], np.array(roots, dtype=np.int32)))


def reached(node_count: int, source: Ints, target: Ints, roots: Ints | list[int]) -> Flags:
    found: Flags = shortest_paths(node_count, source, target, roots).distance != UNREACHED
    return found


def closure(roots: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """The roots and all that they lead to, nearest first, in a small graph that has no arrays."""
    found = list(seen := dict.fromkeys(roots))
    for node in found:
        for new in filterfalse(seen.__contains__, successors(node)):
            seen[new] = None
            found.append(new)
    return found


def nodes_on_walks(node_count: int, source: Ints, target: Ints, start: int, ends: Flags) -> Flags:
    """The nodes that lie on some walk from the start to an end."""
    found = reached(node_count, source, target, [start])
    if not ends.all():
        found &= reached(node_count, target, source, np.flatnonzero(ends).astype(np.int32))
    return found


def closed_groups(source: Ints, target: Ints, among: Flags) -> list[list[int]]:
    """The strongly connected components that no edge leaves, of the nodes `among` these."""
    if not among.any():
        return []

    def flood(tails: Ints, heads: Ints, roots: np.ndarray) -> tuple[Ints, np.ndarray]:
        edges, starts = grouped_by(tails, len(among))
        owner = sized(_flood, len(edges))(starts, heads[edges], roots.astype(np.int32))
        return owner, roots[owner[roots] == roots]

    # After flooding backwards, a root that reaches no later root is in a closed component.
    _, roots = flood(target, source, np.flatnonzero(among))
    _, roots = flood(target, source, roots[::-1])
    owner, _ = flood(source, target, roots)
    groups: dict[int, list[int]] = {}
    for node, root in enumerate(owner.tolist()):
        if root != UNREACHED:
            groups.setdefault(root, []).append(node)
    return list(groups.values())


def strong_components(successors: Sequence[Iterable[int]]) -> list[list[int]]:
    """The strongly connected components, each before all that it leads to (Kosaraju's method)."""
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    components, placed = [], set[int]()
    for root in reversed(_by_finish(successors)):
        if root in placed:
            continue
        placed.add(root)
        components.append(members := [root])
        for member in members:
            new = sorted(set(predecessors[member]) - placed)
            placed.update(new)
            members += new
    return components


def _by_finish(successors: Sequence[Iterable[int]]) -> list[int]:
    finished, seen = [], set[int]()
    path: list[tuple[int, Iterator[int]]] = [(-1, iter(range(len(successors))))]
    while path:
        if (node := next((each for each in path[-1][1] if each not in seen), None)) is None:
            finished.append(path.pop()[0])
        else:
            seen.add(node)
            path.append((node, iter(successors[node])))
    return finished[:-1]


@kernel
def _breadth_first(edges: Ints, starts: Longs, heads: Ints, roots: Ints) -> tuple[Ints, Ints]:
    node_count = len(starts) - 1
    distance = np.full(node_count, UNREACHED, dtype=np.int32)
    entered_by = np.full(node_count, UNREACHED, dtype=np.int32)
    queue = np.empty(node_count, dtype=np.int32)
    queued = 0
    for root in roots:
        if distance[root] == UNREACHED:
            distance[root] = 0
            queue[queued] = root
            queued += 1
    done = 0
    while done < queued:
        node = queue[done]
        done += 1
        for slot in range(starts[node], starts[node + 1]):
            head = heads[slot]
            if distance[head] == UNREACHED:
                distance[head] = distance[node] + 1
                entered_by[head] = edges[slot]
                queue[queued] = head
                queued += 1
    return distance, entered_by


@kernel
def _flood(starts: Longs, heads: Ints, roots: Ints) -> Ints:
    """For each node, the first root that reaches it."""
    owner = np.full(len(starts) - 1, UNREACHED, dtype=np.int32)
    stack = np.empty(len(owner), dtype=np.int32)
    for root in roots:
        size = 0
        if owner[root] == UNREACHED:
            owner[root] = stack[0] = root
            size = 1
        while size:
            size -= 1
            node = stack[size]
            for slot in range(starts[node], starts[node + 1]):
                if owner[heads[slot]] == UNREACHED:
                    owner[heads[slot]] = root
                    stack[size] = heads[slot]
                    size += 1
    return owner
