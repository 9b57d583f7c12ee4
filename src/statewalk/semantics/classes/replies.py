"""The reply that an action of a class expects, and the ids that it takes from the real one."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

from statewalk.model.semantics import NO_ARGS, Args, Outcome, Pattern
from statewalk.model.structures import (
    ATOMS,
    FromJson,
    Raised,
    Record,
    Unordered,
    parsed,
    shown,
    structure,
)
from statewalk.semantics.classes.declaring import NewId
from statewalk.semantics.classes.patterns import (
    MISSING,
    Difference,
    OneOf,
    Source,
    difference,
    parts,
    such_that,
)
from statewalk.semantics.classes.snapshots import Id, repeated_id

_MOST_READINGS = 5_000
"""Of one reply, where several of its values could be each new id."""


class Written(NamedTuple):
    """A reply as a suite or a run's results hold it, which `"1"` from an adapter is not."""

    text: str


def taken_apart(reply: object) -> tuple[Any, Source]:
    if type(reply) is Written:
        return parsed(reply.text), "text"
    if type(reply) is FromJson:
        return reply.value, "json"
    return structure(reply), "python"


class ExpectedReply(Pattern):
    __slots__ = "_text", "expected"

    def __init__(self, expected: Any) -> None:
        self.expected, self._text = expected, ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExpectedReply) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def text(self) -> str:
        self._text = self._text or shown(self.expected)
        return self._text

    def match(self, reply: object) -> Args | None:
        if type(reply) is Written and reply.text == self.text:
            return NO_ARGS
        given, source = taken_apart(reply)
        found = self._match(given, source)
        # The results of a command's run hold its replies as they came.
        return self._match(given, "json") if found is None and source == "text" else found

    def why_not(self, reply: object) -> str:
        found = self._difference(*taken_apart(reply))
        is_plain = not found or (not found.path and found.problem.endswith(f", not {self.text}"))
        return "" if is_plain else str(found)

    def _match(self, reply: Any, source: Source) -> Args | None:
        return None if self._difference(reply, source) else NO_ARGS

    def _difference(self, reply: Any, source: Source) -> Difference | None:
        return difference(self.expected, reply, source)


class Binding(dict[str, Id]):
    """The new ids by name, and the configuration that the action leads to with them."""

    after: Any


class ReplyWithIds(ExpectedReply):
    """The action is run again with the values that stand where the new ids do.

    So the model may build text from a new id, or sort by it, in the very step that gets it.
    """

    __slots__ = "_after", "_again", "new"

    def __init__(
        self,
        expected: Any,
        after: Any,
        new: Mapping[str, NewId],
        again: Callable[[Mapping[str, Any]], Outcome | None],
    ) -> None:
        super().__init__(expected)
        self._after, self.new, self._again = after, new, again

    def _match(self, reply: Any, source: Source) -> Args | None:
        return next((x for x in self._readings(reply, source) if isinstance(x, Binding)), None)

    def _difference(self, reply: Any, source: Source) -> Difference | None:
        first = next(self._readings(reply, source), None)
        return first if isinstance(first, Difference) else super()._difference(reply, source)

    def _readings(self, reply: Any, source: Source) -> Iterator[Binding | Difference]:
        found: dict[str, list[Any]] = {name: [] for name in self.new}
        for name, value in _places(self.expected, reply, source, found):
            if _can_be_an_id(value) and value not in found[name]:
                found[name].append(value)
        for values in islice(product(*found.values()), _MOST_READINGS):
            yield self._reading(dict(zip(found, values, strict=True)), reply, source)

    def _reading(self, real: dict[str, Any], reply: Any, source: Source) -> Binding | Difference:
        for name, (kind, _) in self.new.items():
            if kind and (wrong := difference(such_that(kind), real[name], source)):
                return Difference("", f"the new id is {wrong.problem}")
        unique = {name: value for name, value in real.items() if self.new[name].unique}
        if repeated := repeated_id(self._after, unique):
            return Difference("", f"the new id {shown(real[repeated])} is in use already")
        if (outcome := self._again(real)) is None:
            return Difference("", "the model's require() refuses the new id")
        assert isinstance(outcome.reply, ExpectedReply)
        if wrong := difference(outcome.reply.expected, reply, source):
            return wrong
        binding = Binding({name: Id(name, value) for name, value in real.items()})
        binding.after = outcome.after
        return binding


def _can_be_an_id(value: Any) -> bool:
    odd = value is None or value is MISSING
    return not odd and not isinstance(value, bool | list | dict | Raised | Record)


def _places(expected: Any, reply: Any, source: Source, names: Any) -> Iterator[tuple[str, Any]]:
    """Each name of a new id, with each value that could stand for it, the likeliest first."""
    kind = type(expected)
    if kind is str and expected in names:
        yield expected, reply
    elif kind is OneOf:
        for option in expected.options:
            yield from _places(option, reply, source, names)
    elif kind in (list, frozenset, Unordered) and type(reply) in (list, tuple, frozenset):
        items = expected.items if kind is Unordered else list(expected)
        theirs = list(reply)
        for index, ours in enumerate(items):
            if mentions(ours, names):  # the order may rest on the ids, so any item could be it
                turned = theirs[index:] + theirs[:index]
                turned.sort(key=lambda each: -_likeness(ours, each, source))
                for each in turned:
                    yield from _places(ours, each, source, names)
    elif kind not in ATOMS:
        for _, ours, theirs in parts(expected, reply, source) or ():
            yield from _places(ours, theirs, source, names)
        if kind is dict and type(reply) is dict and mentions(list(expected), names):
            pairs = [list(map(list, each.items())) for each in (expected, reply)]
            yield from _places(pairs[0], pairs[1], source, names)


def _likeness(expected: Any, reply: Any, source: Source) -> int:
    pairs = parts(expected, reply, source) or ()
    return sum(difference(ours, theirs, source) is None for _, ours, theirs in pairs)


def mentions(expected: Any, names: Any) -> bool:
    text = shown(expected)
    return any(repr(name) in text for name in names)
