"""The one rule that turns a value, from an adapter or a model, into an output name."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import Enum

QUIET = "quiet"
DONT_CARE = "-"
ANY_ORDER = "any_order("
"""It begins an output whose replies may come in any order."""

_TOKEN = re.compile(r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])*'|[(),\[\]]""")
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


def split_replies(text: str) -> Iterator[str]:
    """The pieces between commas that are outside brackets and quotes."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0] == "," and depth == 0:
            yield text[start : token.start()].strip()
            start = token.end()
    yield text[start:].strip()


def in_any_order(output: str) -> list[str]:
    """The replies of `any_order(a, b)`, and none for any other output."""
    if not output.startswith(ANY_ORDER) or len(list(split_replies(output))) > 1:
        return []
    return list(split_replies(output[len(ANY_ORDER) : -1])) if output.endswith(")") else []


def paired(patterns: int, items: int, fit: Callable[[int, int], bool]) -> dict[int, int]:
    """For as many items as can be, a pattern of its own. One item may fit several patterns."""
    taken_by: dict[int, int] = {}

    def place(pattern: int, tried: set[int]) -> bool:  # by an augmenting path
        for item in sorted(range(items), key=taken_by.__contains__):
            if item not in tried and fit(pattern, item):
                tried.add(item)
                if item not in taken_by or place(taken_by[item], tried):
                    taken_by[item] = pattern
                    return True
        return False

    for pattern in range(patterns):
        place(pattern, set())
    return taken_by


def as_it_looks(text: str) -> str:
    """Text in which names that look the same are the same, wherever they were pasted from."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def has_lookalikes(outputs: Iterable[str]) -> bool:
    return any(each != as_it_looks(each) for each in outputs)


def fits(written: str, observed: str) -> bool:
    """Whether an output is as a test writes it, where a value `_` or `?name` stands for any."""
    if written == observed:
        return True
    if parts := in_any_order(written):
        items = in_any_order(observed) or list(split_replies(observed))
        pairs = paired(len(parts), len(items), lambda part, item: fits(parts[part], items[item]))
        return len(pairs) == len(parts) == len(items)
    pattern = ".*?".join(map(re.escape, _OPEN_VALUE.split(written)))
    return any(re.fullmatch(pattern, each, re.DOTALL) for each in (observed, as_it_looks(observed)))
