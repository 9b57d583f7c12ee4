"""The source of a Python class, with the transitions that run each line."""

import ast
import inspect
import linecache
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from statewalk.model.kinds import Model
from statewalk.model.python_code import first_line
from statewalk.model.words import counted
from statewalk.semantics.classes.model import ClassModel

_Definition = ast.ClassDef | ast.FunctionDef


class Line(NamedTuple):
    key: str
    number: int
    text: str
    transitions: list[int]
    """Those that run it. The `def` of an action has all of that action's."""
    is_heading: bool
    remark: str


class Excerpt(NamedTuple):
    file: str
    lines: list[Line]


def line_keys(model: Model, fired: Iterable[Any]) -> list[str]:
    """The lines that a step ran, even along a path that exploring did not find."""
    if not isinstance(model, ClassModel):
        return []
    return [_key(model, *place) for path in fired for place in path.lines]


def excerpts(model: Model) -> Iterator[Excerpt]:
    """The classes and functions that the actions run. An adapter beside them stays off the page."""
    if not isinstance(model, ClassModel):
        return
    running: dict[tuple[str, int], list[int]] = defaultdict(list)
    for transition, path in enumerate(model.transition_keys):
        for place in path.lines:
            running[place].append(transition)
    for file in model.code.files:
        with suppress(SyntaxError):  # it is being edited
            yield from _excerpts_of(model, file, running)


def _excerpts_of(
    model: ClassModel, file: str, running: dict[tuple[str, int], list[int]]
) -> Iterator[Excerpt]:
    source = linecache.getlines(file)
    definitions = [x for x in ast.walk(ast.parse("".join(source))) if isinstance(x, _Definition)]
    def_lines = {first_line(each): each.lineno for each in definitions}
    headings = {
        def_lines[code.co_firstlineno]: _paths_of(model, name)
        for name, method in model.code.methods.items()
        if (code := inspect.unwrap(method.function).__code__).co_filename == file
        and code.co_firstlineno in def_lines
    }
    entered = model.code.entered().items()
    missed = {line for code, lines in entered if code.co_filename == file for line in lines}
    reached = "nothing reaches this" if model.graph.exhausted else "exploring did not reach this"

    def line(number: int) -> Line:
        paths = headings.get(number)
        remark = counted(len(paths), "path") if paths else reached
        return Line(
            _key(model, file, number),
            number,
            source[number - 1].rstrip(),
            paths or running.get((file, number), []),
            paths is not None,
            remark * (paths is not None or number in missed),
        )

    wanted = [*headings, *(number for own, number in running if own == file)]
    for span in _outermost(definitions, wanted):
        yield Excerpt(Path(file).name, list(map(line, span)))


def _outermost(definitions: list[_Definition], lines: list[int]) -> Iterator[range]:
    """The class around each line, or else its function. `definitions` lists outer ones first."""
    classes_first = sorted(definitions, key=lambda each: not isinstance(each, ast.ClassDef))
    spans, end = list(map(_span, classes_first)), 0
    chosen = {next((span for span in spans if line in span), None) for line in lines}
    for span in sorted(filter(None, chosen), key=lambda each: each.start):
        if span.start >= end:
            yield span
            end = span.stop


def _span(definition: _Definition) -> range:
    return range(first_line(definition), (definition.end_lineno or definition.lineno) + 1)


def _paths_of(model: ClassModel, action: str) -> list[int]:
    return [number for number, path in enumerate(model.transition_keys) if path.action == action]


def _key(model: ClassModel, file: str, line: int) -> str:
    return f"{model.code.files.index(file)}:{line}"
