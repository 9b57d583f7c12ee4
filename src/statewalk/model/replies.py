"""Outputs with values, as a model writes them: `cash(amount)`, `stat(_, size)`, `ok(?token)`."""

import re
from typing import NamedTuple, TypeAlias

from statewalk.model.errors import ModelError
from statewalk.model.expressions.parse import parse_expression
from statewalk.model.expressions.tree import Expression
from statewalk.model.outputs import in_any_order, split_replies

IGNORED = "_"

_WITH_VALUES = re.compile(r"([^()]*[^()\s])\((.*)\)", re.DOTALL)


class Capture(NamedTuple):
    """A value that the system chooses, kept in a variable."""

    variable: str


Field: TypeAlias = Expression | Capture | None
"""None ignores the value."""


class Reply(NamedTuple):
    name: str
    fields: tuple[Field, ...] = ()


def parse_replies(text: str) -> tuple[Reply, ...]:
    """An output as its replies in order. Most outputs have one."""
    if "(" not in text:
        return (Reply(text),)
    return tuple(map(_reply, in_any_order(text) or split_replies(text)))


def _reply(text: str) -> Reply:
    if not (found := _WITH_VALUES.fullmatch(text)):
        return Reply(text)
    name, values = found.groups()
    return Reply(name, tuple(map(_field, split_replies(values))) if values.strip() else ())


def _field(text: str) -> Field:
    if text == IGNORED:
        return None
    if not text.startswith("?"):
        return parse_expression(text)
    if not text[1:].isidentifier():
        raise ModelError(f"cannot read `{text}`", hint="Capture a value with `?variable`.")
    return Capture(text[1:])
