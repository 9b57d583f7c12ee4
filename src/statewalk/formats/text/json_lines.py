"""Streaming a file with one JSON value a line."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from statewalk.formats.files import MAX_FILE_BYTES, PathLike, read_text, reading
from statewalk.formats.text.json_text import parse_json
from statewalk.model.errors import LimitError, Location

_OPENS_A_LIST = re.compile(r"\[\s*(?:\{|$)")
_BEFORE_AN_ITEM = re.compile(r"\s*[\[,]\s*")


def json_lines(path: PathLike, *, skip_unended: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value with its line number. Blank lines are passed over.

    With `skip_unended`, so is a last line that its writer was killed in the middle of.
    A file that is one list of objects, as many tools export them, gives that list's items.
    """
    file, first = os.fspath(path), True
    with reading(path), open(path, encoding="utf-8-sig") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_FILE_BYTES), ""), 1):
            if len(line) == MAX_FILE_BYTES:
                raise LimitError("the line is too long", where=Location(file, number))
            text = line.strip()
            if first and _OPENS_A_LIST.match(text):
                yield from _items(read_text(path), file)
                return
            if text and not (skip_unended and line[-1] != "\n"):
                first = False
                yield number, parse_json(text, file, line=number)


def _items(text: str, file: str) -> Iterator[tuple[int, Any]]:
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    for item in parse_json(text, file):
        gap = _BEFORE_AN_ITEM.match(text, end)
        assert gap
        line += text.count("\n", start, gap.end())
        start = gap.end()
        end = decoder.raw_decode(text, start)[1]
        yield line, item
