"""Listening to a system while time passes, on the real clock or on the adapter's own."""

from abc import ABC, abstractmethod
from itertools import pairwise
from math import ceil
from time import monotonic

from statewalk.model.semantics import Action
from statewalk.running.sessions import Session
from statewalk.semantics.timed.runs import Heard, Observation

# A system that never falls silent must not hold up the verdict.
_MOST_OUTPUTS_AT_ONCE = 1_000


class Clock(ABC):
    """Times are milliseconds since the end of the last step."""

    tolerance: int
    reset_took = 0
    margin = 0
    """How long before a timer an input must be sent, to be sure of coming first."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.seen = Observation()
        self.lost: list[tuple[int, int]] = []
        """The spans of this step in which statewalk itself was held up."""

    def begin_step(self) -> Observation:
        self.seen, self.lost = Observation(), []
        return self.seen

    def now(self) -> float:
        return self.seen.end

    @abstractmethod
    def send(self, action: Action) -> None: ...

    @abstractmethod
    def listen(self, until: int, longest: int) -> None:
        """Until that time, or less once outputs have come. The wait lasts `longest` at most."""


class AdapterClock(Clock):
    """The system's time stands still except in `advance`, so nothing can race."""

    tolerance = 1  # for sums of floats, and for timers that expire only once they are past

    def send(self, action: Action) -> None:
        self.seen.sent = 0, 0
        self.seen.reply = self._session.step(*action)

    def listen(self, until: int, longest: int) -> None:
        # An output's time is known only as well as the strides are short. Round ones read well.
        stride, seen = 10 ** max(0, len(str(longest)) - 2), self.seen
        before = len(seen.heard)
        self._drain(seen.end)
        if seen.end < until and len(seen.heard) == before:
            stops = [seen.end, *range((seen.end // stride + 1) * stride, until, stride), until]
            taken, output = self._session.advance([(b - a) / 1000 for a, b in pairwise(stops)])
            seen.end = stops[taken]
            if output is not None:
                seen.heard.append(Heard(output, stops[taken - 1], seen.end))
                self._drain(stops[taken - 1])

    def _drain(self, after: int) -> None:
        for _ in range(_MOST_OUTPUTS_AT_ONCE):
            if (output := self._session.receive(0)) is None:
                return
            self.seen.heard.append(Heard(output, after, self.seen.end))


class RealClock(Clock):
    """It listens in short turns, so that it notices when it is held up itself."""

    def __init__(self, session: Session, tolerance: float, reset_began: float) -> None:
        super().__init__(session)
        self.tolerance = ceil(tolerance * 1000)
        self.margin = self.tolerance // 2
        self._origin = monotonic()
        self._returned = 0.0
        self.reset_took = ceil((self._origin - reset_began) * 1000)
        self._silent_until = -self.reset_took

    def begin_step(self) -> Observation:
        passed = self.seen.end
        self._origin += passed / 1000
        self._returned -= passed
        self._silent_until -= passed
        return super().begin_step()

    def send(self, action: Action) -> None:
        called = self._called()
        try:
            self.seen.reply = self._session.step(*action)
        finally:
            self._returned = self.now()
            self.seen.sent = int(called), ceil(self._returned)
            self.seen.end = self.seen.sent[1]
        self.margin = max(self.margin, 2 * ceil(self._returned - called))

    def listen(self, until: int, longest: int) -> None:
        seen, before = self.seen, len(self.seen.heard)
        while len(seen.heard) < before + _MOST_OUTPUTS_AT_ONCE:
            called, draining = self._called(), len(seen.heard) > before
            # Never 0, which sockets and asyncio take as a reason not to look at all.
            timeout = 1 if draining else max(1, min(until - called, self.tolerance / 4))
            output = self._session.receive(timeout / 1000)
            self._returned = self.now()
            self._note(called + timeout, self._returned)
            if output is not None:
                seen.heard.append(Heard(output, self._silent_until, ceil(self._returned)))
                seen.end = ceil(self._returned)
                continue
            self._silent_until = int(min(called + timeout, self._returned))
            seen.end = max(seen.end, self._silent_until)
            if draining or seen.end >= until:
                return

    def now(self) -> float:
        return (monotonic() - self._origin) * 1000

    def _called(self) -> float:
        self._note(self._returned, now := self.now())
        return now

    def _note(self, meant: float, actual: float) -> None:
        if actual - meant > self.tolerance / 2:
            self.lost.append((int(meant), ceil(actual)))
