"""Reading a stored suite: its header, and whether its guarantee holds for the model."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from statewalk.formats.files import PathLike, suffix_of
from statewalk.formats.guarantees import all_text, are_sound, stored_guarantee
from statewalk.formats.suite_tests import is_header, reader_of_tests
from statewalk.formats.suite_writer import JSON_SUFFIXES, SUITE_VERSION
from statewalk.formats.text.json_lines import json_lines
from statewalk.model.errors import Location, SuiteError, did_you_mean
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import counting
from statewalk.model.suite import Suite, Test, Tests
from statewalk.model.words import counted
from statewalk.semantics.kinds import step_names

_STEPS_KEPT_IN_MEMORY = 200_000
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
        for test in counting("Reading the suite", read(), "tests"):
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
    read = reader_of_tests(file, model)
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


def read_header(path: PathLike) -> dict[str, Any]:
    """A suite's header without its null entries; empty where it has none."""
    if suffix_of(path) not in JSON_SUFFIXES:
        return {}
    line, header = next(json_lines(path), (1, None))
    where = Location(os.fspath(path), line)
    if isinstance(header, dict) and "statewalk_results" in header:
        raise SuiteError("this holds the results of a run, not a suite", where=where)
    if header is None or not is_header(header):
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
