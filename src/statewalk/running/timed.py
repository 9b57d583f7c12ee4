"""Running the tests of a timed model: each step is listened to until the monitor can judge it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from statewalk.model.errors import AdapterError, OptionError
from statewalk.model.outputs import QUIET
from statewalk.model.semantics import NO_ARGS, Action, Semantics
from statewalk.model.suite import Test
from statewalk.model.times import ALMOST_DUE, DUE, is_wait, seconds_text
from statewalk.model.words import counted
from statewalk.running.clocks import AdapterClock, Clock, RealClock
from statewalk.running.failures import Failure
from statewalk.running.sessions import Breakdown, Session
from statewalk.running.timeline import timeline
from statewalk.semantics.timed.monitor import Judgement, TimedMonitor
from statewalk.semantics.timed.runs import Observation
from statewalk.semantics.timed.steps import THEN
from statewalk.semantics.timed.zones import Zone

MOST_ATTEMPTS = 5
# A missing output is awaited three times as long again as it had, to say how late it was.
_LEAST_PATIENCE, _MOST_REAL_PATIENCE = 1_000, 10_000

Run = tuple[Test, Failure | None]


class _RacedError(Exception):
    """A timer may have expired before an input of which the model then says nothing."""


class TimedSteps:
    """It stands between a lane and its session, and gives an `Observation` as each reply."""

    def __init__(self, session: Session, semantics: Semantics[Action], can_reset: bool) -> None:
        self._session, self._can_reset = session, can_reset
        self.monitor = TimedMonitor(semantics)
        self._made_at: float | None = monotonic()
        self.off_plan = False
        """The last run passed, but a timer kept coming before a step that was planned."""
        session.listens = True

    def follow(
        self,
        once: Callable[[Iterable[Action], Callable[[], None] | None], Run],
        actions: Iterable[Action],
        on_step: Callable[[], None] | None,
        test: Test | None,
    ) -> Run:
        """Run the actions `once`, and again if a race or a delay of our own spoiled that run."""
        self.off_plan = False
        for attempt in range(MOST_ATTEMPTS if self._can_reset else 1):
            asked: list[Action] = []
            self._length = len(actions) if isinstance(actions, Sequence) else 0
            try:
                given = actions if self._length else _noted(actions, asked)
                _, failure = once(given, None if attempt else on_step)
            except _RacedError:
                failure = None
                self._sent.pop()
            actions, run = asked or actions, Test.of(self._sent, self._texts)
            if failure is not None and self._check_raced(failure):
                failure = None
            elif failure is None and (test is None or self._kept_to(test)):
                return run, None
            if failure is not None and not self._held_up:
                return run, self._described(failure, run)
        if failure is None:
            self.off_plan = True
            return run, None
        raise OptionError(
            f"statewalk itself was held up in {counted(attempt + 1, 'run')} of a test in a row, "
            f"the last time for {seconds_text(self._held_up)} s, so it cannot judge the system",
            hint=f"Use a quieter machine or a --tolerance above {self._session.tolerance:g} s, "
            "and see that the adapter's receive(timeout) returns when that time is up.",
        )

    def reset(self) -> None:
        self._sent: list[Action] = []
        self._texts: list[str] = []
        self._seen: list[Observation] = []
        self._held_up = 0
        """The longest delay of ours that fell near a deadline."""
        self._blurred = False
        self._came_early: list[str] = []
        began, self._made_at = self._made_at, None
        if began and self._can_reset and self.monitor.semantics.initial.zone.timers:
            self._session.reset()  # a start takes too long to say when a timer began
            began = None
        began = began or monotonic()
        self._session.reset()
        self._receives, advances = self._session.timekeeping()
        self._clock: Clock = (
            AdapterClock(self._session)
            if advances
            else RealClock(self._session, self._session.tolerance, began)
        )
        self.monitor.start(self._clock.tolerance, self._clock.reset_took)

    def step(self, symbol: str, args: Mapping[str, Any] = NO_ARGS) -> Observation:
        action, clock, monitor = Action(symbol, args), self._clock, self.monitor
        zones, seen = [at.zone for at in monitor.configurations], clock.begin_step()
        self._sent.append(action)
        self._seen.append(seen)
        try:
            judgement = self._wait(action) if is_wait(action) else self._input(action)
            is_last = len(self._sent) == self._length
            if is_last and self._receives and isinstance(clock, RealClock):
                judgement = self._listen(seen.end + clock.tolerance, judgement)
            while judgement.on_its_way:
                judgement = self._listen(seen.end + max(1, clock.tolerance // 4), None)
        except Breakdown:
            if seen.sent and monitor.may_be_open(seen.sent):
                raise _RacedError from None
            raise
        if judgement.is_open:
            raise _RacedError
        self._note_delays(zones + [each.after.zone for _, each in judgement.fitting], judgement)
        if not judgement.fitting:
            self._await_missing()
        self._record(action, judgement)
        return seen

    def _input(self, action: Action) -> Judgement:
        self._clock.send(action)
        self._clock.listen(0, 0)
        return self.monitor.judge(self._clock.seen)

    def _wait(self, action: Action) -> Judgement:
        monitor, clock, seen = self.monitor, self._clock, self._clock.seen
        lengths = [monitor.semantics.duration(at, action) or 0 for at in monitor.configurations]
        until = action.args.get("until") if "seconds" not in action.args else None
        end = max(lengths)
        if until == ALMOST_DUE.args["until"]:
            end = max(0, min(lengths) - clock.margin)
        elif until and self._came_early:
            end = 0
        to_first_output = until == DUE.args["until"]
        clock.listen(0, end)
        judgement = monitor.judge(seen)
        while seen.end < end and (judgement.fitting or judgement.on_its_way):
            firsts = [each.after.zone.next_expiry for _, each in judgement.fitting]
            soonest = min((latest for _, latest in firsts), default=1)
            # Timers that are due together make one step, though their outputs come one by one.
            together = (
                soonest <= 2 * clock.tolerance and seen.end + soonest <= end + clock.tolerance
            )
            if to_first_output and seen.heard and not together:
                break
            stop = min((max(1, earliest - 1) for earliest, _ in firsts), default=1)
            clock.listen(min(end, seen.end + (stop if stop > 1 else max(1, soonest - 1))), end)
            judgement = monitor.judge(seen)
        return judgement

    def _listen(self, until: int, judgement: Judgement | None) -> Judgement:
        """To the very end, whatever comes, unless the step has failed already."""
        clock = self._clock
        while clock.seen.end < until and not (judgement and not judgement.fitting):
            clock.listen(until, until)
            judgement = self.monitor.judge(clock.seen)
        assert judgement is not None
        return judgement

    def _note_delays(self, zones: list[Zone], judgement: Judgement) -> None:
        """A delay matters only where it may have kept the system, or us, from a deadline."""
        clock = self._clock
        deadline = min(zone.next_expiry[1] for zone in zones) - 2 * clock.tolerance
        if clock.seen.sent and judgement.replied and not judgement.fitting:
            deadline = min(deadline, clock.seen.sent[1] + 1)  # of an output that is due at once
        for start, end in clock.lost:
            if end >= deadline:
                self._held_up = max(self._held_up, end - start)
        if clock.lost and not clock.seen.sent:
            self._blurred |= any(x.by - x.after > clock.tolerance for x in clock.seen.heard)

    def _await_missing(self) -> None:
        clock, seen = self._clock, self._clock.seen
        if (missing := self.monitor.mismatch(seen).missing) is None:
            return
        if not self._receives:
            raise AdapterError(
                f"the model expects {missing}, and the adapter has no receive(timeout) method",
                hint="Add one that returns the next unprompted output, or None after `timeout` "
                "seconds of silence.",
            )
        patience = max(3 * missing.window.latest, _LEAST_PATIENCE)
        if isinstance(clock, RealClock):
            patience = min(patience, _MOST_REAL_PATIENCE)
        until = missing.started + missing.window.latest + patience
        while seen.end < until and self.monitor.mismatch(seen).missing:
            clock.listen(until, missing.window.latest or until)

    def _record(self, action: Action, judgement: Judgement) -> None:
        """An output that came before its wait began is written down as that wait's."""
        seen, early, self._came_early = self._clock.seen, self._came_early, []
        parts = judgement.parts
        if seen.sent:
            self._came_early = parts[len(parts) - judgement.timers_heard :]
        else:
            took = seen.end / 1000
            self._sent[-1] = Action(action.input, {**action.args, "took": took})
            if early and action.args.get("until") == DUE.args["until"]:
                self._texts[-1] = self._texts[-1].removesuffix(THEN + THEN.join(early))
                parts = early + parts
        self._texts.append(THEN.join(parts) or QUIET)

    def _check_raced(self, failure: Failure) -> bool:
        """Whether an adapter's check failed when a timer may have moved the system on."""
        is_check = failure.kind in ("state", "assertion")
        if not is_check or len(self.monitor.trace()) < len(failure.inputs):
            return False
        first: int = min(at.zone.next_expiry[0] for at in self.monitor.configurations)
        return first <= self._clock.now() - self._clock.seen.end

    def _kept_to(self, test: Test) -> bool:
        return not self._blurred and self.monitor.kept_to(test)

    def _described(self, failure: Failure, run: Test) -> Failure:
        refused = failure.kind == "output"
        of_time = refused and self.monitor.untimely
        return replace(
            failure,
            kind="timing" if of_time else failure.kind,
            args=run.args if len(run.inputs) == len(failure.inputs) else failure.args,
            outputs=tuple(self._texts[: len(failure.outputs)]),
            timeline=timeline(self.monitor, self._sent, self._seen, refused=refused),
        )


def _noted(actions: Iterable[Action], asked: list[Action]) -> Iterator[Action]:
    for action in actions:
        asked.append(action)
        yield action
