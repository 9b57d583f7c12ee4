"""Choosing each next step of a live walk.

The first round heads straight for the nearest transition that is not yet taken. Later rounds take
them all again, with random detours between, so that each is met after new histories and values.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import inf, isnan
from random import Random

import numpy as np

from statewalk.algorithms.reachability import end_states, out_of_reach
from statewalk.model.follower import Args, Follower
from statewalk.running.online.places import Edge, PlaceGraph, RouteSearch

_PATIENCE = 8
"""How often in a round the system may choose against a move before it is left for the next."""
_MOST_REFUSALS = 1_000
_LATER_EFFORT = 0.1
"""Varied data leads to ever new places, where a long search costs more than the steps it saves."""
_DETOUR_SHARE = 0.4
_MEAN_DETOUR = 5
_REPEAT_SHARE = 0.1
_MOST_REPEATS = 64


class StepChooser:
    """Give `steps` to a lane for each walk, and tell `took` what each step turned out to be."""

    def __init__(
        self,
        graph: PlaceGraph,
        follower: Follower,
        rng: Random,
        *,
        may_go_on: Callable[[], bool],
        reset_cost: float,
    ) -> None:
        self._graph, self._follower, self._rng = graph, follower, rng
        self._may_go_on, self._reset_cost = may_go_on, reset_cost
        machine = graph.machine
        self._may_end: list[bool] = end_states(machine)[machine.target].tolist()
        self.off_limits: set[int] = set(np.flatnonzero(out_of_reach(machine)).tolist())
        """Moves that no walk may take: it could not come to them, or not end afterwards."""
        self._avoided = set(self.off_limits)
        self._given_up: set[int] = set()
        self._weights = None if machine.probability is None else machine.probability.tolist()
        self.path: list[Edge] = []
        """The current walk, with the step under way."""
        self._rounds = 0
        self._misses: Counter[int] = Counter()
        self._goals: set[int] = set()
        self._begin_round()

    def steps(self) -> Iterator[tuple[str, Args]]:
        """One walk from the initial state."""
        if self._graph.forget():
            self._restart_searches()
        self._place, self.path, self._refusals = self._graph.start, [], 0
        for edge in self._walk():
            if not self._may_go_on() or self._refusals > _MOST_REFUSALS:
                break
            yield from self._attempt(edge)
        while self.path and not self._may_end[self.path[-1].move] and (route := self._way_home()):
            yield from self._attempt(route[0])

    def took(self, taken: Sequence[int]) -> None:
        planned = self.path[-1]
        self._goals.difference_update(taken)
        move = planned.move if planned.move in taken else taken[0]
        if move != planned.move:
            self.path[-1] = self._graph.edge(planned.source, move, planned.args) or planned
        self._place, self._refusals = self._graph.place_after(move, self._follower), 0
        if (move, self._place) != (planned.move, planned.target):
            self._missed(planned.move)

    def avoid(self, move: int) -> None:
        """Keep away from a move that failed, so that the walk gets to see the rest."""
        self._avoided.add(move)
        self._close(move)

    def _walk(self) -> Iterator[Edge]:
        route = self._route_from_start()
        while True:
            yield from self._along(route)
            if self._rounds > 1 and self._rng.random() < _DETOUR_SHARE:
                yield from self._detour()
            if route := self._route_from_here():
                continue
            worth_a_reset = len(self.path) > self._reset_cost
            if self._route_from_start():
                if self.path and (worth_a_reset or (self._rounds == 1 and self._reset_cost < inf)):
                    return
            elif not self._misses:  # it was not the system's choice, so stop looking for these
                self._given_up |= self._goals
            self._begin_round()
            route = self._route_from_here() or self._any_edge()
            if not route or (worth_a_reset and self._rng.random() < 0.5):
                return

    def _along(self, route: list[Edge]) -> Iterator[Edge]:
        """A route with fresh arguments, for as long as the system keeps to it."""
        for number, edge in enumerate(route, 1):
            if edge.source != self._place or edge.move in self._closed:
                return
            yield self._graph.varied(edge, self._rng, same_target=number < len(route))

    def _attempt(self, edge: Edge) -> Iterator[tuple[str, Args]]:
        symbol, args = self._graph.call(edge)
        if self._follower.allowed(symbol, self._follower.arguments(symbol, args)):
            self.path.append(edge)
            yield symbol, args
        else:  # the system may be in another state, where the input is unspecified
            self._refusals += 1
            self._missed(edge.move)

    def _detour(self) -> Iterator[Edge]:
        """A few random steps, or the last move over and over, which fills buffers and counters."""
        rng = self._rng
        if self.path and rng.random() < _REPEAT_SHARE:
            move = self.path[-1].move
            for _ in range(round(_MOST_REPEATS ** rng.random())):
                edges = self._graph.edges(self._place)
                yield from self._along([edge for edge in edges if edge.move == move][:1])
        else:
            for _ in range(1 + int(rng.expovariate(1 / _MEAN_DETOUR))):
                yield from self._along(self._any_edge())

    def _any_edge(self) -> list[Edge]:
        edges = [x for x in self._graph.edges(self._place) if x.move not in self._closed]
        return [self._pick(edges)] if edges else []

    def _pick(self, edges: Sequence[Edge]) -> Edge:
        """By the moves' weights. Those without one share what is left of 1."""
        if len(edges) == 1:
            return edges[0]
        moves = list({edge.move: edge for edge in edges}.values())
        if self._weights is None:
            return self._rng.choice(moves)
        weights = [self._weights[edge.move] for edge in moves]
        given = [weight for weight in weights if not isnan(weight)]
        share = max(1 - sum(given), 0) / (len(weights) - len(given) or 1)
        weights = [max(share if isnan(weight) else weight, 1e-9) for weight in weights]
        return self._rng.choices(moves, weights)[0]

    def _is_goal(self, edge: Edge) -> bool:
        return edge.move in self._goals

    def _route_from_here(self) -> list[Edge]:
        if not self._goals or self._place in self._barren:
            return []
        search = RouteSearch(self._graph, self._place, self._closed)
        effort = 1 if self._rounds == 1 else _LATER_EFFORT
        route = search.route(self._is_goal, choose=self._pick, barren=self._barren, effort=effort)
        if search.exhausted:
            self._barren.update(search.places)
        return route

    def _route_from_start(self) -> list[Edge]:
        if not self._goals:
            return []
        if route := self._from_start.route(self._is_goal, choose=self._pick):
            return route
        for route in self._graph.solved_routes():
            for number, edge in enumerate(route, 1):
                if edge.move in self._closed:
                    break
                if edge.move in self._goals:
                    return route[:number]
        return []

    def _way_home(self) -> list[Edge]:
        search = RouteSearch(self._graph, self._place, self._closed)
        return search.route(lambda edge: self._may_end[edge.move])

    def _missed(self, move: int) -> None:
        self._misses[move] += 1
        if self._misses[move] >= _PATIENCE:
            self._close(move)

    def _close(self, move: int) -> None:
        self._closed.add(move)
        self._goals.discard(move)
        self._restart_searches()

    def _begin_round(self) -> None:
        self._rounds += 1
        self._misses.clear()
        self._closed = set(self._avoided)
        moves = range(self._graph.machine.transition_count)
        self._goals = set(moves) - self._avoided - self._given_up
        self._restart_searches()

    def _restart_searches(self) -> None:
        self._barren: set[int] = set()
        """Places from which no goal of this round can be reached."""
        self._from_start = RouteSearch(self._graph, self._graph.start, self._closed)
