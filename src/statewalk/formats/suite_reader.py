"""Reading suites: JSON Lines, a CSV table of steps, or one input sequence a line."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from statewalk.formats.files import PathLike, read_text, suffix_of
from statewalk.formats.guarantees import all_text, are_sound, stored_guarantee
from statewalk.formats.headings import is_expected_output, is_remark, is_reply
from statewalk.formats.suite_writer import JSON_SUFFIXES, SUITE_VERSION
from statewalk.formats.text.json_lines import json_lines
from statewalk.formats.text.json_text import parse_json
from statewalk.formats.text.tables import read_headings, read_table, uncorrected
from statewalk.model.errors import Location, SuiteError, did_you_mean
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.outputs import output_name
from statewalk.model.suite import Suite, Test, Tests
from statewalk.model.words import counted
from statewalk.semantics.kinds import step_names

_TABLE_SUFFIXES = ".csv", ".tsv"
_ALIASES = {"test id": "test", "case": "test", "arguments": "args"}
_STEPS_KEPT_IN_MEMORY = 200_000
_TEST_KEYS = "inputs", "outputs", "args"
_COLUMNS = "test", "input", "step", "args"
_HEADER_TYPES = {
    "method": str,
    "guarantee": str,
    "model_hash": str,
    "model_file": str,
    "model_files": list,
    "model_parts": list,
    "start": str,
    "product": list,
    "model_source": str,
    "seed": int,
    "tests": int,
    "steps": int,
    "details": dict,
    "notes": list,
}
_TEXT = frozenset([str])
_TEXT_OR_NULL = frozenset([str, type(None)])
# Separators inside brackets belong to a name, as in SYN(V,V,0).
_SEPARATOR = re.compile(r"[,;\t](?![^()]{0,200}\))")


class _Interned(dict[Any, Any]):
    """One string for each name, which makes tests several times smaller."""

    def __missing__(self, name: str | None) -> str | None:
        self[name] = name
        return name

    def shared_by(self, test: Test) -> Test:
        outputs = test.outputs and tuple(map(self.__getitem__, test.outputs))
        return Test(tuple(map(self.__getitem__, test.inputs)), outputs, test.args, test.line)


class StoredTests(Tests):
    """Tests from a file, all checked at once. A large file is read again on each pass.

    With `in_memory` it never is.
    """

    def __init__(
        self, read: Callable[[], Iterator[Test]], file: str, model: Model | None, in_memory: bool
    ) -> None:
        self._read = read
        self._count = self._steps = 0
        known = None if model is None else frozenset(step_names(model))
        kept, names = [], _Interned()
        for test in read():
            if known is not None and not known.issuperset(test.inputs):
                symbol = next(symbol for symbol in test.inputs if symbol not in known)
                raise SuiteError(
                    f"the model has no input {symbol!r}",
                    where=Location(file, test.line),
                    hint=did_you_mean(symbol, sorted(known)),
                )
            self._count += 1
            self._steps += len(test.inputs)
            if self._steps + self._count <= _STEPS_KEPT_IN_MEMORY:
                kept.append(test)
            elif in_memory:
                kept.append(names.shared_by(test))
        self._kept = kept if len(kept) == self._count else None
        self.file = file

    def __iter__(self) -> Iterator[Test]:
        return self._read() if self._kept is None else iter(self._kept)

    def __len__(self) -> int:
        return self._count

    @property
    def steps(self) -> int:
        return self._steps


def read_suite(path: PathLike, model: Model | None = None, *, in_memory: bool = False) -> Suite:
    """Read a suite by its suffix. With a model, its inputs must be the model's."""
    file, header = os.fspath(path), read_header(path)
    match suffix_of(path):
        case suffix if suffix in JSON_SUFFIXES:
            read = partial(_json_tests, file)
        case suffix if suffix in _TABLE_SUFFIXES:
            read = partial(_table_tests, file)
        case _:
            read = partial(_line_tests, file, model)
    notes = tuple(map(str, header.get("notes", ())))
    method, details, outdated = header.get("method", "given"), header.get("details", {}), ""
    claim = stored_guarantee(method, header.get("guarantee") or str(NO_GUARANTEE), details)
    reset = details.get("reset", True)  # it is of the system, so it holds under any model
    if model is not None and not _made_for(model, header, file):
        outdated = other_model(method)
        if details.get("context") and header.get("model") != model.name:
            raise SuiteError(
                f"these tests go through a context, so {model.name} cannot judge them",
                where=Location(file),
                hint="The suite holds its model. `compose -o` writes that to a file.",
            )
        read, claim, details = partial(_inputs_only, read), NO_GUARANTEE, {}
        notes = (f"{file} was made for another model, or version of it: only its inputs are used.",)
    elif model and model.control.dont_care and header and not header.get("dont_care"):
        # The hash does not tell, and such tests may count on `0-` and `00` to differ.
        claim, details = NO_GUARANTEE, {}
        notes = (f"{file} took each '-' in an output for a name. Generate it again.",)
    tests = StoredTests(read, file, model, in_memory)
    _check_whole(tests, header)
    absent = None if model else header.get("model_hash")
    suite = Suite(tests, method, claim, model, header.get("seed"), details, notes, absent, outdated)
    model_class = "" if model else _class_of(header)
    repeats, in_context = details.get("repeats"), details.get("context", False)
    return replace(
        suite, reset=reset, repeats=repeats, in_context=in_context, model_class=model_class
    )


def _class_of(header: Mapping[str, Any]) -> str:
    """A class that was typed at a prompt has a file such as `<stdin>`."""
    file = header.get("model_file", "")
    return f"{file}:{header.get('model')}" if file.endswith((".py", ">")) else ""


def held_model(header: Mapping[str, Any], path: PathLike) -> Model:
    """The one in the header's `model_source`."""
    from statewalk.formats.machines.yaml.reader import read_yaml_model

    return read_yaml_model(header["model_source"], f"the model in {os.fspath(path)}").build()


def _made_for(model: Model, header: Mapping[str, Any], file: str) -> bool:
    if header.get("model_hash", model.digest) == model.digest:
        return True
    # A machine's hash also covers outputs that no transition gives, which its text leaves out.
    held = isinstance(model, Machine) and "model_source" in header
    return held and held_model(header, file).digest == model.digest


def other_model(method: str) -> str:
    """Why a suite may not be run with another model. A walk's failures cannot be made again."""
    return "" if method == "online" else "it was made for another model, or version of it"


def holds_a_suite(path: PathLike) -> bool:
    """For a file that might be a model instead."""
    suffix = suffix_of(path)
    if suffix not in _TABLE_SUFFIXES:
        return suffix in JSON_SUFFIXES
    header = read_headings(path, ["test", "input", "to"], _ALIASES)
    # In a model with a row for each state, an input may be called `test`.
    is_by_state = "input" not in header and "state" in "".join(header[:1]).lower()
    return "test" in header and "to" not in header and not is_by_state


def read_header(path: PathLike) -> dict[str, Any]:
    """A suite's header without its null entries; empty where it has none."""
    if suffix_of(path) not in JSON_SUFFIXES:
        return {}
    line, header = next(json_lines(path), (1, None))
    where = Location(os.fspath(path), line)
    if isinstance(header, dict) and "statewalk_results" in header:
        raise SuiteError("this holds the results of a run, not a suite", where=where)
    if header is None or not _is_header(header):
        return {}
    if header["statewalk_suite"] != SUITE_VERSION:
        raise SuiteError(
            f"this suite has format version {header['statewalk_suite']!r}, not {SUITE_VERSION}",
            where=where,
            hint="Upgrade statewalk.",
        )
    header = _checked(header, where)
    for index, part in enumerate(parts := header.get("model_parts", [])):
        if not isinstance(part, dict) or None in (part.get("model_hash"), part.get("model_files")):
            raise SuiteError("the header's 'model_parts' are damaged", where=where)
        parts[index] = _checked(part, where)
    if not are_sound(header.get("details", {})):
        raise SuiteError("the header's 'details' are damaged", where=where)
    return header


def _checked(header: Mapping[str, Any], where: Location) -> dict[str, Any]:
    given = {key: value for key, value in header.items() if value is not None}
    for key, kind in _HEADER_TYPES.items():
        value = given.get(key, kind())
        names = key in ("model_files", "product")
        if not isinstance(value, kind) or (names and not all_text(value)):
            raise SuiteError(f"the header's {key!r} has the wrong type", where=where)
    return given


def _is_header(value: object) -> bool:
    return isinstance(value, dict) and "statewalk_suite" in value


def _check_whole(tests: StoredTests, header: Mapping[str, Any]) -> None:
    where = Location(tests.file)
    promised = header.get("tests", len(tests)), header.get("steps", tests.steps)
    if promised != (len(tests), tests.steps):
        raise SuiteError(
            f"the header promises {counted(promised[0], 'test')} of {counted(promised[1], 'step')}"
            f", but the file holds {len(tests):,} of {tests.steps:,}",
            where=where,
            hint="It was cut short or edited. Generate it again, or delete the header line to use "
            "these tests without the guarantee.",
        )
    if not header and not len(tests):
        raise SuiteError("the file holds no tests", where=where)


def _inputs_only(read: Callable[[], Iterator[Test]]) -> Iterator[Test]:
    return (replace(test, outputs=None) for test in read())


def _json_tests(file: str) -> Iterator[Test]:
    for index, (line, entry) in enumerate(json_lines(file)):
        if index or not _is_header(entry):
            yield parse_test(entry, file, line)


def parse_test(entry: Any, file: str, line: int) -> Test:
    """The test in one line's JSON value."""
    if type(entry) is not dict or type(inputs := entry.get("inputs")) is not list:
        raise SuiteError(
            "a second header stands here" if _is_header(entry) else "this is not a test",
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
