"""JSON, with errors that give the line and a limit on nesting."""

import json
import os
from typing import Any

from statewalk.formats.files import PathLike, read_text
from statewalk.model.errors import FileError, LimitError, Location


def read_json(path: PathLike) -> Any:
    return parse_json(read_text(path), os.fspath(path))


def parse_json(text: str, file: str, *, line: int = 1) -> Any:
    """The value in `text`, which starts on `line` of the file."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = error.msg.removesuffix(" at")
        raise FileError(
            f"not valid JSON: {cause[0].lower()}{cause[1:]} at column {error.colno}",
            where=Location(file, line + error.lineno - 1),
            hint="The text ends too early. Check that the file is whole." if cut_short else "",
        ) from None
    except RecursionError:
        raise LimitError(
            "the nesting is past the limit of several hundred levels", where=Location(file, line)
        ) from None
    except ValueError:
        raise LimitError("a number has too many digits", where=Location(file, line)) from None
