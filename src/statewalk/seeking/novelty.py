"""How new a step is, given the steps of all earlier tests.

A step's signature is what it does, without the values: its transitions, how each collection
moves, and which arguments are negative. Each signature is counted in several contexts, and a step
scores by how seldom those have been seen.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from statewalk.model.semantics import Action, Outcome, Semantics
from statewalk.seeking.shapes import (
    atoms_in,
    clipped,
    first_difference,
    longest,
    move_of,
    shape_of,
    total_size,
)

# What a signature is worth the first time that it is seen...
_AFTER_A_STEP = 2.0
"""Straight after another, which may have left a buffer or a link in an odd state."""
_ON_A_VALUE = 3.0
"""On a value that a change added or removed, such as the key that has just expired."""
_IN_A_SHAPE = 1.5
_AT_A_PLACE = 2.0
"""For a change: how near each end of a sequence it is, and how near the change before it."""
_WITH_AN_ARGUMENT = 0.5

_READ_BACK = 3.0
"""By this much, a read counts more if its reply shows the change just made."""
_OLDEST = 3
"""Values that were touched this many changes ago, or more, count as alike."""
_REPEAT_SHARE = 0.2
"""Of its score, for a call that was already made since the last change."""
_RARE_SHAPE_POWER = 0.75
"""How strongly a change is drawn to shapes that were seldom visited."""
_SHAPE_PRIOR = 3
_WIPE_SHARE = 0.25
"""Of its score, for a change that removes most items, which took many steps to add."""
_CHANGES_REMEMBERED = 3
_MOST_COUNTS = 300_000
"""Past this, the counts start again, so that a long run's memory stays level."""


class SoughtStep(NamedTuple):
    action: Action
    outcome: Outcome
    signature: int
    changes: bool
    shape: Hashable
    """Of the configuration after it."""
    size: int
    """Of all collections together, after it."""
    place: int | None
    """Where it changes the longest sequence."""


class Novelty:
    """Follows the test that is being made. Call `reset` before each."""

    def __init__(self, semantics: Semantics[Action]) -> None:
        self._semantics = semantics
        self._seen: dict[Hashable, int] = {}
        self._signatures: dict[Hashable, int] = {}
        self._visits: dict[Hashable, int] = {}
        self.reset()

    def reset(self) -> None:
        if len(self._seen) > _MOST_COUNTS:
            self._seen, self._visits = {}, {}
        self._last, self._changes = -1, 0
        self._before: Any = None
        self._last_place: int | None = None
        self._touched: dict[Any, tuple[Hashable, int]] = {}
        """For each value, what the last change to it was, and which change of this test."""
        self.argument: Any = None
        """The first one of the last call that had any."""
        self._sent: set[Any] = set()
        self.recent: list[list[Any]] = []
        """The values that each of the last changes touched, the latest first."""
        self._enter(self._semantics.initial)

    def step(self, action: Action, outcome: Outcome) -> SoughtStep:
        key: tuple[Any, ...] = (
            outcome.fired,
            *[x < 0 for x in action.args.values() if type(x) is int],
        )
        shape, size, place = self._shape, self.size, None
        if changes := outcome.after != self.at:
            values = self._semantics.values(outcome.after)
            key = key, *map(move_of, self._values, values)
            shape, size = shape_of(values), total_size(values)
            place = first_difference(self.items, longest(values)) if self.items else None
        signature = self._signatures.setdefault(key, len(self._signatures))
        return SoughtStep(action, outcome, signature, changes, shape, size, place)

    def score(self, step: SoughtStep) -> float:
        seen, visits = self._seen.get, self._visits.get
        score = sum([worth / (1 + seen(context, 0)) for worth, context in self._contexts(step)])
        if not step.changes:
            if self._changes and not self._reads and self._shows_the_change(step):
                return score * _READ_BACK
            return score * (_REPEAT_SHARE if step.action in self._reads else 1)
        rarity = (_SHAPE_PRIOR + visits(self._shape, 0)) / (_SHAPE_PRIOR + visits(step.shape, 0))
        if self.size > max(2 * step.size, 3):
            score *= _WIPE_SHARE
        return float(score * rarity**_RARE_SHAPE_POWER)

    def take(self, step: SoughtStep) -> None:
        for _, context in self._contexts(step):
            self._seen[context] = self._seen.get(context, 0) + 1
        self._visits[step.shape] = self._visits.get(step.shape, 0) + 1
        self._last = step.signature
        self._sent.update(arguments := atoms_in(step.action.args.values()))
        self.argument = arguments[0] if arguments else self.argument
        if not step.changes:
            self._reads.append(step.action)
            return
        self._changes, self._last_place = self._changes + 1, step.place
        before, self._before = self._atoms, self.at
        self._enter(step.outcome.after)
        gone = [each for each in before if each not in self._atoms]
        touched = [*arguments, *gone, *(each for each in self._atoms if each not in before)]
        for value in touched:
            self._touched[value] = (step.signature, value in self._atoms), self._changes
        # Any other value of the model may be a stand-in for one that the system chose.
        sent = [each for each in touched if each in self._sent]
        self.recent = [sent, *self.recent][:_CHANGES_REMEMBERED]

    def sent_at(self, place: int) -> list[Any]:
        """The item at this place of `items`, or a pair's key, if this test has sent it."""
        return [each for each in atoms_in([self.items[place]])[:1] if each in self._sent]

    def _shows_the_change(self, step: SoughtStep) -> bool:
        without = self._semantics.step(self._before, step.action)
        return all(each.reply != step.outcome.reply for each in without)

    def _enter(self, at: Any) -> None:
        self.at, self._values = at, self._semantics.values(at)
        self.items = longest(self._values)
        self._shape, self.size = shape_of(self._values), total_size(self._values)
        self._atoms = dict.fromkeys(atoms_in(self._values))
        self._reads: list[Action] = []

    def _contexts(self, step: SoughtStep) -> list[tuple[float, Hashable]]:
        own = step.signature
        args = [x if type(x) in (int, str) else repr(x) for x in step.action.args.values()]
        change, when = self._touched.get(args[0] if args else None, (None, -_OLDEST))
        contexts: list[tuple[float, Hashable]] = [
            (_AFTER_A_STEP, ("step", self._last, own)),
            (_ON_A_VALUE, ("value", change, min(self._changes - when, _OLDEST), own)),
            (_IN_A_SHAPE, ("shape", self._shape, own)),
            *[(_WITH_AN_ARGUMENT / len(args), (own, *each)) for each in enumerate(args)],
        ]
        if (place := step.place) is not None:
            moved = None if self._last_place is None else clipped(place - self._last_place)
            where = min(place, 2), min(len(self.items) - place, 3), moved, self.size.bit_length()
            how = step.action.input, clipped(step.size - self.size)
            contexts.append((_AT_A_PLACE, ("place", where, how)))
        return contexts
