"""The model file's statecharts: states inside states, and what entering and leaving them does."""

from collections.abc import Iterator
from pathlib import Path

from statewalk.formats.machines.charts.builder import (
    ANY_STATE,
    ChartBuilder,
    DraftState,
    DraftTransition,
)
from statewalk.formats.machines.charts.scripts import DraftStatement
from statewalk.formats.machines.labels import listed_names
from statewalk.formats.machines.yaml.data import read_declarations, read_parameters
from statewalk.formats.text.yaml_tree import Node
from statewalk.model.builder import ModelBuilder
from statewalk.model.chart import Raise, StateKind
from statewalk.model.data_model import DataModel, with_no_data
from statewalk.model.effects import Rule, effect_of
from statewalk.model.errors import did_you_mean, errors_at
from statewalk.model.expressions.evaluate import false_if_undefined
from statewalk.model.expressions.parse import parse_assignments, parse_expression
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.tree import Assignment, Expression
from statewalk.model.replies import Reply, parse_replies
from statewalk.model.times import window_of

_MODEL_KEYS = (
    *("name", "description", "initial", "type", "states", "inputs", "transitions", "otherwise"),
    *("variables", "constants", "invariants", "rules"),
)
STATE_KEYS = ("type", "initial", "states", "entry", "exit", "output", "description")
_ACTION_KEYS = ("do", "output", "raise")
_TRANSITION_KEYS = (
    "from",
    "input",
    "after",
    "to",
    "when",
    *_ACTION_KEYS,
    "id",
    "tags",
    "description",
)
_KINDS: tuple[StateKind, ...] = ("parallel", "final", "history", "deep history")


def chart_from_tree(root: Node) -> ChartBuilder:
    for key, value in root.entries("the model").items():
        if key.lower() == "final":
            hint = "Give the state `type: final`, or leave this out."
            raise value.error("a test of a statechart may end anywhere, so it has no 'final'", hint)
    return _Reader(
        root.fields("a statechart", _MODEL_KEYS, required=["states", "transitions"])
    ).read()


class _Reader:
    def __init__(self, fields: dict[str, Node]) -> None:
        self._fields, file = fields, fields["states"].file
        name = fields["name"].text("'name'") if "name" in fields else Path(file).stem
        self._chart = chart = ChartBuilder(name, file)
        declarations = ModelBuilder(file=file).transition("state", "input", "state")
        read_declarations(fields, declarations)
        if (inputs := fields.get("inputs")) and isinstance(inputs.value, dict):
            for name, node in inputs.value.items():
                chart.inputs[name] = parameters = read_parameters(node, name)
                declarations.input(name, parameters=parameters, line=node.key_line)
        elif inputs:
            chart.inputs = {name: {} for name in inputs.texts("'inputs'")}
        built = declarations.build()
        self._data = built if isinstance(built, DataModel) else with_no_data(built.control)
        chart.variables, chart.ignores = dict(self._data.variables), False
        chart.constants, chart.properties = self._data.constants, built.origin.properties

    def read(self) -> ChartBuilder:
        chart, fields = self._chart, self._fields
        chart.top.kind = _kind(fields)
        self._fill(chart.top, fields)
        for node in fields["transitions"].items("'transitions'"):
            self._transition(node, node.fields("a transition", _TRANSITION_KEYS, required=["from"]))
        if rest := fields.get("otherwise"):
            own = rest.fields("'otherwise'", ("output", "to"))
            targets = own["to"].texts("'to'") if "to" in own else []
            chart.otherwise = DraftTransition(
                ANY_STATE, [], targets, rest.line, trigger="otherwise"
            )
            chart.otherwise.actions = self._actions(own, None)
        return chart

    def _fill(self, state: DraftState, fields: dict[str, Node]) -> None:
        chart = self._chart
        state.initial = fields["initial"].texts("'initial'") if "initial" in fields else []
        state.line = fields["initial"].line if state is chart.top and state.initial else state.line
        state.entry += self._on("entry", fields)
        state.entry += self._actions({key: fields[key] for key in fields.keys() & {"output"}}, None)
        state.exit += self._on("exit", fields)
        if (inner := fields.get("states")) and not isinstance(inner.value, dict):
            for item in inner.items("'states'"):
                chart.state(item.text("a state"), state, line=item.line)
        elif inner:
            for name, node in inner.entries("'states'").items():
                own = node.fields(f"state {name!r}", STATE_KEYS)
                self._fill(chart.state(name, state, _kind(own), line=node.key_line), own)

    def _on(self, key: str, fields: dict[str, Node]) -> list[DraftStatement]:
        if (node := fields.get(key)) and isinstance(node.value, dict):
            return self._actions(node.fields(repr(key), _ACTION_KEYS), None)
        for name in node.texts(repr(key)) if node else ():
            if "=" in name and node:
                raise node.error(f"{name!r} is no callback's name", f"Write {key}: {{do: {name}}}.")
            self._chart.callbacks[name] = None
        return []

    def _transition(self, node: Node, fields: dict[str, Node]) -> None:
        chart = self._chart
        texts = {key: each.texts(repr(key)) for key, each in fields.items() if key != "output"}
        if "after" in fields and "input" in fields:
            raise node.error("a transition has both 'input' and 'after'", "Write two transitions.")
        sources, events = texts["from"], texts.get("input") or [""]
        condition = fields["when"].text("'when'") if "when" in fields else ""
        for source, event in ((source, event) for source in sources for event in events):
            arrow = DraftTransition(
                source, [event] * bool(event), texts.get("to", []), node.line, condition
            )
            with errors_at(node.where):
                if "after" in fields:
                    window = window_of("..".join(texts["after"]))
                    arrow.events = [chart.after(source, window, node.line)]
                    arrow.trigger = f"after {window}"
                if condition:
                    written = parse_expression(chart.scripts.with_states_named(condition))
                    arrow.guard = false_if_undefined(self._scope(event).resolved(written, bool))
            arrow.actions, arrow.rank = self._actions(fields, event), 0
            arrow.tags = [tag for each in texts.get("tags", ()) for tag in listed_names(each)]
            if "id" in fields:
                arrow.id = fields["id"].text("'id'") + f"@{source}" * (len(sources) > 1)
                arrow.id += f"@{event}" * (len(events) > 1)
            chart.add(arrow)

    def _scope(self, event: str | None) -> Scope:
        return Scope(self._data.domains(event) | self._chart.scripts.known, self._data.constants)

    def _actions(self, fields: dict[str, Node], event: str | None) -> list[DraftStatement]:
        actions: list[DraftStatement] = []
        variables, named = self._data.variables, self._chart.scripts.with_states_named
        for text in fields["do"].texts("'do'") if "do" in fields else ():
            with errors_at(fields["do"].where):
                assignments, scope = parse_assignments(named(text)), self._scope(event)
                effect_of(Rule(assignments=assignments), None, variables, scope)  # checks them
                actions += (Assignment(name, scope.resolved(value)) for name, value in assignments)
        if output := fields.get("output"):
            for text in output.texts("'output'") or [output.text("'output'")]:
                with errors_at(output.where):
                    actions += self._replies(output, text, self._scope(event))
        return [
            *actions,
            *map(Raise, fields["raise"].texts("'raise'") if "raise" in fields else ()),
        ]

    def _replies(self, node: Node, text: str, scope: Scope) -> Iterator[Reply]:
        for name, fields in [Reply(text)] if self._data.plain_outputs else parse_replies(text):
            values = tuple(scope.resolved(each) for each in fields if isinstance(each, Expression))
            if len(values) < len(fields):
                raise node.error("an output of a statechart cannot ignore or capture a value")
            yield Reply(name, values)


def _kind(fields: dict[str, Node]) -> StateKind:
    if "type" not in fields:
        return "state"
    written = " ".join(fields["type"].text("'type'").lower().replace("_", " ").split())
    for kind in _KINDS:
        if kind == written:
            return kind
    raise fields["type"].error(f"{written!r} is no type of state", did_you_mean(written, _KINDS))
