"""Times as models write them, and the action that lets time pass. They count in milliseconds."""

import re
from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias

from statewalk.model.errors import ModelError
from statewalk.model.semantics import Action

WAIT = "wait"
DUE = Action(WAIT, {"until": "due"})
"""Until an output comes, or else the first timer must have expired."""
ALMOST_DUE = Action(WAIT, {"until": "almost due"})
"""Until just before the first timer may expire."""

Duration: TypeAlias = str | float | timedelta
WindowLike: TypeAlias = Duration | tuple[Duration, Duration]

_UNITS = {"d": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1_000, "ms": 1}
_SPELLINGS = {
    "day": "d",
    "hr": "h",
    "hour": "h",
    "m": "min",
    "minute": "min",
    "sec": "s",
    "second": "s",
    "msec": "ms",
    "millisecond": "ms",
}
_DURATION = re.compile(r"\s*(\d{1,12}(?:\.\d{1,12})?|\.\d{1,12})\s*([a-z]*)\s*")
_HINT = "Write a time such as 500ms, 2s, 1.5min or 1h, or a window such as 2s..3s."
_LONGEST_DAYS = 10_000


class TimelockError(ModelError):
    """Steps that are taken at once follow each other for ever."""

    kind = "timelock"
    fired: tuple[Any, ...] = ()
    """Transitions on the loop."""


class Window(NamedTuple):
    earliest: int
    latest: int

    def __str__(self) -> str:
        """`2s..3s`, as a model file has it."""
        return "..".join(dict.fromkeys(map(_in_one_unit, self)))

    @property
    def in_words(self) -> str:
        """`2 to 3 s`."""
        return " to ".join(dict.fromkeys(map(seconds_text, self))) + " s"


AT_ONCE = Window(0, 0)


def window_of(given: WindowLike) -> Window:
    """From text such as `2s..3s`, from seconds or a `timedelta`, or from a pair of those."""
    ends: Any = given.lower().split("..") if isinstance(given, str) else given
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    if len(ends) not in (1, 2):
        raise ModelError(f"cannot read the time {given!r}", hint=_HINT)
    shared = isinstance(ends[-1], str) and _DURATION.fullmatch(ends[-1])  # as in 2..3s
    times = [_milliseconds(each, shared[2] if shared else "", given) for each in ends]
    if times[0] > times[-1]:
        raise ModelError(f"the window {given!r} ends before it begins", hint=_HINT)
    return Window(times[0], times[-1])


def _milliseconds(value: object, unit: str, given: object) -> int:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = f"{value:.6f}s"
    if not (found := isinstance(value, str) and _DURATION.fullmatch(value.lower())):
        raise ModelError(f"cannot read the time {given!r}", hint=_HINT)
    number, unit = float(found[1]), found[2] or unit
    size = _UNITS.get(unit) or _UNITS.get(_SPELLINGS.get(unit.removesuffix("s"), ""))
    if not size and (number or unit):
        lack = f"the unknown unit {unit!r}" if unit else "no unit"
        raise ModelError(f"the time {given!r} has {lack}", hint=_HINT)
    if (exact := round(number * (size or 0), 3)) % 1:
        raise ModelError(f"the time {given!r} is not a whole number of milliseconds")
    if exact > _LONGEST_DAYS * _UNITS["d"]:
        raise ModelError(f"the time {given!r} is past the limit of {_LONGEST_DAYS:,} days")
    return int(exact)


def _in_one_unit(time: int) -> str:
    unit = next(name for name, size in _UNITS.items() if time % size == 0) if time else "s"
    return f"{time // _UNITS[unit]}{unit}"


def seconds_text(time: int) -> str:
    return f"{time / 1000:.3f}".rstrip("0").rstrip(".")


def waiting(time: int) -> Action:
    """The action that lets exactly this much time pass."""
    return Action(WAIT, {"seconds": time / 1000 if time % 1000 else time // 1000})


def is_wait(action: Action) -> bool:
    """A model may have an input of that name too, with other parameters."""
    return action.input == WAIT and ("until" in action.args or "seconds" in action.args)
