"""A live walk: each step is chosen after the last, a lane judges it, and each failure is shrunk."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, inf
from random import Random
from time import perf_counter

from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.suite import Test
from statewalk.running.failures import Failure
from statewalk.running.lane import Lane
from statewalk.running.online.choosing import StepChooser
from statewalk.running.policy import Policy
from statewalk.running.reruns import Shrinking
from statewalk.running.results import Batch, Progress
from statewalk.running.sessions import Session, Timings

MOST_FAILURES = 10

_SECONDS_BETWEEN_SHOWS = 0.1


@dataclass(frozen=True, kw_only=True)
class Allowance:
    """How much a walk may do. It ends at whichever of `steps` and `seconds` comes first."""

    steps: float = inf
    seconds: float = inf
    reset_cost: float
    """In steps. Once everything is covered, a walk goes on at least this long before a reset."""

    def __post_init__(self) -> None:
        if not (self.steps >= 1 and self.seconds > 0):
            raise OptionError("a walk needs at least 1 step, and more than 0 seconds")


class OnlineWalk:
    def __init__(
        self,
        model: Model,
        session: Session,
        policy: Policy,
        allowance: Allowance,
        *,
        seed: int,
        solved_tests: Callable[[], Iterable[Test]],
    ) -> None:
        self._policy, self._allowance = policy, allowance
        self._lane = Lane(session, policy)
        assert self._lane.monitor is not None
        self._monitor = self._lane.monitor
        self._chooser = StepChooser(
            model,
            self._monitor,
            Random(seed),
            may_go_on=lambda: self.share_done < 1,
            reset_cost=allowance.reset_cost,
            solved_tests=solved_tests,
        )
        self.steps = self._tests = 0
        self._started: float | None = None
        self._shown_at = -inf
        self.failing: dict[int, Test] = {}
        """By number, each failing test that is not a known failure, ready for a suite."""
        self.notes: list[str] = []

    @property
    def reruns(self) -> int:
        return self._lane.budget.reruns

    @property
    def share_done(self) -> float:
        """The clock starts at the first reply, so starting the system is not counted."""
        seconds = 0.0 if self._started is None else perf_counter() - self._started
        return max(self.steps / self._allowance.steps, seconds / self._allowance.seconds)

    def batches(self, show: Callable[[], None]) -> Generator[Batch, None, None]:
        """Each walk from a reset is a test. One that fails gives its passing part first.

        A long walk calls `show` now and then.
        """
        while self.share_done < 1:
            started, self._lane.session.timings = perf_counter(), Timings()
            run, failure = self._lane.follow(0, self._chooser.steps(), partial(self._took, show))
            passed = run.first(len(run.inputs) - (failure is not None))
            if passed.inputs:
                yield self._batch(passed, None, started)
            if failure is not None:
                self.steps += 1
                yield from self._failed(failure)
            if cause := self._why_stop(bool(run.inputs)):
                self.notes += [f"The walk ended early: {cause}."] * (self.share_done < 1)
                return

    def _took(self, show: Callable[[], None]) -> None:
        now = perf_counter()
        self._started = self._started or now
        self.steps += 1
        self._chooser.took()
        if now > self._shown_at + _SECONDS_BETWEEN_SHOWS:
            self._shown_at = now
            show()

    @property
    def progress(self) -> Progress:
        steps, seconds = self._allowance.steps, self._allowance.seconds
        total, unit = (steps, "steps") if seconds == inf else (ceil(seconds), "seconds")
        return Progress(int(min(self.share_done, 1) * total), int(total), len(self.failing), unit)

    def _why_stop(self, moved: bool) -> str:
        if self.failing and self._policy.fail_fast:
            return "it was to stop at the first failure"
        if len(self.failing) >= MOST_FAILURES:
            return f"it had found {MOST_FAILURES} failures"
        if not self._policy.can_reset:
            return "it could not go on without a reset"
        return "" if moved else "no step was left that it could take from the start"

    def _failed(self, failure: Failure) -> Iterator[Batch]:
        started, path = perf_counter(), self._chooser.path
        self._lane.session.timings = Timings()
        self._chooser.avoid(path[-1])
        failure = self._policy.marked(replace(failure, test=self._tests + 1))
        shrinking = self._lane.shrinking(failure, [edge.action for edge in path])
        try:
            if not failure.known:
                self._lane.session.tell_of(failure)
            if self._policy.can_reset and not failure.known:
                if self._monitor.choice or shrinking.repeats():
                    shrinking.shrink()
                else:
                    shrinking.failure = replace(failure, flaky=True)
        except KeyboardInterrupt:
            yield self._failing_batch(shrinking, started)
            raise
        yield self._failing_batch(shrinking, started)

    def _failing_batch(self, shrinking: Shrinking, started: float) -> Batch:
        test = self._monitor.completed(shrinking.actions)
        batch = self._batch(test, shrinking.failure, started)
        if not shrinking.failure.known:
            self.failing[self._tests] = test
        return batch

    def _batch(self, test: Test, failure: Failure | None, started: float) -> Batch:
        number = self._tests = self._tests + 1
        failures = {number: replace(failure, test=number)} if failure else {}
        seconds, timings = perf_counter() - started, self._lane.session.timings
        return Batch(
            [number],
            [test],
            failures,
            seconds=seconds,
            timings=timings,
            observed=self._lane.observed,
            off_plan=[number] if self._lane.off_plan and not failure else (),
        )
