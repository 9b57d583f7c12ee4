"""The monitor of a timed run: input-output conformance, with silence as an observation.

A step passes if some run of the model explains all that was seen, at the times that it was seen.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import Any, NamedTuple

from statewalk.model.outputs import QUIET, as_it_looks, output_name
from statewalk.model.semantics import Action, Outcome, Timer, written
from statewalk.model.structures import FromJson
from statewalk.model.suite import Test
from statewalk.model.times import Window, seconds_text
from statewalk.semantics.monitor import Alternative, Monitor, Step
from statewalk.semantics.timed.runs import (
    Heard,
    Observation,
    Point,
    Runs,
    Timed,
    is_silent,
    with_timers,
)
from statewalk.semantics.timed.steps import THEN, Plan, TimedSemantics
from statewalk.semantics.timed.zones import NO_TIMERS, NOW, ORIGIN, Zone


class Awaited(NamedTuple):
    """An output that a timer must give."""

    outcome: Outcome
    timer: Timer
    started: int

    @property
    def window(self) -> Window:
        return Window(self.timer.earliest, self.timer.latest)

    @property
    def allowed(self) -> str:
        return self.window.in_words if self.window.latest else "at once"

    def __str__(self) -> str:
        return f"{written(self.outcome.reply)} {'after ' * bool(self.window.latest)}{self.allowed}"


class Mismatch(NamedTuple):
    expected: Sequence[str | None]
    observed: str
    of_time: bool = False
    """The output is right, but early, late, missing or repeated."""
    missing: Awaited | None = None


_Fit = Callable[[Outcome, object], Outcome | None]


class _Explaining(Runs):
    def __init__(
        self, monitor: "TimedMonitor", action: Action, seen: Observation, fit: _Fit
    ) -> None:
        untimed, sent = monitor.semantics.untimed, seen.sent or (0, 0)
        super().__init__(untimed, action if seen.sent else None, sent, seen.end, monitor.tolerance)
        self._seen, self._fit = seen, fit
        self.on_its_way = False
        """A run that does not fit yet would fit if one more output came in a moment."""
        self.explained = -1
        """The most outputs that any run explained along with the reply."""
        self._stuck: list[tuple[Point, Sequence[Timer]]] = []

    def awaited(self) -> Iterator[Awaited]:
        """What the runs that came furthest could give next."""
        for point, timers in self._stuck:
            for timer in timers:
                moment = point.zone.moment(timer) if timer.latest else NOW
                started = point.zone.latest(moment) - (
                    timer.latest and timer.latest + self.tolerance
                )
                for outcome in self.semantics.expire(point.at, timer):
                    if not is_silent(outcome):
                        yield Awaited(outcome, timer, started)

    def _came_to(self, point: Point, timers: Sequence[Timer]) -> None:
        if point.heard > self.explained:
            self.explained, self._stuck = point.heard, []
        if point.heard == self.explained:
            self._stuck.append((point, timers))

    def _ended(self, point: Point) -> Zone | None:
        self._came_to(point, point.zone.timers)
        return super()._ended(point) if point.heard == len(self._seen.heard) else None

    def _reply(self, point: Point, outcome: Outcome) -> Outcome | None:
        return self._fit(outcome, self._seen.reply)

    def _output(self, point: Point, timer: Timer, outcome: Outcome) -> Iterable[Point]:
        left, tolerance = self._seen.heard[point.heard :], self.tolerance
        # A timer's window has the tolerance in it. A step that is taken at once has no window.
        slack = 0 if timer.latest else tolerance
        # An output that crosses an input may be heard only after the reply.
        crossing = self.action is not None and point.zone.earliest(NOW) <= self.sent[1]
        crossed_by = self.sent[1] + tolerance if crossing else -1
        if not timer.latest and point.sent:
            self._came_to(point, [timer])
        if not left:
            self.on_its_way |= self.end < max(crossed_by, point.zone.latest(NOW) + slack)
            return
        zone = point.zone.where((NOW, ORIGIN, left[0].by))
        if zone and left[0].after > crossed_by:
            zone = zone.where((ORIGIN, NOW, slack - left[0].after))
        if not zone:
            return
        last, fitted = left[0].by + tolerance, False
        together = [each.output for each in left if each.after <= last]
        for count, output, fit in _matches(self._fit, outcome, together):
            outputs = *point.outputs, (timer, output)
            then = point._replace(zone=zone, heard=point.heard + count, outputs=outputs)
            yield self._taken(then, timer.action, fit)
            fitted = True
        self.on_its_way |= not fitted and self.end < last


def _matches(
    fit: _Fit, outcome: Outcome, outputs: list[object]
) -> Iterator[tuple[int, object, Outcome]]:
    """Each number of leading outputs that the outcome allows, as a list may come item by item."""
    for count in range(1, len(outputs) + 1):
        group: Any = outputs[:count]
        if isinstance(group[0], FromJson):
            group = FromJson([each.value for each in group])
        for output in [outputs[0]] * (count == 1) + [group]:
            if found := fit(outcome, output):
                yield count, output, found
                break


class Judgement(NamedTuple):
    """Of a step so far."""

    fitting: list[Alternative]
    on_its_way: bool
    """It is too soon to end the step, as an output may be on its way."""
    is_open: bool
    """A timer may have expired first, and left the input unspecified."""
    replied: bool
    """Some run explains the reply, if not what came after it."""
    parts: list[str]
    """The reply and each timer's output, as text."""
    timers_heard: int
    """How many of the last `parts` follow from a timer with a window, and not from the input."""


class TimedMonitor(Monitor):
    """In a real run, call `start` after `reset`, and `judge` between `send` and `receive`.

    Given replies as text, it follows the model in exact time, as any monitor does.
    """

    semantics: TimedSemantics
    tolerance = 0
    """How many milliseconds early or late each timer may be."""
    untimely = False
    """The last failure was an output that was early, late, missing or repeated."""

    def reset(self, test: Test | None = None) -> None:
        super().reset(test)
        if test:
            self._planned(test)  # now, while no timer runs

    def start(self, tolerance: int, reset_took: int) -> None:
        """The initial timers started at some moment of the reset."""
        at, self.tolerance = self.semantics.initial.at, tolerance
        self._last_output: str | None = None
        timers = self.semantics.untimed.timers(at)
        zone = NO_TIMERS.rebuilt((), (ORIGIN, 0, 0), (ORIGIN, -reset_took, 0))
        self.configurations = [Timed(at, with_timers(zone, timers, timers, tolerance), True)]

    def send(self, action: Action) -> Action | None:
        args = {name: self._known(value) for name, value in action.args.items()}
        self._action = Action(action.input, args)
        return super().send(action)

    def judge(self, seen: Observation) -> Judgement:
        """What the step comes to if it ends now. It may be asked again as the step goes on."""
        fitting, outputs = [], None
        self._runs: list[_Explaining] = []
        for at in self.configurations:
            self._runs.append(runs := _Explaining(self, self._action, seen, self._fit_untimed))
            for point, zone in runs.outcomes(at):
                fired = tuple(dict.fromkeys(point.fired))
                fitting.append((at, Outcome(Timed(point.at, zone, True), point.reply, fired)))
                outputs = outputs or point.outputs
        grouped = [each for _, each in outputs] if outputs else [x.output for x in seen.heard]
        parts = list(map(self.semantics.text, [seen.reply] * bool(seen.sent) + grouped))
        prompted = len(list(takewhile(lambda each: not each[0].latest, outputs or ())))
        self._fitting_runs, seen.text = fitting, THEN.join(parts) or QUIET
        return Judgement(
            fitting,
            any(each.on_its_way for each in self._runs),
            any(each.is_open for each in self._runs),
            any(each.explained >= 0 for each in self._runs),
            parts,
            len(outputs or ()) - prompted,
        )

    def may_be_open(self, sent: tuple[int, int]) -> bool:
        """Whether an input that was `sent` then may have come where the model leaves it open."""
        for at in self.configurations:
            plan = Plan(self.semantics.untimed, self._action, sent, sent[1], self.tolerance)
            if any(plan.is_open for _ in chain(plan.outcomes(at), [None])):
                return True
        return False

    def receive(self, reply: object) -> tuple[str | None, ...]:
        if not isinstance(reply, Observation):
            return super().receive(reply)
        fitting = self._fitting_runs
        if mismatch := self._unmet(reply) if fitting else self.mismatch(reply):
            reply.text, self.untimely = mismatch.observed, mismatch.of_time
            return tuple(mismatch.expected)
        ways = {(each.after.at, each.reply) for _, each in self.alternatives}
        # What only the tolerance allows is no choice for which a test is worth repeating.
        is_free = len(ways) > 1 and not (self._test and self._planned(self._test))
        if is_free or len({each.after.at for _, each in fitting}) > 1:
            self.choice = self.choice or Step(self._sent, self.alternatives)
        self.alternatives = fitting
        self.configurations = list({each.after: None for _, each in fitting})
        self._history.append((self._sent, fitting))
        self._last_output = None if reply.sent else self._last_output
        self._last_output = self._texts(reply.heard)[-1]
        return ()

    def observed(self, reply: object) -> str:
        if not isinstance(reply, Observation):
            return super().observed(reply)
        only_a_reply = reply.sent and not reply.heard and not self.untimely
        return super().observed(reply.reply) if only_a_reply else reply.text

    @property
    def may_have_strayed(self) -> bool:
        """A test that keeps to the model in exact time may leave it in a real run."""
        if len(self.configurations) > self.semantics.most_followed:
            return True
        test = self._test
        return not (test and Monitor(self.semantics).replay(Test(test.inputs, None, test.args)))

    def kept_to(self, test: Test) -> bool:
        """Whether the run took, in order, the transitions that the test takes in exact time."""
        planned = Monitor(self.semantics)
        if planned.completed(test.actions()).outputs is None:  # it is the system's choice
            return True
        taken = (each for step in self.trace() for each in step.possibly_fired)
        wanted = (each for step in planned.trace() for each in step.surely_fired)
        return len(self._history) == len(test.inputs) and all(each in taken for each in wanted)

    @property
    def explained(self) -> int:
        """How many outputs of the step last judged some run explains; -1 if not even the reply."""
        return max(each.explained for each in self._runs)

    def awaited(self) -> list[Awaited]:
        """What could have come after those."""
        most = self.explained
        return [one for each in self._runs if each.explained == most for one in each.awaited()]

    def mismatch(self, seen: Observation) -> Mismatch:
        """Outputs that came since it was judged may show how late the missing one was."""
        explained, wrong = self.explained, Mismatch(self.allowed, seen.text)
        if explained < 0:
            return wrong
        awaited, judged_at = self.awaited(), self._runs[0].end
        overdue = [each for each in awaited if each.started + each.window.latest < judged_at]
        left = seen.heard[explained:]
        if left and left[0].by <= judged_at:
            if found := self._untimely(awaited, left, 1):
                return found
            before, again = self._texts(seen.heard)[explained : explained + 2]
            if before == again:
                return Mismatch(self.allowed, f"{before} was repeated: it came again", True)
        elif overdue:
            first = min(overdue, key=lambda each: each.started + each.window.latest)
            waited = seconds_text(seen.end - first.started)
            observed = f"had not come after {waited} s; allowed {first.allowed}"
            return self._untimely(overdue, left, len(left)) or Mismatch(
                [str(first)], f"{written(first.outcome.reply)} is missing: {observed}", True, first
            )
        return wrong

    def _texts(self, heard: list[Heard]) -> list[str | None]:
        """Of the last output before this step, and of these."""
        return [self._last_output, *(self.semantics.text(each.output) for each in heard)]

    def _untimely(self, awaited: list[Awaited], left: list[Heard], among: int) -> Mismatch | None:
        """One of the first few outputs, if it is awaited but outside its window."""
        outputs = [each.output for each in left]
        for number, heard in enumerate(left[:among]):
            for each in awaited:
                took = max(0, heard.by - each.started)
                if not each.window.earliest <= took <= each.window.latest and any(
                    _matches(self._fit_untimed, each.outcome, outputs[number:])
                ):
                    how = "early" if took < each.window.earliest else "late"
                    came = f"came after {seconds_text(took)} s; allowed {each.allowed}"
                    name = written(each.outcome.reply)
                    return Mismatch([str(each)], f"{name} was {how}: {came}", True)
        return None

    def _unmet(self, seen: Observation) -> Mismatch | None:
        """Where the test states more for this step than the model does, and that is not so."""
        test, step = self._test, len(self._history)
        if not (test and test.outputs and (stated := test.outputs[step])):
            return None
        planned = self._planned(test)  # in exact time, from which a real run may differ
        if (planned and planned[step] == stated) or stated == seen.text:
            return None
        parts, texts = [seen.reply] * bool(seen.sent) + [x.output for x in seen.heard], [stated]
        if len(parts) > 1 and THEN in stated:
            texts = stated.split(THEN)
        elif len(parts) != 1:
            parts = [parts]
        fitting = len(texts) == len(parts) and all(map(self.semantics.fits, texts, parts))
        return None if fitting else Mismatch([stated], seen.text)

    def _fit_untimed(self, outcome: Outcome, reply: object) -> Outcome | None:
        timed = outcome._replace(after=Timed(outcome.after, NO_TIMERS))
        fit = self._fit(timed, reply)
        if not fit and not self.semantics.exact:
            fit = self._fit(timed, as_it_looks(output_name(reply)))
        return fit and (outcome if fit is timed else outcome._replace(after=fit.after.at))
