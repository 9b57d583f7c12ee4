"""The cheapest tests for a few goals, by A* search over a node and the goals met so far."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from statewalk.model.expressions.tree import TRUE
from statewalk.paths.space import ROOT, Edge, Path
from statewalk.paths.survey import Survey

MOST_GOALS = 48

_Trail = tuple["_Trail", Edge | None] | None
"""Edges taken, the latest outermost. None in place of an edge is a reset."""


class Cost(NamedTuple):
    """What tests cost, ordered by steps first."""

    steps: int
    """Resets included."""
    tests: int


def better_tour(
    survey: Survey, reset_cost: int, to_beat: Cost, limit: int
) -> tuple[list[Path] | None, bool]:
    """Tests with a lower cost, if found; and whether nothing cheaper can exist."""
    space, order = survey.space, count()
    bits = {goal: 1 << index for index, goal in enumerate(survey.paths)}
    mask_of = cache(lambda goals: sum(bits.get(goal, 0) for goal in goals))
    steps_left = cache(_least_steps(survey, reset_cost))
    reached: dict[tuple[int, int], tuple[int, int]] = {}
    waiting: list[tuple[int, int, int, int, int, int, _Trail]] = []

    def offer(node: int, left: int, cost: int, tests: int, trail: _Trail) -> None:
        bound = cost + steps_left(space.states[node], left)
        if (bound, tests) < to_beat and (cost, tests) < reached.get((node, left), to_beat):
            reached[node, left] = cost, tests
            heappush(waiting, (bound, tests, -cost, next(order), node, left, trail))

    offer(ROOT, sum(bits.values()), reset_cost, 1, None)
    whole = True
    while waiting and limit > 0:
        _, tests, negated_cost, _, node, left, trail = heappop(waiting)
        if (cost := -negated_cost, tests) != reached[node, left]:
            continue
        if space.may_end(node):
            if not left:
                return _tests(trail), whole and _all_edges_known(survey)
            offer(ROOT, left, cost + reset_cost, tests + 1, (trail, None))
        edges = space.edges(node)
        whole &= node not in space.sampled
        limit -= 1 + len(edges)
        for edge in edges:
            offer(edge.target, left & ~mask_of(edge.goals), cost + 1, tests, (trail, edge))
    finished = all(bound >= to_beat.steps for bound, *_ in waiting)
    return None, finished and whole and _all_edges_known(survey)


def _all_edges_known(survey: Survey) -> bool:
    """The solver finds arguments for each goal alone, and may miss some that meet two at once."""
    plain = all(predicate == TRUE for goal in survey.goals for _, predicate in goal.disjuncts)
    return plain or not survey.space.solver.questions


def _least_steps(survey: Survey, reset_cost: int) -> Callable[[int, int], int]:
    """A lower bound on the cost of meeting the goals of a mask, from a state."""
    system = survey.system
    ways = [survey.goals[goal].transitions for goal in survey.paths]
    only_transitions = {
        bit: transitions[0] for bit, transitions in enumerate(ways) if len(transitions) == 1
    }
    most_at_once = max(
        Counter(transition for transitions in ways for transition in transitions).values()
    )

    def bound(state: int, left: int) -> int:
        due = {transition for bit, transition in only_transitions.items() if left >> bit & 1}
        surplus = Counter({state: -1})
        for transition in due:
            surplus[system.transitions[transition].source] += 1
            surplus[system.transitions[transition].target] -= 1
        if not reset_cost:
            del surplus[system.initial]
        # A state that must be left more often than it is entered needs other ways in.
        return max(len(due) + (+surplus).total(), -(-left.bit_count() // most_at_once))

    return bound


def _tests(trail: _Trail) -> list[Path]:
    tests: list[Path] = [[]]
    while trail:
        trail, edge = trail
        if edge:
            tests[-1].append(edge)
        else:
            tests.append([])
    return [test[::-1] for test in reversed(tests) if test]
