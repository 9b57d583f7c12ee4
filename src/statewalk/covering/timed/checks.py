"""Checks of timers: short runs of waits and inputs that show what a transition does to a timer."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

from statewalk.model.outputs import QUIET
from statewalk.model.semantics import Action, Outcome, Timer, written
from statewalk.model.times import ALMOST_DUE, DUE, is_wait, waiting
from statewalk.semantics.timed.runs import Timed, is_silent
from statewalk.semantics.timed.steps import TimedSemantics

PlannedStep = tuple[Action, tuple[Any, ...]]
"""An action, and the transitions that it is meant to fire."""
Side = Literal["early", "late"]

_MOST_WAITS = 200
"""For other timers, on the way to the one that is checked."""
_MOST_RESTARTS = 20
_MOST_PAIRS = 40
"""Of configurations, in the search for inputs that tell two apart."""


class NotHereError(Exception):
    """A check cannot be made from this configuration. It says why."""


class Check(NamedTuple):
    """A check under way. Each method gives a longer one, or raises `NotHereError`."""

    semantics: TimedSemantics
    at: Timed
    actions: tuple[Action, ...] = ()
    fired: tuple[Any, ...] = ()
    waited: int = 0
    """At most, in milliseconds."""
    reply: str | None = None
    """To the last action."""
    is_sure: bool = True
    """The system has had no choice of where to go."""

    def then(self, action: Action, fired: Sequence[Any] = ()) -> "Check":
        """With an outcome that fires these transitions."""
        for outcome in (outcomes := self.semantics.step(self.at, action)):
            if set(fired) <= set(outcome.fired):
                time = self.semantics.duration(self.at, action)
                return self._replace(
                    at=outcome.after,
                    actions=(*self.actions, action),
                    fired=self.fired + outcome.fired,
                    waited=self.waited + (time or 0),
                    reply=written(outcome.reply),
                    is_sure=self.is_sure and all(each.after == outcome.after for each in outcomes),
                )
        raise NotHereError("another step comes first")

    def left(self, timer: Timer) -> int:
        """The most time that a running timer has left."""
        if timer not in (zone := self.at.zone).timers:
            raise NotHereError("another step comes first")
        return zone.latest(zone.moment(timer))

    def letting_pass(self, time: int) -> "Check":
        """At least this much. A timer that is due by about then is waited for, and not raced."""
        for _ in range(_MOST_WAITS):
            if time <= 0:
                return self
            if (first := self.at.zone.next_expiry[0]) > 1.25 * time:
                return self.then(waiting(time))
            self, time = self.then(DUE), time - first
        raise NotHereError("other timers expire too often meanwhile")

    def part_way(self, timer: Timer) -> "Check":
        """Far enough into a timer that a restart would move its whole window, if it is narrow."""
        share = 2 if timer.earliest == timer.latest else 3
        later = self.letting_pass(timer.earliest * share // 4)
        if later.left(timer) >= self.left(timer):
            raise NotHereError("another step restarts it first")
        return later

    def restarting(self, timer: Timer, steps: Sequence[PlannedStep]) -> "Check":
        """Again and again, until a timer that never restarted could not pass for one that did."""
        moved, needed = 0, timer.latest - timer.earliest + timer.earliest // 4
        for _ in range(_MOST_RESTARTS):
            try:
                later = self.part_way(timer)
                passed = timer.latest - later.left(timer)
                for step in steps:
                    later = later.then(*step)
                if later.left(timer) != timer.latest:
                    raise NotHereError("another step comes first")
            except NotHereError:
                if not moved:
                    raise
                break
            self, moved = later, moved + passed
            if moved >= needed:
                break
        return self.timing(timer, "early")

    def timing(self, timer: Timer, side: Side) -> "Check":
        """Wait a timer out. One with no output shows only one `side` of its window at a time."""
        before, after, silent = self._expiring(timer)
        if not silent:
            return after
        if side == "early":
            return before.then(ALMOST_DUE).unlike(after.at)
        return after.unlike(before.at)

    def just_before(self, timer: Timer) -> "Check":
        """An input just before the deadline, whose reply shows that the timer has not expired."""
        before, after, silent = self._expiring(timer)
        almost = before.then(ALMOST_DUE)
        if silent:
            return almost.unlike(after.at)
        return almost._told_from(after.at) or almost.then(DUE)

    def listening(self, timer: Timer, expired: Outcome) -> "Check":
        """For as long as a timer that was not stopped would take to show."""
        later = self.letting_pass(timer.latest + timer.latest // 10)
        if not is_silent(expired):
            return later
        return later.unlike(self.semantics.just_entered(expired.after))

    def unlike(self, other: Timed) -> "Check":
        """Steps that show the system to be here rather than in the `other` configuration."""
        if told := self._told_from(other):
            return told
        later = self
        for _ in range(_MOST_RESTARTS):  # a later output would come at another time
            if later.at.zone.timers and (later := later.then(DUE)).reply != QUIET:
                return later
        for action in self._inputs(self.at):
            if self.semantics.step(self.at, action) and not self.semantics.step(other, action):
                return self.then(action)  # the model says nothing of it there, so it may differ
        raise NotHereError("it gives no output, and no reply was found that shows if it expired")

    def _expiring(self, timer: Timer) -> tuple["Check", "Check", bool]:
        """The check before and after the wait in which the timer expires, and if that is silent."""
        for _ in range(_MOST_WAITS):
            if (left := self.left(timer)) == self.at.zone.next_expiry[1]:
                for outcome in self.semantics.untimed.expire(self.at.at, timer):
                    return self, self.then(DUE, outcome.fired), is_silent(outcome)
                raise NotHereError("its guard is false by then")
            if (self := self.then(DUE)).left(timer) >= left:
                raise NotHereError("another step restarts it first")
        raise NotHereError("other timers expire too often meanwhile")

    def _told_from(self, other: Timed) -> "Check | None":
        """By the fewest inputs to which the two configurations give different replies."""
        queue, seen = deque([(self, other)]), {(self.at, other)}
        for _ in range(_MOST_PAIRS):
            if not queue:
                break
            ours, theirs = queue.popleft()
            for action in self._inputs(ours.at):
                outcomes = self.semantics.step(theirs, action)
                with suppress(NotHereError):
                    later, replies = ours.then(action), {written(each.reply) for each in outcomes}
                    if outcomes and later.reply and replies.isdisjoint([None, later.reply]):
                        return later
                    if outcomes and (pair := (later.at, outcomes[0].after)) not in seen:
                        seen.add(pair)
                        queue.append((later, outcomes[0].after))
        return None

    def _inputs(self, at: Timed) -> Iterator[Action]:
        actions = self.semantics.actions(at).actions
        return islice((each for each in actions if not is_wait(each)), _MOST_WAITS)
