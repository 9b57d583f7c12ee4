"""The tests in a suite file: JSON Lines, a CSV table of steps, or one input sequence a line."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

from statewalk.formats.files import PathLike, read_text, suffix_of
from statewalk.formats.headings import is_expected_output, is_remark, is_reply
from statewalk.formats.suite_writer import JSON_SUFFIXES
from statewalk.formats.text.json_lines import json_lines
from statewalk.formats.text.json_text import parse_json
from statewalk.formats.text.tables import read_headings, read_table, uncorrected
from statewalk.model.errors import Location, SuiteError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.outputs import output_name
from statewalk.model.suite import Test

_TABLE_SUFFIXES = ".csv", ".tsv"
_ALIASES = {"test id": "test", "case": "test", "arguments": "args"}
_TEST_KEYS = "inputs", "outputs", "args"
_COLUMNS = "test", "input", "step", "args"
_TEXT = frozenset([str])
_TEXT_OR_NULL = frozenset([str, type(None)])
# Separators inside brackets belong to a name, as in SYN(V,V,0).
_SEPARATOR = re.compile(r"[,;\t](?![^()]{0,200}\))")


def reader_of_tests(file: str, model: Model | None) -> Callable[[], Iterator[Test]]:
    """By the file's suffix. Each call reads the file again."""
    if suffix_of(file) in JSON_SUFFIXES:
        return partial(_json_tests, file)
    if suffix_of(file) in _TABLE_SUFFIXES:
        return partial(_table_tests, file)
    return partial(_line_tests, file, model)


def holds_a_suite(path: PathLike) -> bool:
    """For a file that might be a model instead."""
    suffix = suffix_of(path)
    if suffix not in _TABLE_SUFFIXES:
        return suffix in JSON_SUFFIXES
    header = read_headings(path, ["test", "input", "to"], _ALIASES)
    # In a model with a row for each state, an input may be called `test`.
    is_by_state = "input" not in header and "state" in "".join(header[:1]).lower()
    return "test" in header and "to" not in header and not is_by_state


def is_header(value: object) -> bool:
    return isinstance(value, dict) and "statewalk_suite" in value


def _json_tests(file: str) -> Iterator[Test]:
    for index, (line, entry) in enumerate(json_lines(file)):
        if index or not is_header(entry):
            yield parse_test(entry, file, line)


def parse_test(entry: Any, file: str, line: int) -> Test:
    """The test in one line's JSON value."""
    if type(entry) is not dict or type(inputs := entry.get("inputs")) is not list:
        raise SuiteError(
            "a second header stands here" if is_header(entry) else "this is not a test",
            where=Location(file, line),
            hint='Write one test a line, as {"inputs": ["insert", "pin"]}.',
        )
    outputs, args = entry.get("outputs"), entry.get("args")
    if len(entry) > 1 + (outputs is not None) + (args is not None):
        outputs = _outputs_among(entry, Location(file, line))
    if not _TEXT.issuperset(map(type, inputs)):
        if not all(isinstance(symbol, str | int) for symbol in inputs):
            raise SuiteError("each input must be a name", where=Location(file, line))
        inputs = list(map(output_name, inputs))
    if outputs is not None:
        if type(outputs) is not list or len(outputs) != len(inputs):
            key = next(key for key, value in entry.items() if value is outputs)
            raise SuiteError(f"{key!r} must list one for each input", where=Location(file, line))
        if not _TEXT_OR_NULL.issuperset(map(type, outputs)):
            outputs = [each if each is None else output_name(each) for each in outputs]
        outputs = tuple(outputs)
    if args is not None:
        if type(args) is not list or list(map(type, args)) != [dict] * len(inputs):
            raise SuiteError(
                "'args' must list one object for each input", where=Location(file, line)
            )
        args = tuple(args)
    return Test(tuple(inputs), outputs, args, line)


def _outputs_among(entry: Mapping[str, Any], where: Location) -> Any:
    """Keys of the user's own are welcome, but a misspelt one would silently weaken a test."""
    absent = [key for key in _TEST_KEYS if key not in entry]
    for key in entry.keys() - _TEST_KEYS:
        if key.casefold().rstrip("s") + "s" in absent or key.casefold() == "arguments":
            raise SuiteError(f"unknown key {key!r}", where=where, hint=did_you_mean(key, absent))
    others = [key for key in entry if key not in ("inputs", "args")]
    could_be = [key for key in others if type(entry[key]) is list or "expect" in key.casefold()]
    found = _outputs_heading(others, could_be, where, 'the key "outputs", which may be null')
    return found and entry[found]


def _outputs_heading(
    headings: Collection[str], could_be: Collection[str], where: Location, own: str
) -> str | None:
    """The one that holds the expected outputs. With none, any that `could_be` it is refused."""
    found = [*filter(is_expected_output, headings)] or [*filter(is_reply, headings)]
    if len(found) > 1:
        raise SuiteError(
            f"both {found[0]!r} and {found[1]!r} could hold the expected outputs",
            where=where,
            hint="Rename or remove one.",
        )
    if not found and (unread := [name for name in could_be if not is_remark(name)]):
        raise SuiteError(
            f"{unread[0]!r} would be ignored",
            where=where,
            hint=f"Expected outputs go under {own}. With that present, other names are yours.",
        )
    return found[0] if found else None


def _table_tests(file: str) -> Iterator[Test]:
    table = read_table(file, required=_COLUMNS[:2], optional=_COLUMNS, aliases=_ALIASES)
    others = [name for name in table.header if name not in _COLUMNS]
    filled = [name for name in others if any(table.column(name).cells())]
    heading = Location(file, table.header_line)
    expected = _outputs_heading(others, filled, heading, "a column 'output', which may be blank")
    inputs = list(table.filled("input").cells())
    outputs, args = (list(table.column(name).cells()) for name in (expected or "output", "args"))
    rows_by_test: dict[str, list[int]] = {}
    name, spellings = "", dict[str, str]()
    for row, cell in enumerate(table.column("test").cells()):
        name = cell or name  # people often name a test in its first row only
        if not name:
            raise SuiteError("the row has no 'test'", where=table.where(row))
        if name not in rows_by_test:
            key = uncorrected(name)
            if (other := spellings.setdefault(key, name)) != name and len(key) > 2:
                raise SuiteError(
                    f"the tests {other!r} and {name!r} could be one test or two",
                    where=table.where(row),
                    hint="Spell them alike, or give them names that differ more.",
                )
        rows_by_test.setdefault(name, []).append(row)
    steps = list(table.column("step").cells())
    for rows in rows_by_test.values():
        if None not in (order := {row: _step_number(steps[row]) for row in rows}).values():
            rows.sort(key=lambda row: order[row] or 0)
        entry: dict[str, Any] = {"inputs": [inputs[row] for row in rows]}
        if any(outputs[row] for row in rows):
            entry["outputs"] = [outputs[row] or None for row in rows]
        if any(args[row] for row in rows):
            entry["args"] = [
                parse_json(args[row] or "{}", file, line=int(table.lines[row])) for row in rows
            ]
        yield parse_test(entry, file, int(table.lines[rows[0]]))


def _step_number(cell: str) -> float | None:
    """Of `2`, or of `2.0` as pandas writes it."""
    return float(found[1]) if (found := re.fullmatch(r"(\d+)(?:\.0*)?", cell)) else None


def _line_tests(file: str, model: Model | None) -> Iterator[Test]:
    known = () if model is None else model.control.input_index
    for line, written in enumerate(read_text(file).split("\n"), 1):
        text = written.strip()
        if text in known:
            yield Test((text,), line=line)
        elif text and not text.startswith("#"):
            parts = [name for part in _SEPARATOR.split(text) if (name := part.strip())]
            if parts:
                yield Test(tuple(text.split() if parts == [text] else parts), line=line)
