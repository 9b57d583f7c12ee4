"""A live walk: each step is chosen after the last, a lane judges it, and each failure is shrunk."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from random import Random
from time import perf_counter

from statewalk.model.data_model import DataModel
from statewalk.model.errors import OptionError
from statewalk.model.follower import Args, follower_of
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite, Test
from statewalk.running.lane import Lane, Rules
from statewalk.running.online.choosing import StepChooser
from statewalk.running.online.places import Edge, place_graph_of
from statewalk.running.online.shrinking import OutOfRerunsError, Shrinker
from statewalk.running.results import Batch, Failure, Progress
from statewalk.running.sessions import Session, Timings

MOST_FAILURES = 10

# Where the system has a choice, one pass does not show that a variant cannot fail.
_RUNS_WITH_A_CHOICE = 4
# A rerun that hangs takes a whole time-out, so it counts as several.
_RERUNS_PER_TIMEOUT = 20
_SECONDS_BETWEEN_SHOWS = 0.1


@dataclass(frozen=True, kw_only=True)
class Allowance:
    """How much a walk may do. It ends at whichever of `steps` and `seconds` comes first."""

    steps: float = inf
    seconds: float = inf
    reruns: int
    reset_cost: float
    """In steps. Once everything is covered, a walk goes on at least this long before a reset."""

    def __post_init__(self) -> None:
        if not (self.steps >= 1 and self.seconds > 0):
            raise OptionError("a walk needs at least 1 step, and more than 0 seconds")
        if self.reruns < 0:
            raise OptionError("the cap on reruns cannot be negative")


class OnlineWalk:
    def __init__(
        self,
        model: Model,
        session: Session,
        rules: Rules,
        allowance: Allowance,
        *,
        seed: int,
        covering: Callable[[], Suite],
        show: Callable[[Progress], None] | None,
    ) -> None:
        self._model, self._rules, self._allowance = model, rules, allowance
        self._show, self._shown_at = show, -inf
        self._lane, self._drive = Lane(session, rules), session.drive
        assert self._lane.follower is not None
        self._follower = self._lane.follower
        self._graph = place_graph_of(model, covering)
        self.chooser = StepChooser(
            self._graph,
            self._follower,
            Random(seed),
            may_go_on=lambda: self.share_done < 1,
            reset_cost=allowance.reset_cost,
        )
        self.steps = self.reruns = self._tests = 0
        self._charged = 0
        self._started: float | None = None
        self.covered: set[int] = set()
        """Transitions that surely were taken, and answered rightly."""
        self.failing: dict[int, Test] = {}
        """By number, each failing test that is not a known failure, ready for a suite."""
        self.notes: list[str] = []

    @property
    def share_done(self) -> float:
        """The clock starts at the first reply, so starting the system is not counted."""
        seconds = 0.0 if self._started is None else perf_counter() - self._started
        return max(self.steps / self._allowance.steps, seconds / self._allowance.seconds)

    def batches(self) -> Generator[Batch, None, None]:
        """Each walk from a reset is a test. One that fails gives its passing part first."""
        while self.share_done < 1:
            started, self._lane.session.timings = perf_counter(), Timings()
            run, failure, chose = self._drive(
                self._lane.follow(0, self.chooser.steps(), self._took)
            )
            passed = _first(run, len(run.inputs) - (failure is not None))
            if passed.inputs:
                yield self._batch(passed, None, started)
            if failure is not None:
                self.steps += 1
                yield from self._failed(failure, chose)
            if cause := self._why_stop(bool(run.inputs)):
                self.notes += [f"The walk ended early: {cause}."] * (self.share_done < 1)
                return

    def _took(self, taken: tuple[int, ...]) -> None:
        self._started = self._started or perf_counter()
        self.steps += 1
        if len(taken) == 1:
            self.covered.add(taken[0])
        self.chooser.took(taken)
        if self._show and (now := perf_counter()) > self._shown_at + _SECONDS_BETWEEN_SHOWS:
            self._shown_at = now
            self._show(self._progress())

    def _progress(self) -> Progress:
        steps, seconds = self._allowance.steps, self._allowance.seconds
        total, unit = (steps, "steps") if seconds == inf else (ceil(seconds), "seconds")
        return Progress(int(min(self.share_done, 1) * total), int(total), len(self.failing), unit)

    def _why_stop(self, moved: bool) -> str:
        if self.failing and self._rules.fail_fast:
            return "it was to stop at the first failure"
        if len(self.failing) >= MOST_FAILURES:
            return f"it had found {MOST_FAILURES} failures"
        if not self._rules.reruns:
            return "it could not go on without a reset"
        return "" if moved else "no step was left that it could take from the start"

    def _failed(self, failure: Failure, chose: bool) -> Iterator[Batch]:
        started, path = perf_counter(), self.chooser.path
        self._lane.session.timings = Timings()
        self._failure, self._path = replace(failure, known=self._rules.excuses(failure)), path
        try:
            if self._rules.reruns and not self._failure.known:
                self._shrink(chose)
        except OutOfRerunsError:
            if self._allowance.reruns:
                self.notes.append("A failure might shrink further with a higher --max-reruns.")
        except KeyboardInterrupt:
            yield self._failing_batch(started)
            raise
        self.chooser.avoid(self._path[-1].move)
        yield self._failing_batch(started)

    def _shrink(self, chose: bool) -> None:
        if not chose and not self._failing_steps(self._path):
            self._failure = replace(self._failure, flaky=True)
            return
        model = self._model
        domains = model.parameters_of if isinstance(model, DataModel) else lambda _: {}
        Shrinker(self._graph, domains, self._failing_steps, self._path).shrink()

    def _failing_steps(self, path: Sequence[Edge]) -> int:
        """Run a variant. If it fails in the same kind of way, it becomes the failure."""
        for _ in range(_RUNS_WITH_A_CHOICE):
            if self._charged >= self._allowance.reruns:
                raise OutOfRerunsError
            _, failure, chose = self._drive(self._lane.follow(0, self._while_allowed(path)))
            self.reruns += 1
            self._charged += _RERUNS_PER_TIMEOUT if failure and failure.kind == "timeout" else 1
            if failure and failure.kind == self._failure.kind and not self._rules.excuses(failure):
                self._failure, self._path = failure, list(path[: len(failure.inputs)])
                return len(failure.inputs)
            if not chose:
                break
        return 0

    def _while_allowed(self, path: Sequence[Edge]) -> Iterator[tuple[str, Args]]:
        for symbol, args in map(self._graph.call, path):
            if not self._follower.allowed(symbol, self._follower.arguments(symbol, args)):
                return
            yield symbol, args

    def _failing_batch(self, started: float) -> Batch:
        test = _with_expected_outputs(self._model, list(map(self._graph.call, self._path)))
        batch = self._batch(test, self._failure, started)
        if not self._failure.known:
            self.failing[self._tests] = test
        return batch

    def _batch(self, test: Test, failure: Failure | None, started: float) -> Batch:
        number = self._tests = self._tests + 1
        failures = {number: replace(failure, test=number)} if failure else {}
        seconds, timings = perf_counter() - started, self._lane.session.timings
        return Batch([number], [test], failures, seconds=seconds, timings=timings)


def _first(test: Test, count: int) -> Test:
    outputs = test.outputs and test.outputs[:count]
    return Test(test.inputs[:count], outputs, test.args and test.args[:count])


def _with_expected_outputs(model: Model, calls: Sequence[tuple[str, Args]]) -> Test:
    """The test with the model's outputs, or with none where the system has a choice."""
    inputs, args = zip(*calls, strict=True)
    test, follower = Test(inputs, None, args if any(args) else None), follower_of(model)
    outputs: list[str | None] = []
    for symbol, given in calls:
        sent = follower.arguments(symbol, given)
        if len(allowed := follower.allowed(symbol, sent)) != 1:
            return test
        outputs += allowed
        follower.advance(symbol, sent, allowed[0])
    return replace(test, outputs=tuple(outputs))
