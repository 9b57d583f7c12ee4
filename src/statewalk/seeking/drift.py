"""Steering collections to new sizes, where a system splits, compacts or rebalances them."""

from math import inf
from random import Random

_NEW_TARGET_SHARE = 0.04
_LARGEST_TARGET = 64
_GROWTH, _LEAST_REACH = 1.5, 8
"""A target is at most this many times the largest size so far, and this much more."""
_SKEW = 0.4
"""Most targets lie near the top of their reach, since small sizes come by themselves."""
_PATIENCE = 6
"""Steps without getting nearer, after which a target counts as reached or as out of reach."""
_PULL = 6.0
"""By this much, a step towards the target counts more. One away from it loses up to its cube."""


class Drift:
    """Now and then it draws a total size, heads for that, and leaves the test to roam there."""

    def __init__(self, rng: Random) -> None:
        self._rng, self._largest = rng, 0
        self.aim()

    def aim(self) -> None:
        reach = min(_GROWTH * self._largest + _LEAST_REACH, _LARGEST_TARGET)
        self._target, self._gap, self._nearest, self._stalled = (
            reach * self._rng.random() ** _SKEW,
            0.0,
            inf,
            0,
        )

    def note(self, size: int) -> None:
        """Call it before each step."""
        if self._rng.random() < _NEW_TARGET_SHARE:
            self.aim()
        self._largest, self._gap = max(self._largest, size), abs(self._target - size)
        self._stalled += 1
        if self._gap < self._nearest and self._stalled < _PATIENCE:
            self._nearest, self._stalled = self._gap, 0

    def pull(self, size: int) -> float:
        """A factor for the score of a step that leads to this size."""
        if self._stalled >= _PATIENCE:
            return 1.0
        gain = self._gap - abs(self._target - size)
        return float(_PULL ** (min(gain, 1) if gain > 0 else max(gain / 2, -3)))
