"""A chart's guards and assignments, in JavaScript or Python. They are parsed, and never run.

What cannot be parsed, and any name that the chart does not define, is left to the adapter.
"""

import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from statewalk.formats.machines.javascript.syntax import STRING, parse_guard
from statewalk.formats.machines.javascript.translation import Translator, Typed
from statewalk.model.chart import Cancel, Raise, Start
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import false_if_undefined
from statewalk.model.expressions.operators import Kind, Value
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.tree import (
    Apply,
    Assignment,
    Constant,
    Expression,
    Name,
    names_in,
)
from statewalk.model.replies import Reply

_IN = re.compile(r"""\bIn\(\s*(?:'([^']*)'|"([^"]*)"|([^()'"]*?))\s*\)""")
_QUALIFIED = re.compile(rf"({STRING})|(?<![\w.])(?:context|ctx|event|_event\.data)\.(?=\w)")
_CALL = re.compile(rf"({STRING})|(?<=\w)\(\)")
_LISTED = re.compile(r"!?\w+(?:\s*[,&]\s*!?\w+)+")
_PYTHON = re.compile(r"\b(?:and|or|not|True|False)\b|//")
_ASSIGNMENT = re.compile(r"(?s)(?!\d)(\w+)\s*(?:([-+])\2|([-+*]?):?=(?!=)\s*(\S.*))")
_LOGICAL = {"and", "or", "not", "&&", "||", "!"}
_SIGNS = {"<=": "le", ">=": "ge", "==": "eq", "!=": "ne", "<": "lt", ">": "gt", "!": "not"}


class Set(NamedTuple):
    """An assignment as it is written. With no `value`, one that cannot be read."""

    variable: str
    value: str | None


class When(NamedTuple):
    condition: str
    then: list["DraftStatement"]
    otherwise: list["DraftStatement"]


DraftStatement: TypeAlias = Set | When | Assignment | Reply | Raise | Start | Cancel


class Scripts:
    def __init__(self, variables: Mapping[str, Domain], *, python: bool = False) -> None:
        self.known = dict(variables)
        self.arranged: dict[str, Domain] = {}
        """What the adapter is told to bring about."""
        self.watched: dict[str, str] = {}
        """For each name that stands for an `In(state)`, the state as it is written."""
        self._python = python
        self._prose: dict[str, str] = {}

    def fresh(self, variables: Mapping[str, Domain]) -> "Scripts":
        """In the same language, to try a text without keeping what it names."""
        return Scripts(variables, python=self._python)

    def guard(self, text: str) -> Expression:
        with suppress(ModelError):
            return self.value(text, bool).expression
        if (words := " ".join(text.split())) not in self._prose:
            self._prose[words] = name = self._unused(words)
            self.arranged[name] = Domain(bool)
        return Name(self._prose[words])

    def value(self, text: str, kind: Kind | None = None) -> Typed:
        """Raises `ModelError` for what is outside the subset."""
        text = self.with_states_named(text.strip())
        if _LISTED.fullmatch(text):  # as Python's state machine libraries export conditions
            text = re.sub("[,&]", " && ", text)
        text = _CALL.sub(r"\1", _QUALIFIED.sub(r"\1", text))
        in_python = self._python or _PYTHON.search(re.sub(STRING, "", text))
        tree = parse_expression(text) if in_python else parse_guard(text)
        domains = self.known | self.arranged
        free = {name: Domain(each) for name, each in _kinds(tree, kind or int, domains)}
        free = {name: free[name] for name in names_in(tree) if name not in domains}
        if any(not name.isidentifier() or keyword.iskeyword(name) for name in free):
            raise ModelError(f"`{text}` has a name that no argument can have")
        domains |= free
        translator = Translator(lambda name: Typed(Name(name), domains[name].kind))
        if in_python:
            found = Typed(Scope(domains, {}).resolved(tree, kind), kind or int)
        else:
            found = (
                Typed(translator.condition(tree), bool) if kind is bool else translator.value(tree)
            )
        if kind not in (None, found.kind):
            raise ModelError(f"`{text}` is of another type")
        self.arranged |= free
        return found if kind is not bool else Typed(false_if_undefined(found.expression), bool)

    def constant(self, text: str) -> Value | None:
        with suppress(ModelError):
            found = self.fresh({}).value(text).expression
            if isinstance(found, Constant):
                return found.value
        return None

    def with_states_named(self, text: str) -> str:
        def name(found: re.Match[str]) -> str:
            state = next(each for each in found.groups() if each is not None)
            named = {state: name for name, state in self.watched.items()}
            name = named.get(state, f"_in_{len(named)}")
            self.watched[name], self.known[name] = state, Domain(bool)
            return name

        return _IN.sub(name, text)

    def _unused(self, words: str) -> str:
        spelt = re.sub("|".join(_SIGNS), lambda sign: f" {_SIGNS[sign[0]]} ", words)
        name = "_".join(re.findall(r"\w+", spelt))
        name = "".join(each for each in name if f"_{each}".isidentifier()) or "condition"
        name = name if name.isidentifier() else f"is_{name}"
        while name in self.known or name in self.arranged or keyword.iskeyword(name):
            name += "_"
        return name


def assignment_in(text: str) -> Set | None:
    """`count = 0`, `count += 2` or `count++`."""
    if not (found := _ASSIGNMENT.fullmatch(text.strip())):
        return None
    variable, step, operator, value = found.groups()
    if step or operator:
        return Set(variable, f"{variable} {step or operator} ({value or 1})")
    return Set(variable, value)


def assignments_in(script: str, variables: Collection[str]) -> list[Set]:
    """Unless a script is only assignments, it may do anything to the variables that it names."""
    found = [assignment_in(each) for each in re.split(r"[;\n]", script) if each.strip()]
    if all(found):
        return list(filter(None, found))
    return [Set(name, None) for name in re.findall(r"\w+", script) if name in variables]


def _kinds(tree: Expression, kind: Kind, known: Mapping[str, Domain]) -> Iterator[tuple[str, Kind]]:
    """Each name, with the type that its place asks for."""
    if isinstance(tree, Name):
        yield tree.name, kind
    elif isinstance(tree, Apply):
        beside = [each.kind for each in tree.operands if isinstance(each, Constant)]
        names = (each.name for each in tree.operands if isinstance(each, Name))
        beside += [known[name].kind for name in names if name in known]
        inner: Kind = bool if tree.operator in _LOGICAL else next(iter(beside), int)
        for each in tree.operands:
            yield from _kinds(each, str if tree.operator in ("len", "length") else inner, known)
