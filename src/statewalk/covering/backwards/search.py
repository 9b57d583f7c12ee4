"""Best-first search from a goal back to the forward-reachable set, over boxes of configurations.

It looks only at the variables that the goal and the ways to it read. If it runs out of boxes,
and none holds a known node, no path meets the goal.
"""

from collections import Counter, deque
from collections.abc import Hashable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from statewalk.algorithms.smt import Answer
from statewalk.covering.backwards.forward_set import ForwardSet
from statewalk.covering.backwards.quantities import Box
from statewalk.model.errors import LimitError
from statewalk.model.expressions.tree import Expression, all_of
from statewalk.semantics.data.arguments import Arguments, Row
from statewalk.semantics.data.slicing import Firing


class Priorities(NamedTuple):
    """What each of these counts for against a box, in steps of the path."""

    distance: float
    """A unit of its distance from the forward set. Above 1, since few steps gain a whole unit."""
    bound: float
    """A quantity that it bounds. A box with fewer is larger, and so easier to get into."""
    plateau: float
    """A box at just the same distance that was searched from in vain."""


BALANCED = Priorities(distance=4, bound=3, plateau=0)
GREEDY = Priorities(distance=8, bound=6, plateau=0.5)
"""For a second try: it cares less for a short path, and leaves plateaus where the first stuck."""

_MOST_COMPARED = 64
"""A box is checked for subsumption against only so many recent ones on the same quantities."""
_EQUATION_DELAY = 500
"""An equation's sides come near each other far from any solution, so its solutions go first."""

# Work is charged in rough microseconds, so that a limit means about the same time on any model.
_WORK_OF_A_CHECK, _GROUPS_PER_WORK, _COMPARISONS_PER_WORK = 3, 16, 4
_WORK_OF_A_STEP, _WORK_OF_ARGUMENTS, _WORK_OF_A_TRANSITION_TRIED = 30, 200, 5


class _Obligation(NamedTuple):
    """A proof obligation: from a box in a state, a transition leads into the next one's box, or
    meets the goal's predicate."""

    state: int
    box: Box
    transition: int
    then: "_Obligation | Expression"
    depth: int


def search_back(forward_set: ForwardSet, goal: int, priorities: Priorities, limit: int) -> Answer:
    """Whether a path meets the goal. If one is found, the graph knows it afterwards."""
    return _Search(forward_set, goal, priorities).run(forward_set.boxes.work + limit)


class _Search:
    def __init__(self, forward_set: ForwardSet, goal: int, priorities: Priorities) -> None:
        self._forward_set = forward_set
        self._graph = forward_set.graph
        self._boxes = forward_set.boxes
        self._goal = goal
        self._priorities = priorities
        self._waiting: list[tuple[float, int, float, int, _Obligation]] = []
        self._order = count()
        self._searched: dict[int, dict[frozenset[int], deque[Box]]] = {}
        self._met: set[Hashable] = set()
        self._searched_at = Counter[float]()

    def run(self, stop: int) -> Answer:
        system, boxes = self._graph.system, self._boxes
        for transition, predicate in self._graph.goals[self._goal].disjuncts:
            source = system.transitions[transition].source
            for box in boxes.enabling(transition, predicate):
                solutions = boxes.first_solutions(box)
                for part in solutions:
                    self._offer(_Obligation(source, part, transition, predicate, 0))
                delay = _EQUATION_DELAY if solutions else 0
                self._offer(_Obligation(source, box, transition, predicate, delay))
        intersected = False
        while self._waiting and boxes.work < stop:
            _, _, distance, node, obligation = heappop(self._waiting)
            if not distance:
                intersected = True
                if self._follow(node, obligation):
                    return Answer.POSSIBLE
            elif self._is_new(obligation):
                self._searched_at[distance] += 1
                for transition in system.entering[obligation.state]:
                    source = system.transitions[transition].source
                    for box in boxes.before(transition, obligation.box):
                        self._offer(
                            _Obligation(source, box, transition, obligation, obligation.depth + 1)
                        )
        return Answer.UNKNOWN if intersected or self._waiting else Answer.IMPOSSIBLE

    def _offer(self, obligation: _Obligation) -> None:
        distance, node = self._forward_set.nearest(obligation.state, obligation.box)
        distance += self._graph.states[node] != obligation.state
        priorities = self._priorities
        rank = (
            priorities.distance * distance
            + priorities.bound * len(obligation.box)
            + priorities.plateau * self._searched_at[distance]
        )
        heappush(
            self._waiting,
            (distance and obligation.depth + rank, next(self._order), distance, node, obligation),
        )

    def _is_new(self, obligation: _Obligation) -> bool:
        """Note its box, unless that was met before, or is inside a recent one."""
        box, searched = obligation.box, self._searched.setdefault(obligation.state, {})
        if (key := (obligation.state, frozenset(box.items()))) in self._met:
            return False
        self._met.add(key)
        numbers = frozenset(box)
        self._boxes.work += _WORK_OF_A_CHECK + len(searched) // _GROUPS_PER_WORK
        for others in (boxes for bounded, boxes in searched.items() if bounded <= numbers):
            self._boxes.work += len(others) // _COMPARISONS_PER_WORK
            for other in reversed(others):
                for number, (low, high) in other.items():
                    least, most = box[number]
                    if least < low or most > high:
                        break
                else:
                    return False
        searched.setdefault(numbers, deque(maxlen=_MOST_COMPARED)).append(box)
        return True

    def _follow(self, node: int, obligation: _Obligation) -> bool:
        """Go forwards on concrete values. That can fail, as boxes may hold too much."""
        while (args := self._arguments(node, obligation)) is not None:
            if not (path := self._graph.followed(node, [Firing(obligation.transition, args)])):
                break
            if not isinstance(obligation.then, _Obligation):
                return self._goal in path[0].goals
            node, obligation = path[0].target, obligation.then
        return False

    def _arguments(self, node: int, obligation: _Obligation) -> Row | None:
        graph, transition, predicate = self._graph, obligation.transition, obligation.then
        self._boxes.work += _WORK_OF_A_STEP
        if not (parameters := graph.system.transitions[transition].parameters):
            return ()
        with suppress(LimitError):
            if isinstance(predicate, _Obligation):
                predicate = self._boxes.after(transition, predicate.box.items())
            condition = all_of([graph.system.transitions[transition].condition, predicate])
            values = graph.values[node]
            arguments = Arguments(
                graph.system.domains(transition), [*parameters], condition, graph.solver
            )
            rows = arguments.rows(values).rows
            self._boxes.work += (
                _WORK_OF_ARGUMENTS + _WORK_OF_A_TRANSITION_TRIED * arguments.take_work()
            )
            return rows[0][len(values) :] if rows else None
        return None
