"""An exception in the user's code: its words, its place, and its way to another process."""

import os
import sys
import traceback
from pathlib import Path
from types import TracebackType

from statewalk.model.errors import Location


def describe(error: BaseException) -> str:
    """`ValueError: no such port`."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def users_traceback(error: BaseException) -> TracebackType | None:
    """From the first frame that is not statewalk's own."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__package__") == __package__:
        entry = entry.tb_next
    return entry


class RemoteError(Exception):
    """An exception in another process. The message is its traceback."""


def portable_error(error: BaseException | None) -> RemoteError | None:
    """Pickling loses a traceback, and an exception's class may be unknown where it arrives."""
    if error is None or isinstance(error, RemoteError):
        return error
    return RemoteError("".join(["\n", *traceback.format_exception(error)]).rstrip())


def place_of(error: BaseException) -> Location:
    """The last line of the user's own code that an exception passed through."""
    if isinstance(error, SyntaxError):
        return Location.from_here(error.filename or "", error.lineno)
    folders = Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), Path(__file__).parent.parent
    foreign = "<", *map(os.path.normcase, folders)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not os.path.normcase(frame.f_code.co_filename).startswith(foreign):
            return Location.from_here(frame.f_code.co_filename, line)
    return Location()
