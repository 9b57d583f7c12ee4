"""A semantics with timers, as one whose actions include waiting. In its plans, time is exact."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from statewalk.model.errors import ModelError
from statewalk.model.outputs import QUIET, output_name
from statewalk.model.semantics import (
    NO_ARGS,
    Action,
    Args,
    Expected,
    Options,
    Outcome,
    Pattern,
    Semantics,
    Timer,
    written,
)
from statewalk.model.times import ALMOST_DUE, DUE, is_wait
from statewalk.semantics.timed.runs import (
    Observation,
    Point,
    Runs,
    Timed,
    urgent_steps,
    with_timers,
)
from statewalk.semantics.timed.zones import FOREVER, NO_TIMERS, NOW, ORIGIN, Zone

if TYPE_CHECKING:
    from statewalk.model.expressions.domains import Domain


THEN = ", then "
"""In a step's text, it parts the reply and each output that came unprompted."""


@dataclass(frozen=True, slots=True)
class InTurn(Pattern):
    """Several patterns in one step. Only the text of a suite or a run is ever held against it."""

    parts: tuple[Expected, ...]
    read: Callable[[str], object] = field(compare=False)

    @property
    def text(self) -> str:
        return THEN.join(written(each) or "_" for each in self.parts)

    def match(self, reply: object) -> Args | None:
        texts = output_name(reply).split(THEN)
        fitting = len(texts) == len(self.parts) and all(map(self._fits, self.parts, texts))
        return NO_ARGS if fitting else None

    def _fits(self, part: Expected, text: str) -> bool:
        if isinstance(part, Pattern):
            return part.match(self.read(text)) is not None
        return part in (None, text)


class TimedSemantics(Semantics[Action]):
    timed = True

    def __init__(self, untimed: Semantics[Action]) -> None:
        self.untimed, self.exact, self.structured = untimed, untimed.exact, untimed.structured
        self.raises, self.outer_states = untimed.raises, untimed.outer_states
        self.has_states, self.most_followed = untimed.has_states, untimed.most_followed
        self.initial = self.just_entered(untimed.initial)

    @property
    def has_ids(self) -> bool:  # type: ignore[override]
        return self.untimed.has_ids

    def just_entered(self, at: Any) -> Timed:
        timers = self.untimed.timers(at)
        return Timed(at, with_timers(NO_TIMERS, timers, timers, 0))

    def actions(self, at: Timed) -> Options[Action]:
        if urgent_steps(self.untimed, at.at):
            return Options([DUE])
        actions, whole = self.untimed.actions(at.at)
        waits = [DUE] * bool(at.zone.timers)
        return Options([*actions, *waits], whole)

    def step(self, at: Timed, action: Action) -> list[Outcome]:
        if not is_wait(action):
            plan = Plan(self.untimed, action, (0, 0), 0, 0)
        elif (end := self.duration(at, action)) is None:
            return []
        else:
            kind = _UntilOutput if action.args.get("until") == "due" else Plan
            plan = kind(self.untimed, None, (0, 0), end, 0)
        outcomes = [
            Outcome(Timed(point.at, zone), plan.expected(point), tuple(dict.fromkeys(point.fired)))
            for point, zone in plan.outcomes(at)
        ]
        return [] if plan.is_open else outcomes

    def duration(self, at: Timed, action: Action) -> int | None:
        if not is_wait(action):
            return None
        zone, seconds = at.zone, action.args.get("seconds")
        if isinstance(seconds, int | float) and 0 <= seconds * 1000 < FOREVER:
            return round(seconds * 1000)
        if (until := action.args.get("until")) not in (DUE.args["until"], ALMOST_DUE.args["until"]):
            return None
        if not zone.timers or urgent_steps(self.untimed, at.at):
            return 0
        if until == DUE.args["until"]:
            return max(0, zone.next_expiry[1])
        return max(0, zone.next_expiry[0] - 1)

    def canonical(self, at: Timed, *, replies: bool) -> Timed:
        """No two runs measure the same times, so theirs count as if each timer had just started."""
        untimed, zone = self.untimed.canonical(at.at, replies=replies), at.zone
        if at.measured:
            zone = with_timers(NO_TIMERS, zone.timers, zone.timers, 0)
        return Timed(untimed, zone)

    def alphabet(self) -> Sequence[Action]:
        raise ModelError("it has timers, and a table cannot say when an output comes")

    def may_end(self, at: Timed) -> bool:
        return self.untimed.may_end(at.at)

    def work(self, at: Timed) -> int:
        return self.untimed.work(at.at)

    def state(self, at: Timed) -> str:
        return self.untimed.state(at.at)

    def variables(self, at: Timed, *, live: bool = False) -> Mapping[str, str]:
        return self.untimed.variables(at.at, live=live)

    def values(self, at: Timed) -> Sequence[Any]:
        return self.untimed.values(at.at)

    def active_states(self, at: Timed) -> Collection[str]:
        return self.untimed.active_states(at.at)

    def real_values(self, at: Timed) -> dict[str, Any]:
        return self.untimed.real_values(at.at)

    def fits(self, stated: str, reply: object) -> bool:
        return self.untimed.fits(stated, reply)

    def text(self, reply: object) -> str:
        return reply.text if isinstance(reply, Observation) else self.untimed.text(reply)

    def read(self, text: str) -> object:
        return self.untimed.read(text)

    def sent(self, at: Timed, action: Action) -> Action:
        return action if is_wait(action) else self.untimed.sent(at.at, action)

    def bound(self, at: Timed, values: Args) -> Timed:
        return at._replace(at=self.untimed.bound(at.at, values))

    def domains(self, symbol: str) -> Mapping[str, "Domain"]:
        return self.untimed.domains(symbol)

    def boundaries(self, at: Timed, symbol: str, fired: tuple[Any, ...]) -> Sequence[Args]:
        return self.untimed.boundaries(at.at, symbol, fired)


class Plan(Runs):
    """Every output is taken as given."""

    def expected(self, point: Point) -> Expected:
        parts = [point.reply] * bool(self.action) + list(point.outputs)
        if len(parts) < 2:
            return parts[0] if parts else QUIET
        whole = InTurn(tuple(parts), self.semantics.read)
        return whole.text if all(isinstance(each, str) for each in parts) else whole

    def _output(self, point: Point, timer: Timer, outcome: Outcome) -> Iterable[Point]:
        point = point._replace(heard=point.heard + 1, outputs=(*point.outputs, outcome.reply))
        return [self._taken(point, timer.action, outcome)]

    def _reply(self, point: Point, outcome: Outcome) -> Outcome:
        return outcome

    def _told(self, point: Point) -> object:
        return point.reply, point.outputs


class _UntilOutput(Plan):
    """The step ends with its first output, and whatever else falls in the same moment."""

    def _ended(self, point: Point) -> Zone | None:
        return point.zone.ending(*((NOW, 0) if point.heard else (ORIGIN, self.end)))

    def _expiring(self, point: Point) -> Iterator[Point]:
        if not point.heard:
            yield from super()._expiring(point)
            return
        for moment in point.zone.expiries:
            if zone := point.zone.where((moment, NOW, 0)):
                yield from super()._expiring(point._replace(zone=zone))
