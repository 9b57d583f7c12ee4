"""The transitions of a class: each action's paths through its code, and its kinds of reply."""

import dis
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import groupby, pairwise
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from statewalk.model.structures import Raised, Record, Shown

MAX_LINES = 1_000_000
"""That one call may run."""
_LINES_PER_FILE = 10**7


class EndlessLoop(BaseException):
    """No `except Exception` in the model's loop may catch it."""


class CodePath(NamedTuple):
    action: str
    lines: tuple[tuple[str, int], ...]
    """Each file and line that ran, however often."""
    reply: str
    states: tuple[str, ...] = ()
    """Before and after, in a model with a `state`."""

    def __str__(self) -> str:
        """`get (cache.py:14-15) raises KeyError`."""
        places = (
            f"{Path(file).name}:{spans(line for _, line in lines)}"
            for file, lines in groupby(self.lines, lambda each: each[0])
        )
        reply = self.reply if self.reply.startswith("raises ") else f"gives {self.reply}"
        states = " from {} to {}".format(*self.states) if self.states else ""
        return f"{self.action} ({' '.join(places)}) {reply}{states}"


def spans(lines: Iterable[int]) -> str:
    """`3-5,8` for sorted lines."""
    runs = [
        [line for _, line in run] for _, run in groupby(enumerate(lines), lambda x: x[1] - x[0])
    ]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


class Tracer:
    """Collects in `lines` the lines that run in some files, while `on_call` is the trace function.

    Each thread needs its own.
    """

    def __init__(self, files: Sequence[str]) -> None:
        self.lines: list[int] = []
        tracers = {file: self._for_file(at * _LINES_PER_FILE) for at, file in enumerate(files)}

        def on_call(frame: FrameType, event: str, arg: object) -> Any:
            return tracers.get(frame.f_code.co_filename)

        self.on_call = on_call

    def _for_file(self, offset: int) -> Callable[..., Any]:
        lines = self.lines

        def on_line(frame: FrameType, event: str, arg: object) -> Any:
            if event == "line":
                lines.append(offset + frame.f_lineno)
                if len(lines) > MAX_LINES:
                    raise EndlessLoop
            return on_line

        return on_line


def places(lines: Iterable[int], files: Sequence[str]) -> tuple[tuple[str, int], ...]:
    """What a `Tracer` collected, as files and lines."""
    return tuple((files[each // _LINES_PER_FILE], each % _LINES_PER_FILE) for each in sorted(lines))


def kind_of(reply: Any, literals: frozenset[Any]) -> str:
    """A reply as itself if it is one of few, such as the `literals`, and else as its type."""
    kind = type(reply)
    if kind is str or kind is int:
        return repr(reply) if reply in literals else kind.__name__
    if reply is None or kind is bool or kind is Raised:
        return repr(reply)
    if kind is Record:
        return str(reply._type)
    if isinstance(reply, Shown):
        return repr(reply).partition("(")[0]
    name = "set" if kind is frozenset else kind.__name__
    return f"empty {name}" if isinstance(reply, Sized) and not reply else name


def returned_literals(code: CodeType) -> Iterator[Any]:
    """As in `return "ok" if found else 404`, where the line alone does not tell the two apart."""
    for first, second in pairwise([*dis.get_instructions(code), None]):
        assert first is not None
        ends = second is not None and second.opname in ("RETURN_VALUE", "JUMP_FORWARD")
        loads = first.opname in ("LOAD_CONST", "LOAD_SMALL_INT")
        if first.opname == "RETURN_CONST" or (loads and ends):
            yield first.argval
