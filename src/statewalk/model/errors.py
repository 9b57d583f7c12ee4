"""Everything statewalk refuses, each with a place, a cause and a remedy."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

USE_A_CLASS = (
    "For lists, maps and fractions, write the model as a Python class: see docs/python-models.md."
)


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a user's file. Either part may be unknown."""

    file: str | None = None
    line: int | None = None

    @classmethod
    def from_here(cls, file: str, line: int | None = None) -> "Location":
        """With a path from the working folder, if the file is inside that."""
        return cls(file.removeprefix(os.path.join(os.getcwd(), "")), line)

    def as_json(self) -> dict[str, str | int | None]:
        return {"file": self.file, "line": self.line}

    def __str__(self) -> str:
        if self.file and self.line:
            return f"{self.file}:{self.line}"
        return self.file or (f"line {self.line}" if self.line else "")


class StatewalkError(Exception):
    """The input or the call is wrong. A failing system is a result, never this."""

    def __init__(self, message: str, *, where: Location | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.where = where or Location()
        self.hint = hint

    def __str__(self) -> str:
        place = str(self.where)
        cause = f"{place}: {self.message}" if place else self.message
        return f"{cause}\n{self.hint}" if self.hint else cause


class FileError(StatewalkError):
    """A file cannot be read or written, or does not hold what it should."""


class ModelError(StatewalkError):
    """A model is malformed, or does not meet what a method needs."""


class SuiteError(StatewalkError):
    """A suite is malformed, or does not belong to the model."""


class AdapterError(StatewalkError):
    """An adapter or command cannot be loaded, or does not keep its contract."""


class OptionError(StatewalkError):
    """An option has a wrong value, or does not go with another."""


class LimitError(StatewalkError):
    """The input, or the work it asks for, is past a stated limit."""


class MissingExtraError(StatewalkError):
    """An optional dependency is not installed."""


@contextmanager
def errors_at(where: Location) -> Iterator[None]:
    """Give this place to whatever the block refuses."""
    try:
        yield
    except StatewalkError as error:
        error.where = where
        raise


def did_you_mean(name: str, known: Iterable[str], *, most_listed: int = 12) -> str:
    """A hint for an unknown name: its nearest known one, or else the choices."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    if 0 < len(by_folded) <= most_listed:
        return f"Choose from: {', '.join(by_folded.values())}."
    return ""


def nested_too_deep(limit: int, where: Location) -> LimitError:
    return LimitError(f"the nesting is past the limit of {limit} levels", where=where)


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        hint = did_you_mean(str(value), choices, most_listed=len(choices))
        raise OptionError(f"unknown {option} {value!r}", hint=hint)


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module.partition('.')[0]}, which is not installed",
            hint=f'In your clone of statewalk, run: pip install ".[{extra}]"',
        ) from error
