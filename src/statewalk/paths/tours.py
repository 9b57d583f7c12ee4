"""Merging the ways to single goals into few, short tests.

Greedy walks give the first tours. The postman reorders the best over the configurations known
so far, and with few goals an exact search then finds a better one or shows that there is none.
"""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from fractions import Fraction
from heapq import nsmallest
from itertools import chain, islice, pairwise, product, starmap
from random import Random
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.postman import Cover, shortest_cover
from statewalk.model.expressions.tree import TRUE
from statewalk.paths.best_first import best_first
from statewalk.paths.breadth_first import Tree, layers, path_to
from statewalk.paths.exact_tour import MOST_GOALS, Cost, better_tour
from statewalk.paths.space import ROOT, Edge, Path, Space
from statewalk.paths.survey import Survey
from statewalk.paths.trimming import trimmed

_MOST_ROUNDS = 24
_HOPELESS_RATIO, _HOPELESS_MARGIN = 1.1, 10
"""A strategy is dropped once it costs this many times the best, and this many steps more. The
margin keeps chance from deciding on small models."""
_ROUNDS_ALWAYS_REORDERED = 4
"""One for each strategy. Later walks go to the postman only if they match the best."""
_MOST_POSTMAN_EDGES = 6_000
_MOST_NODES_TAKEN_WHOLE = 750
"""At about eight edges each, so many nodes fit the postman's limit."""
_WORK_OF_A_POSTMAN_EDGE = 10
_GOALS_STEERED_TO = 3
_MOST_COMPARED = 8

# Merging settles no goal, so its parts get small shares of the survey's limit for searches.
_WALKING_SHARE_PER_GOAL, _MOST_GOALS_COUNTED = Fraction(1, 1200), 500
_TRIMMING_SHARE = Fraction(1, 20)
_EXACT_SHARE = Fraction(1, 60)

# A walk searches anew after every goal, so each search gets only a part of a quick one. Steering
# gets more for each step that it could save.
_NEAREST_SHARE, _STEERING_SHARE = Fraction(1, 8), Fraction(1, 4)
_STEERING_WORK_PER_STEP, _MOST_STEPS_SHARE = 30, Fraction(1, 300)


class _Strategy(NamedTuple):
    """How a greedy walk chooses. None is best on every model, so they take turns."""

    keep_reach: bool
    """Put off steps after which some goal is out of reach, and so needs a reset."""
    longest_first: bool
    """Start each test with the longest way to a goal, which meets others in passing."""


class Tour(NamedTuple):
    tests: list[Path]
    shortest: bool
    """Whether it is proved that no tests which meet the same goals cost less."""


def merged(survey: Survey, *, reset_cost: int, seed: int) -> Tour:
    """Tests that meet every goal which the survey found a path for."""
    if not survey.paths:
        return Tour([], shortest=True)

    def cost(tests: Sequence[Path]) -> Cost:
        return Cost(sum(map(len, tests)) + reset_cost * len(tests), len(tests))

    space, random, lower_bound = survey.space, Random(seed), _lower_bound(survey, reset_cost)
    limits, goal_count = survey.limits, min(len(survey.paths), _MOST_GOALS_COUNTED)
    stop = space.work + limits.share(goal_count * _WALKING_SHARE_PER_GOAL).search
    best: list[Path] = []
    keeping = (True, False) if reset_cost else (False,)
    strategies = deque(starmap(_Strategy, product(keeping, (False, True))))
    for round_ in range(_MOST_ROUNDS):
        strategy = strategies.popleft()
        tests = _Greedy(survey, reset_cost, random, strategy).tests()
        tests = trimmed(survey, tests, limits.share(_TRIMMING_SHARE).search)
        if round_ < _ROUNDS_ALWAYS_REORDERED or cost(tests) <= cost(best):
            tests = min(tests, _reordered(survey, tests, reset_cost, random), key=cost)
        best = min(best or tests, tests, key=cost)
        if (
            cost(tests).steps <= _HOPELESS_RATIO * cost(best).steps + _HOPELESS_MARGIN
            or not strategies
        ):
            strategies.append(strategy)
        if cost(best) <= lower_bound:
            return Tour(best, shortest=True)
        if space.work >= stop:
            break
    if len(survey.paths) > MOST_GOALS:
        return Tour(best, cost(best).steps == lower_bound.steps)
    better, proved = better_tour(survey, reset_cost, cost(best), limits.share(_EXACT_SHARE).search)
    best = better or best
    return Tour(best, proved or cost(best).steps == lower_bound.steps)


def _lower_bound(survey: Survey, reset_cost: int) -> Cost:
    """What the tests would cost if there were no guards. They cannot cost less."""
    system = survey.system
    required = np.zeros(len(system.transitions), dtype=bool)
    for goal in survey.paths:
        if len(transitions := survey.goals[goal].transitions) == 1:
            required[transitions] = True
    possible = np.ones(len(system.transitions), dtype=bool)
    for goal in survey.unreachable:
        possible[
            [
                transition
                for transition, predicate in survey.goals[goal].disjuncts
                if predicate == TRUE
            ]
        ] = False
    cover = _postman(
        len(system.live),
        [
            (transition.source, transition.target)
            for transition, kept in zip(system.transitions, possible, strict=True)
            if kept
        ],
        system.initial,
        required[possible],
        [not system.final or state in system.final for state in range(len(system.live))],
        reset_cost,
    )
    count = len(cover.walks.offsets) - 1
    steps = len(cover.walks.transitions) + reset_cost * count
    return Cost(steps, count) if cover.shortest else Cost(0, 0)


def _postman(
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


def _reordered(survey: Survey, tests: list[Path], reset_cost: int, random: Random) -> list[Path]:
    """The shortest known way to take, for each goal, an edge that meets it in these tests."""
    space = survey.space
    taken = list(dict.fromkeys(edge for test in tests for edge in test))
    missing, required = set(survey.paths), set()
    for edge in sorted(taken, key=lambda edge: (-len(edge.goals), random.random())):
        if not missing.isdisjoint(edge.goals):
            missing.difference_update(edge.goals)
            required.add(edge)
    numbers, edges = _surroundings(space, taken)
    if len(edges) > _MOST_POSTMAN_EDGES:
        return tests
    ends = [(numbers[edge.source], numbers[edge.target]) for edge in edges]
    wanted = (edge in required for edge in edges)
    walks = _postman(len(numbers), ends, 0, wanted, map(space.may_end, numbers), reset_cost).walks
    space.work += _WORK_OF_A_POSTMAN_EDGE * len(edges)
    steps = [edges[number] for number in walks.transitions.tolist()]
    return [steps[start:stop] for start, stop in pairwise(walks.offsets.tolist())]


def _surroundings(space: Space, taken: list[Edge]) -> tuple[dict[int, int], list[Edge]]:
    """The nodes of these edges, or all if there are few, numbered; and the edges between them."""
    few = space.expanded == len(space.known) <= _MOST_NODES_TAKEN_WHOLE
    nodes = range(len(space.known)) if few else [ROOT, *(edge.target for edge in taken)]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    return numbers, [
        edge for node in numbers for edge in space.known[node] if edge.target in numbers
    ]


class _Greedy:
    """Walks on to the nearest goal that is left, and starts anew where that is cheaper."""

    def __init__(
        self, survey: Survey, reset_cost: int, random: Random, strategy: _Strategy
    ) -> None:
        self._survey = survey
        self._space = survey.space
        self._reset_cost = reset_cost
        self._random = random
        self._strategy = strategy
        self._left = set(survey.paths)
        self._origins = {
            goal: survey.system.transitions[survey.goals[goal].transitions[0]].source
            for goal in survey.paths
        }
        self._due = [Counter[int]() for _ in survey.system.live]
        """For each state, the transitions that can meet goals which are left."""
        for goal in survey.paths:
            for transition in survey.goals[goal].transitions:
                self._due[survey.system.transitions[transition].source][transition] += 1

    def tests(self) -> list[Path]:
        paths = self._survey.paths
        easiest = sorted(paths, key=lambda goal: (-len(paths[goal]), self._random.random()))
        tests: list[Path] = []
        test: Path = []
        while self._left:
            while easiest[-1] not in self._left:
                easiest.pop()
            fresh = paths[easiest[-1]]
            node = test[-1].target if test else ROOT
            ending = self._survey.ending(node) or []
            restart_cost = len(fresh) + (len(ending) + self._reset_cost if test else 0)
            if not test and self._strategy.longest_first:
                test = list(self._taken(paths[next(filter(self._left.__contains__, easiest))]))
            elif leg := self._nearest(node, restart_cost) or (
                self._farther(node, restart_cost) if test else fresh
            ):
                test += self._taken(leg)
            else:
                tests.append(test + self._taken(ending))
                test = []
        return [*tests, test + (self._survey.ending(test[-1].target) or [])] if test else tests

    def _taken(self, path: Path) -> Path:
        for goal in self._left.intersection(goal for edge in path for goal in edge.goals):
            self._left.remove(goal)
            for transition in self._survey.goals[goal].transitions:
                self._due[self._survey.system.transitions[transition].source] -= Counter(
                    [transition]
                )
        return path

    def _nearest(self, node: int, restart_cost: int) -> Path | None:
        space, left = self._space, self._left
        tree: Tree = {node: None}
        put_off = None
        found = layers(space, tree, int(self._survey.limits.quick_search * _NEAREST_SHARE))
        later = ([edge.target for edge in edges if tree[edge.target] is edge] for edges in found)
        for nodes in islice(chain([[node]], later), restart_cost):
            # Most nodes of the last layer are never expanded, and it is by far the largest.
            ready = (n for n in nodes if space.may_meet(n, self._due[space.states[n]], left))
            edges = (edge for each in islice(ready, _MOST_COMPARED) for edge in space.edges(each))
            useful = [edge for edge in edges if not left.isdisjoint(edge.goals)]
            for edge in sorted(useful, key=self._preference, reverse=True):
                if self._survey.ending(edge.target) is not None:
                    path = [*path_to(tree, edge.source), edge]
                    if not (self._strategy.keep_reach and self._cuts_off_a_goal(node, edge)):
                        return path
                    put_off = put_off or path
        return put_off

    def _preference(self, edge: Edge) -> tuple[int, bool, bool, float]:
        """Meet many goals; finish a state before leaving it; go where there is more to do."""
        there = self._space.states[edge.target]
        gain = len(self._left.intersection(edge.goals))
        return gain, edge.source == edge.target, bool(self._due[there]), self._random.random()

    def _cuts_off_a_goal(self, node: int, edge: Edge) -> bool:
        here, there = self._space.states[node], self._space.states[edge.target]
        after = self._survey.system.distances([there])
        if after[here] is not None:
            return False
        before = self._survey.system.distances([here])
        return any(
            before[self._origins[goal]] is not None and after[self._origins[goal]] is None
            for goal in self._left.difference(edge.goals)
        )

    def _farther(self, node: int, restart_cost: int) -> Path | None:
        """Steer to each of the few goals that seem nearest, until a way is found."""
        survey = self._survey
        estimates = ((survey.heuristic(goal).estimate(node), goal) for goal in self._left)
        in_reach = ((steps, goal) for steps, goal in estimates if steps is not None)
        saved = min(restart_cost, survey.limits.share(_MOST_STEPS_SHARE).search)
        limit = int(survey.limits.quick_search * _STEERING_SHARE) + _STEERING_WORK_PER_STEP * saved
        for _, goal in nsmallest(_GOALS_STEERED_TO, in_reach):
            path = best_first(survey.heuristic(goal), [node], limit)
            if path and len(path) <= restart_cost and survey.ending(path[-1].target) is not None:
                return path
        return None
