"""Which stand-ins of two models mean the same value that the system chose."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from statewalk.model.outputs import fits, output_name
from statewalk.model.semantics import NO_ARGS, Action, Args, Expected, Pattern, Semantics, written
from statewalk.semantics.replies import STAND_IN, chosen_in

_OPEN = re.compile(rf"{STAND_IN.pattern}|(?<=[( ])_(?=[,)])")
_UNKNOWN_NUMBER, _UNKNOWN_TEXT = 8_000_000_000_000_000_001, "a value that the system chose"


@dataclass(frozen=True, slots=True)
class _Open(Pattern):
    output: str

    @property
    def text(self) -> str:
        return self.output

    def match(self, reply: object) -> Args | None:
        return NO_ARGS if fits(self.output, output_name(reply)) else None


@dataclass(frozen=True, slots=True)
class Aliases:
    pairs: frozenset[tuple[str, str]] = frozenset()
    """A value's name in the left model and in the right. It is empty in one that ignores it."""

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def actions(
        self, action: Action, other: Semantics[Action], *, is_left: bool
    ) -> tuple[Action, Action]:
        """One model's action, as the left and the right model know it."""
        if not self.pairs:
            return action, action
        names = self._names(is_left=is_left)

        def translated(parameter: str, value: object) -> object:
            if not isinstance(value, str):
                return value
            if names.get(value) != "":
                return STAND_IN.sub(lambda found: names.get(found[0]) or found[0], value)
            domain = other.domains(action.input).get(parameter)
            return _UNKNOWN_NUMBER if domain and domain.kind is int else _UNKNOWN_TEXT

        same = Action(action.input, {key: translated(key, x) for key, x in action.args.items()})
        return (action, same) if is_left else (same, action)

    def comparable(
        self, lefts: list[Expected], rights: list[Expected]
    ) -> tuple[list[Expected], list[Expected]]:
        """The replies with one name for each value that was chosen, and `_` for a new one."""
        new = [[name for each in side for name in chosen_in(each)] for side in (lefts, rights)]
        if new[0] == new[1] and all(ours == theirs for ours, theirs in self.pairs):
            return lefts, rights
        left_names = {ours: theirs or f"left {ours}" for ours, theirs in self.pairs}
        right_names = {theirs: theirs for _, theirs in self.pairs}
        return [_renamed(x, left_names) for x in lefts], [_renamed(x, right_names) for x in rights]

    def after(self, lefts: Sequence[Expected], rights: Sequence[Expected]) -> "Aliases | None":
        """After a reply that fits all of these. None if it makes a chosen value a known one."""
        if not any(map(chosen_in, (*lefts, *rights))):
            return self
        new: set[tuple[str, str]] = set()
        for left in lefts:
            for right in rights:
                ours, theirs = _new_names(left), _new_names(right)
                if left is None or right is None:
                    ours, theirs = ours or [""] * len(theirs), theirs or [""] * len(ours)
                if len(ours) != len(theirs):
                    return None
                new.update(zip(ours, theirs, strict=True))
        taken = [{pair[side] for pair in new} for side in (0, 1)]
        old = (("" if a in taken[0] else a, "" if b in taken[1] else b) for a, b in self.pairs)
        return Aliases(frozenset({*old, *new} - {("", "")}))

    def _names(self, *, is_left: bool) -> dict[str, str]:
        pairs = sorted(pair if is_left else pair[::-1] for pair in self.pairs)
        return {own: other for own, other in pairs if own}


def _new_names(reply: Expected) -> list[str]:
    """For each value that the reply leaves to the system, the name under which it is kept."""
    new, found = chosen_in(reply), _OPEN.findall(written(reply) or "")
    return ["" if name == "_" else name for name in found if name in (*new, "_")]


def _renamed(reply: Expected, names: Mapping[str, str]) -> Expected:
    new, text = chosen_in(reply), written(reply) or ""
    if not new and names.keys().isdisjoint(STAND_IN.findall(text)):
        return reply
    text = STAND_IN.sub(lambda x: "_" if x[0] in new else f"<{names.get(x[0], x[0])}>", text)
    return text if isinstance(reply, str) else _Open(text)
