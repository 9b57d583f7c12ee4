"""JSON, with errors that give the line and a limit on nesting."""

import gc
import json
import os
import re
import sys
from typing import Any

from statewalk.formats.files import PathLike, read_text
from statewalk.model.errors import FileError, LimitError, Location, nested_too_deep

MAX_DEPTH = 100

_decode = json.JSONDecoder().raw_decode
_ESCAPE = re.compile(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)")


def read_json(path: PathLike) -> Any:
    return parse_json(read_text(path), os.fspath(path))


def parse_json(text: str, file: str, *, line: int = 1) -> Any:
    """The value in `text`, which starts on `line` of the file."""
    if "\\u" in text:  # half of a surrogate pair is no character, so it stays as written
        text = _ESCAPE.sub(lambda found: f"\\{found[0]}" if found[1] else found[0], text)
    try:
        # `loads` only adds the skipping of blanks, which is slow for files of many short lines.
        value, end = _decode(text) if text[:1] == "{" and text[-1] == "}" else (None, -1)
        if end != len(text):
            value = json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise FileError(
            f"not valid JSON: {cause[0].lower()}{cause[1:]} at column {error.colno}",
            where=Location(file, line + error.lineno - 1),
            hint=_remedy(error),
        ) from None
    except RecursionError:
        raise nested_too_deep(MAX_DEPTH, Location(file, line)) from None
    except ValueError:
        message = f"a number is past the limit of {sys.get_int_max_str_digits():,} digits"
        raise LimitError(message, where=Location(file, line)) from None
    if len(text) > 2 * MAX_DEPTH and _is_too_deep(value):
        raise nested_too_deep(MAX_DEPTH, Location(file, line))
    return value


def _remedy(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].rstrip()
    if not rest or error.msg.startswith("Unterminated"):
        return "The text ends too early. Check that the file is whole."
    if rest.startswith("```"):
        return "Remove the ``` lines of Markdown."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one."
    closing = rest.removeprefix(",").lstrip()[:1]  # from 3.13, Python points at the comma
    if closing in ("]", "}") and "," in (before[-1:], rest[0]):
        return f"Remove the comma before the {closing}."
    return 'Put "plain double quotes" around text.' if rest[0] in "'\u201c\u2018" else ""


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        if not (level := gc.get_referents(*level)):  # what the lists and objects hold, at C's speed
            return False
    return any(isinstance(each, list | dict) for each in level)
