"""The kinds of value that flags take: how each is read, and what a shell completes it to."""

from collections.abc import Callable
from math import inf
from typing import Any

import click

from statewalk.model.errors import Location

_MOST_SECONDS = 1_000_000

PATH = click.Path(readable=False)
"""Only completes to file names: whoever opens the file says what is wrong with it."""


class Whole(click.types.IntParamType):
    """Unlike click's own ranges, it adds no note such as `[x>=0]` to the help."""

    name = "whole number"

    def __init__(self, min: int, max: float = inf) -> None:
        self._min, self._max = min, max

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = super().convert(value, param, ctx)
        if not self._min <= number <= self._max:
            span = "or more" if self._max == inf else f"to {self._max}"
            self.fail(f"it must be {self._min} {span}, not {value}.", param, ctx)
        return number


class Seconds(click.types.FloatParamType):
    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds: float = super().convert(value, param, ctx)
        if not 0 < seconds <= _MOST_SECONDS:
            self.fail(f"it must be above 0 and up to {_MOST_SECONDS:,}, not {value}.", param, ctx)
        return seconds


class Share(click.types.FloatParamType):
    """`0.9`, `90%` or `9/10`."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from statewalk.formats.text.numbers import parse_number

        share = parse_number(str(value), param.opts[-1] if param else "a share", Location())
        if not 0 <= share <= 1:
            self.fail(f"{value} is not from 0 to 1, or 0% to 100%.", param, ctx)
        return share


def suggesting(*names: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completion for a name that the library checks, or for the last of a list with commas."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + name for name in names if name.startswith(last.lower())]

    return complete
