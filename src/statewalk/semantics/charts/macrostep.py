"""The run-to-completion step of SCXML (W3C Recommendation of 2015, appendix D).

Values are expressions. Where all are constants this is an ordinary interpreter. Where some are
unknown, it follows each way that the guards can turn out, and gives the condition for each.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from statewalk.model.chart import (
    TOP,
    Block,
    Cancel,
    If,
    Raise,
    Start,
    Statechart,
    done_event,
    mask_of,
    members,
)
from statewalk.model.errors import Location, ModelError
from statewalk.model.expressions.evaluate import defined, substituted
from statewalk.model.expressions.tree import (
    FALSE,
    TRUE,
    Assignment,
    Constant,
    Expression,
    all_of,
    negated,
)
from statewalk.model.replies import Reply

MAX_MICROSTEPS = 2_000
MAX_WAYS = 2_000
# A loop with a choice on it has ever longer ways.
_MOST_FIRED_IN_ALL_WAYS = 50_000


class ChartConfiguration(NamedTuple):
    active: int
    history: tuple[int, ...]
    """What each history state remembers."""
    values: tuple[Expression, ...]
    timers: frozenset[str] = frozenset()


class Macrostep(NamedTuple):
    after: ChartConfiguration
    condition: Expression
    """On the unknown values, for the step to go this way."""
    replies: list[Reply]
    fired: list[tuple[int, int]]
    """Transitions in order, each with the states that were active just before."""
    blocked: list[int]
    """Transitions on the event itself whose guards were false."""
    started: set[str]
    """Timers that begin, or begin again."""


class Ways(NamedTuple):
    steps: list[Macrostep]
    whole: bool
    settles: bool = True
    """Whether every way that was tried came to rest."""


class NeverSettlesError(ModelError):
    pass


class _UndefinedError(Exception):
    """The step divides by zero, or a variable leaves its type."""


class Interpreter:
    def __init__(self, chart: Statechart) -> None:
        self.chart = chart
        self.listeners = cache(self._listeners)
        self.last = mask_of(
            n for n in members(chart.children[TOP]) if chart.states[n].kind == "final"
        )
        """The chart has ended once one of these is active."""
        self.finals = mask_of(n for n, state in enumerate(chart.states) if state.kind == "final")
        starts = tuple(Constant(each.initial) for each in chart.variables.values())
        self.before_start = ChartConfiguration(0, (0,) * len(chart.histories), starts)

    def entering(self, states: int, args: Mapping[str, Expression]) -> list[Macrostep]:
        """The ways to start the chart in these states, or with none in its initial ones."""
        return self._ways(self.before_start, states, args, None).steps

    def react(
        self,
        at: ChartConfiguration,
        event: str,
        args: Mapping[str, Expression],
        most: int | None = None,
    ) -> Ways:
        """Those ways come first in which the fewest guards on unknown values are true."""
        return Ways([], True) if at.active & self.last else self._ways(at, event, args, most)

    def _ways(
        self,
        at: ChartConfiguration,
        cause: str | int,
        args: Mapping[str, Expression],
        most: int | None,
    ) -> Ways:
        steps: list[Macrostep] = []
        waiting, settles, fired = deque[list[int]]([[]]), True, 0
        for _ in range(most or MAX_WAYS):
            run = _Run(self, at, args, waiting)
            try:
                with suppress(_UndefinedError):
                    steps.append(run.macrostep(cause))
            except NeverSettlesError:
                if not run.assumed:  # or else the values that lead here may not exist
                    raise
                settles = False
            if not waiting or (fired := fired + run.length) > _MOST_FIRED_IN_ALL_WAYS:
                break
        return Ways(steps, not waiting, settles)

    def _listeners(self, event: str | None) -> tuple[dict[int, list[int]], int]:
        """Each state's transitions on an event by rank, and the leaves that have or inherit any."""
        chart, own, heard = self.chart, dict[int, list[int]](), 0
        for number in chart.takers(event):
            own.setdefault(chart.transitions[number].source, []).append(number)
        for source, numbers in own.items():
            numbers.sort(key=lambda number: chart.transitions[number].rank)
            heard |= chart.below[source] | 1 << source
        return own, heard & chart.leaves


class _Run:
    """One way through a macrostep. It replays given choices, and queues any others."""

    def __init__(
        self,
        interpreter: Interpreter,
        at: ChartConfiguration,
        args: Mapping[str, Expression],
        waiting: deque[list[int]],
    ) -> None:
        self._interpreter = interpreter
        self._chart = chart = interpreter.chart
        self._active, self._timers = at.active, set(at.timers)
        self._history = dict(zip(chart.histories, at.history, strict=True))
        self._values = dict(zip(chart.variables, at.values, strict=True))
        self._args = args
        self._waiting, self._choices, self._made = waiting, waiting.popleft(), 0
        self._raised, self._queued = deque[str](), deque[str]()
        self.assumed: list[Expression] = []
        self._replies: list[Reply] = []
        self._fired: list[tuple[int, int]] = []
        self._blocked: list[int] = []
        self._started: set[str] = set()

    @property
    def length(self) -> int:
        return len(self._fired)

    def macrostep(self, cause: str | int) -> Macrostep:
        if isinstance(cause, int):
            self._enter([(None, cause)])
        else:
            self._timers.discard(cause)
            self._microstep(self._selected(cause))
        blocked = list(self._blocked)
        self._settle()
        if self._active & self._interpreter.last:
            self._timers.clear()
        history, values = tuple(self._history.values()), tuple(self._values.values())
        after = ChartConfiguration(self._active, history, values, frozenset(self._timers))
        started = self._started & self._timers
        return Macrostep(after, all_of(self.assumed), self._replies, self._fired, blocked, started)

    def _settle(self) -> None:
        transitions = self._chart.transitions
        for _ in range(MAX_MICROSTEPS):
            if self._active & self._interpreter.last:
                return
            if selected := self._selected(None):
                before = dict(self._values)
                self._microstep(selected)
                # As in XState, one that changes nothing is not taken for ever.
                if before != self._values or any(transitions[n].targets for n in selected):
                    continue
            if not (events := self._raised or self._queued):
                return
            self._microstep(self._selected(events.popleft()))
        last = self._fired[-1][0]
        raise NeverSettlesError(
            f"the chart never comes to rest: {self._chart.describe(last)} is still being taken "
            f"after {MAX_MICROSTEPS:,} steps with no input",
            where=Location(self._chart.origin.file, transitions[last].line or None),
            hint="Give a transition on that loop an event, a delay, or a guard that ends it.",
        )

    def _selected(self, event: str | None) -> list[int]:
        """For each active leaf, the enabled transition of the innermost state that has one."""
        chart, (own, heard) = self._chart, self._interpreter.listeners(event)
        asked: set[int] = set()
        found: list[int] = []
        for state in members(self._active & heard):
            while state >= TOP and state not in asked:
                asked.add(state)
                if state in own and (enabled := self._enabled(own[state])) is not None:
                    found.append(enabled)
                    if event is not None and not chart.scxml:
                        asked.update(members(chart.above[state]))
                    break
                state = chart.states[state].parent
        if len(found) < 2:
            return found
        if event is not None and not chart.scxml:
            sources = mask_of(chart.transitions[each].source for each in found)
            found = [n for n in found if not chart.below[chart.transitions[n].source] & sources]
        return self._without_conflicts(found)

    def _enabled(self, numbers: list[int]) -> int | None:
        transitions, enabled = self._chart.transitions, list[int]()
        for number in numbers:
            if enabled and transitions[number].rank > transitions[enabled[0]].rank:
                break
            (enabled if self._holds(transitions[number].guard) else self._blocked).append(number)
        return enabled[self._choice(len(enabled))] if enabled else None

    def _without_conflicts(self, numbers: list[int]) -> list[int]:
        """Of two that leave the same state, the inner one is kept, or else the earlier."""
        chart, kept = self._chart, dict[int, int]()
        for number in numbers:
            exits, outer = self._exits(number), chart.above[chart.transitions[number].source]
            rivals = [other for other, theirs in kept.items() if exits & theirs]
            if all(outer >> chart.transitions[other].source & 1 for other in rivals):
                kept = {each: kept[each] for each in kept if each not in rivals} | {number: exits}
        return list(kept)

    def _domain(self, number: int) -> int:
        transition = self._chart.transitions[number]
        return self._chart.domain(transition, self._effective(transition.targets))

    def _exits(self, number: int) -> int:
        if not self._chart.transitions[number].targets:
            return 0
        return self._chart.below[self._domain(number)] & self._active

    def _effective(self, targets: tuple[int, ...], defaults: set[int] | None = None) -> int:
        """Targets with what history states stand for. `defaults` gets those that know nothing."""
        mask = 0
        for target in targets:
            if target not in self._history:
                mask |= 1 << target
            elif self._history[target]:
                mask |= self._history[target]
            else:
                if defaults is not None:
                    defaults.add(target)
                mask |= self._effective(self._chart.states[target].initial, defaults)
        return mask

    def _microstep(self, numbers: list[int]) -> None:
        chart = self._chart
        self._fired += [(number, self._active) for number in numbers]
        domains = {n: self._domain(n) for n in numbers if chart.transitions[n].targets}
        exits = 0
        for domain in domains.values():
            exits |= chart.below[domain] & self._active
        for history in self._history:
            _, parent, kind, *_ = chart.states[history]
            if exits >> parent & 1:
                deep = chart.below[parent] & chart.leaves
                kept = chart.children[parent] if kind == "history" else deep
                self._history[history] = kept & self._active
        for state in reversed(list(members(exits))):
            self._execute(chart.states[state].exit)
            self._active ^= 1 << state
        for number in numbers:
            self._execute(chart.transitions[number].actions)
        self._enter(
            [(domain, mask_of(chart.transitions[n].targets)) for n, domain in domains.items()]
        )

    def _enter(self, moves: list[tuple[int | None, int]]) -> None:
        """Enter each set of targets, from its domain or from outside the chart."""
        chart, defaults = self._chart, set[int]()

        def down_to(targets: tuple[int, ...], holder: int) -> int:
            mask = self._effective(targets, defaults)
            for target in members(mask):
                mask |= chart.above[target]
            return mask & chart.below[holder]

        entered = pending = 0
        for domain, targets in moves:
            entered |= down_to(tuple(members(targets)), domain or TOP) | (domain is None) << TOP
            pending |= entered | 1 << (domain or TOP)
        while pending:
            state = next(members(pending))
            more = chart.children[state] & ~entered if chart.is_parallel(state) else 0
            if chart.children[state] and not (more or chart.children[state] & entered):
                defaults.add(state)
                more = down_to(chart.states[state].initial, state)
            entered, pending = entered | more, (pending | more) ^ 1 << state
        for state in members(entered):
            self._active |= 1 << state
            self._execute(chart.states[state].entry)
            for each in sorted(defaults):
                if state == (chart.states[each].parent if each in self._history else each):
                    self._execute(chart.states[each].on_initial)
            if chart.states[state].kind == "final":
                self._raised += map(done_event, self._completed(chart.states[state].parent))

    def _completed(self, state: int) -> Iterator[str]:
        """A state whose final child was entered, and the parallel ones that it completes."""
        states = self._chart.states
        while state != TOP and self._is_done(state):
            yield states[state].name
            if not self._chart.is_parallel(state := states[state].parent):
                return

    def _is_done(self, state: int) -> bool:
        children, ended = self._chart.children[state], self._active & self._interpreter.finals
        if self._chart.is_parallel(state):
            return all(map(self._is_done, members(children & ~ended)))
        return bool(children & ended)

    def _execute(self, block: Block) -> None:
        for statement in block:
            match statement:
                case Assignment(variable, written):
                    value = self._values[variable] = self._checked(written)
                    self._require(self._chart.variables[variable].domain.holds(value))
                case Reply(name, fields):
                    values = (self._checked(x) for x in fields if isinstance(x, Expression))
                    self._replies.append(Reply(name, tuple(values)))
                case Raise(event, queued):
                    (self._queued if queued else self._raised).append(event)
                case Start(event):
                    self._timers.add(event)
                    self._started.add(event)
                case Cancel(event):
                    self._timers.discard(event)
                case If(condition, then, otherwise):
                    self._execute(then if self._holds(condition) else otherwise)

    def _value(self, expression: Expression) -> Expression:
        watched = self._chart.watched.items()
        active = {name: TRUE if self._active >> state & 1 else FALSE for name, state in watched}
        return substituted(expression, {**self._args, **self._values, **active})

    def _checked(self, expression: Expression) -> Expression:
        self._require(defined(value := self._value(expression)))
        return value

    def _require(self, condition: Expression) -> None:
        if condition == FALSE:
            raise _UndefinedError
        if condition != TRUE:
            self.assumed.append(condition)

    def _holds(self, guard: Expression) -> bool:
        if guard is TRUE:
            return True
        if isinstance(value := self._value(guard), Constant):
            return bool(value.value)
        if value not in self.assumed and negated(value) not in self.assumed:
            self.assumed.append(value if self._choice(2) else negated(value))
        return value in self.assumed

    def _choice(self, count: int) -> int:
        if count == 1:
            return 0
        if self._made == len(self._choices):
            self._waiting += ([*self._choices, other] for other in range(1, count))
            self._choices.append(0)
        self._made += 1
        return self._choices[self._made - 1]
