"""Finding the files that a UVL model imports, in its own folder or below."""

import os
from pathlib import Path

from statewalk.formats.files import read_text
from statewalk.model.errors import FileError, LimitError, Location

MAX_IMPORTS = 10_000
MAX_IMPORTED_CHARACTERS = 10_000_000


class ImportedFiles:
    """A file counts towards the limits each time that it is placed in the tree."""

    def __init__(self, model_file: str) -> None:
        self._folder = os.path.dirname(model_file)
        self._count = self._characters = 0

    def read(self, parts: list[str], importers: list[str], where: Location) -> tuple[str, str]:
        """The text and name of the file `a/b.uvl` for `a.b`, beside the last of its importers."""
        file = os.path.join(os.path.dirname(importers[-1]), *parts) + ".uvl"
        real = os.path.realpath(file)
        if not Path(real).is_relative_to(os.path.realpath(self._folder)):
            raise FileError(
                f"the import {file} lies outside the model's folder",
                where=where,
                hint="Copy it beside the model, or into a folder below.",
            )
        if not os.path.isfile(real):
            raise FileError(f"there is no file {file} to import", where=where)
        if real in map(os.path.realpath, importers):
            raise FileError(
                f"the imports go in a circle: {' -> '.join([*importers, file])}", where=where
            )
        text = read_text(file)
        self._count += 1
        self._characters += len(text)
        if self._count > MAX_IMPORTS or self._characters > MAX_IMPORTED_CHARACTERS:
            raise LimitError(
                f"the imports are past the limit of {MAX_IMPORTS:,} files or "
                f"{MAX_IMPORTED_CHARACTERS:,} characters",
                where=where,
            )
        return text, file
