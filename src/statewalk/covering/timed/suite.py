"""The suite of a model with timers: a tour of its transitions and of the checks of its timers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from statewalk.algorithms.graphs import closure
from statewalk.conformance.claims import NO_WAY_TO_END
from statewalk.covering.exploration import Exploration, limits_for
from statewalk.covering.explored import followed, never_enabled, provisos
from statewalk.covering.guidance import Guide
from statewalk.covering.timed.checks import Check, NotHereError, PlannedStep
from statewalk.covering.tours import merged
from statewalk.model.effort import Effort
from statewalk.model.guarantees import Goals, Guarantee
from statewalk.model.kinds import Model
from statewalk.model.semantics import Action, Options, Outcome, Semantics, Timer
from statewalk.model.suite import ListedTests, Suite
from statewalk.model.times import is_wait, waiting
from statewalk.model.words import counted
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.graph import ROOT, BreadthFirst, Edge, StateGraph
from statewalk.semantics.kinds import explored
from statewalk.semantics.monitor import Monitor
from statewalk.semantics.timed.exploring import shows_everything
from statewalk.semantics.timed.runs import is_silent
from statewalk.semantics.timed.steps import TimedSemantics

_LONGEST_WAIT_IN_STEPS = 10
"""What the model's longest timer costs in a tour. Steps are seldom slower, and often far faster."""
_RACE_IN_STEPS = 20
"""An input that a timer may beat, as its window opens at once, is a poor way to anywhere."""
_MOST_TRIES = 8
"""Configurations from which one check is tried."""
_MOST_NODES_BACK = 50
_SEARCH = 100_000


class _Leg(NamedTuple):
    """One action, or a whole check."""

    input: str
    actions: tuple[Action, ...]


class _At(NamedTuple):
    node: int
    owed: int = 0
    """The steps that the last leg has yet to be charged."""
    is_sure: bool = True
    """No choice of the system's lies on the way here."""


class _Legs(Semantics[_Leg]):
    """The graph that is toured.

    What a test can reach whatever the system chooses counts only if it is reached that way.
    """

    initial = _At(ROOT)

    def __init__(self, model: Model, graph: StateGraph[Action]) -> None:
        assert isinstance(graph.semantics, TimedSemantics)
        self._graph, self._timed = graph, graph.semantics
        self.ids = dict(zip(model.transition_keys, model.transition_ids(), strict=True))
        self.unmade: dict[str, str] = {}
        """Checks that could be made from nowhere, with the reason."""
        self.made: set[str] = set()
        self._checks: dict[int, list[tuple[Check, list[str]]]] = defaultdict(list)
        self._keeping: dict[tuple[int, Timer], dict[str, PlannedStep]] = defaultdict(dict)
        self._tries = Counter[Any]()
        timers = (each for at in graph.configurations for each in at.zone.timers)
        self._longest = max((each.latest for each in timers), default=1)
        self._surely_reached = set(closure([ROOT], self._sure_targets))
        self._plan_checks()

    def actions(self, at: _At) -> Options[_Leg]:
        return Options([leg for leg, _ in self.successors(at).actions])

    def step(self, at: _At, action: _Leg) -> Sequence[Outcome]:
        return [outcome for leg, outcome in self.successors(at).actions if leg == action]

    def may_end(self, at: _At) -> bool:
        return not at.owed and self._graph.may_end(at.node)

    def successors(self, at: _At, alphabet: Any = None) -> Options[Any]:
        node, owed, is_sure = at
        if owed:
            return Options([(_Leg("", ()), Outcome(at._replace(owed=owed - 1), None))])
        legs, start = [], self._graph.configurations[node]
        races = any(not each.earliest for each in start.zone.timers)
        counts = is_sure or node not in self._surely_reached
        for edge, is_certain in _with_certainty(self._graph.edges(node)):
            cost = _RACE_IN_STEPS * races
            if is_wait(edge.action):
                cost = self._cost(self._timed.duration(start, edge.action) or 0)
            after = _At(edge.target, cost, is_sure and is_certain)
            outcome = Outcome(after, None, self._named(edge.goals) * counts)
            legs.append((_Leg(edge.action.input, (edge.action,)), outcome))
        for check, names in self._checks[node]:
            cost = len(check.actions) - 1 + self._cost(check.waited)
            after = _At(self._graph.node(check.at), cost, is_sure and check.is_sure)
            goals = (self._named(check.fired) + tuple(names)) * counts
            legs.append((_Leg(names[0], check.actions), Outcome(after, None, goals)))
        return Options(legs, whole=False)

    def _sure_targets(self, node: int) -> list[int]:
        return [edge.target for edge, sure in _with_certainty(self._graph.known[node]) if sure]

    def _cost(self, time: int) -> int:
        return round(_LONGEST_WAIT_IN_STEPS * time / self._longest)

    def _named(self, fired: Sequence[Any]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.ids[each] for each in fired if each in self.ids))

    def _plan_checks(self) -> None:
        """Each from the nearest configuration that it can be made from."""
        start = self._from(ROOT)
        for timer in filter(partial(self._is_armed, start), start.at.zone.timers):
            name = f"the timer {timer.action.input} starts with a reset"
            self._try(ROOT, name, partial(start.timing, timer, "late"))
        for edge in list(BreadthFirst(self._graph.known.__getitem__, [ROOT])):
            ends = (self._graph.configurations[each].zone.timers for each in edge[:2])
            self._tries[alike := (edge.goals, *ends)] += 1
            if self._tries[alike] <= _MOST_TRIES and self._named(edge.goals):
                for name, make in self._checks_of(edge):
                    self._try(edge.source, name, make)
        for (node, timer), steps in self._keeping.items():
            self._try_keeping(node, timer, {k: v for k, v in steps.items() if k not in self.made})

    def _checks_of(self, edge: Edge[Action]) -> Iterator[tuple[str, Callable[[], Check]]]:
        before, step, by = self._from(edge.source), (edge.action, edge.goals), self._by(edge)
        after, waits = before.then(*step), is_wait(edge.action)
        running = before.at.zone.timers
        for timer in filter(partial(self._is_armed, after), after.at.zone.timers):
            name = f"the timer {timer.action.input}"
            if timer not in running or waits:
                if after.left(timer) == timer.latest:
                    yield f"{name} starts with {by}", partial(after.timing, timer, "late")
            elif timer.earliest > 1 and self._restarts(before, step, timer):
                yield f"{name} restarts with {by}", partial(before.restarting, timer, [step])
            elif timer.earliest > 1:
                self._keeping[edge.source, timer][f"{name} runs on through {by}"] = step
        for timer in filter(partial(self._is_armed, before), running):
            name, (expired, *_) = (
                timer.action.input,
                self._timed.untimed.expire(before.at.at, timer),
            )
            if waits and timer.earliest and set(expired.fired) <= set(edge.goals):
                yield f"nothing happens just before {by}", partial(before.just_before, timer)
            if timer in after.at.zone.timers:
                continue
            if not is_silent(expired) or not (waits or expired.after == after.at.at):
                yield f"the timer {name} stops with {by}", partial(after.listening, timer, expired)
            if not waits and timer.earliest > 1 and (back := self._way_back(edge.target, timer)):
                again = partial(before.restarting, timer, [step, *back])
                yield f"the timer {name} starts afresh after {by}", again

    def _try(self, node: int, name: str, make: Callable[[], Check]) -> None:
        self._tries[name] += 1
        if name not in self.made and self._tries[name] <= _MOST_TRIES:
            try:
                self._add(node, make(), [name])
            except NotHereError as why:
                self.unmade.setdefault(name, str(why))

    def _try_keeping(self, node: int, timer: Timer, steps: dict[str, PlannedStep]) -> None:
        """One check serves all the steps that must leave the timer alone."""
        while steps:
            names, why = list[str](), "another step comes first"
            try:
                check = self._from(node).part_way(timer)
                for name, step in steps.items():
                    with suppress(NotHereError):
                        later = check.then(*step)
                        if later.left(timer) == check.left(timer) and self._is_armed(later, timer):
                            check, names = later, [*names, name]
                self._add(node, check.timing(timer, "late"), names)
            except NotHereError as error:
                names, why = [], str(error)
            if not names:
                self.unmade |= dict.fromkeys(steps, why)
                return
            steps = {name: step for name, step in steps.items() if name not in names}

    def _add(self, node: int, check: Check, names: list[str]) -> None:
        if names:
            self._checks[node].append((check, names))
        for name in names:
            self.made.add(name)
            self.unmade.pop(name, None)

    def _from(self, node: int) -> Check:
        return Check(self._timed, self._graph.configurations[node])

    def _by(self, edge: Edge[Action]) -> str:
        return self._named(edge.goals)[0]

    def _is_armed(self, check: Check, timer: Timer) -> bool:
        """Whether it would do anything here, and was ever seen to."""
        outcomes = self._timed.untimed.expire(check.at.at, timer)
        return any(key in self._graph.covering_edges for each in outcomes for key in each.fired)

    def _restarts(self, before: Check, step: PlannedStep, timer: Timer) -> bool:
        with suppress(NotHereError):
            return before.then(waiting(1)).then(*step).left(timer) == timer.latest
        return False

    def _way_back(self, node: int, timer: Timer) -> list[PlannedStep]:
        """Inputs after which the timer runs again. A timer that was never stopped shows then."""
        graph = self._graph
        search = BreadthFirst(graph.known.__getitem__, [node], lambda e: not is_wait(e.action))
        found = search.nearest(
            lambda e: not is_wait(e.action) and timer in graph.configurations[e.target].zone.timers,
            _MOST_NODES_BACK,
        )
        return [(e.action, e.goals) for e in search.path_through(found[0])] if found else []


def _with_certainty(edges: list[Edge[Action]]) -> Iterator[tuple[Edge[Action], bool]]:
    """Each edge, and whether its action can lead nowhere else."""
    for _, group in groupby(edges, lambda edge: edge.action):
        alike = list(group)
        is_certain = len({edge.target for edge in alike}) == 1
        yield from ((edge, is_certain) for edge in alike)


def timed_suite(model: Model, *, effort: Effort, reset_cost: int, seed: int) -> Suite:
    found = explored(model).with_effort(effort)
    graph, named = found.graph.copy(), found if isinstance(model, ExploredModel) else model
    whole, legs = shows_everything(graph), _Legs(named, graph)
    tour = StateGraph(legs)
    BreadthFirst(
        tour.edges, [ROOT], lambda edge: graph.is_expanded(tour.configurations[edge.target].node)
    ).finish()
    exploration = Exploration(tour, limits_for(effort)._replace(search=_SEARCH))
    seen = set(tour.covering_edges)
    exploration.collect_paths(sorted(seen), seen)
    paths, _ = merged(Guide(exploration), reset_cost=reset_cost, seed=seed)
    monitor = Monitor(graph.semantics)
    tests = [followed(monitor, [a for edge in path for a in edge.action.actions]) for path in paths]
    met, no_end = exploration.paths.keys(), NO_WAY_TO_END if whole else "no way to end was found"
    never = "another step always comes first, or its guard never holds"
    missed = {
        name: no_end if name in seen else never if whole else "no way to it was found"
        for name in legs.ids.values()
        if name not in met
    }
    if named is found:  # it has no list of transitions to hold against those that were found
        missed |= never_enabled(model, found.graph, whole=whole)
    covered = [name for name in legs.ids.values() if name in met]
    goals = Goals(covered, unreachable=missed) if whole else Goals(covered, undecided=missed)
    unmade = legs.unmade | dict.fromkeys(sorted(legs.made - met), no_end)
    checks = Goals(sorted(legs.made & met), undecided=unmade)
    sentence = f"Covers {goals.share('transition')}"
    if named is found and not whole:
        sentence += f" that were found among {counted(found.graph.expanded, 'configuration')}"
    if any(checks):
        sentence += (
            f" and {checks.share('timer check')}, each of which waits out a timer that a step "
            "starts, restarts, leaves running or stops, or stops just short of its deadline"
        )
    sentence += provisos(tests, has_ids=graph.semantics.has_ids)
    sentence += (
        "; this holds if no timer beats an input that was planned before it, times are judged with "
        "a tolerance (by default 0.1 s on a real clock), and a pass says nothing about other "
        "paths, other values or inputs at other moments."
    )
    details = {**goals.as_json(), "checks": checks.as_json(), "reasons": goals.unmet | unmade}
    claim, notes = Guarantee(sentence, goals=goals), goals.notes() + checks.notes()
    return Suite(ListedTests(tests), "cover", claim, model, details=details, notes=notes)
