"""How new a step is, given the steps of all earlier tests."""

from collections import Counter
from collections.abc import Hashable, Sized
from typing import Any, NamedTuple

from statewalk.model.semantics import Action, Outcome, Semantics

# Sizes and numbers from here up count as alike: none, one, two and many.
_MANY = 3
# A step that changes nothing is worth less, as it cannot lead to anything new.
_IDLE_SHARE = 0.5


class SoughtStep(NamedTuple):
    action: Action
    outcome: Outcome
    signature: Hashable
    """What it does, without the values: its transitions, and how each variable moves."""


class Novelty:
    """Counts signatures alone, after the one and two before, and in each shape of state."""

    def __init__(self, semantics: Semantics[Action]) -> None:
        self._semantics = semantics
        self._seen: Counter[Hashable] = Counter()
        self.reset()

    def reset(self) -> None:
        self._last: tuple[Hashable, Hashable] = None, None
        self._enter(self._semantics.initial)

    def step(self, action: Action, outcome: Outcome) -> SoughtStep:
        moves = map(_move, self._values, self._semantics.values(outcome.after))
        return SoughtStep(action, outcome, hash((outcome.fired, *moves)))

    def score(self, step: SoughtStep) -> float:
        score = sum(1 / (1 + self._seen[feature]) for feature in self._features(step))
        return score * (_IDLE_SHARE if step.outcome.after == self.at else 1)

    def take(self, step: SoughtStep) -> None:
        self._seen.update(self._features(step))
        self._last = self._last[1], step.signature
        self._enter(step.outcome.after)

    def _enter(self, at: Any) -> None:
        self.at, self._values = at, self._semantics.values(at)
        self._shape = tuple(max(-1, min(_measure(each), _MANY)) for each in self._values)

    def _features(self, step: SoughtStep) -> list[Hashable]:
        own, (second_last, last) = step.signature, self._last
        return [own, (last, own), (second_last, last, own), (self._shape, own)]


def _measure(value: Any) -> int:
    if isinstance(value, int):
        return value
    return len(value) if isinstance(value, Sized) and not isinstance(value, str) else bool(value)


def _move(before: Any, after: Any) -> int:
    if before == after:
        return 0
    old, new = _measure(before), _measure(after)
    return 2 + (new > old) - (new < old)
