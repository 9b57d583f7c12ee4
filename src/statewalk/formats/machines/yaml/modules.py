"""Modules in the YAML model file: each call becomes a copy that returns to its caller."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import compress

from statewalk.algorithms.graphs import closure
from statewalk.formats.files import read_text
from statewalk.formats.machines.yaml.data import description_in
from statewalk.formats.machines.yaml.usage import experts_in
from statewalk.formats.text.yaml_tree import Node, parse_yaml
from statewalk.model.errors import FileError, LimitError, did_you_mean
from statewalk.model.usage import REFERENCE, dotted, unquoted

MODULE_KEYS = ("entries", "final", "transitions", "modules", "experts", "description")
MAX_COPIED_TRANSITIONS = 1_000_000
MAX_CALL_DEPTH = 100

_Fields = dict[str, Node]


@dataclass
class _Module:
    entries: list[str]
    exits: list[str]
    transitions: list[tuple[Node, _Fields]]
    experts: dict[str, list[Node]]


@dataclass
class Flat:
    """A model's transitions and constraints with every call spelt out."""

    transitions: list[Node] = field(default_factory=list)
    experts: dict[str, list[Node]] = field(default_factory=dict)
    states: list[str] = field(default_factory=list)
    """Those that belong to modules."""
    descriptions: list[str] = field(default_factory=list)


def flattened(fields: _Fields, transition_keys: Collection[str]) -> Flat:
    return _Linker(fields, transition_keys).link()


class _Linker:
    def __init__(self, fields: _Fields, transition_keys: Collection[str]) -> None:
        self._keys = transition_keys
        self._file = fields["transitions"].file
        self._modules: dict[str, _Module] = {}
        self._homes: dict[str, object] = {}
        self._sizes: dict[str, int] = {}
        self._copies: dict[tuple[str, ...], str] = {}
        self._copy_counts: Counter[str] = Counter()
        self._flat = Flat()
        self._system = self._module(fields, [], [], depth=0)

    def link(self) -> Flat:
        self._size(self._system, [])
        for name in self._modules:
            self._size(self._modules[name], [name])
        self._copy(self._system, "", {}, 0)
        entries = [
            prefix + e
            for (name, *_), prefix in self._copies.items()
            for e in self._modules[name].entries
        ]
        return replace(_without_uncalled(self._flat, entries), descriptions=self._flat.descriptions)

    def _module(self, fields: _Fields, entries: list[str], exits: list[str], depth: int) -> _Module:
        declared = fields["modules"].entries("'modules'") if "modules" in fields else {}
        for name, node in declared.items():
            self._declare(name, node, depth + 1)
        transitions = [
            (node, node.fields("a transition", self._keys, required=["from", "to"]))
            for node in fields["transitions"].items("'transitions'")
        ]
        experts = experts_in(fields["experts"]) if "experts" in fields else {}
        return _Module(entries, exits, transitions, experts)

    def _declare(self, name: str, node: Node, depth: int) -> None:
        what, path = f"the module {name!r}", None
        if depth > MAX_CALL_DEPTH:
            raise _too_deep(node)
        if not isinstance(node.value, dict):
            path = os.path.join(os.path.dirname(node.file), node.text(what))
        home = os.path.realpath(path) if path else id(node.value)
        if name in self._homes:
            if self._homes[name] != home:
                raise node.error(f"there is already another module named {name!r}")
            return
        self._homes[name] = home
        if path:
            if not os.path.isfile(path):
                raise FileError(f"{what} is in {path}, which is not a file", where=node.where)
            node = parse_yaml(read_text(path), path)
        fields = node.fields(what, MODULE_KEYS, required=["entries", "final", "transitions"])
        if description := description_in(node):
            self._flat.descriptions.append(f"{name}: {description}")
        entries, exits = (fields[key].texts(repr(key)) for key in ("entries", "final"))
        module = self._modules[name] = self._module(fields, entries, exits, depth)
        _check_ends(name, module, fields)

    def _size(self, module: _Module, callers: list[str]) -> int:
        """How many transitions a copy has at most, found before any is made."""
        size, called = len(module.transitions), set()
        for node, fields in module.transitions:
            if "call" not in fields:
                continue
            name, _ = self._callee(fields["call"])
            if name in callers:
                cycle = " -> ".join([*callers[callers.index(name) :], name])
                raise node.error(
                    f"modules call each other in a cycle: {cycle}",
                    "A module must return to its caller. Write the repetition as a loop.",
                )
            if len(callers) >= MAX_CALL_DEPTH:
                raise _too_deep(node)
            if name not in self._sizes:
                self._sizes[name] = self._size(self._modules[name], [*callers, name])
            if (call := (name, *self._returns(name, fields["to"]).values())) not in called:
                called.add(call)
                size += self._sizes[name]
            if size > MAX_COPIED_TRANSITIONS:
                raise LimitError(
                    f"calls expand past the limit of {MAX_COPIED_TRANSITIONS:,} transitions",
                    where=node.where,
                    hint="Calls of a module that return to the same state share one copy of it.",
                )
        return size

    def _callee(self, node: Node) -> tuple[str, str]:
        text = node.text("'call'")
        name, _, entry = (text, "", "") if text in self._modules else text.partition(".")
        if name not in self._modules:
            raise node.error(f"there is no module {name!r}", did_you_mean(name, self._modules))
        entries = self._modules[name].entries
        if not entry and len(entries) == 1:
            return name, entries[0]
        if entry not in entries:
            cause = f"has no entry {entry!r}" if entry else "has several entries"
            calls = [f"{name}.{each}" for each in entries]
            raise node.error(f"the module {name!r} {cause}", f"Call one of: {', '.join(calls)}.")
        return name, entry

    def _returns(self, name: str, to: Node) -> dict[str, str]:
        """The caller's state for each of the module's final states."""
        exits = self._modules[name].exits
        if not isinstance(to.value, dict):
            return dict.fromkeys(exits, to.text("'to'"))
        if to.value.keys() != set(exits):
            raise to.error(f"'to' must name each final state of {name!r}: {', '.join(exits)}")
        return {state: to.value[state].text("'to'") for state in exits}

    def _copy(self, module: _Module, prefix: str, returns: dict[str, str], call_line: int) -> None:
        """`call_line` stands in for lines of other files, as a model has only one."""

        def state(name: str) -> str:
            return returns.get(name, prefix + name)

        own = [name for name in _sources(module) if name != "*"]
        self._flat.states += map(state, own if prefix else ())
        for node, written in module.transitions:
            fields, line = dict(written), node.line if node.file == self._file else call_line
            self._flat.transitions.append(replace(node, value=fields, line=line))
            if call := fields.pop("call", None):
                name, entry = self._callee(call)
                back = {end: state(to) for end, to in self._returns(name, fields["to"]).items()}
                target = self._prefix_of_copy(name, back, line) + entry
            else:
                target = state(fields["to"].text("'to'"))
            fields["to"] = replace(fields["to"], value=target)
            if prefix:
                names = fields["from"].texts("'from'")
                if fields["from"].value == "*":
                    names = _without_own(module, own, _trigger(fields))
                sources = [replace(fields["from"], value=state(name)) for name in names]
                fields["from"] = replace(fields["from"], value=sources)
                if "id" in fields:
                    fields["id"] = replace(fields["id"], value=prefix + fields["id"].text("'id'"))
        for expert, items in module.experts.items():
            for item in items:
                text = REFERENCE.sub(
                    lambda m: f"P({prefix}{unquoted(m[1])})", item.text("a constraint")
                )
                self._flat.experts.setdefault(expert, []).append(replace(item, value=text))

    def _prefix_of_copy(self, name: str, returns: dict[str, str], line: int) -> str:
        if (call := (name, *returns.values())) not in self._copies:
            self._copy_counts[name] += 1
            count = self._copy_counts[name]
            self._copies[call] = f"{name}." if count == 1 else f"{name}-{count}."
            self._copy(self._modules[name], self._copies[call], returns, line)
        return self._copies[call]


def _without_uncalled(flat: Flat, entries: list[str]) -> Flat:
    """Leave out of each copy what only an entry that it is never called at leads to."""
    rows = [node.entries("a transition") for node in flat.transitions]
    inner, successors = set(flat.states), defaultdict(list)
    for row in rows:
        for state in row["from"].texts("'from'"):
            successors[state].append(row["to"].text("'to'"))
    called = closure(successors.keys() - inner, successors.__getitem__)
    unused = set(closure(entries, successors.__getitem__)).difference(called)
    kept = Flat(states=[state for state in flat.states if state not in unused])
    names: dict[bool, set[str]] = {True: set(), False: set()}
    for node, row in zip(flat.transitions, rows, strict=True):
        sources, symbol = row["from"].items("'from'"), _trigger(row)
        for state in row["from"].texts("'from'"):
            own = [row["id"].text("'id'")] if "id" in row else []
            module = state.partition(".")[0]
            names[state in unused] |= {f"{state}.{symbol}", f"{module}.{symbol}", *own}
        if len(used := [each for each in sources if each.value not in unused]) < len(sources):
            row["from"] = replace(row["from"], value=used)
        if used or not sources:
            kept.transitions.append(node)
    gone = names[True] - names[False]
    for expert, items in flat.experts.items():
        mentions = (map(dotted, REFERENCE.findall(item.text("a constraint"))) for item in items)
        kept.experts[expert] = list(compress(items, map(gone.isdisjoint, mentions)))
    return kept


def _sources(module: _Module) -> list[str]:
    names = (name for _, fields in module.transitions for name in fields["from"].texts("'from'"))
    return list(dict.fromkeys(names))


def _trigger(fields: _Fields) -> str:
    """A transition's input, or else its time."""
    key = "input" if "input" in fields else "after"
    return "..".join(fields[key].texts(repr(key))) if key in fields else ""


def _without_own(module: _Module, states: list[str], symbol: str) -> list[str]:
    taken = {
        name
        for _, fields in module.transitions
        if _trigger(fields) == symbol
        for name in fields["from"].texts("'from'")
    }
    return [name for name in states if name not in taken]


def _check_ends(name: str, module: _Module, fields: _Fields) -> None:
    sources = _sources(module)
    for entry in module.entries:
        if entry not in sources:
            raise fields["entries"].error(
                f"no transition of {name!r} starts from its entry {entry!r}",
                did_you_mean(entry, sources),
            )
    for state in module.exits:
        if state in sources:
            raise fields["final"].error(
                f"{state!r} returns to the caller of {name!r}, so no transition can start from it"
            )


def _too_deep(node: Node) -> LimitError:
    message = f"modules are nested past the limit of {MAX_CALL_DEPTH} levels"
    return LimitError(message, where=node.where)
