"""A model as a graph of numbered places, and searches for the nearest edge of some kind."""

from collections.abc import Callable, Container, Sequence
from operator import itemgetter
from random import Random
from typing import TYPE_CHECKING, NamedTuple, Protocol

from statewalk.model.follower import Args, Follower
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite

if TYPE_CHECKING:
    from statewalk.paths.arguments import Row


class Edge(Protocol):
    """A transition, or `move`, taken from one place with certain arguments."""

    @property
    def source(self) -> int: ...
    @property
    def target(self) -> int: ...
    @property
    def move(self) -> int: ...
    @property
    def args(self) -> "Row": ...


class PlaceGraph(Protocol):
    """A place is a state, with the values of the variables that guards depend on."""

    machine: Machine
    start: int
    most_searched: float
    """How many places one search may look at."""

    def edges(self, place: int) -> Sequence[Edge]: ...

    def place_after(self, move: int, follower: Follower) -> int:
        """Where the model is, now that the follower has taken a move."""

    def edge(self, place: int, move: int, args: "Row") -> Edge | None:
        """The edge for these very arguments, if the move is enabled with them."""

    def varied(self, edge: Edge, rng: Random, *, same_target: bool) -> Edge:
        """The same move with other valid arguments, where any are found."""

    def call(self, edge: Edge) -> tuple[str, Args]:
        """The input and the arguments, as a suite writes them."""

    def solved_routes(self) -> Sequence[list[Edge]]:
        """Routes from the start to moves that a search may be too short to find."""

    def forget(self) -> bool:
        """Drop the places seen so far if they are many, and say so. Their numbers are then void."""


def place_graph_of(model: Model, covering: Callable[[], Suite]) -> PlaceGraph:
    """`covering` gives a suite that covers a model with data. It is called only if need be."""
    if isinstance(model, Machine):
        return MachinePlaces(model)
    from statewalk.running.online.data_places import DataPlaces

    return DataPlaces(model, covering)


class _Transition(NamedTuple):
    source: int
    target: int
    move: int
    args: tuple[()] = ()


class MachinePlaces:
    most_searched = float("inf")

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.start = machine.initial
        self._edges: dict[int, list[_Transition]] = {}
        self._inputs: list[int] = machine.input.tolist()
        self._targets: list[int] = machine.target.tolist()

    def edges(self, place: int) -> Sequence[Edge]:
        if place not in self._edges:
            order, starts = self.machine.outgoing
            moves = order[starts[place] : starts[place + 1]].tolist()
            self._edges[place] = [_Transition(place, self._targets[move], move) for move in moves]
        return self._edges[place]

    def place_after(self, move: int, follower: Follower) -> int:
        return self._targets[move]

    def edge(self, place: int, move: int, args: "Row") -> Edge | None:
        if self.machine.source[move] != place:
            return None
        return _Transition(place, self._targets[move], move)

    def varied(self, edge: Edge, rng: Random, *, same_target: bool) -> Edge:
        return edge

    def call(self, edge: Edge) -> tuple[str, Args]:
        return self.machine.inputs[self._inputs[edge.move]], {}

    def solved_routes(self) -> Sequence[list[Edge]]:
        return ()

    def forget(self) -> bool:
        return False


class RouteSearch:
    """Breadth-first from one place. Asked again, it goes on from where it last found an edge."""

    def __init__(self, graph: PlaceGraph, origin: int, closed: Container[int]) -> None:
        """`closed` holds moves that no route may take."""
        self._graph, self._closed = graph, closed
        self._entered_by: dict[int, Edge | None] = {origin: None}
        self.places = [origin]
        self._done = 0

    @property
    def exhausted(self) -> bool:
        return self._done == len(self.places)

    def route(
        self,
        wanted: Callable[[Edge], bool],
        *,
        choose: Callable[[Sequence[Edge]], Edge] = itemgetter(0),
        barren: Container[int] = (),
        effort: float = 1,
    ) -> list[Edge]:
        """A shortest route that ends in a wanted edge, or none. It enters no `barren` place.

        `effort` is the share of the graph's `most_searched` places that it may look at.
        """
        entered_by, places, closed = self._entered_by, self.places, self._closed
        while self._done < min(len(places), effort * self._graph.most_searched):
            edges = self._graph.edges(places[self._done])
            if found := [edge for edge in edges if wanted(edge) and edge.move not in closed]:
                route = [choose(found)]
                while earlier := entered_by[route[-1].source]:
                    route.append(earlier)
                return route[::-1]
            self._done += 1
            for edge in edges:
                target = edge.target
                if target not in entered_by and edge.move not in closed and target not in barren:
                    entered_by[target] = edge
                    places.append(target)
        return []
