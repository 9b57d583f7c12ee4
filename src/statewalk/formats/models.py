"""Chooses a model's reader or writer by the file's suffix, and imports only that one."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from statewalk.formats.files import PathLike, read_text
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import FileError, Location
from statewalk.model.kinds import Model

_WRITTEN = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".dot": "dot",
    ".gv": "dot",
    ".csv": "csv",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".md": "mermaid",
    ".markdown": "mermaid",
}
_READ = _WRITTEN | {
    ".tsv": "csv",
    ".kiss2": "kiss2",
    ".kiss": "kiss2",
    ".fst": "fst",
    ".att": "fst",
    ".txt": "fst",
}
GRAPHWALKER_SUFFIXES = (".json", ".graphml")


def suffix_of(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


def read_model(path: PathLike, *, start: str | None = None) -> Model:
    """The model in one file of any format but GraphWalker's."""
    text = read_text(path)
    read = _function(path, _READ, "read", also=GRAPHWALKER_SUFFIXES)
    builder: ModelBuilder = read(text, os.fspath(path))
    if start is not None:
        builder.initial(start)
    return builder.build()


def _function(path: PathLike, formats: Mapping[str, str], verb: str, also: tuple[str, ...]) -> Any:
    suffix = suffix_of(path)
    if suffix not in formats:
        kind = f"a {suffix} file" if suffix else "a file with no suffix"
        raise FileError(
            f"cannot {verb} {kind} as a model",
            where=Location(os.fspath(path)),
            hint=f"The suffix gives the format: {', '.join([*formats, *also])}.",
        )
    module = import_module(f"statewalk.formats.{formats[suffix]}_{verb.removesuffix('e')}er")
    return getattr(module, f"{verb}_{formats[suffix]}_model")
