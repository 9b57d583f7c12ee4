"""Breadth-first searches through a space of configurations, each within a stated amount of work."""

from collections import deque
from collections.abc import Iterable, Iterator

from statewalk.paths.space import ROOT, Edge, Path, Space

Tree = dict[int, Edge | None]
"""For each node found, the edge that it was found by; None for where the search began."""


def path_to(tree: Tree, node: int) -> Path:
    path = []
    while edge := tree[node]:
        path.append(edge)
        node = edge.source
    return path[::-1]


def layers(space: Space, tree: Tree, limit: int) -> Iterator[list[Edge]]:
    """Breadth first from the tree's nodes: all the edges that leave each depth in turn."""
    layer, stop = list(tree), space.work + limit
    while layer and space.work < stop:
        edges: list[Edge] = []
        for node in layer:
            edges += space.edges(node)
            if space.work >= stop:
                break
        layer = []
        for edge in edges:
            if edge.target not in tree:
                tree[edge.target] = edge
                layer.append(edge.target)
        yield edges


def sweep(space: Space, wanted: Iterable[int], patience: int, *, only_new_values: bool) -> None:
    """Explore from the start until all is seen, or `patience` work has shown no new goal.

    With `only_new_values`, a node counts only if it gives some variable a value that it has
    not had in that state (Lipovetzky and Geffner's width 1), which gets much deeper.
    """
    missing = set(wanted) - space.covering_edges.keys()
    queue, queued = deque([ROOT]), {ROOT}
    had: list[set[tuple[int, object]]] = [set() for _ in space.system.live]
    stop = space.work + patience
    while queue and missing and space.work < stop:
        for edge in space.edges(queue.popleft()):
            if not missing.isdisjoint(edge.goals):
                missing.difference_update(edge.goals)
                stop = space.work + patience
            if (node := edge.target) in queued:
                continue
            queued.add(node)
            if only_new_values:
                values = had[space.states[node]]
                if values and values.issuperset(enumerate(space.values[node])):
                    continue
                values.update(enumerate(space.values[node]))
            queue.append(node)
