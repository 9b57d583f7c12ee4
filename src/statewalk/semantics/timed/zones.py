"""Zones: all that is known of when the running timers will expire.

A zone is a difference bound matrix (Dill, 1989). Its variables are moments rather than clocks:
the origin, the model's latest step, and the moment that each timer will expire.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from operator import ge
from typing import NamedTuple

from statewalk.model.semantics import Timer

ORIGIN, NOW = 0, 1
FOREVER = 2**60

Source = tuple[int, int, int]
"""A new moment: an old one, and the least and the most by which it is later."""


class Zone(NamedTuple):
    timers: tuple[Timer, ...]
    bounds: tuple[tuple[int, ...], ...]
    """`bounds[a][b]` is the most by which moment `a` can be later than moment `b`."""

    def moment(self, timer: Timer) -> int:
        return 2 + self.timers.index(timer)

    @property
    def expiries(self) -> range:
        return range(2, len(self.bounds))

    def earliest(self, moment: int) -> int:
        return -self.bounds[ORIGIN][moment]

    def latest(self, moment: int) -> int:
        return self.bounds[moment][ORIGIN]

    @property
    def next_expiry(self) -> tuple[int, int]:
        """The earliest and the latest that the first timer can expire."""
        earliest = min(map(self.earliest, self.expiries), default=FOREVER)
        return earliest, min(map(self.latest, self.expiries), default=FOREVER)

    def includes(self, other: "Zone") -> bool:
        ours, theirs = chain.from_iterable(self.bounds), chain.from_iterable(other.bounds)
        return self.timers == other.timers and all(map(ge, ours, theirs))

    def where(self, *limits: tuple[int, int, int]) -> "Zone | None":
        """Each limit `(a, b, most)` says `a - b <= most`. None if they cannot all hold."""
        bounds = self.bounds
        for a, b, most in limits:
            if bounds[b][a] + most < 0:
                return None
            if most < bounds[a][b]:
                bounds = _tightened(bounds, a, b, most)
        return Zone(self.timers, bounds)

    def stepping(self, moment: int, first: int, last: int) -> "Zone | None":
        """The next step is at a timer's `moment`, or at any from `NOW` on, between these times."""
        step = moment, 0, FOREVER if moment == NOW else 0
        zone = self.rebuilt(self.timers, (ORIGIN, 0, 0), step, *self._kept)
        in_order = ((NOW, each, 0) for each in self.expiries)
        return zone.where((NOW, ORIGIN, last), (ORIGIN, NOW, -first), *in_order)

    def ending(self, moment: int, later: int) -> "Zone | None":
        """The zone with a new origin, by which none of the timers has expired."""
        zone = self.where(*((moment, each, -later - 1) for each in self.expiries))
        origin = moment, later, later
        return zone and zone.rebuilt(self.timers, origin, origin, *self._kept)

    def rebuilt(self, timers: Sequence[Timer], *sources: Source) -> "Zone":
        return Zone(tuple(timers), _rebuilt(self.bounds, sources))

    @property
    def _kept(self) -> list[Source]:
        return [(each, 0, 0) for each in self.expiries]


NO_TIMERS = Zone((), ((0, 0), (0, 0)))

_Bounds = tuple[tuple[int, ...], ...]


@lru_cache(maxsize=4096)  # planning meets the same few zones in every configuration
def _tightened(bounds: _Bounds, a: int, b: int, most: int) -> _Bounds:
    return tuple(
        tuple(min(own, row[a] + most + onward) for own, onward in zip(row, bounds[b], strict=True))
        for row in bounds
    )


@lru_cache(maxsize=4096)
def _rebuilt(bounds: _Bounds, sources: tuple[Source, ...]) -> _Bounds:
    return tuple(
        tuple(
            0 if a == b else bounds[old_a][old_b] + most - least
            for b, (old_b, least, _) in enumerate(sources)
        )
        for a, (old_a, _, most) in enumerate(sources)
    )
