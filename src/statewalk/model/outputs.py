"""The one rule that turns a value, from an adapter or a model, into an output name."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum

QUIET = "quiet"
DONT_CARE = "-"

_OPEN_VALUE = re.compile(r"(?:(?<=\()|(?<=, ))(?:_|\?[\w.]+(?:#\d+)?)(?=, |\))")


def output_name(value: object) -> str:
    """`None` and `[]` are `quiet`; a list is its replies in order; the rest reads as text."""
    match value:
        case Enum():
            return value.name
        case str():
            return value
        case None | []:
            return QUIET
        case bool():
            return "true" if value else "false"
        case bytes():
            return value.decode(errors="backslashreplace")
        case Exception():
            return type(value).__name__
        case type():
            return value.__name__
        case list():
            return ", ".join(map(output_name, value))
        case (name, *values):
            return with_values(output_name(name), [output_name(each) for each in values])
        case _:
            return str(value)


def fits_pattern(pattern: str, reply: str) -> bool:
    """Whether a reply is this output, where each `-` stands for any one character."""
    return len(pattern) == len(reply) and all(
        expected in (given, DONT_CARE) for expected, given in zip(pattern, reply, strict=True)
    )


def with_values(name: str, values: list[str]) -> str:
    """`cash(40)`, or the bare name when there are no values."""
    return f"{name}({', '.join(values)})" if values else name


def as_it_looks(text: str) -> str:
    """Text in which names that look the same are the same, wherever they were pasted from."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def has_lookalikes(outputs: Iterable[str]) -> bool:
    return any(each != as_it_looks(each) for each in outputs)


def fits(written: str, observed: str) -> bool:
    """Whether an output is as a test writes it, where a value `_` or `?name` stands for any."""
    if written == observed:
        return True
    pattern = ".*?".join(map(re.escape, _OPEN_VALUE.split(written)))
    return any(re.fullmatch(pattern, each, re.DOTALL) for each in (observed, as_it_looks(observed)))
