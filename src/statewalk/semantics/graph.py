"""The state graph: the configurations found so far, worked out as searches ask for them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from math import inf
from typing import Any, Generic, NamedTuple, Self, TypeAlias

from statewalk.model.semantics import AnyAction, Expected, Outcome, Semantics

ROOT = 0
"""The node of the initial configuration."""

# A few edges for each goal are enough to find one after which a test can end.
_MOST_COVERING_EDGES = 4


class Edge(NamedTuple, Generic[AnyAction]):
    source: int
    target: int
    action: AnyAction
    goals: tuple[Any, ...]
    """What taking it counts towards: the transitions that it fires."""
    reply: Expected = None


Path: TypeAlias = list[Edge[Any]]


class StateGraph(Generic[AnyAction]):
    """Nodes are numbered configurations. An action has an edge for each of its outcomes."""

    def __init__(
        self,
        semantics: Semantics[AnyAction],
        canonical: Callable[[Any], Any] | None = None,
        alphabet: Sequence[AnyAction] | None = None,
    ) -> None:
        """Configurations that `canonical` makes equal share a node.

        With an `alphabet`, each of its actions is tried everywhere.
        """
        self.semantics = semantics
        self.configurations: list[Any] = []
        self.known: list[list[Edge[AnyAction]]] = []
        """Each node's edges so far."""
        self.sampled: set[int] = set()
        """Expanded nodes that may have more successors than they have edges."""
        self.covering_edges: dict[Any, list[Edge[AnyAction]]] = {}
        """For each goal seen, the first few edges that meet it."""
        self.expanded = 0
        self.most_expanded = inf
        """Once so many nodes are expanded, the others keep only the edges that they have."""
        self.work = 0
        """What searches have spent here, counted in nodes visited and actions tried."""
        self._canonical, self._alphabet = canonical, alphabet
        self._numbers: dict[Any, int] = {}
        self._open: list[bool] = []
        self.node(semantics.initial)

    def __len__(self) -> int:
        return len(self.configurations)

    def copy(self) -> Self:
        """A graph that goes on from what this one knows, and leaves it as it is."""
        other = copy(self)
        other.configurations, other._open = list(self.configurations), list(self._open)
        other.known, other.sampled = list(map(list, self.known)), set(self.sampled)
        other.covering_edges = {goal: list(each) for goal, each in self.covering_edges.items()}
        other._numbers = dict(self._numbers)
        return other

    @property
    def exhausted(self) -> bool:
        """Whether every configuration that can be reached, and every edge, is known."""
        return self.expanded == len(self) and not self.sampled

    def node(self, at: Any) -> int:
        if self._canonical is not None:
            at = self._canonical(at)
        number = self._numbers.setdefault(at, len(self._open))
        if number == len(self._open):
            self._add(at)
        return number

    def known_edges(self) -> Iterator[Edge[AnyAction]]:
        return chain.from_iterable(self.known)

    def may_end(self, node: int) -> bool:
        return self.semantics.may_end(self.configurations[node])

    def is_expanded(self, node: int) -> bool:
        return not self._open[node]

    def edges(self, node: int) -> list[Edge[AnyAction]]:
        self.work += 1
        if self._open[node] and self.expanded < self.most_expanded:
            self._open[node] = False
            self.expanded += 1
            at = self.configurations[node]
            successors, whole = self.semantics.successors(at, self._alphabet)
            for action, outcome in successors:
                self._keep(self._edge(node, action, outcome))
            if not whole:
                self.sampled.add(node)
            self.work += self._work_of_expanding(len(successors)) * self.semantics.work(at)
        return self.known[node]

    def taken(
        self, node: int, action: AnyAction, goals: tuple[Any, ...] | None = None
    ) -> Edge[AnyAction] | None:
        """An action's edge, or the one with these `goals`, if it has one. It is not kept."""
        for outcome in self.semantics.step(self.configurations[node], action):
            if goals is None or outcome.fired == goals:
                return self._edge(node, action, outcome)
        return None

    def followed(self, node: int, actions: Iterable[AnyAction]) -> Path | None:
        """The path of these actions, which becomes known; None if one has no outcome."""
        path = []
        for action in actions:
            if not (edge := self.taken(node, action)):
                return None
            if edge not in self.edges(node):
                self._keep(edge)
            path.append(edge)
            node = edge.target
        return path

    def _add(self, at: Any) -> None:
        self.configurations.append(at)
        self.known.append([])
        self._open.append(True)

    def _work_of_expanding(self, successors: int) -> int:
        return successors

    def _edge(self, node: int, action: AnyAction, outcome: Outcome) -> Edge[AnyAction]:
        after, reply, fired = outcome
        return Edge(node, self.node(after), action, fired, reply)

    def _keep(self, edge: Edge[AnyAction]) -> None:
        self.known[edge.source].append(edge)
        for goal in edge.goals:
            if len(seen := self.covering_edges.setdefault(goal, [])) < _MOST_COVERING_EDGES:
                seen.append(edge)


def planning_graph(semantics: Semantics[AnyAction]) -> StateGraph[AnyAction]:
    """Configurations that allow the same steps share a node, whatever their replies."""
    return StateGraph(semantics, lambda at: semantics.canonical(at, replies=False))


Tree: TypeAlias = dict[int, Edge[Any] | None]
"""For each node found, the edge that it was found by; None for where the search began."""


def path_to(tree: Tree, node: int) -> Path:
    path = []
    while edge := tree[node]:
        path.append(edge)
        node = edge.source
    return path[::-1]


class BreadthFirst:
    """A breadth-first search, which goes on from where it stopped each time that it is asked."""

    def __init__(
        self,
        edges: Callable[[int], Sequence[Edge[Any]]],
        roots: Iterable[int],
        admits: Callable[[Edge[Any]], bool] | None = None,
    ) -> None:
        """It enters a new node only by an edge that it `admits`."""
        self.tree: Tree = dict.fromkeys(roots)
        self.nodes = list(self.tree)
        """In the order found. The first `done` of them are expanded."""
        self.done = 0
        self._edges, self._admits = edges, admits

    @property
    def finished(self) -> bool:
        return self.done == len(self.nodes)

    def expand(self) -> Sequence[Edge[Any]]:
        """The edges of the next node, whose new targets join the queue."""
        return self._pass(self._edges(self.nodes[self.done]))

    def __iter__(self) -> Iterator[Edge[Any]]:
        """Every edge that is left, the nearest first."""
        while not self.finished:
            yield from self.expand()

    def finish(self) -> Self:
        while not self.finished:
            self.expand()
        return self

    def layers(self, graph: StateGraph[Any], work: int) -> Iterator[list[Edge[Any]]]:
        """The edges that leave each depth in turn, until so much `work` is spent on the graph."""
        stop = graph.work + work
        while not self.finished and graph.work < stop:
            end, layer = len(self.nodes), [*self.expand()]
            while self.done < end and graph.work < stop:
                layer += self.expand()
            yield layer

    def nearest(self, wanted: Callable[[Edge[Any]], bool], most: float) -> list[Edge[Any]]:
        """The wanted edges of the nearest node that has any, among the first `most` nodes."""
        nodes = self.nodes
        while self.done < len(nodes) and self.done < most:
            if found := list(filter(wanted, edges := self._edges(nodes[self.done]))):
                return found  # the node stays the next, as it may have more to give
            self._pass(edges)
        return []

    def path_through(self, edge: Edge[Any]) -> Path:
        """A shortest path that ends in an edge of a node that was found."""
        return [*path_to(self.tree, edge.source), edge]

    def _pass(self, edges: Sequence[Edge[Any]]) -> Sequence[Edge[Any]]:
        tree, admits = self.tree, self._admits
        self.done += 1
        for edge in edges:
            if (target := edge.target) not in tree and (admits is None or admits(edge)):
                tree[target] = edge
                self.nodes.append(target)
        return edges


def sweep(
    graph: StateGraph[Any],
    wanted: Iterable[Any] | None,
    patience: int,
    admits: Callable[[Edge[Any]], bool] | None = None,
) -> None:
    """Explore from the start until all is seen, or `patience` work has shown no new goal.

    It ends too once all the `wanted` goals are seen. None wants any goal that is new.
    """
    missing = None if wanted is None else set(wanted) - graph.covering_edges.keys()
    search, stop = BreadthFirst(graph.edges, [ROOT], admits), graph.work + patience
    while not search.finished and missing != set() and graph.work < stop:
        seen = len(graph.covering_edges)
        edges = search.expand()
        if missing is None:
            found = len(graph.covering_edges) > seen
        elif found := any(not missing.isdisjoint(edge.goals) for edge in edges):
            missing.difference_update(goal for edge in edges for goal in edge.goals)
        if found:
            stop = graph.work + patience
