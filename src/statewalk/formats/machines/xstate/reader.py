"""Reads an XState machine's configuration as JSON, of version 4 or 5, or as `toJSON` gives it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from statewalk.formats.machines.charts.builder import (
    ChartBuilder,
    DraftState,
    DraftTransition,
)
from statewalk.formats.machines.charts.scripts import DraftStatement, Set
from statewalk.formats.machines.xstate.markup import chart_of_markup
from statewalk.formats.text import yaml_tree
from statewalk.formats.text.json_text import parse_json
from statewalk.model.chart import Raise, StateKind, done_event
from statewalk.model.errors import ModelError, did_you_mean
from statewalk.model.times import window_of

Json = yaml_tree.Node

_KINDS: dict[str, StateKind] = {"parallel": "parallel", "final": "final", "history": "history"}
_READ = {"type", "initial", "states", "on", "always", "after", "ondone", "entry", "exit", "invoke"}
_READ |= {"id", "history", "target", "onentry", "onexit", "parallel", "context"}
_WITHOUT_BEHAVIOUR = {
    *("key", "order", "version", "meta", "description", "tags", "transitions", "output", "data"),
    *("types", "schema", "schemas", "tstypes", "predictableactionarguments", "activities"),
    *("preserveactionorder", "strict", "$schema"),
}
_SURROGATES = re.compile(r"(?i)(?<!\\)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}")
_EXPRESSION = re.compile(r"(?s)\s*\{\{(.*)\}\}\s*")
_DONE = re.compile(r"(?:xstate\.)?done\.state\.(.+)")
_AFTER = re.compile(r"xstate\.after[.(]([^.)]+)\)?[.#].*")


def read_xstate_model(text: str, file: str) -> ChartBuilder:
    parse_json(text, file)  # for JSON's own errors; only the YAML parser keeps lines
    plain = _SURROGATES.sub(lambda pair: json.loads(f'"{pair[0]}"'), text).replace("\t", " ")
    root = yaml_tree.parse_yaml(plain, file)
    if isinstance(root.entries("the machine").get("states", root).value, list):
        return chart_of_markup(root)
    version_4 = bool(re.search(r'"(?:cond|internal|predictableActionArguments)"\s*:', text))
    return _Reader(root, version_4).read()


def _fields(value: Json, what: str) -> dict[str, Json]:
    """Without the keys that are null."""
    return {key: each for key, each in value.entries(what).items() if not _is(each, "null")}


def _is(value: Json | None, word: str) -> bool:
    return value is not None and value.value == word and not value.quoted


def _each(value: Json | None) -> list[Json]:
    return [] if value is None else value.value if isinstance(value.value, list) else [value]


class _Reader:
    def __init__(self, root: Json, version_4: bool) -> None:
        self._root, self._version_4 = root, version_4
        name = _fields(root, "the machine").get("id")
        self._chart = ChartBuilder(name.text("'id'") if name else Path(root.file).stem, root.file)
        self._ids: dict[str, DraftState] = {}
        self._keys: dict[tuple[DraftState, str], DraftState] = {}
        self._states: list[tuple[DraftState, dict[str, Json]]] = []
        self._assigned: set[str] = set()

    def read(self) -> ChartBuilder:
        chart, fields = self._chart, _fields(self._root, "the machine")
        chart.top.kind = self._kind(fields)
        self._ids[chart.name] = self._ids["(machine)"] = chart.top
        self._declare(chart.top, fields)
        chart.aliases = {f"#{id}": node.name for id, node in self._ids.items()}
        if "order" in fields:
            chart.notes.append(
                "XState's toJSON leaves out `always` transitions, context and history's defaults. "
                "If the machine has any, save JSON.stringify(machine.config) instead."
            )
        context = fields.get("context")
        for name, value in (
            context.value.items() if context and isinstance(context.value, dict) else ()
        ):
            chart.variable(name, chart.scripts.constant(self._script(value) or ""))
        for node, own in self._states:
            self._fill(node, own)
        for name in chart.variables.keys() - self._assigned:
            del chart.variables[name]  # a named action may change it
        return chart

    def _kind(self, fields: dict[str, Json]) -> StateKind:
        written = fields["type"].text("'type'") if "type" in fields else ""
        if written not in ("", "atomic", "compound", *_KINDS):
            raise fields["type"].error(
                f"{written!r} is no type of state", did_you_mean(written, _KINDS)
            )
        if "history" in fields and not _is(fields["history"], "false"):
            return "deep history" if fields["history"].value == "deep" else "history"
        return "parallel" if _is(fields.get("parallel"), "true") else _KINDS.get(written, "state")

    def _declare(self, node: DraftState, fields: dict[str, Json]) -> None:
        self._states.append((node, fields))
        if "id" in fields:
            self._ids[fields["id"].text("'id'")] = node
        for key, value in (
            _fields(fields["states"], "'states'").items() if "states" in fields else ()
        ):
            own, name = (
                _fields(value, f"state {key!r}"),
                f"{node.name}.{key}" if node.parent else key,
            )
            child = self._chart.state(name, node, self._kind(own), line=value.key_line)
            self._keys[node, key] = self._ids[f"{self._chart.name}.{name}"] = child
            self._declare(child, own)
        for key, value in fields.items():
            if key.lower() not in _READ | _WITHOUT_BEHAVIOUR:
                self._chart.notes.append(f"The key {key!r} on line {value.key_line} is left out.")

    def _fill(self, node: DraftState, fields: dict[str, Json]) -> None:
        chart = self._chart
        handlers = _fields(fields["on"], "'on'") if "on" in fields else {}
        entry = _each(fields.get("entry") or fields.get("onEntry"))
        # `toJSON` shows each delay as an event, and as one more entry action that raises it.
        delays = sum(bool(_AFTER.fullmatch(event)) for event in handlers)
        for action in entry[: max(0, len(entry) - delays)]:
            node.entry += self._action(action)
        node.exit += self._actions(fields.get("exit") or fields.get("onExit"))
        if initial := fields.get("target" if "history" in node.kind else "initial"):
            own = (
                _fields(initial, "'initial'")
                if isinstance(initial.value, dict)
                else {"target": initial}
            )
            holder = node.parent if "history" in node.kind else node
            node.initial = [self._found(x, holder, node).name for x in _each(own.get("target"))]
            node.on_initial = self._actions(own.get("actions"))
        if node.kind == "state" and node.children and not node.initial:
            chart.notes.append(f"{node.name!r} has no initial state, so its first is assumed.")
        # An event's own name comes before any wildcard, and a longer wildcard before a shorter.
        for event in sorted(
            handlers, key=lambda each: (each.endswith("*"), -len(each) * each.endswith("*"))
        ):
            if delay := _AFTER.fullmatch(event):
                self._after(node, delay[1], handlers[event])
            elif (done := _DONE.fullmatch(event)) and done[1] in self._ids:
                self._add(node, done_event(self._ids[done[1]].name), handlers[event])
            else:
                self._add(node, event, handlers[event])
        self._add(node, "", fields.get("always"))
        self._add(node, done_event(node.name), fields.get("onDone"))
        for key, value in _fields(fields["after"], "'after'").items() if "after" in fields else ():
            self._after(node, key, value)
        for service in _each(fields.get("invoke")):
            own = _fields(service, "'invoke'")
            named = [own[key].value for key in ("id", "src") if key in own]
            name = next((each for each in named if isinstance(each, str)), node.name)
            chart.invoked(name)
            for key, event in ("onDone", "done.invoke"), ("onError", "error.platform"):
                if not any(each.endswith(f".{name}") for each in handlers):
                    self._add(node, f"{event}.{name}", own.get(key))

    def _after(self, node: DraftState, delay: str, value: Json) -> None:
        try:
            window = window_of(f"{delay}ms" if delay.isdigit() else delay)
        except ModelError:
            note = f"The chart does not say how long {delay!r} is, so `after {delay}` is an input."
            self._chart.notes.append(note)
            self._add(node, f"after {delay}", value)
        else:
            event = self._chart.after(node.name, window, value.line)
            self._add(node, event, value, f"after {window}")

    def _add(self, node: DraftState, event: str, value: Json | None, trigger: str = "") -> None:
        wild = event == "*" or event.endswith(".*")
        for each in _each(value):
            own = (
                _fields(each, "a transition") if isinstance(each.value, dict) else {"target": each}
            )
            written = _each(own.get("target"))
            stays = not _is(own.get("reenter"), "true") and not _is(own.get("internal"), "false")
            if self._version_4 and "internal" not in own:
                stays = all(x.text("a target").startswith(".") for x in written)
            guards = [self._guard(own[key]) for key in ("guard", "cond") if key in own]
            guards += [f"In({own[key].text('a state')!r})" for key in own.keys() & {"in"}]
            self._chart.add(
                DraftTransition(
                    node.name,
                    list(filter(None, [event[:-2] if wild else event])),
                    [self._found(target, node.parent, node).name for target in written],
                    each.line,
                    " && ".join(f"({x})" if guards[1:] else x for x in guards),
                    self._actions(own.get("actions")),
                    prefixes=[event[:-1]] if wild else [],
                    reach="local" if stays else "external",
                    trigger=trigger or event,
                )
            )

    def _found(self, target: Json, holder: DraftState | None, source: DraftState) -> DraftState:
        """`#id`, `.child` or `sibling`, each of which may go on with `.child`."""
        text = target.text("a target")
        node: DraftState | None = source if text.startswith(".") else holder or source
        path = text.removeprefix(".")
        if text.startswith("#"):
            known = [each for each in self._ids if f"{text}.".startswith(f"#{each}.")]
            longest = max(known, key=len, default="")
            node, path = self._ids.get(longest), text[len(longest) + 2 :]
        for key in [path] if (node, path) in self._keys else filter(None, path.split(".")):
            node = node and self._keys.get((node, key))
        if node is None or node is self._chart.top:
            if node and node.initial and node.kind == "state":
                return self._chart.nodes[node.initial[0]]
            siblings = [key for parent, key in self._keys if parent is (holder or source)]
            raise target.error(
                f"the chart has no state {text!r} here", did_you_mean(text, siblings)
            )
        return node

    def _guard(self, guard: Json) -> str:
        if not isinstance(guard.value, dict):
            text = guard.text("a guard")
            return found[1] if (found := _EXPRESSION.fullmatch(text)) else text
        own = _fields(guard, "a guard")
        if not (name := own.get("name") or own.get("type")):
            raise guard.error("the guard has no 'type'")
        params = own.get("params")
        given = params.value.values() if params and isinstance(params.value, dict) else ()
        values = [each.value for each in given if isinstance(each.value, str)]
        return " ".join([self._guard(name), *values])

    def _actions(self, value: Json | None) -> list[DraftStatement]:
        return [statement for action in _each(value) for statement in self._action(action)]

    def _action(self, action: Json) -> Iterator[DraftStatement]:
        own = _fields(action, "an action") if isinstance(action.value, dict) else {"type": action}
        name = own["type"].text("an action") if "type" in own else "null"
        if "params" in own and name.startswith("xstate."):
            own |= _fields(own["params"], "'params'")
        if name == "xstate.raise" and "event" in own and "delay" not in own:
            event = own["event"]
            named = (
                _fields(event, "'event'").get("type") if isinstance(event.value, dict) else event
            )
            yield Raise((named or event).text("the event"))
        elif name in ("xstate.raise", "xstate.choose", "xstate.pure", "xstate.enqueueActions"):
            raise action.error(f"what this {name} does cannot be told from the JSON")
        elif name == "xstate.assign" and "assignment" in own and own["assignment"].value:
            earlier: list[str] = []
            for variable, value in own["assignment"].entries("'assignment'").items():
                # XState assigns all at once.
                text = self._script(value)
                stale = text and not set(earlier).isdisjoint(re.findall(r"\w+", text))
                yield Set(variable, None if stale else text)
                earlier.append(variable)
            self._assigned.update(earlier)
        elif name in ("xstate.assign", "null"):  # a function, which JSON cannot hold
            self._chart.callbacks["assign" if "assign" in name else "a function"] = None
            yield from (Set(variable, None) for variable in self._chart.variables)
        elif name not in ("xstate.log", "xstate.cancel"):
            self._chart.callbacks[name] = None

    def _script(self, value: Json) -> str | None:
        """A JSON value as JavaScript. Text in `{{ }}` is an expression."""
        if not isinstance(value.value, str):
            return None
        if found := _EXPRESSION.fullmatch(value.value):
            return found[1]
        return json.dumps(value.value) if value.quoted else value.value
