"""What a long job is doing, for a front end to show. Naming a stage costs a microsecond or two."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(eq=False)
class Stage:
    """The work keeps its fields up to date, and another thread reads them when it likes."""

    name: str
    unit: str = ""
    """What `done` counts, in the plural."""
    total: int | None = None
    done: int = 0
    remark: str = ""
    expected_end: float | None = None
    started: float = field(default_factory=monotonic)


open_stages: list[Stage] = []
"""The outermost first."""
on_idle: list[Callable[[], None]] = []
"""Called when the last stage ends, and so before its results are printed."""


@contextmanager
def stage(name: str, unit: str = "", total: int | None = None) -> Iterator[Stage]:
    """Name a block of work, or a whole function as its decorator."""
    open_stages.append(opened := Stage(name, unit, total))
    try:
        yield opened
    finally:
        open_stages.remove(opened)
        for callback in () if open_stages else on_idle:
            callback()


def counting(name: str, items: Iterable[_Item], unit: str) -> Iterator[_Item]:
    """The items of a loop that is a stage."""
    with stage(name, unit, len(items) if isinstance(items, Sized) else None) as counted:
        for item in items:
            yield item
            counted.done += 1
