"""Every order in which timers may expire during one step of a test, before or after its input.

Planning and judging both follow these runs. They differ in what they do with an output.
"""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from statewalk.model.errors import LimitError
from statewalk.model.outputs import QUIET
from statewalk.model.semantics import Action, Expected, Outcome, Semantics, Timer, written
from statewalk.model.times import TimelockError
from statewalk.model.words import listed
from statewalk.semantics.timed.zones import FOREVER, NOW, ORIGIN, Zone

MAX_STEPS_AT_ONCE = 1_000
MAX_POINTS = 100_000


class Timed(NamedTuple):
    """A configuration with its clocks."""

    at: Any
    zone: Zone
    measured: bool = False
    """The zone comes from a run, and has its tolerance in it."""


class Heard(NamedTuple):
    """An unprompted output, which came between two times."""

    output: object
    after: int
    by: int


@dataclass
class Observation:
    """One step of a real run. Its times are milliseconds since the end of the step before."""

    sent: tuple[int, int] | None = None
    """When the call with the input began and ended, unless the step is a wait."""
    reply: object = None
    heard: list[Heard] = field(default_factory=list)
    end: int = 0
    """Nothing more had come by then."""
    text: str = ""
    """All of it, once it is judged."""


class Point(NamedTuple):
    """How far a run has come."""

    at: Any
    zone: Zone
    sent: bool
    """The step's input, if it has one, is behind it."""
    heard: int = 0
    """How many unprompted outputs it has given."""
    fired: tuple[Any, ...] = ()
    reply: Expected = None
    outputs: tuple[Any, ...] = ()
    """Each unprompted output: in a plan as expected, and in a real run as heard."""
    instant: tuple[Any, ...] = ()
    """The configurations that it has just left at once."""


def is_silent(outcome: Outcome) -> bool:
    """Whether a step with no input shows nothing."""
    return written(outcome.reply) in (None, QUIET)


def urgent_steps(semantics: Semantics[Action], at: Any) -> list[tuple[Timer, Outcome]]:
    """The steps that are taken at once. No time passes, and no input is read, before them."""
    timers = (each for each in semantics.timers(at) if not each.latest)
    return [(timer, outcome) for timer in timers for outcome in semantics.expire(at, timer)]


def with_timers(
    zone: Zone, timers: Iterable[Timer], fresh: Container[Timer], tolerance: int
) -> Zone:
    """The zone of these timers. The `fresh` ones start now, and the others run on if they ran."""
    running = [each for each in timers if each.latest and (each in fresh or each in zone.timers)]
    # With no tolerance, even `0s..2s` takes a moment, so that a plan has one step for it.
    sources = (
        (NOW, max(each.earliest - tolerance, int(not tolerance)), each.latest + tolerance)
        if each in fresh
        else (zone.moment(each), 0, 0)
        for each in running
    )
    return zone.rebuilt(running, (ORIGIN, 0, 0), (NOW, 0, 0), *sources)


def fresh_timers(
    semantics: Semantics[Action], at: Any, action: Action, outcome: Outcome
) -> list[Timer]:
    """Those that a step starts, or starts anew."""
    if not (timers := semantics.timers(outcome.after)):
        return []
    before, restarted = semantics.timers(at), semantics.restarts(at, action, outcome)
    return [each for each in timers if each not in before or each in restarted]


class Runs(ABC):
    def __init__(
        self,
        semantics: Semantics[Action],
        action: Action | None,
        sent: tuple[int, int],
        end: int,
        tolerance: int,
    ) -> None:
        """The system reads `action` between the times `sent`, and the step lasts until `end`."""
        self.semantics, self.action, self.sent = semantics, action, sent
        self.end, self.tolerance = end, tolerance
        self.is_open = False
        """In some run, the input came where the model does not say what must happen."""

    def outcomes(self, start: Timed) -> Iterator[tuple[Point, Zone]]:
        """The last point of each run that lasts until the end, and its zone as seen from there."""
        seen: dict[object, list[Zone]] = {}
        left = [Point(start.at, start.zone, sent=self.action is None)]
        for _ in range(MAX_POINTS):
            if not left:
                return
            point = left.pop()
            if urgent := urgent_steps(self.semantics, point.at):
                left += reversed([*self._at_once(point, urgent)])
                continue
            key = point.at, point.sent, point.heard, frozenset(point.fired), self._told(point)
            if not any(each.includes(point.zone) for each in seen.setdefault(key, [])):
                seen[key].append(point.zone)
                point = point._replace(instant=())
                if point.sent and (zone := self._ended(point)):
                    yield point, zone
                left += reversed([*self._expiring(point), *self._reading(point)])
        raise LimitError(
            f"the timers can expire in more than {MAX_POINTS:,} ways in one step",
            hint="Wait for less time at once, or narrow the windows that repeat.",
        )

    @abstractmethod
    def _output(self, point: Point, timer: Timer, outcome: Outcome) -> Iterable[Point]:
        """How the run goes on from a timer that expires now, and gives an output."""

    @abstractmethod
    def _reply(self, point: Point, outcome: Outcome) -> Outcome | None:
        """The outcome of the input, if the run can go on with its reply."""

    def _told(self, point: Point) -> object:
        """What else makes two points differ."""
        return None

    def _ended(self, point: Point) -> Zone | None:
        return point.zone.ending(ORIGIN, self.end)

    def _at_once(self, point: Point, steps: list[tuple[Timer, Outcome]]) -> Iterator[Point]:
        if point.at in point.instant or len(point.instant) > MAX_STEPS_AT_ONCE:
            first = point.instant.index(point.at) if point.at in point.instant else -10
            states = dict.fromkeys(map(self.semantics.state, point.instant[first:]))
            error = TimelockError(
                f"steps with no input loop through {listed(list(map(repr, states)))}, "
                "and never let time pass",
                hint="Give one of them an input, a time, or a guard that ends the loop.",
            )
            error.fired = steps[0][1].fired
            raise error
        point = point._replace(instant=(*point.instant, point.at))
        for timer, outcome in steps:
            yield from self._expired(point, timer, outcome)

    def _expiring(self, point: Point) -> Iterator[Point]:
        last = self.end if point.sent else self.sent[1]
        for timer, moment in zip(point.zone.timers, point.zone.expiries, strict=True):
            if point.zone.earliest(moment) > last:
                continue
            if zone := point.zone.stepping(moment, -FOREVER, last):
                others = [each for each in zone.timers if each != timer]
                then = point._replace(zone=with_timers(zone, others, (), self.tolerance))
                if not (outcomes := self.semantics.expire(point.at, timer)):
                    yield then  # its guard is false, so it is spent
                for outcome in outcomes:
                    yield from self._expired(then, timer, outcome)

    def _expired(self, point: Point, timer: Timer, outcome: Outcome) -> Iterable[Point]:
        if is_silent(outcome):
            return [self._taken(point, timer.action, outcome)]
        return self._output(point, timer, outcome)

    def _reading(self, point: Point) -> Iterator[Point]:
        if self.action and not point.sent and (zone := point.zone.stepping(NOW, *self.sent)):
            outcomes = self.semantics.step(point.at, self.action)
            self.is_open |= not outcomes
            for each in outcomes:
                then = point._replace(zone=zone, sent=True, reply=each.reply)
                if outcome := self._reply(then, each):
                    yield self._taken(then, self.action, outcome)

    def _taken(self, point: Point, action: Action, outcome: Outcome) -> Point:
        fresh = fresh_timers(self.semantics, point.at, action, outcome)
        timers = self.semantics.timers(outcome.after)
        zone = with_timers(point.zone, timers, fresh, self.tolerance)
        return point._replace(at=outcome.after, zone=zone, fired=point.fired + outcome.fired)
