"""Streaming a file with one JSON value a line."""

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from statewalk.formats.files import MAX_FILE_BYTES, PathLike, reading
from statewalk.formats.json_text import parse_json
from statewalk.model.errors import LimitError, Location

_decode = json.JSONDecoder().raw_decode


def json_lines(path: PathLike, *, skip_unended: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value with its line number. Blank lines are passed over.

    With `skip_unended`, so is a last line that its writer was killed in the middle of.
    """
    file = os.fspath(path)
    with reading(path), open(path, encoding="utf-8-sig") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_FILE_BYTES), ""), 1):
            if len(line) == MAX_FILE_BYTES:
                raise LimitError("the line is too long", where=Location(file, number))
            text = line.strip()
            if not text or (skip_unended and line[-1] != "\n"):
                continue
            try:
                value, end = _decode(text)
            except (ValueError, RecursionError):
                end = 0
            yield number, value if end == len(text) else parse_json(text, file, line=number)
