"""The kinds of value that flags take: how each is read, and what a shell completes it to."""

from collections.abc import Callable

import click

PATH = click.Path(readable=False)
"""Only completes to file names: whoever opens the file says what is wrong with it."""


class Whole(click.IntRange):
    name = "whole number"


class Real(click.FloatRange):
    name = "number"


class Share(Real):
    """`0.9`, `90%` or `9/10`."""

    def __init__(self) -> None:
        super().__init__(0, 1)

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        share = _number(value, param)
        if not 0 <= share <= 1:
            self.fail(f"{value} is not from 0 to 1, or 0% to 100%.", param, ctx)
        return share


class Percentage(click.types.FloatParamType):
    """A gate: `90%`, `90`, `0.9` or `9/10`, as a part of `whole`. A bare `1` is 100%."""

    name = "percentage"

    def __init__(self, *, whole: int) -> None:
        self._whole = whole

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from fractions import Fraction

        share = _number(value, param)
        if share > 1 and "%" not in str(value) and "/" not in str(value):
            share /= 100
        if not 0 <= share <= 1:
            self.fail(f"{value} is not from 0% to 100%.", param, ctx)
        # In floats, 0.55 * 100 is above 55, and a run at exactly 55% would miss its gate.
        return float(Fraction(share).limit_denominator(10**9) * self._whole)


def _number(value: object, param: click.Parameter | None) -> float:
    from statewalk.formats.text.numbers import parse_number
    from statewalk.model.errors import Location

    return parse_number(str(value), param.opts[-1] if param else "a share", Location())


def suggesting(*names: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completion for a name that the library checks, or for the last of a list with commas."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + name for name in names if name.startswith(last.lower())]

    return complete
