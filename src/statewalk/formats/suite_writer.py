"""Writing a suite as JSON Lines: a header, then one test a line."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from statewalk.algorithms.jit import COMPILE_ABOVE, lean_kernel, sized
from statewalk.formats.files import PathLike, replacing
from statewalk.model.arrays import Bytes, Ints, Longs, offsets_of
from statewalk.model.errors import FileError, Location
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test, WalkedTests, Walks

SUITE_VERSION = 1
JSON_SUFFIXES = ".jsonl", ".ndjson"

_encode = json.JSONEncoder(ensure_ascii=False).encode
_OPEN, _BETWEEN, _CLOSE = range(3)


def write_suite(suite: Suite, path: PathLike) -> None:
    if Path(path).suffix.lower() not in JSON_SUFFIXES:
        raise FileError(
            "suites are written as JSON Lines",
            where=Location(os.fspath(path)),
            hint="End the file's name with .jsonl.",
        )
    with replacing(path) as stream:
        stream.writelines(_content(suite))


def _content(suite: Suite) -> Iterator[bytes | memoryview]:
    yield _line(_header(suite))
    if isinstance(suite.tests, WalkedTests) and suite.steps > COMPILE_ABOVE:
        yield from _walks_as_lines(suite.tests)
    else:
        yield from map(_test_line, suite)


def _header(suite: Suite) -> dict[str, Any]:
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
        if not model.deterministic if isinstance(model, Machine) else model.needs_following:
            from statewalk.formats.yaml_writer import write_yaml_model

            header["model_source"] = write_yaml_model(model, file or "")
    return header


def _test_line(test: Test) -> bytes:
    fields: dict[str, Any] = {"inputs": test.inputs}
    if test.args is not None and any(test.args):
        fields["args"] = [dict(arguments) for arguments in test.args]
    if test.outputs is not None:
        fields["outputs"] = test.outputs
    return _line(fields)


def _line(fields: dict[str, Any]) -> bytes:
    return f"{_encode(fields)}\n".encode()


class _Tokens(NamedTuple):
    text: Bytes
    offsets: Longs

    @classmethod
    def of(cls, texts: Iterable[str]) -> "_Tokens":
        encoded = [text.encode() for text in texts]
        text = np.frombuffer(b"".join(encoded), dtype=np.uint8)
        return cls(text, offsets_of(np.array([len(each) for each in encoded])))


def _walks_as_lines(tests: WalkedTests) -> Iterator[memoryview]:
    """The same bytes as `_test_line` gives, for suites of millions of steps."""
    machine = tests.machine
    frame = '{"inputs": [', '], "outputs": [', "]}\n"
    names = *machine.inputs, None, *machine.outputs
    tokens = _Tokens.of([*frame, *(f", {_encode(name)}" for name in names)])
    first_output = len(frame) + len(machine.inputs) + 1
    columns = np.stack([machine.input + len(frame), machine.output + first_output], axis=1)
    step_bytes = np.diff(tokens.offsets)[columns].sum(axis=1)
    for walks in tests.batches():
        room = step_bytes[walks.transitions].sum() + tokens.offsets[len(frame)] * len(walks.offsets)
        out = np.empty(room, dtype=np.uint8)
        yield out[: sized(_render, tests.steps)(walks, columns, tokens, out)].data


@lean_kernel
def _render(walks: Walks, columns: Ints, tokens: _Tokens, out: Bytes) -> int:
    written = 0
    for test in range(len(walks.offsets) - 1):
        for side in range(2):
            written = _put(tokens, _BETWEEN if side else _OPEN, 0, out, written)
            skipped = 2  # the first name of a list goes without its comma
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
