"""Paths to goals through a state graph, and on from there to where a test may end.

This needs no expressions, so it serves every kind of model. `Survey` adds the symbolic searches.
"""

from collections.abc import Container, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from statewalk.model.effort import Effort, by_effort
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, Path, StateGraph, Tree, path_to


class WorkLimits(NamedTuple):
    quick_search: int
    """For one search that is meant to be quick. In transitions tried, as `search` is."""
    search: int
    search_back: int
    """In work on boxes."""
    solving: int
    """In the solver's own steps."""
    depth: int

    def times(self, scale: int) -> "WorkLimits":
        return self.share(Fraction(scale))._replace(depth=self.depth * scale)

    def share(self, part: Fraction) -> "WorkLimits":
        """A part of each kind of work."""
        return self._replace(
            search=int(self.search * part),
            search_back=int(self.search_back * part),
            solving=int(self.solving * part),
        )


def limits_for(effort: Effort) -> WorkLimits:
    scale = by_effort(effort, low=1, normal=5, high=20)
    depth = by_effort(effort, low=20, normal=50, high=150)
    return WorkLimits(3_000, 300_000 * scale, 400_000 * scale, 4_000_000 * scale, depth)


class Exploration:
    def __init__(self, graph: StateGraph[Any], limits: WorkLimits) -> None:
        self.graph, self.limits = graph, limits
        self.paths: dict[Any, Path] = {}
        """From the start to an edge that meets the goal, after which a test can be ended."""
        self._tree: Tree = {ROOT: None}
        self._endings: dict[int, Path] = {}
        self._dead_ends: set[int] = set()

    def ending(self, node: int) -> Path | None:
        """A short way from a node to where a test may end, if one is found."""
        graph = self.graph
        if graph.may_end(node):
            return []
        if node not in self._endings and node not in self._dead_ends:
            search = BreadthFirst(graph.edges, [node])
            near = (e for edges in search.layers(graph, self.limits.quick_search) for e in edges)
            if last := next((edge for edge in near if graph.may_end(edge.target)), None):
                self._endings[node] = search.path_through(last)
            elif far := self._far_ending(node):
                self._endings[node] = far
            else:
                self._dead_ends.add(node)
        return self._endings.get(node)

    def collect_paths(
        self, new: Iterable[Any], goals: Container[Any], *, with_endings: bool = True
    ) -> None:
        """Take each goal's shortest path through the edges that are known by now.

        It first looks for a way to end a test after the goals that are `new`.
        """
        graph = self.graph
        for goal in new:
            any(self.ending(edge.target) is not None for edge in graph.covering_edges.get(goal, ()))
        way_back = self._ways_back_from_ends() if with_endings else None
        search = BreadthFirst(graph.known.__getitem__, [ROOT])
        last: dict[Any, Edge[Any]] = {}
        for edge in search:
            for goal in edge.goals:
                if goal not in last and (way_back is None or edge.target in way_back.tree):
                    last[goal] = edge
        self._tree = search.tree
        self.paths = {
            goal: search.path_through(last[goal]) for goal in sorted(last) if goal in goals
        }
        for node in (path[-1].target for path in self.paths.values()):
            if way_back is not None and node not in self._endings:
                self._endings[node] = list(map(_turned, reversed(path_to(way_back.tree, node))))

    def _far_ending(self, node: int) -> Path | None:
        """A way to end that is too long for a breadth-first search."""
        return None

    def _ways_back_from_ends(self) -> BreadthFirst:
        """A finished search against the known edges, from every node where a test may end."""
        entering: list[list[Edge[Any]]] = [[] for _ in self.graph.known]
        for edge in self.graph.known_edges():
            entering[edge.target].append(_turned(edge))
        ends = filter(self.graph.may_end, range(len(entering)))
        search = BreadthFirst(entering.__getitem__, ends).finish()
        self._dead_ends -= search.tree.keys()
        return search


def _turned(edge: Edge[Any]) -> Edge[Any]:
    return Edge(edge.target, edge.source, *edge[2:])
