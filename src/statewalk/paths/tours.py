"""Merging the ways to single goals into few, short tests.

Greedy walks give the first tours. The postman reorders the best over the configurations known
so far, and with few goals an exact search then finds a better one or shows that there is none.
"""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import chain, islice, pairwise, product
from random import Random
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.postman import Cover, shortest_cover
from statewalk.model.expressions.tree import TRUE
from statewalk.paths.best_first import best_first
from statewalk.paths.breadth_first import Tree, layers, path_to
from statewalk.paths.exact_tour import MOST_GOALS, better_tour
from statewalk.paths.space import ROOT, Edge, Path, Space
from statewalk.paths.survey import Survey
from statewalk.paths.trimming import trimmed

_MOST_ROUNDS = 24
_HOPELESS, _LUCK = 1.1, 10
"""A manner of walking is dropped once it costs this many times the best, and this much more."""
_MOST_POSTMAN_EDGES = 6_000
_GOALS_HUNTED = 3
_MOST_COMPARED = 8


class Tour(NamedTuple):
    tests: list[Path]
    shortest: bool
    """Whether it is proved that no tests which meet the same goals cost less."""


def merged(survey: Survey, *, reset_cost: int, seed: int) -> Tour:
    """Tests that meet every goal which the survey found a path for."""
    if not survey.paths:
        return Tour([], shortest=True)

    def cost(tests: Sequence[Path]) -> tuple[int, int]:
        return sum(map(len, tests)) + reset_cost * len(tests), len(tests)

    space, random, floor = survey.space, Random(seed), _floor(survey, reset_cost)
    stop = space.work + min(len(survey.paths), 500) * survey.limits.search // 1200
    best: list[Path] = []
    manners = deque(product((True, False) if reset_cost else (False,), (False, True)))
    for round_ in range(_MOST_ROUNDS):
        wary, bold = manners.popleft()
        tests = _Greedy(survey, reset_cost, random, wary=wary, bold=bold).tests()
        tests = trimmed(survey, tests, survey.limits.search // 20)
        if round_ < 4 or cost(tests) <= cost(best):
            tests = min(tests, _reordered(survey, tests, reset_cost, random), key=cost)
        best = min(best or tests, tests, key=cost)
        if cost(tests)[0] <= _HOPELESS * cost(best)[0] + _LUCK or not manners:
            manners.append((wary, bold))
        if cost(best) <= floor:
            return Tour(best, shortest=True)
        if space.work >= stop:
            break
    if len(survey.paths) > MOST_GOALS:
        return Tour(best, cost(best)[0] == floor[0])
    better, proved = better_tour(survey, reset_cost, cost(best), survey.limits.search // 60)
    best = better or best
    return Tour(best, proved or cost(best)[0] == floor[0])


def _floor(survey: Survey, reset_cost: int) -> tuple[int, int]:
    """What the tests would cost if there were no guards. They cannot cost less."""
    system = survey.system
    required = np.zeros(len(system.moves), dtype=bool)
    for goal in survey.paths:
        if len(places := survey.goals[goal].places) == 1:
            required[places[0][0]] = True
    possible = np.ones(len(system.moves), dtype=bool)
    for goal in survey.unreachable:
        possible[[move for move, wish in survey.goals[goal].places if wish == TRUE]] = False
    cover = _postman(
        len(system.live),
        [
            (move.source, move.target)
            for move, kept in zip(system.moves, possible, strict=True)
            if kept
        ],
        system.initial,
        required[possible],
        [not system.final or state in system.final for state in range(len(system.live))],
        reset_cost,
    )
    count = len(cover.walks.offsets) - 1
    return (len(cover.walks.transitions) + reset_cost * count, count) if cover.shortest else (0, 0)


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
    space.work += 10 * len(edges)
    steps = [edges[number] for number in walks.transitions.tolist()]
    return [steps[start:stop] for start, stop in pairwise(walks.offsets.tolist())]


def _surroundings(space: Space, taken: list[Edge]) -> tuple[dict[int, int], list[Edge]]:
    """The nodes of these edges, or all if there are few, numbered; and the edges between them."""
    few = space.expanded == len(space.known) <= _MOST_POSTMAN_EDGES // 8
    nodes = range(len(space.known)) if few else [ROOT, *(edge.target for edge in taken)]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    return numbers, [
        edge for node in numbers for edge in space.known[node] if edge.target in numbers
    ]


class _Greedy:
    """Walks on to the nearest goal that is left, and starts anew where that is cheaper."""

    def __init__(
        self, survey: Survey, reset_cost: int, random: Random, *, wary: bool, bold: bool
    ) -> None:
        """A `wary` walk puts off steps after which some goal is out of reach.

        A `bold` one starts each test with the longest way to a goal, which meets others in passing.
        """
        self._survey = survey
        self._space = survey.space
        self._reset_cost = reset_cost
        self._random = random
        self._wary = wary
        self._bold = bold
        self._left = set(survey.paths)
        self._origins = {
            goal: survey.system.moves[survey.goals[goal].places[0][0]].source
            for goal in survey.paths
        }
        self._due = [Counter[int]() for _ in survey.system.live]
        """For each state, the moves that can meet goals which are left."""
        for goal in survey.paths:
            for move, _ in survey.goals[goal].places:
                self._due[survey.system.moves[move].source][move] += 1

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
            worth = len(fresh) + (len(ending) + self._reset_cost if test else 0)
            if not test and self._bold:
                test = list(self._taken(paths[next(filter(self._left.__contains__, easiest))]))
            elif leg := self._nearest(node, worth) or (
                self._farther(node, worth) if test else fresh
            ):
                test += self._taken(leg)
            else:
                tests.append(test + self._taken(ending))
                test = []
        return [*tests, test + (self._survey.ending(test[-1].target) or [])] if test else tests

    def _taken(self, path: Path) -> Path:
        for goal in self._left.intersection(goal for edge in path for goal in edge.goals):
            self._left.remove(goal)
            for move, _ in self._survey.goals[goal].places:
                self._due[self._survey.system.moves[move].source] -= Counter([move])
        return path

    def _nearest(self, node: int, worth: int) -> Path | None:
        space, left = self._space, self._left
        tree: Tree = {node: None}
        put_off = None
        found = layers(space, tree, self._survey.limits.glance // 8)
        later = ([edge.target for edge in edges if tree[edge.target] is edge] for edges in found)
        for nodes in islice(chain([[node]], later), worth):
            # Most nodes of the last layer are never expanded, and it is by far the largest.
            ready = (n for n in nodes if space.may_meet(n, self._due[space.states[n]], left))
            edges = (edge for each in islice(ready, _MOST_COMPARED) for edge in space.edges(each))
            useful = [edge for edge in edges if not left.isdisjoint(edge.goals)]
            for edge in sorted(useful, key=self._appeal, reverse=True):
                if self._survey.ending(edge.target) is not None:
                    path = [*path_to(tree, edge.source), edge]
                    if not (self._wary and self._strands(node, edge)):
                        return path
                    put_off = put_off or path
        return put_off

    def _appeal(self, edge: Edge) -> tuple[int, bool, bool, float]:
        """Meet many goals; finish a state before leaving it; go where there is more to do."""
        there = self._space.states[edge.target]
        gain = len(self._left.intersection(edge.goals))
        return gain, edge.source == edge.target, bool(self._due[there]), self._random.random()

    def _strands(self, node: int, edge: Edge) -> bool:
        here, there = self._space.states[node], self._space.states[edge.target]
        after = self._survey.system.distances([there])
        if after[here] is not None:
            return False
        before = self._survey.system.distances([here])
        return any(
            before[self._origins[goal]] is not None and after[self._origins[goal]] is None
            for goal in self._left.difference(edge.goals)
        )

    def _farther(self, node: int, worth: int) -> Path | None:
        """Steer to each of the few goals that seem nearest, until a way is found."""
        survey = self._survey
        guesses = ((survey.heuristic(goal).estimate(node), goal) for goal in self._left)
        limit = survey.limits.glance // 4 + 30 * min(worth, survey.limits.search // 300)
        for _, goal in nsmallest(_GOALS_HUNTED, (each for each in guesses if each[0] is not None)):
            path = best_first(survey.heuristic(goal), [node], limit)
            if path and len(path) <= worth and survey.ending(path[-1].target) is not None:
                return path
        return None
