"""Merging the ways to single goals into few, short tests.

Greedy walks give the first tours. The postman reorders the best over the configurations known
so far, and with few goals an exact search then finds a better one or shows that there is none.
"""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, islice, pairwise, product, starmap
from random import Random
from typing import Any, NamedTuple

from statewalk.covering.exact_tour import MOST_GOALS, better_tour
from statewalk.covering.exploration import Exploration
from statewalk.covering.guidance import Cost, Guide, postman
from statewalk.covering.trimming import trimmed
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, Path, StateGraph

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
_MOST_COMPARED = 8

# Merging settles no goal, so its parts get small shares of the survey's limit for searches.
_WALKING_SHARE_PER_GOAL, _MOST_GOALS_COUNTED = Fraction(1, 1200), 500
_TRIMMING_SHARE = Fraction(1, 20)
_EXACT_SHARE = Fraction(1, 60)

# A walk searches anew after every goal, so each search gets only a part of a quick one.
_NEAREST_SHARE = Fraction(1, 8)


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


def merged(guide: Guide, *, reset_cost: int, seed: int) -> Tour:
    """Tests that meet every goal which the survey found a path for."""
    exploration = guide.exploration
    if not exploration.paths:
        return Tour([], shortest=True)

    def cost(tests: Sequence[Path]) -> Cost:
        return Cost(sum(map(len, tests)) + reset_cost * len(tests), len(tests))

    graph, random, lower_bound = exploration.graph, Random(seed), guide.lower_bound(reset_cost)
    limits, goal_count = exploration.limits, min(len(exploration.paths), _MOST_GOALS_COUNTED)
    stop = graph.work + limits.share(goal_count * _WALKING_SHARE_PER_GOAL).search
    best: list[Path] = []
    keeping = (True, False) if reset_cost else (False,)
    strategies = deque(starmap(_Strategy, product(keeping, (False, True))))
    for round_ in range(_MOST_ROUNDS):
        strategy = strategies.popleft()
        tests = _Greedy(guide, reset_cost, random, strategy).tests()
        tests = trimmed(guide, tests, limits.share(_TRIMMING_SHARE).search)
        if round_ < _ROUNDS_ALWAYS_REORDERED or cost(tests) <= cost(best):
            tests = min(tests, _reordered(exploration, tests, reset_cost, random), key=cost)
        best = min(best or tests, tests, key=cost)
        if (
            cost(tests).steps <= _HOPELESS_RATIO * cost(best).steps + _HOPELESS_MARGIN
            or not strategies
        ):
            strategies.append(strategy)
        if cost(best) <= lower_bound:
            return Tour(best, shortest=True)
        if graph.work >= stop:
            break
    if len(exploration.paths) > MOST_GOALS:
        return Tour(best, cost(best).steps == lower_bound.steps)
    better, proved = better_tour(guide, reset_cost, cost(best), limits.share(_EXACT_SHARE).search)
    best = better or best
    return Tour(best, proved or cost(best).steps == lower_bound.steps)


def _reordered(
    exploration: Exploration, tests: list[Path], reset_cost: int, random: Random
) -> list[Path]:
    """The shortest known way to take, for each goal, an edge that meets it in these tests."""
    graph = exploration.graph
    taken = list(dict.fromkeys(edge for test in tests for edge in test))
    missing, required = set(exploration.paths), set()
    for edge in sorted(taken, key=lambda edge: (-len(edge.goals), random.random())):
        if not missing.isdisjoint(edge.goals):
            missing.difference_update(edge.goals)
            required.add(edge)
    numbers, edges = _surroundings(graph, taken)
    if len(edges) > _MOST_POSTMAN_EDGES:
        return tests
    ends = [(numbers[edge.source], numbers[edge.target]) for edge in edges]
    wanted = (edge in required for edge in edges)
    walks = postman(len(numbers), ends, 0, wanted, map(graph.may_end, numbers), reset_cost).walks
    graph.work += _WORK_OF_A_POSTMAN_EDGE * len(edges)
    steps = [edges[number] for number in walks.transitions.tolist()]
    return [steps[start:stop] for start, stop in pairwise(walks.offsets.tolist())]


def _surroundings(
    graph: StateGraph[Any], taken: list[Edge[Any]]
) -> tuple[dict[int, int], list[Edge[Any]]]:
    """The nodes of these edges, or all if there are few, numbered; and the edges between them."""
    few = graph.expanded == len(graph.known) <= _MOST_NODES_TAKEN_WHOLE
    nodes = range(len(graph.known)) if few else [ROOT, *(edge.target for edge in taken)]
    numbers = {node: number for number, node in enumerate(dict.fromkeys(nodes))}
    return numbers, [
        edge for node in numbers for edge in graph.known[node] if edge.target in numbers
    ]


class _Greedy:
    """Walks on to the nearest goal that is left, and starts anew where that is cheaper."""

    def __init__(self, guide: Guide, reset_cost: int, random: Random, strategy: _Strategy) -> None:
        self._exploration = exploration = guide.exploration
        self._graph = exploration.graph
        self._reset_cost = reset_cost
        self._random = random
        self._strategy = strategy
        self._left = set(exploration.paths)
        self._guide = guide
        guide.begin()

    def tests(self) -> list[Path]:
        paths = self._exploration.paths
        easiest = sorted(paths, key=lambda goal: (-len(paths[goal]), self._random.random()))
        tests: list[Path] = []
        test: Path = []
        while self._left:
            while easiest[-1] not in self._left:
                easiest.pop()
            fresh = paths[easiest[-1]]
            node = test[-1].target if test else ROOT
            ending = self._exploration.ending(node) or []
            restart_cost = len(fresh) + (len(ending) + self._reset_cost if test else 0)
            if not test and self._strategy.longest_first:
                test = list(self._taken(paths[next(filter(self._left.__contains__, easiest))]))
            elif leg := self._nearest(node, restart_cost) or (
                self._guide.steered(node, self._left, restart_cost) if test else fresh
            ):
                test += self._taken(leg)
            else:
                tests.append(test + self._taken(ending))
                test = []
        return [*tests, test + (self._exploration.ending(test[-1].target) or [])] if test else tests

    def _taken(self, path: Path) -> Path:
        for goal in self._left.intersection(goal for edge in path for goal in edge.goals):
            self._left.remove(goal)
            self._guide.met(goal)
        return path

    def _nearest(self, node: int, restart_cost: int) -> Path | None:
        graph, left = self._graph, self._left
        search, put_off = BreadthFirst(graph.edges, [node]), None
        found = search.layers(graph, int(self._exploration.limits.quick_search * _NEAREST_SHARE))
        later = (
            [edge.target for edge in edges if search.tree[edge.target] is edge] for edges in found
        )
        for nodes in islice(chain([[node]], later), restart_cost):
            # Most nodes of the last layer are never expanded, and it is by far the largest.
            ready = (n for n in nodes if self._guide.may_meet(n, left))
            edges = (edge for each in islice(ready, _MOST_COMPARED) for edge in graph.edges(each))
            useful = [edge for edge in edges if not left.isdisjoint(edge.goals)]
            for edge in sorted(useful, key=self._preference, reverse=True):
                if self._exploration.ending(edge.target) is not None:
                    path = search.path_through(edge)
                    if not (self._strategy.keep_reach and self._guide.cuts_off(node, edge, left)):
                        return path
                    put_off = put_off or path
        return put_off

    def _preference(self, edge: Edge[Any]) -> tuple[int, bool, bool, float]:
        """Meet many goals; finish a state before leaving it; go where there is more to do."""
        gain = len(self._left.intersection(edge.goals))
        return (
            gain,
            edge.source == edge.target,
            self._guide.has_goals(edge.target),
            self._random.random(),
        )
