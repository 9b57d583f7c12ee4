"""Where the states and transitions that a reader finds become a statechart."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from statewalk.formats.machines.charts.scripts import DraftStatement, Scripts, Set, When
from statewalk.model.chart import (
    TOP,
    Block,
    Cancel,
    If,
    Raise,
    Reach,
    Start,
    State,
    Statechart,
    StateKind,
    Statement,
    Transition,
    done_event,
    mask_of,
)
from statewalk.model.effects import Variable
from statewalk.model.errors import LimitError, Location, ModelError, did_you_mean
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE, Assignment, Expression
from statewalk.model.kinds import Model
from statewalk.model.machine import Origin
from statewalk.model.properties import Property
from statewalk.model.times import Window
from statewalk.model.words import counted, listed
from statewalk.semantics.charts.flattening import is_flat, table_of
from statewalk.semantics.charts.influence import Influence
from statewalk.semantics.charts.macrostep import Interpreter
from statewalk.semantics.charts.model import ChartModel

MAX_DEPTH = 100
MAX_STATES = 10_000
MAX_TRANSITIONS = 100_000

ANY_STATE = "*"
"""The name of the top state, whose transitions every state inherits."""
OTHER_EVENT = "other"


@dataclass(eq=False)
class DraftState:
    name: str
    parent: "DraftState | None"
    kind: StateKind = "state"
    line: int = 0
    initial: list[str] = field(default_factory=list)
    on_initial: list[DraftStatement] = field(default_factory=list)
    entry: list[DraftStatement] = field(default_factory=list)
    exit: list[DraftStatement] = field(default_factory=list)
    children: list["DraftState"] = field(default_factory=list)

    def tree(self) -> Iterator["DraftState"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


@dataclass(eq=False)
class DraftTransition:
    """A `Transition` with states by name, and its guard and actions as they are written."""

    source: str
    events: Sequence[str]
    targets: Sequence[str]
    line: int
    condition: str = ""
    actions: list[DraftStatement] = field(default_factory=list)
    prefixes: Sequence[str] = ()
    reach: Reach = "external"
    rank: int | None = None
    """By default, its place in the file."""
    trigger: str | None = None
    guard: Expression | None = None
    """Its condition, if the reader has parsed that itself."""
    id: str | None = None
    tags: Sequence[str] = ()


class ChartBuilder:
    def __init__(self, name: str, file: str) -> None:
        self.name, self.file = name, file
        self.top = DraftState(ANY_STATE, None)
        self.nodes = {ANY_STATE: self.top}
        self.aliases: dict[str, str] = {}
        """Other names by which `In` may ask for states."""
        self.arrows: list[DraftTransition] = []
        self.otherwise: DraftTransition | None = None
        """Taken on any input for which no transition is enabled."""
        self.scripts = Scripts({})
        self.constants: Mapping[str, Value] = {}
        self.properties: tuple[Property, ...] = ()
        self.variables: dict[str, Variable] = {}
        self.inputs: dict[str, Mapping[str, Domain]] = {}
        """Those that are declared, with their parameters."""
        self.timers: dict[str, Window] = {}
        self.callbacks: dict[str, None] = {}
        self.notes: list[str] = []
        self.scxml, self.ignores = False, True
        self._start: str | None = None
        self._invoked: dict[str, None] = {}

    def error(self, line: int, message: str, hint: str = "") -> ModelError:
        return ModelError(message, where=Location(self.file, line or None), hint=hint)

    def state(
        self, name: str, parent: DraftState, kind: StateKind = "state", *, line: int
    ) -> DraftState:
        if name in self.nodes:
            message = f"the state {name!r} is already defined on line {self.nodes[name].line}"
            raise self.error(line, message, "Give each state a name of its own.")
        if parent.kind not in ("state", "parallel"):
            raise self.error(
                line, f"{parent.name!r} is a {parent.kind} state, and can hold no other"
            )
        node = self.nodes[name] = DraftState(name, parent, kind, line)
        parent.children.append(node)
        self._refuse_past(MAX_STATES, len(self.nodes) - 1, "states", line)
        holder, depth = parent, 1
        while holder.parent:
            holder, depth = holder.parent, depth + 1
        self._refuse_past(MAX_DEPTH, depth, "levels of states", line)
        return node

    def add(self, arrow: DraftTransition) -> None:
        self.arrows.append(arrow)
        self._refuse_past(MAX_TRANSITIONS, len(self.arrows), "transitions", arrow.line)

    def after(self, source: str, window: Window, line: int) -> str:
        """The event that comes within a window after a state is entered, unless it is left."""
        node, event = self._node(source, line), f"after {window} in {source}"
        if event not in self.timers:
            self.timers[event] = window
            node.entry.append(Start(event))
            node.exit.append(Cancel(event))
        return event

    def variable(self, name: str, initial: Value | None) -> None:
        """With no `initial` value that can be read, it is left to the adapter."""
        if initial is not None:
            self.variables[name] = Variable(Domain(type(initial)), initial)

    def invoked(self, service: str) -> None:
        self._invoked[service] = None

    def initial(self, state: str) -> Self:
        self._start = state
        return self

    def build(self) -> Model:
        """A plain machine if the chart is no more than one."""
        chart = self.chart()
        return table_of(chart).build() if is_flat(chart) else ChartModel(chart)

    def chart(self) -> Statechart:
        if not self.arrows:
            raise self.error(0, "the model has no transitions")
        if self._start is not None:
            self.top.initial = [self._start]
        self._keep_readable_variables()
        nodes = list(self.top.tree())
        numbers = {node.name: number for number, node in enumerate(nodes)}

        def number(name: str, line: int) -> int:
            return numbers[self._node(name, line).name]

        chart = Statechart(
            self.name,
            tuple(self._state(node, number) for node in nodes),
            tuple(self._transition(rank, each, number) for rank, each in enumerate(self.arrows)),
            {},
            self.variables,
            {name: number(self.aliases.get(x, x), 0) for name, x in self.scripts.watched.items()},
            self.timers,
            self.scxml,
            self.ignores,
            self.scripts.arranged,
        )
        self._refuse_wrong_targets(chart)
        parameters = self._parameters(chart)
        if self.otherwise:
            last = self._transition(len(self.arrows), self.otherwise, number)
            last = last._replace(events=tuple(parameters))
            chart = replace(chart, transitions=(*chart.transitions, last))
        origin = Origin(
            self.file,
            notes=(*dict.fromkeys(self.notes), *self._notes(chart, parameters)),
            properties=self.properties,
        )
        return replace(chart, parameters=parameters, constants=self.constants, origin=origin)

    def _node(self, name: str, line: int) -> DraftState:
        if name not in self.nodes:
            hint = did_you_mean(name, list(self.nodes)[1:])
            raise self.error(line, f"the chart has no state {name!r}", hint)
        return self.nodes[name]

    def _state(self, node: DraftState, number: Callable[[str, int], int]) -> State:
        initial = node.initial
        holder = node.parent if node.parent and "history" in node.kind else node
        inner = [each.name for each in holder.children if "history" not in each.kind]
        if not initial and holder.kind == "parallel":
            initial = inner if holder is not node else []
        elif not initial:
            initial = [each for each in holder.initial if each in inner] or inner[:1]
        return State(
            node.name,
            number(node.parent.name, 0) if node.parent else -1,
            node.kind,
            tuple(number(each, node.line) for each in initial),
            self._block(node.on_initial, node.line),
            self._block(node.entry, node.line),
            self._block(node.exit, node.line),
            node.line,
        )

    def _transition(
        self, rank: int, arrow: DraftTransition, number: Callable[[str, int], int]
    ) -> Transition:
        guard = arrow.guard or (self.scripts.guard(arrow.condition) if arrow.condition else TRUE)
        return Transition(
            number(arrow.source, arrow.line),
            tuple(arrow.events),
            tuple(arrow.prefixes),
            tuple(number(each, arrow.line) for each in arrow.targets),
            TRUE if guard == TRUE else guard,
            self._block(arrow.actions, arrow.line),
            arrow.reach,
            rank if arrow.rank is None else arrow.rank,
            " ".join(arrow.events) if arrow.trigger is None else arrow.trigger,
            " ".join(arrow.condition.split()),
            arrow.line,
            arrow.id,
            tuple(arrow.tags),
        )

    def _block(self, written: Iterable[DraftStatement], line: int) -> Block:
        block: list[Statement] = []
        for each in written:
            if isinstance(each, When):
                then, otherwise = self._block(each.then, line), self._block(each.otherwise, line)
                if then or otherwise:
                    block.append(If(self.scripts.guard(each.condition), then, otherwise))
            elif not isinstance(each, Set):
                block.append(each)
            elif each.variable in self.variables:
                kind = self.variables[each.variable].domain.kind
                value = self.scripts.value(each.value or "", kind).expression
                block.append(Assignment(each.variable, value))
        return tuple(block)

    def _keep_readable_variables(self) -> None:
        """A variable is followed only if every assignment to it can be."""
        blocks = [each.actions for each in self.arrows]
        for node in self.nodes.values():
            blocks += node.on_initial, node.entry, node.exit
        assignments, lost = [each for block in blocks for each in _sets(block)], True
        while lost:
            lost = False
            for variable, value in assignments:
                if variable in self.variables and not self._is_readable(variable, value):
                    del self.variables[variable]
                    self.notes.append(
                        f"An assignment to {variable!r} is outside what statewalk reads, so its "
                        "value is not followed."
                    )
                    lost = True
        self.scripts.known |= {name: each.domain for name, each in self.variables.items()}

    def _is_readable(self, variable: str, value: str | None) -> bool:
        domains = {name: each.domain for name, each in self.variables.items()}
        with suppress(ModelError):
            self.scripts.fresh(domains).value(value or "", domains[variable].kind)
            return True
        return False

    def _refuse_wrong_targets(self, chart: Statechart) -> None:
        lists = [(each.targets, each.line) for each in chart.transitions]
        for number, state in enumerate(chart.states):
            remembers = "history" in state.kind
            holder = state.parent if remembers else number
            for target in state.initial:
                if not chart.below[holder] >> target & 1 or (
                    remembers and target in chart.histories
                ):
                    name, outer = chart.states[target].name, chart.states[holder].name
                    message = f"{state.name!r} cannot start in {name!r}: no state inside {outer!r}"
                    raise self.error(state.line, message)
            if remembers and not state.initial:
                raise self.error(state.line, f"{state.name!r} is the history of no states")
            lists.append((state.initial, state.line))
        for targets, line in lists:
            for pair in chart.exclusive_pairs(targets):
                names = chart.names(mask_of(pair))
                message = f"the targets ({names}) are not in different regions of one state"
                raise self.error(line, message)
        if not chart.children[TOP]:
            raise self.error(0, "the chart has no states")
        for name, count in Counter(each.id for each in chart.transitions if each.id).items():
            if count > 1:
                line = max(each.line for each in chart.transitions if each.id == name)
                raise self.error(line, f"the id {name!r} is already used")

    def _parameters(self, chart: Statechart) -> dict[str, Mapping[str, Domain]]:
        """The inputs are the events that the chart takes, and does not cause itself."""
        own = {each.event for each in chart.statements() if isinstance(each, Raise | Start)}
        own |= {done_event(name) for name in self.nodes} | {"done.state"}
        events = dict.fromkeys(self.inputs)
        for each in chart.transitions:
            named = [*each.events, *[OTHER_EVENT] * ("" in each.prefixes)]
            events |= dict.fromkeys(event for event in named if event not in own)
        parameters = {event: dict(self.inputs.get(event, {})) for event in events}
        if chart.arranged:
            influence = Influence(chart)
            for event, given in parameters.items():
                read = influence.names_read(event)
                given |= {name: each for name, each in chart.arranged.items() if name in read}
        return dict(parameters)

    def _notes(
        self, chart: Statechart, parameters: Mapping[str, Mapping[str, Domain]]
    ) -> Iterator[str]:
        arranged = self.scripts.arranged
        for event, own in parameters.items():
            if names := [name for name in own if name in arranged]:
                call = f"{event}({', '.join(f'{name}=...' for name in names)})"
                yield (
                    f"The chart does not define {listed([repr(name) for name in arranged])}, so "
                    f"the adapter arranges what each test asks for, as in {call}."
                )
                break
        if arranged and any(way.condition != TRUE for way in Interpreter(chart).entering(0, {})):
            yield "As the chart starts, whatever it does not define is taken to be false or zero."
        if self._invoked:
            yield (
                f"What the chart invokes ({listed(list(self._invoked))}) is not run. The events "
                "that come from it are inputs, which the adapter brings about."
            )
        if self.callbacks:
            yield callbacks_note(list(self.callbacks))

    def _refuse_past(self, limit: int, count: int, what: str, line: int) -> None:
        if count > limit:
            message = f"the chart is past the limit of {limit:,} {what}"
            raise LimitError(message, where=Location(self.file, line or None))


def callbacks_note(names: Sequence[str]) -> str:
    return (
        f"The chart names {counted(len(names), 'callback')} ({listed(names)}). A callback is no "
        "output, and is not checked."
    )


def _sets(block: Iterable[DraftStatement]) -> Iterator[Set]:
    for each in block:
        if isinstance(each, Set):
            yield each
        elif isinstance(each, When):
            yield from _sets([*each.then, *each.otherwise])
