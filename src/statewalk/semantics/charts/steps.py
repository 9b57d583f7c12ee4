"""A statechart as a semantics: an action is an event, and its outcome a whole macrostep."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from math import inf
from typing import Any

from statewalk.algorithms.smt import Solver
from statewalk.model.chart import Statechart, members
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import Constant, Expression, names_in
from statewalk.model.outputs import QUIET, output_name, with_values
from statewalk.model.replies import Reply
from statewalk.model.semantics import Action, Options, Outcome, Semantics, Timer
from statewalk.semantics.charts.macrostep import (
    ChartConfiguration,
    Interpreter,
    Macrostep,
    NeverSettlesError,
)
from statewalk.semantics.data.arguments import FEW_VALUES, Arguments, CandidateRows
from statewalk.semantics.data.steps import every_action

# Each region with a condition of its own doubles the ways that one event can go.
_MOST_WAYS_TRIED = 64
_SOLVER_STEPS = 200_000


class ChartSemantics(Semantics[Action]):
    def __init__(self, chart: Statechart) -> None:
        self.chart, self.interpreter = chart, Interpreter(chart)
        self._candidates = cache(self._solved)
        self._places = {event: place for place, event in enumerate(chart.parameters)}
        self._inputs_of: list[set[str]] = [set() for _ in chart.states]
        for event in chart.parameters:
            for number in chart.takers(event):
                self._inputs_of[chart.transitions[number].source].add(event)
        self._timers = {name: Timer(Action(name), *window) for name, window in chart.timers.items()}
        self.outer_states = [state.name for state in chart.states]
        self.has_timers = bool(chart.timers)

    @cached_property
    def start(self) -> Macrostep:
        """With the simplest value for whatever it reads that only the adapter can know."""
        simplest = {name: Constant(each.simplest) for name, each in self.chart.arranged.items()}
        ways = self.interpreter.entering(0, simplest)
        if len({way.after for way in ways}) != 1:
            raise ModelError(
                "the chart can start in several ways" if ways else "the chart cannot start",
                where=Location(self.chart.origin.file),
                hint="A reset must have one result, with each variable inside its type.",
            )
        return ways[0]

    @cached_property
    def initial(self) -> ChartConfiguration:
        return self.start.after

    def events(self, at: ChartConfiguration) -> list[str]:
        """The inputs for which some active state has a transition."""
        events = {event for state in members(at.active) for event in self._inputs_of[state]}
        return sorted(events, key=self._places.__getitem__)

    def actions(self, at: ChartConfiguration) -> Options[Action]:
        """For each way that the guards can turn out, arguments that lead that way."""
        actions, whole = [], True
        for event in self.events(at):
            if not (parameters := self.domains(event)):
                actions.append(Action(event))
                continue
            ways = self.interpreter.react(at, event, {}, _MOST_WAYS_TRIED)
            rows: dict[tuple[Any, ...], None] = {}
            for way in ways.steps:
                found = self._candidates(event, way.condition)
                kept = names_in(*way.after.values)
                rows |= dict.fromkeys(found.rows if kept else found.rows[:1])
                few = all((parameters[name].size or inf) <= FEW_VALUES for name in kept)
                whole &= found.all_tried and few if kept else found.certain
            actions += [Action(event, dict(zip(parameters, row, strict=True))) for row in rows]
            whole &= ways.whole and ways.settles
        return Options(actions, whole)

    def step(self, at: ChartConfiguration, action: Action) -> list[Outcome]:
        parameters, given = self.domains(action.input), action.args
        if action.input not in self._places or given.keys() != parameters.keys():
            return []
        if not at.active & self.interpreter.listeners(action.input)[1]:
            return []
        if not all(given[name] in domain for name, domain in parameters.items()):
            return []
        try:
            ways = self._ways(at, action)
        except NeverSettlesError:
            if not given:
                raise
            return []  # such as conditions that contradict each other
        return [self.outcome(way) for way in ways if way.fired or self.chart.ignores]

    def timers(self, at: ChartConfiguration) -> list[Timer]:
        return [self._timers[name] for name in sorted(at.timers)]

    def expire(self, at: ChartConfiguration, timer: Timer) -> list[Outcome]:
        """No adapter arranges anything for a timer, so its conditions are the system's choice."""
        ways = self._ways(at, timer.action)
        for way in ways:
            for name in names_in(*way.after.values):
                message = f"a timer's step assigns {name!r}, which the chart does not define"
                raise ModelError(message, where=Location(self.chart.origin.file))
        return list(map(self.outcome, ways)) if any(way.fired for way in ways) else []

    def restarts(self, at: ChartConfiguration, action: Action, outcome: Outcome) -> list[Timer]:
        ways = (way for way in self._ways(at, action) if self.outcome(way) == outcome)
        return [self._timers[name] for way in ways for name in way.started]

    def _ways(self, at: ChartConfiguration, action: Action) -> list[Macrostep]:
        args = {name: Constant(value) for name, value in action.args.items()}
        steps, whole, _ = self.interpreter.react(at, action.input, args)
        if not whole:
            raise LimitError(
                f"the system has too many ways to take {action.input!r} to follow them all",
                where=Location(self.chart.origin.file),
                hint="Give transitions that are enabled together disjoint guards.",
            )
        return steps

    def outcome(self, way: Macrostep) -> Outcome:
        return Outcome(way.after, reply_of(way.replies), tuple({n: None for n, _ in way.fired}))

    def state(self, at: ChartConfiguration) -> str:
        """The active innermost states, in the order of the file."""
        return self.chart.names(at.active & self.chart.leaves)

    def active_states(self, at: ChartConfiguration) -> list[str]:
        return [self.chart.states[each].name for each in members(at.active)]

    def real_values(self, at: ChartConfiguration) -> dict[str, Any]:
        return dict(zip(self.chart.variables, map(_constant, at.values), strict=True))

    def variables(self, at: ChartConfiguration, *, live: bool = False) -> dict[str, str]:
        chart = self.chart
        shown = dict(zip(chart.variables, map(text_of, at.values), strict=True))
        for history, remembered in zip(chart.histories, at.history, strict=True):
            if remembered:
                shown[chart.states[history].name] = chart.names(remembered)
        return shown

    def values(self, at: ChartConfiguration) -> Sequence[Any]:
        inner = (at.active & children for children in self.chart.children if children)
        return [*map(_constant, at.values), *at.history, *inner]

    def domains(self, symbol: str) -> Mapping[str, Domain]:
        return self.chart.parameters.get(symbol, {})

    def alphabet(self) -> Sequence[Action]:
        chart = self.chart
        return list(every_action(chart.parameters, chart.parameters, Location(chart.origin.file)))

    @cached_property
    def _solver(self) -> Solver:
        return Solver(_SOLVER_STEPS)

    def _solved(self, event: str, condition: Expression) -> CandidateRows:
        domains = self.domains(event)
        return Arguments(domains, list(domains), condition, self._solver).rows(())


def reply_of(replies: Sequence[Reply]) -> str | None:
    """A macrostep's outputs in order. With none, any reply is accepted."""
    texts = [
        with_values(name, [output_name(_constant(each)) for each in fields])
        for name, fields in replies
    ]
    return ", ".join(text for text in texts if text != QUIET) or (QUIET if texts else None)


def _constant(value: object) -> Any:
    assert isinstance(value, Constant)
    return value.value
