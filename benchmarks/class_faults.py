"""A usage model with classes of data, and systems whose failures depend on those classes."""

import math
import random
from collections.abc import Iterator

import statewalk

WEIGHTS = 0.7, 0.2, 0.1
AGAIN = 0.6
FAULTS = (
    "one class",
    "two neighbouring classes",
    "three neighbouring classes",
    "one whole history of classes",
    "rare classes piling up",
    "usual classes only",
)

_LONGEST = 8
"""No fault strikes later, so that the true reliability is a finite sum."""


def model() -> statewalk.Model:
    """One or more `put`s, then `done`. Class c has the values 100c to 100c + 99."""
    builder = statewalk.ModelBuilder(initial="new").final("end").transition("new", "put", "open")
    builder.transition("open", "put", "open", probability=AGAIN).transition("open", "done", "end")
    for c, weight in enumerate(WEIGHTS):
        builder.data_class("put", f"c{c}", {"x": range(100 * c, 100 * c + 100)}, weight=weight)
    return builder.build()


def untested_share(tests: int) -> float:
    """A system could fail on all of this use, or on none, and give the same results."""
    suite = statewalk.generate(model(), method="usage", tests=tests)
    tested = {tuple(args["x"] // 100 for args in test.args if args) for test in suite}
    chances = (math.prod(WEIGHTS[c] * AGAIN for c in history) for history in tested)
    return 1 - sum(chances) * (1 - AGAIN) / AGAIN


class System:
    """Where the classes so far set off its fault, it fails for a known share of the values."""

    def __init__(self, fault: str, seed: int) -> None:
        rng = random.Random(seed)
        self._fault, self._failing = fault, rng.choice([10, 30, 100])
        self._classes = tuple(rng.choices(range(3), (2, 1, 1), k=3))

    def reset(self) -> None:
        self._history: tuple[int, ...] = ()
        self._sum = 0

    def put(self, x: int) -> None:
        self._history += (x // 100,)
        self._sum += x

    def done(self) -> None:
        assert not (self._strikes(self._history) and self._sum % 100 < self._failing)

    def _strikes(self, history: tuple[int, ...]) -> bool:
        if len(history) > _LONGEST:
            return False
        if self._fault == "rare classes piling up":
            return sum(history) >= 4 + self._classes[0]
        if self._fault == "usual classes only":
            return len(history) >= 2 + self._classes[0] and not any(history)
        if self._fault == "one whole history of classes":
            return history == self._classes
        count = FAULTS.index(self._fault) + 1
        return history[-count:] == self._classes[:count]

    def reliability(self) -> float:
        striking = sum(chance for history, chance in _uses((), 1) if self._strikes(history))
        return 1 - striking * self._failing / 100


def _uses(history: tuple[int, ...], chance: float) -> Iterator[tuple[tuple[int, ...], float]]:
    for c, weight in enumerate(WEIGHTS if len(history) < _LONGEST else ()):
        yield (*history, c), chance * weight * (1 - AGAIN)
        yield from _uses((*history, c), chance * weight * AGAIN)
