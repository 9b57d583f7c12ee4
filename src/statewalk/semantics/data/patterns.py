"""The outputs of a model with data that equal text cannot judge."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from statewalk.model.expressions.operators import Value
from statewalk.model.outputs import output_name, with_values
from statewalk.model.replies import IGNORED
from statewalk.model.semantics import Args, Chosen, Expected, Pattern

_CHANGES = "data = "


class Captured(NamedTuple):
    """A value that the system is about to choose."""

    stand_in: Value
    name: str


Part: TypeAlias = str | Captured | None
"""A value as text, one that is captured, or None for one that is ignored."""


@dataclass(frozen=True, slots=True)
class Replies(Pattern):
    """Replies in order, each a name with values, of which some are ignored or captured."""

    replies: tuple[tuple[str, tuple[Part, ...]], ...]

    @property
    def text(self) -> str:
        return ", ".join(with_values(name, [*map(_text, parts)]) for name, parts in self.replies)

    def match(self, reply: object) -> Args | None:
        if not (found := re.fullmatch(", ".join(self._regexes()), output_name(reply), re.DOTALL)):
            return None
        captured = (p for _, parts in self.replies for p in parts if isinstance(p, Captured))
        return {
            name: Chosen(stand_in, type(stand_in)(text))
            for (stand_in, name), text in zip(captured, found.groups(), strict=True)
            if text != name  # a suite's own output chooses nothing
        }

    def _regexes(self) -> Iterator[str]:
        for name, parts in self.replies:
            values = ", ".join(map(_regex, parts))
            yield re.escape(name) + (rf"\({values}\)" if parts else "")


def _text(part: Part) -> str:
    return part.name if isinstance(part, Captured) else IGNORED if part is None else part


def _regex(part: Part) -> str:
    if not isinstance(part, Captured):
        return ".*?" if part is None else re.escape(part)
    is_text = isinstance(part.stand_in, str)
    return "(.+?)" if is_text else rf"(-?\d{{1,999}}|{re.escape(part.name)})"


def exclude_each_other(first: Expected, second: Expected) -> bool:
    """Whether no reply could satisfy both."""
    if first is None or second is None or first == second:
        return False
    if isinstance(first, Replies) and isinstance(second, Replies):
        shapes = ([(name, len(parts)) for name, parts in one.replies] for one in (first, second))
        return next(shapes) != next(shapes) or any(
            isinstance(left, str) and isinstance(right, str) and left != right
            for (_, lefts), (_, rights) in zip(first.replies, second.replies, strict=True)
            for left, right in zip(lefts, rights, strict=True)
        )
    if isinstance(first, Pattern):
        return isinstance(second, str) and first.match(second) is None
    return isinstance(second, str) or second.match(first) is None


class Changes(Pattern):
    """Any reply to a diagram's step. By one, test code tells which variables it has set."""

    text = None

    def match(self, reply: object) -> Args:
        if isinstance(reply, str) and reply.startswith(f"{_CHANGES}{{"):
            with suppress(ValueError):
                return dict(json.loads(reply.removeprefix(_CHANGES)))
        return {}

    @staticmethod
    def reply_for(changes: Mapping[str, Value]) -> str | None:
        return f"{_CHANGES}{json.dumps(changes)}" if changes else None
