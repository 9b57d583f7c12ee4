"""Checking where files will go, before the work that makes them.

A call replaces only a file of the kind that it writes, and never another of its own files.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from statewalk.formats.files import PathLike, read_text, reading, suffix_of
from statewalk.model.errors import FileError, Location, OptionError, StatewalkError

_HEAD_BYTES = 4096


class FileKind(NamedTuple):
    name: str
    recognises: Callable[[PathLike], bool]
    suffixes: tuple[str, ...] = ()
    """What the file's name may end with, the usual one first. Empty if anything will do."""


def _starting(pattern: bytes) -> Callable[[PathLike], bool]:
    def recognises(path: PathLike) -> bool:
        with reading(path), open(path, "rb") as file:
            head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
        return re.match(pattern, head, re.DOTALL) is not None

    return recognises


def _is_model(path: PathLike) -> bool:
    from statewalk.formats.models import read_model

    try:
        read_model(path)
    except StatewalkError:
        return False
    if suffix_of(path) not in (".md", ".markdown"):
        return True
    before, _, after = read_text(path).strip().partition("```mermaid")
    return not before and after.endswith("```") and after.count("```") == 1  # and no prose


def _is_sample(path: PathLike) -> bool:
    try:
        _, *rows = read_text(path).strip().splitlines()
    except StatewalkError:
        return False
    return bool(rows) and all(re.fullmatch("[01](,[01])*", row) for row in rows)


MODEL = FileKind("just a model", _is_model)
SUITE = FileKind("a suite", _starting(rb'[^\n]*"statewalk_suite"'), (".jsonl", ".ndjson"))
# A run that was killed may have written only the start of its header.
RESULTS = FileKind("a results file", _starting(rb'[^\n]*"statewalk_results"|\{("[a-z_]*)?\Z'))
JUNIT = FileKind("a JUnit report", _starting(rb"(<\?.*?\?>\s*)?<testsuite"))
REPORT = FileKind(
    "a statewalk report",
    _starting(rb"<!doctype html>.*default-src 'none'; style-src 'unsafe-inline'; script-src 'sha"),
    (".html", ".htm", ""),
)
COMPARISON = FileKind(
    "a page of differences",
    _starting(rb'<!doctype html>\s*<html [^>]*class="statewalk-diff"'),
    (".html", ".htm", ""),
)
DRAWING = FileKind("a drawing of a model", _starting(rb'<svg [^>]*class="picture"'), (".svg", ""))
PLOT = FileKind("a plot", _starting(rb'<svg [^>]*class="plot"'))
GRAPHWALKER_WALK = FileKind("a walk in GraphWalker's lines", _starting(rb'\{[^\n]*"currentElement'))
KILL_MATRIX = FileKind("a kill matrix", _starting(rb"mutant,"))
SAMPLE = FileKind("a sample of products", _is_sample)


def check_outputs(
    outputs: Mapping[FileKind, PathLike | None], *, inputs: Iterable[object] = ()
) -> None:
    """Refuse any output that must not be written. `inputs` may hold objects and lists of files."""
    listed = (each if isinstance(each, list | tuple) else [each] for each in inputs)
    others = [file for files in listed for file in files if isinstance(file, str | os.PathLike)]
    for kind, path in outputs.items():
        if path is None:
            continue
        is_stream = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        for other in (each for each in others if not is_stream and _same_file(path, each)):
            raise OptionError(
                f"writing {os.fspath(path)} would overwrite {os.fspath(other)}, which this call "
                "also uses",
                hint="Name another file.",
            )
        _check_place(kind, path)
        others.append(path)


def _same_file(one: PathLike, other: PathLike) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    # Until they exist, there is no telling whether the disk keeps such names apart.
    return os.path.realpath(one).casefold() == os.path.realpath(other).casefold()


def _check_place(kind: FileKind, path: PathLike) -> None:
    where = Location(os.fspath(path))
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
        problem = "it is a folder" if os.path.isdir(path) else "there is no such folder"
        raise FileError(f"cannot write it: {problem}", where=where)
    if kind.suffixes and suffix_of(path) not in kind.suffixes:
        raise FileError(
            f"{kind.name} is written as {kind.suffixes[0]}",
            where=where,
            hint=f"End the file's name with {kind.suffixes[0]}.",
        )
    if os.path.isfile(path) and os.path.getsize(path) and not kind.recognises(path):
        raise FileError(
            f"it exists, and is not {kind.name}",
            where=where,
            hint="Name another file, or delete this one first.",
        )
