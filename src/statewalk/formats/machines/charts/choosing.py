"""Choosing one of the diagrams in a file, as in `design.md#Door`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from statewalk.model.errors import FileError, Location
from statewalk.model.words import counted

_MOST_LISTED = 30


class Place(NamedTuple):
    heading: str
    line: int


def chosen(places: Sequence[Place], file: str, which: str) -> int:
    """The index of the diagram that a number or a heading names, or of the only one."""
    numbered = [n for n in range(len(places)) if str(n + 1) == which]
    fitting = numbered or [
        n for n, x in enumerate(places) if not which or _words(x.heading) == _words(which)
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        under = f" under {which!r}" * bool(which)
        message = f"the file has {len(fitting)} state diagrams{under}, and the model must be one"
    else:
        message = f"none of the file's {counted(len(places), 'state diagram')} is {which!r}"
    choices = [
        f"  {file}#{number}  {place.heading or 'no heading'} (line {place.line})"
        for number, place in enumerate(places[:_MOST_LISTED], 1)
    ]
    hint = "\n".join(["After the file's name, put # and a diagram's number or heading:", *choices])
    raise FileError(message, where=Location(file), hint=hint)


def _words(heading: str) -> list[str]:
    """The same for a heading and for the link to it."""
    return re.findall(r"[^\W_]+", heading.casefold())
