"""Names that read like expressions over the model's data, but are only text."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

from statewalk.model.data_model import DataModel
from statewalk.model.errors import Location
from statewalk.model.expressions.parse import MAX_CHARACTERS
from statewalk.model.outputs import split_replies
from statewalk.validation.problems import Problem, Severity

_WORD = re.compile(r"[^\W\d]\w*")
_CONDITIONAL = re.compile(r"\S\s+if\s+(?P<test>.+?)\s+else\s+\S|(?P<first>[^?]+)\?\s.*:")
_TEMPLATE = re.compile(r"\{\s*(\w+)\s*\}|\$(\w+)")
_OPERATOR = re.compile(r"[=!<>]=|[<>+*%]|//| - ")
_BUILT_IN = frozenset(["true", "false", "True", "False", "abs", "len", "max", "min", "str"])


def literal_outputs(model: DataModel) -> Iterator[Problem]:
    """`output: size + 1` is that text, which is never meant where `size` is a variable."""
    if model.plain_outputs or model.diagram:
        return
    graph, seen = model.control, set[tuple[Location, str]]()
    shared = {*model.variables, *model.constants, *model.features}
    verdicts: dict[tuple[str, str, str], Problem | None] = {}
    for transition in range(graph.transition_count):
        symbol, where = model.input_of(transition), graph.origin.of_transition(transition)
        names = [("output", text) for text in split_replies(graph.output_of(transition) or "")]
        for role, text in [*names, ("state", graph.states[graph.target[transition]])]:
            if (key := (symbol, role, text)) not in verdicts:
                data = shared.union(model.parameters.get(symbol, ()))
                verdicts[key] = _problem(role, text, data)
            if (problem := verdicts[key]) and (where, text) not in seen:
                seen.add((where, text))
                yield replace(problem, where=where)


def _problem(role: str, text: str, data: set[str]) -> Problem | None:
    if data.isdisjoint(_WORD.findall(text)) or len(text) > MAX_CHARACTERS:
        return None
    if test := _condition_in(text, data):
        severity: Severity = "error"
        hint = (
            f"Write a transition for each case: one with `when: {test}`, "
            f"and one with `when: not ({test})`."
        )
    elif role == "output" and (found := _value_in(text, data)):
        severity, value = found
        hint = f'For the value, write value({value}), and return ("value", x) in the adapter.'
    else:
        return None
    message = f"the {role} {text!r} is that very text, not its value"
    return Problem(f"literal-{role}", message, Location(), severity, hint)


def _condition_in(text: str, data: set[str]) -> str | None:
    """The test of `a if test else b` or `test ? a : b`, unless that is inside a reply's values."""
    if not (found := _CONDITIONAL.search(text)) or isinstance(_parsed(text), ast.Call):
        return None
    test = (found["test"] or found["first"]).strip().lstrip("(")
    inside = text.count("(", 1, found.start() + 1) > text.count(")", 0, found.start() + 1)
    is_code = _parsed(test) is not None and data.intersection(_WORD.findall(test))
    return test if is_code and not inside and test.count("(") == test.count(")") else None


def _value_in(text: str, data: set[str]) -> tuple[Severity, str] | None:
    """An error where no one would name a reply so, and a warning where it could be prose."""
    for name in ("".join(groups) for groups in _TEMPLATE.findall(text)):
        if name in data and "(" not in text:
            return "error", name
    if (tree := _parsed(text)) is None or isinstance(tree, ast.Call | ast.Constant):
        return None
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - _BUILT_IN
    if not names & data:
        return None
    if _OPERATOR.search(text) and (names <= data or isinstance(tree, ast.Compare)):
        return "error", text
    return ("warning", text) if names <= data or _OPERATOR.search(text) else None


def _parsed(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
