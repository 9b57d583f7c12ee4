"""Choosing each next step of a live walk.

The first round heads straight for the nearest transition that is not yet taken. Later rounds take
them all again, with random detours between, so that each is met after new histories and values.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress
from math import inf
from random import Random
from typing import Any

from statewalk.algorithms.reachability import out_of_reach
from statewalk.model.kinds import Model
from statewalk.model.semantics import Action
from statewalk.model.suite import Test
from statewalk.seeking.values import varied
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, Path, planning_graph
from statewalk.semantics.monitor import Monitor

MOST_SEARCHED = 1_000
MOST_KEPT = 200_000

_PATIENCE = 8
"""How often in a round the system may choose against a transition before it waits for the next."""
_MOST_REFUSALS = 1_000
_LATER_EFFORT = 0.1
"""Varied data leads to ever new nodes, where a long search costs more than the steps it saves."""
_DETOUR_SHARE = 0.4
_MEAN_DETOUR = 5
_REPEAT_SHARE = 0.1
_MOST_REPEATS = 64


class StepChooser:
    """Give `steps` to a lane for each walk, and call `took` after each step that passes."""

    def __init__(
        self,
        model: Model,
        monitor: Monitor,
        rng: Random,
        *,
        may_go_on: Callable[[], bool],
        reset_cost: float,
        solved_tests: Callable[[], Iterable[Test]],
    ) -> None:
        """`solved_tests` lead to transitions that a search may be too short to find."""
        self.graph = planning_graph(monitor.semantics)
        self._model, self._monitor, self._rng = model, monitor, rng
        self._may_go_on, self._reset_cost = may_go_on, reset_cost
        self._solved_tests = solved_tests
        self._solved: list[Path] | None = None
        self._avoided = set(compress(model.transition_keys, out_of_reach(model.control)))
        """Transitions that failed, that no walk can come to, or after which none can end."""
        self._given_up: set[Any] = set()
        self.path: Path = []
        """The current walk, with the step under way."""
        self._rounds = 0
        self._misses: Counter[Any] = Counter()
        self._begin_round()

    def steps(self) -> Iterator[Action]:
        """One walk from the initial state."""
        if len(self.graph) > max(MOST_KEPT, len(self._model.states)):
            self.graph, self._solved = planning_graph(self._monitor.semantics), None
            self._restart_searches()
        self._node, self.path, self._refusals = ROOT, [], 0
        for edge in self._walk():
            if not self._may_go_on() or self._refusals > _MOST_REFUSALS:
                break
            yield from self._attempt(edge)
        while self.path and not self.graph.may_end(self._node) and (route := self._way_home()):
            yield from self._attempt(route[0])

    def took(self) -> None:
        planned, outcome = self.path[-1], self._monitor.alternatives[0][1]
        for _, each in self._monitor.alternatives:
            self._goals.difference_update(each.fired)
            outcome = each if each.fired == planned.goals else outcome
        self._node, self._refusals = self.graph.node(outcome.after), 0
        if (outcome.fired, self._node) != (planned.goals, planned.target):
            self.path[-1] = planned._replace(target=self._node, goals=outcome.fired)
            self._missed(planned)

    def avoid(self, edge: Edge[Action]) -> None:
        """Keep away from what failed, so that the walk gets to see the rest."""
        self._avoided.update(edge.goals)
        self._close(edge)

    def _most_searched(self, effort: float) -> float:
        """How many nodes one search may look at: all, in a plain machine."""
        return max(effort * MOST_SEARCHED, len(self._model.states))

    def _walk(self) -> Iterator[Edge[Action]]:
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

    def _along(self, route: Path) -> Iterator[Edge[Action]]:
        """A route with fresh arguments, for as long as the system keeps to it."""
        for number, edge in enumerate(route, 1):
            if edge.source != self._node or not self._is_open(edge):
                return
            yield varied(self.graph, edge, self._rng, same_target=number < len(route))

    def _attempt(self, edge: Edge[Action]) -> Iterator[Action]:
        monitor = self._monitor
        as_planned = len(monitor.configurations) == 1 and not monitor.chosen
        if as_planned or monitor.send(edge.action):
            self.path.append(edge)
            yield edge.action
        else:  # the system may be in another state, where the input is unspecified
            self._refusals += 1
            self._missed(edge)

    def _detour(self) -> Iterator[Edge[Action]]:
        """A few random steps, or the last over and over, which fills buffers and counters."""
        rng = self._rng
        if self.path and rng.random() < _REPEAT_SHARE:
            goals = self.path[-1].goals
            for _ in range(round(_MOST_REPEATS ** rng.random())):
                edges = self.graph.edges(self._node)
                yield from self._along([edge for edge in edges if edge.goals == goals][:1])
        else:
            for _ in range(1 + int(rng.expovariate(1 / _MEAN_DETOUR))):
                yield from self._along(self._any_edge())

    def _any_edge(self) -> Path:
        edges = list(filter(self._is_open, self.graph.edges(self._node)))
        return [self._pick(edges)] if edges else []

    def _pick(self, edges: Sequence[Edge[Action]]) -> Edge[Action]:
        """By the transitions' weights, if they have any."""
        if len(edges) == 1:
            return edges[0]
        distinct = list({edge.goals: edge for edge in edges}.values())
        control = self._model.control
        if control.probability is None:
            return self._rng.choice(distinct)
        weights = control.weights([edge.goals[0] for edge in distinct])
        return self._rng.choices(distinct, [max(each, 1e-9) for each in weights])[0]

    def _is_open(self, edge: Edge[Action]) -> bool:
        return self._closed.isdisjoint(edge.goals)

    def _is_goal(self, edge: Edge[Action]) -> bool:
        return not self._goals.isdisjoint(edge.goals) and self._is_open(edge)

    def _search(self, node: int, barren: Collection[int] = ()) -> BreadthFirst:
        closed = self._closed

        def admits(edge: Edge[Action]) -> bool:
            return edge.target not in barren and closed.isdisjoint(edge.goals)

        return BreadthFirst(self.graph.edges, [node], admits if closed or barren else None)

    def _route(
        self, search: BreadthFirst, wanted: Callable[[Edge[Action]], bool], effort: float = 1
    ) -> Path:
        found = search.nearest(wanted, self._most_searched(effort))
        return search.path_through(self._pick(found)) if found else []

    def _route_from_here(self) -> Path:
        if not self._goals or self._node in self._barren:
            return []
        search = self._search(self._node, self._barren)
        route = self._route(search, self._is_goal, 1 if self._rounds == 1 else _LATER_EFFORT)
        if search.finished:
            self._barren.update(search.nodes)
        return route

    def _route_from_start(self) -> Path:
        if not self._goals:
            return []
        route = self._route(self._from_start, self._is_goal)
        if route or (self._from_start.finished and not self.graph.sampled):
            return route
        if self._solved is None:
            routes = (self.graph.followed(ROOT, test.actions()) for test in self._solved_tests())
            self._solved = list(filter(None, routes))
        for route in self._solved:
            for number, edge in enumerate(route, 1):
                if not self._is_open(edge):
                    break
                if self._is_goal(edge):
                    return route[:number]
        return []

    def _way_home(self) -> Path:
        search = self._search(self._node)
        return self._route(search, lambda e: self._is_open(e) and self.graph.may_end(e.target))

    def _missed(self, edge: Edge[Action]) -> None:
        self._misses[edge.goals] += 1
        if self._misses[edge.goals] >= _PATIENCE:
            self._close(edge)

    def _close(self, edge: Edge[Action]) -> None:
        self._closed.update(edge.goals)
        self._goals.difference_update(edge.goals)
        self._restart_searches()

    def _begin_round(self) -> None:
        self._rounds += 1
        self._misses.clear()
        self._closed = set(self._avoided)
        self._goals = set(self._model.transition_keys) - self._avoided - self._given_up
        self._restart_searches()

    def _restart_searches(self) -> None:
        self._barren: set[int] = set()
        """Nodes from which no goal of this round can be reached."""
        self._from_start = self._search(ROOT)
