"""What helps to merge paths into short tests: bounds, and hints on where goals are left.

`Guide` knows only the state graph. `SymbolicGuide` knows each goal's transitions and guards too.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from heapq import nsmallest
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.postman import Cover, shortest_cover
from statewalk.covering.best_first import best_first
from statewalk.covering.exploration import Exploration
from statewalk.covering.survey import Survey
from statewalk.model.expressions.tree import TRUE
from statewalk.semantics.data.slicing import Firing
from statewalk.semantics.graph import Edge, Path

_GOALS_STEERED_TO = 3
# Steering gets a part of a quick search, and more for each step that it could save.
_STEERING_SHARE = Fraction(1, 4)
_STEERING_WORK_PER_STEP, _MOST_STEPS_SHARE = 30, Fraction(1, 300)


class Cost(NamedTuple):
    """What tests cost, ordered by steps first."""

    steps: int
    """Resets included."""
    tests: int


class Guide:
    def __init__(self, exploration: Exploration) -> None:
        self.exploration = exploration

    @property
    def all_edges_known(self) -> bool:
        """Whether a node that is not sampled has every edge that could shorten the tests."""
        return True

    def state(self, node: int) -> Hashable:
        graph = self.exploration.graph
        return graph.semantics.state(graph.configurations[node])

    def alike(self, first: Edge[Any], second: Edge[Any]) -> bool:
        """Whether two edges are the same step, perhaps with other arguments."""
        return bool(first.action.input == second.action.input)

    def lower_bound(self, reset_cost: int) -> Cost:
        """What the tests cost at least."""
        return Cost(0, 0)

    def least_steps(self, reset_cost: int) -> Callable[[Any, int], int]:
        """A lower bound on the cost of meeting the goals of a mask, from a `state`."""
        graph = self.exploration.graph
        if not graph.exhausted:
            return lambda _, left: int(left > 0)
        most_at_once = max(len(edge.goals) for edge in graph.known_edges())
        return lambda _, left: -(-left.bit_count() // most_at_once)

    def begin(self) -> None:
        """A new walk starts, with all the goals left."""

    def met(self, goal: Any) -> None:
        """The walk has met a goal for the first time."""

    def may_meet(self, node: int, left: set[Any]) -> bool:
        """Whether an edge of the node may meet a goal that is left."""
        return any(not left.isdisjoint(edge.goals) for edge in self.exploration.graph.edges(node))

    def has_goals(self, node: int) -> bool:
        """Whether goals are known to be left in the node's state."""
        return False

    def cuts_off(self, node: int, edge: Edge[Any], left: set[Any]) -> bool:
        """Whether a goal that is in reach from the node is out of reach after the edge."""
        return False

    def steered(self, node: int, left: set[Any], most_steps: int) -> Path | None:
        """A way to a goal that is too far for a breadth-first search."""
        return None


class SymbolicGuide(Guide):
    exploration: Survey

    @property
    def all_edges_known(self) -> bool:
        """The solver finds arguments for each goal alone, and may miss some that meet two."""
        survey = self.exploration
        plain = all(predicate == TRUE for goal in survey.goals for _, predicate in goal.disjuncts)
        return plain or not survey.graph.solver.questions

    def state(self, node: int) -> int:
        return self.exploration.graph.states[node]

    def alike(self, first: Edge[Firing], second: Edge[Firing]) -> bool:
        return first.action.transition == second.action.transition

    def lower_bound(self, reset_cost: int) -> Cost:
        """What the tests would cost if there were no guards."""
        survey, system = self.exploration, self.exploration.system
        required = np.zeros(len(system.transitions), dtype=bool)
        for goal in survey.paths:
            if len(transitions := survey.goals[goal].transitions) == 1:
                required[transitions] = True
        possible = np.ones(len(system.transitions), dtype=bool)
        for goal in survey.unreachable:
            possible[[each for each, when in survey.goals[goal].disjuncts if when == TRUE]] = False
        cover = postman(
            len(system.live),
            [(each.source, each.target) for each in compress(system.transitions, possible)],
            system.initial,
            required[possible],
            [not system.final or state in system.final for state in range(len(system.live))],
            reset_cost,
        )
        count = len(cover.walks.offsets) - 1
        steps = len(cover.walks.transitions) + reset_cost * count
        return Cost(steps, count) if cover.shortest else Cost(0, 0)

    def least_steps(self, reset_cost: int) -> Callable[[int, int], int]:
        survey, system = self.exploration, self.exploration.system
        ways = [survey.goals[goal].transitions for goal in survey.paths]
        only_way = {bit: way[0] for bit, way in enumerate(ways) if len(way) == 1}
        most_at_once = max(Counter(transition for way in ways for transition in way).values())

        def bound(state: int, left: int) -> int:
            due = {transition for bit, transition in only_way.items() if left >> bit & 1}
            surplus = Counter({state: -1})
            for transition in due:
                surplus[system.transitions[transition].source] += 1
                surplus[system.transitions[transition].target] -= 1
            if not reset_cost:
                del surplus[system.initial]
            # A state that must be left more often than it is entered needs other ways in.
            return max(len(due) + (+surplus).total(), -(-left.bit_count() // most_at_once))

        return bound

    def begin(self) -> None:
        survey = self.exploration
        self._due = [Counter[int]() for _ in survey.system.live]
        """For each state, the transitions that can meet goals which are left."""
        for goal in survey.paths:
            for transition in survey.goals[goal].transitions:
                self._due[self._source(transition)][transition] += 1

    def met(self, goal: int) -> None:
        for transition in self.exploration.goals[goal].transitions:
            self._due[self._source(transition)] -= Counter([transition])

    def may_meet(self, node: int, left: set[int]) -> bool:
        return self.exploration.graph.may_meet(node, self._due[self.state(node)], left)

    def has_goals(self, node: int) -> bool:
        return bool(self._due[self.state(node)])

    def cuts_off(self, node: int, edge: Edge[Firing], left: set[int]) -> bool:
        survey, here = self.exploration, self.state(node)
        after = survey.system.distances([self.state(edge.target)])
        if after[here] is not None:
            return False
        before = survey.system.distances([here])
        origins = (
            self._source(survey.goals[g].transitions[0]) for g in left.difference(edge.goals)
        )
        return any(before[origin] is not None and after[origin] is None for origin in origins)

    def steered(self, node: int, left: set[int], most_steps: int) -> Path | None:
        """Steer to each of the few goals that seem nearest, until a way is found."""
        survey = self.exploration
        estimates = ((survey.heuristic(goal).estimate(node), goal) for goal in left)
        in_reach = ((steps, goal) for steps, goal in estimates if steps is not None)
        saved = min(most_steps, survey.limits.share(_MOST_STEPS_SHARE).search)
        limit = int(survey.limits.quick_search * _STEERING_SHARE) + _STEERING_WORK_PER_STEP * saved
        for _, goal in nsmallest(_GOALS_STEERED_TO, in_reach):
            path = best_first(survey.heuristic(goal), [node], limit)
            if path and len(path) <= most_steps and survey.ending(path[-1].target) is not None:
                return path
        return None

    def _source(self, transition: int) -> int:
        return self.exploration.system.transitions[transition].source


def postman(
    count: int,
    ends: Sequence[tuple[int, int]],
    start: int,
    required: Iterable[bool],
    may_end: Iterable[bool],
    reset_cost: int,
) -> Cover:
    source, target = np.array(ends, dtype=np.int32).reshape(-1, 2).T.copy()
    wanted, exits = (np.fromiter(flags, dtype=bool) for flags in (required, may_end))
    return shortest_cover(
        count, source, target, start, required=wanted, ends=exits, reset_cost=reset_cost
    )
