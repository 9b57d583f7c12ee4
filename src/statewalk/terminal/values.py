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
    """`0.9`, `90%` or `9/10`, as a part of `whole`. With a whole of 100, `90` is 90%."""

    def __init__(self, whole: int = 1) -> None:
        super().__init__(0, whole)
        self._whole = whole

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from statewalk.formats.text.numbers import parse_number
        from statewalk.model.errors import Location

        text, flag = str(value), param.opts[-1] if param else "a share"
        if self._whole == 100 and "/" not in text:
            number = parse_number(text.replace("%", ""), flag, Location())
        else:
            number = parse_number(text, flag, Location()) * self._whole
        if not 0 <= number <= self._whole:
            self.fail(f"{text} is not from 0 to {self._whole}, or 0% to 100%.", param, ctx)
        return number


def suggesting(*names: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completion for a name that the library checks, or for the last of a list with commas."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        before, comma, last = typed.rpartition(",")
        return [before + comma + name for name in names if name.startswith(last.lower())]

    return complete
