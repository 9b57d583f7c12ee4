"""A covering suite for a statechart, found without building the product of its regions.

One walk takes whichever step meets the most goals. Where none does, a best-first search heads for
the nearest goal, and tells configurations apart only by the part that can affect that goal.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from enum import IntEnum
from functools import cache, reduce
from heapq import heappop, heappush
from math import inf
from operator import or_
from random import Random
from typing import NamedTuple

from statewalk.conformance.claims import fewest_steps
from statewalk.covering.exploration import Exploration, limits_for
from statewalk.covering.fixed_tests import AS_PLANNED
from statewalk.covering.guidance import Guide
from statewalk.covering.summary import covering
from statewalk.covering.tours import merged
from statewalk.model.chart import Statechart, members
from statewalk.model.effort import Effort, by_effort
from statewalk.model.expressions.tree import TRUE, Name, conjuncts
from statewalk.model.guarantees import Goals
from statewalk.model.semantics import Outcome
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.words import counted, listed
from statewalk.semantics.charts.flattening import with_data_kept
from statewalk.semantics.charts.influence import Cone, Influence
from statewalk.semantics.charts.macrostep import Macrostep
from statewalk.semantics.charts.model import ChartModel
from statewalk.semantics.charts.steps import ChartSemantics
from statewalk.semantics.explored import with_clocks
from statewalk.semantics.graph import ROOT, BreadthFirst, Path, StateGraph, Tree, path_to
from statewalk.semantics.monitor import Monitor

MAX_PAIRS = 50_000

# Up to this size the whole graph is cheap to find, and the tours over it are shorter than a walk.
_MOST_NODES_TOURED = 750
# Favours coming closer over being short, since regions that do not matter make wide plateaus.
_GREED = 3
_NEVER = "no configuration that the chart can reach allows it"


class GoalKind(IntEnum):
    TRANSITION = 0
    STATE = 1
    FALSE_GUARD = 2
    """The transition's event comes while its guard is false."""
    PAIR = 3
    """The transition is taken while the state, which is in another region, is active."""


class ChartGoal(NamedTuple):
    kind: GoalKind
    transition: int = -1
    state: int = -1


DERIVED_KINDS = GoalKind.FALSE_GUARD, GoalKind.PAIR
_NOUNS = {
    GoalKind.TRANSITION: ("transition", ""),
    GoalKind.STATE: ("state", ""),
    GoalKind.FALSE_GUARD: ("false guard", ""),
    GoalKind.PAIR: ("pair across regions", "pairs across regions"),
}


def chart_suite(
    model: ChartModel,
    kinds: Collection[GoalKind],
    *,
    to: Collection[int] = (),
    extend: Suite | None = None,
    effort: Effort,
    reset_cost: int,
    seed: int,
) -> Suite:
    """With states to go `to`, those are the only goals.

    A chart with timers has a suite for its transitions and timers, which this one can `extend`.
    """
    chart, influence = model.chart, Influence(model.chart)
    goals = {ChartGoal(GoalKind.STATE, state=each) for each in to} or set(_goals(influence, kinds))
    too_many = sum(goal.kind is GoalKind.PAIR for goal in goals) > MAX_PAIRS
    goals = {goal for goal in goals if not (too_many and goal.kind is GoalKind.PAIR)}
    semantics = _GoalSemantics(chart, goals)
    at_start = set(semantics.met(semantics.start))
    search = _Search(semantics, influence, effort)
    paths, shortest = search.tests(goals - at_start, reset_cost, seed)
    met = {goal for path in paths for edge in path for goal in edge.goals}
    met |= {goal for goal in at_start if goal.kind is GoalKind.STATE}
    unreachable = dict.fromkeys(search.unreachable, _NEVER)
    unreachable |= dict.fromkeys(
        at_start - met, "it is taken as the chart starts, which is no step"
    )
    undecided = goals - met - unreachable.keys()

    def name(goal: ChartGoal) -> str:
        if goal.kind is GoalKind.STATE:
            return chart.states[goal.state].name
        other = f" while in {chart.states[goal.state].name}" if goal.kind is GoalKind.PAIR else ""
        blocked = ", with its guard false" * (goal.kind is GoalKind.FALSE_GUARD)
        return model.transition_id(goal.transition) + other + blocked

    # Nobody wrote the derived goals, so those that cannot be met go unmentioned.
    own = GoalKind.TRANSITION, GoalKind.STATE
    why = "the search for it reached its limit, which --effort high raises"
    fates = Goals(
        [name(goal) for goal in sorted(met) if goal.kind in own],
        {name(goal): unreachable[goal] for goal in sorted(unreachable) if goal.kind in own},
        {name(goal): why for goal in sorted(undecided) if goal.kind in own},
    )
    shares, details = [], dict[str, object](shortest=shortest)
    for kind in DERIVED_KINDS:
        count, missed = (sum(goal.kind is kind for goal in each) for each in (met, undecided))
        if count or missed:
            shares.append(
                counted(count, *_NOUNS[kind]) + f" ({missed:,} more undecided)" * bool(missed)
            )
            details[f"{kind.name.lower()}s"] = {
                fate: [name(goal) for goal in sorted(among) if goal.kind is kind]
                for fate, among in (("covered", met), ("undecided", undecided))
            }
    monitor = Monitor(model.semantics)
    tests = [monitor.completed([edge.action for edge in path]) for path in paths]
    claim = f", with {listed(shares)}" if shares else ""
    claim += "," * bool(shares) + fewest_steps(reset_cost) if shortest and tests else ""
    claim += AS_PLANNED * any(test.outputs is None for test in tests)
    note = f"Pairs across regions are left out, as there are more than {MAX_PAIRS:,}."
    if extend is not None:
        more = f" Further tests cover {listed(shares)}." if shares else ""
        return replace(
            extend,
            tests=ListedTests([*extend.tests, *tests]),
            claim=replace(extend.claim, sentence=f"{extend.claim}{more}"),
            details={**extend.details, **details, "shortest": False},
            notes=(*[note] * too_many, *extend.notes),
        )
    present = [_NOUNS[kind][0] for kind in own if any(goal.kind is kind for goal in goals)]
    suite = covering(
        model,
        ListedTests(tests),
        fates,
        present[0] if len(present) == 1 else "goal",
        claim,
        details,
    )
    return replace(suite, notes=(note, *suite.notes)) if too_many else suite


def _goals(influence: Influence, kinds: Collection[GoalKind]) -> Iterator[ChartGoal]:
    chart = influence.chart
    resting = chart.leaves & ~influence.passed
    if GoalKind.STATE in kinds:
        yield from (ChartGoal(GoalKind.STATE, state=each) for each in members(resting))
    for number, each in enumerate(chart.transitions):
        if GoalKind.TRANSITION in kinds:
            yield ChartGoal(GoalKind.TRANSITION, number)
        if (
            GoalKind.FALSE_GUARD in kinds
            and each.guard != TRUE
            and any(map(each.takes, chart.parameters))
        ):
            yield ChartGoal(GoalKind.FALSE_GUARD, number)
        if GoalKind.PAIR in kinds:
            others = members(chart.beside[each.source] & resting)
            yield from (ChartGoal(GoalKind.PAIR, number, state) for state in others)


class _GoalSemantics(ChartSemantics):
    """Its outcomes name the goals that they meet."""

    def __init__(self, chart: Statechart, goals: set[ChartGoal]) -> None:
        super().__init__(chart)
        self._goals: dict[tuple[GoalKind, int], list[ChartGoal]] = defaultdict(list)
        for goal in sorted(goals):
            self._goals[goal.kind, goal.transition].append(goal)

    def met(self, way: Macrostep) -> list[ChartGoal]:
        goals, after = self._goals, way.after.active
        found = [goal for goal in goals[GoalKind.STATE, -1] if after >> goal.state & 1]
        for number in way.blocked:
            found += goals[GoalKind.FALSE_GUARD, number]
        for number, active in way.fired:
            found += goals[GoalKind.TRANSITION, number]
            found += [goal for goal in goals[GoalKind.PAIR, number] if active >> goal.state & 1]
        return list(dict.fromkeys(found))

    def outcome(self, way: Macrostep) -> Outcome:
        return Outcome(way.after, None, tuple(self.met(way)))


class _Search:
    def __init__(self, semantics: _GoalSemantics, influence: Influence, effort: Effort) -> None:
        self._semantics, self._influence, self._effort = semantics, influence, effort
        self._chart, self._graph = semantics.chart, StateGraph(with_clocks(semantics))
        self.unreachable: set[ChartGoal] = set()
        self._nodes_for_a_goal = by_effort(effort, low=200, normal=1_500, high=20_000)
        self._nodes_in_vain = 8 * self._nodes_for_a_goal
        """What is left for searches that find nothing. After that each gets only a little."""
        self._possible: dict[Cone, set[ChartGoal]] = {}
        """For the cones that were searched to the end, all the goals that were seen."""

    def tests(self, goals: set[ChartGoal], reset_cost: int, seed: int) -> tuple[list[Path], bool]:
        """Paths from the start, and whether none are shorter."""
        if not goals:
            return [], True
        graph = self._graph
        search = BreadthFirst(graph.edges, [ROOT])
        while not search.finished and len(graph) <= _MOST_NODES_TOURED:
            search.expand()
        if not graph.exhausted:
            self.unreachable = set(filter(self._contradicts_itself, goals))
            paths = self._walk(goals - self.unreachable, Random(seed))
            met = {goal for path in paths for edge in path for goal in edge.goals}
            return paths + self._solved(goals - met - self.unreachable), False
        self.unreachable = goals - graph.covering_edges.keys()
        exploration = Exploration(graph, limits_for(self._effort))
        exploration.collect_paths((), goals)
        return merged(Guide(exploration), reset_cost=reset_cost, seed=seed)

    def _walk(self, left: set[ChartGoal], random: Random) -> list[Path]:
        tests: list[Path] = [[]]
        while left:
            node = tests[-1][-1].target if tests[-1] else ROOT
            gains = [
                (len(left.intersection(e.goals)), random.random(), e)
                for e in self._graph.edges(node)
            ]
            if gains and (best := max(gains))[0]:
                leg: Path | None = [best[2]]
            else:
                distance = self._distance_from(node)
                goal = min(left, key=lambda each: (sum(map(distance, self._needs(each))), each))
                leg = self._towards(goal, node)
                if not leg and node != ROOT and (leg := self._towards(goal, ROOT)):
                    tests.append([])
                left.remove(goal)
            for edge in leg or ():
                tests[-1].append(edge)
                left.difference_update(edge.goals)
        return list(filter(None, tests))

    def _needs(self, goal: ChartGoal) -> list[int]:
        """States that must be active."""
        states = [goal.state] if goal.state >= 0 else []
        if goal.transition >= 0:
            transition, watched = self._chart.transitions[goal.transition], self._chart.watched
            asked = conjuncts(transition.guard) if goal.kind is not GoalKind.FALSE_GUARD else ()
            states.append(transition.source)
            states += [watched[x.name] for x in asked if isinstance(x, Name) and x.name in watched]
        return states

    def _contradicts_itself(self, goal: ChartGoal) -> bool:
        return any(self._chart.exclusive_pairs(self._needs(goal)))

    def _distance_from(self, node: int) -> Callable[[int], float]:
        active = list(members(self._active(node)))

        @cache
        def distance(state: int) -> float:
            steps = self._influence.distances(state)
            return min(steps.get(each, inf) for each in active)

        return distance

    def _towards(self, goal: ChartGoal, start: int) -> Path | None:
        graph, influence, needs = self._graph, self._influence, self._needs(goal)
        cone = reduce(or_, (influence.cone(influence.region(each)) for each in needs))
        if cone in self._possible and goal not in self._possible[cone]:
            self.unreachable.add(goal)
            return None
        tree: Tree = {start: None}
        waiting, seen = [(0.0, 0, start)], {self._within(cone, start)}
        others, whole, expanded = set[ChartGoal](), True, 0
        most = self._nodes_for_a_goal // (1 if self._nodes_in_vain > 0 else 50)
        while waiting and expanded < most:
            _, depth, node = heappop(waiting)
            expanded += 1
            for edge in graph.edges(node):
                if goal in edge.goals:
                    return [*path_to(tree, node), edge]
                others.update(edge.goals)
                if (key := self._within(cone, edge.target)) not in seen:
                    seen.add(key)
                    tree[edge.target] = edge
                    rest = sum(map(self._distance_from(edge.target), needs))
                    heappush(waiting, (_GREED * rest - depth, depth - 1, edge.target))
            whole &= node not in graph.sampled
        self._nodes_in_vain -= expanded if waiting else 0
        if start == ROOT and whole and not waiting:
            self._possible[cone] = others
            self.unreachable.add(goal)
        return None

    def _active(self, node: int) -> int:
        at = self._graph.configurations[node]
        return int((at.at if self._chart.timers else at).active)

    def _within(self, cone: Cone, node: int) -> Hashable:
        if self._chart.timers:
            return node
        active, history, values, _ = self._graph.configurations[node]
        kept = zip(self._chart.variables, values, strict=True)
        return (
            active & cone.states,
            tuple(each & cone.states for each in history),
            tuple(value for name, value in kept if name in cone.variables),
        )

    def _solved(self, goals: set[ChartGoal]) -> list[Path]:
        """Paths to goals that depend on data, by the solver's searches over the flattened chart."""
        has_only_data = self._chart.variables and not self._chart.timers
        if not (goals and has_only_data and (flat := with_data_kept(self._semantics))):
            return []
        from statewalk.covering.goals import CoverageTask, Goal
        from statewalk.covering.guidance import SymbolicGuide
        from statewalk.covering.survey import Survey
        from statewalk.semantics.data.steps import DataSemantics

        rows: dict[ChartGoal, list[int]] = {goal: [] for goal in sorted(goals)}
        for row, way in enumerate(flat.ways):
            for goal in goals.intersection(self._semantics.met(way)):
                rows[goal].append(row)
        self.unreachable |= {goal for goal in goals if not rows[goal]}
        wanted = [goal for goal in rows if rows[goal]]
        asked = [Goal(str(x), tuple((row, TRUE) for row in rows[x])) for x in wanted]
        survey = Survey(CoverageTask(flat, asked), self._effort).settle()
        self.unreachable.update(wanted[number] for number in survey.unreachable)
        action, paths = DataSemantics(flat).action, []
        for test in merged(SymbolicGuide(survey), reset_cost=0, seed=0).tests:
            path: Path = []
            for step in test:
                met = tuple(self._semantics.met(flat.ways[step.action.transition]))
                node = path[-1].target if path else ROOT
                if not (edge := self._graph.taken(node, action(step.action), met)):
                    break
                path.append(edge)
            paths += [path] if path else []
        return paths
