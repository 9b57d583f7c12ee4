"""Writing a suite as JSON Lines: a header, then one test a line."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.jit import COMPILE_ABOVE, lean_kernel, sized
from statewalk.formats.files import PathLike, replacing
from statewalk.model.arrays import Bytes, Flags, Ints, Longs, offsets_of
from statewalk.model.data_model import DataModel
from statewalk.model.errors import SuiteError
from statewalk.model.machine import Machine, Origin
from statewalk.model.progress import stage
from statewalk.model.suite import ArgumentTable, CodedTests, Suite, Test, WalkedTests, Walks
from statewalk.model.timed_model import TimedModel

SUITE_VERSION = 1
JSON_SUFFIXES = ".jsonl", ".ndjson"

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_FRAME = '{"inputs": [', '], "args": [', '], "outputs": [', "]}\n"
_ARGS, _CLOSE = 1, 3


@stage("Writing the suite")
def write_suite(suite: Suite, path: PathLike) -> None:
    with replacing(path) as stream:
        stream.writelines(_content(suite, Path(path).parent.resolve()))


def _content(suite: Suite, folder: Path) -> Iterator[bytes | memoryview]:
    yield _line(_header(suite, folder))
    if isinstance(suite.tests, WalkedTests) and suite.steps > COMPILE_ABOVE:
        yield from _walks_as_lines(suite.tests)
    elif isinstance(suite.tests, CodedTests) and suite.steps > COMPILE_ABOVE:
        yield from _coded_as_lines(suite.tests)
    else:
        yield from map(_test_line, suite)


def _header(suite: Suite, folder: Path) -> dict[str, Any]:
    header = {
        "statewalk_suite": SUITE_VERSION,
        "method": suite.method,
        "guarantee": suite.guarantee,
        "seed": suite.seed,
        "tests": len(suite),
        "steps": suite.steps,
        "details": {key: value for key, value in suite.details.items() if key != "covered"},
        "notes": suite.notes,
    }
    if (model := suite.model) is not None:
        file = model.origin.file and Path(model.origin.file).name
        header |= {"model": model.name, "model_hash": model.digest, "model_file": file}
        header |= _whereabouts(model.origin, folder)
        if parts := model.origin.parts:
            header["model_parts"] = [
                {"model_hash": digest, **_whereabouts(origin, folder)} for origin, digest in parts
            ]
        if model.control.dont_care:
            header["dont_care"] = True
        # A composed model is in no file.
        held = parts or suite.in_context
        if isinstance(model, TimedModel) or (
            isinstance(model, Machine | DataModel) and (held or model.needs_following)
        ):
            from statewalk.formats.machines.yaml.writer import write_yaml_model

            header["model_source"] = write_yaml_model(model, file or "")
    return header


def _whereabouts(origin: Origin, folder: Path) -> dict[str, Any]:
    files = [_seen_from(folder, Path(each)) for each in origin.files]
    return {"model_files": files, "start": origin.start, "product": origin.product}


def _seen_from(folder: Path, file: Path) -> str:
    """A relative path, which holds wherever the project is checked out."""
    if file.drive != folder.drive:
        return file.name
    return Path(os.path.relpath(file.parent.resolve(), folder), file.name).as_posix()


def _test_line(test: Test) -> bytes:
    fields: dict[str, Any] = {"inputs": test.inputs}
    if test.args is not None and any(test.args):
        fields["args"] = [dict(arguments) for arguments in test.args]
    if test.outputs is not None:
        fields["outputs"] = test.outputs
    try:
        return _line(fields)
    except (TypeError, ValueError):  # written by its name, it would make another test
        raise SuiteError(
            f"a suite file cannot hold the test {' '.join(test.calls()):.200}",
            hint="JSON has no NaN, infinity, bytes or objects. Give such an argument as text, "
            "and convert it in the adapter.",
        ) from None


def _line(fields: dict[str, Any]) -> bytes:
    return f"{_encode(fields)}\n".encode()


class _Tokens(NamedTuple):
    """The frame of a line, then pieces of JSON that each begin with a comma and a space."""

    text: Bytes
    offsets: Longs

    @classmethod
    def of(cls, *groups: list[str]) -> tuple["_Tokens", Ints]:
        """With the number of each group's first token."""
        # JSON has no raw NUL, so that marks the ends.
        joined = "\0".join(_FRAME) + "\0, ".join(chain([""], *groups)) + "\0"
        marked = np.frombuffer(joined.encode(), dtype=np.uint8)
        ends = np.flatnonzero(marked == 0)
        firsts = np.cumsum([len(_FRAME), *map(len, groups[:-1])], dtype=np.int32)
        return cls(marked[marked != 0], np.append(0, ends - np.arange(len(ends)))), firsts


def _walks_as_lines(tests: WalkedTests) -> Iterator[memoryview]:
    """The same bytes as `_test_line` gives, for suites of millions of steps."""
    machine = tests.machine
    tokens, firsts = _Tokens.of(
        _encoded(machine.inputs), ["{}"], _encoded([None, *machine.outputs])
    )
    codes = np.stack([machine.input, np.zeros_like(machine.input), machine.output + 1], axis=1)
    columns = codes + firsts
    step_bytes = np.diff(tokens.offsets)[columns].sum(axis=1)
    for walks in tests.batches():
        with_args = np.zeros(len(walks.offsets) - 1, np.bool_)
        out = _room(step_bytes[walks.transitions].sum(), len(with_args))
        yield out[: sized(_render, tests.steps)(walks, columns, with_args, tokens, out)].data


def _coded_as_lines(tests: CodedTests) -> Iterator[memoryview]:
    """Likewise for tests with arguments."""
    for codes, offsets, inputs, tables, outputs in tests.batches():
        arguments = list(chain.from_iterable(map(_objects, tables)))
        tokens, firsts = _Tokens.of(_encoded(inputs), arguments, _encoded(outputs))
        columns = codes + firsts
        sizes = np.diff(tokens.offsets)[columns]
        with_args = np.diff(offsets_of(sizes[:, _ARGS] > len(", {}"))[offsets]) > 0
        walks = Walks(np.arange(len(codes), dtype=np.int32), offsets)
        out = _room(sizes.sum(), len(with_args))
        yield out[: sized(_render, tests.steps)(walks, columns, with_args, tokens, out)].data


def _encoded(values: Iterable[Any]) -> list[str]:
    return list(map(cache(_encode), values))


def _objects(table: ArgumentTable) -> Iterator[str]:
    """Each set of arguments as JSON. A column has one type, and integers need no encoder."""
    fields = (f"{_encode(name).replace('%', '%%')}: %s" for name in table.columns)
    texts = {
        name: column if type(column[0]) is int else _encoded(column)
        for name, column in table.columns.items()
    }
    return map(f"{{{', '.join(fields)}}}".__mod__, ArgumentTable(texts).rows())


def _room(step_bytes: int, tests: int) -> Bytes:
    return np.empty(step_bytes + tests * sum(map(len, _FRAME)), dtype=np.uint8)


@lean_kernel
def _render(walks: Walks, columns: Ints, with_args: Flags, tokens: _Tokens, out: Bytes) -> int:
    written = 0
    for test in range(len(with_args)):
        for side in range(_CLOSE):
            if side == _ARGS and not with_args[test]:
                continue
            written = _put(tokens, side, 0, out, written)
            skipped = 2  # the first item of a list goes without its comma
            for index in range(walks.offsets[test], walks.offsets[test + 1]):
                token = columns[walks.transitions[index], side]
                written, skipped = _put(tokens, token, skipped, out, written), 0
        written = _put(tokens, _CLOSE, 0, out, written)
    return written


@lean_kernel
def _put(tokens: _Tokens, token: int, skipped: int, out: Bytes, written: int) -> int:
    for index in range(tokens.offsets[token] + skipped, tokens.offsets[token + 1]):
        out[written] = tokens.text[index]
        written += 1
    return written
