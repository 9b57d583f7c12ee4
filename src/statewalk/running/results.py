"""What a run finds, and its verdict in words."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from statewalk.model.errors import FileError
from statewalk.model.guarantees import Complete, Guarantee
from statewalk.model.suite import Test
from statewalk.model.words import counted, listed, percent_down
from statewalk.running.failures import Failure, Fault, Verdict
from statewalk.running.identity import identity_of
from statewalk.running.observing import ONLY_CRASHES, Observed
from statewalk.running.sessions import Timings
from statewalk.running.summary import OUT_OF_TIME, describe_failed_close, describe_failure
from statewalk.running.system import System

_MOST_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Batch:
    """The runner's event: some tests have finished."""

    numbers: Sequence[int]
    tests: Sequence[Test]
    """As they were run: where the model judged, with the values sent and the replies seen."""
    failures: Mapping[int, Failure] = field(default_factory=dict)
    other_runs: Mapping[int, Sequence[Test]] = field(default_factory=dict)
    """For a test that was repeated, the other ways in which it passed."""
    seconds: float = 0.0
    timings: Timings = field(default_factory=Timings)
    failed_closes: Sequence[str] = ()
    """How tear-downs failed meanwhile. A batch with no tests carries those at a session's end."""
    observed: Observed = "replies"
    off_plan: Collection[int] = ()
    """Tests that passed, but in which a timer kept coming before a step that was planned."""

    def __iter__(self) -> Iterator[tuple[int, Test, Failure | None]]:
        return zip(self.numbers, self.tests, map(self.failures.get, self.numbers), strict=True)

    def passing_runs(self) -> Iterator[Test]:
        for number, test, failure in self:
            if failure is None:
                yield test
                yield from self.other_runs.get(number, ())


@dataclass(frozen=True)
class Progress:
    """How far a run is, for `on_progress`."""

    done: int
    total: int
    failing: int
    unit: str = "tests"
    part: float = 0.0
    """The share that is done of a long test, where a single job runs it in another process."""
    seconds_left: float | None = None
    """At the pace so far, or until the run's time is up if that is sooner."""


@dataclass(frozen=True, kw_only=True)
class RunHeader:
    """Which suite was run, and on which system."""

    model: str | None
    model_hash: str | None
    method: str
    claim: Guarantee
    tests: int
    details: Mapping[str, Any] = field(default_factory=dict)
    suite_hash: str = ""
    system: str = ""
    """The adapter or program's name; empty where it is not recorded."""
    system_hash: str = ""
    """Of its arguments and its own file."""
    open_ended: bool = False
    """Its tests are made up as it goes, so their count and guarantee are known only at its end."""
    needed: int = 0
    """In a run that may end before or after its suite: how many of the first tests the claim
    rests on. With 0, it rests on all."""
    due: int | None = None
    """If the clock ended the run: the tests up to this one. Some shards may have gone further."""
    next: str = ""
    """A sentence on what the next guarantee would cost."""

    @property
    def guarantee(self) -> str:
        return str(self.claim)

    @property
    def includes_context(self) -> bool:
        """Whether the model is a component composed with its context."""
        return self.method == "in-context" and self.details.get("fault_model") != "local"

    def on(self, system: System) -> "RunHeader":
        name, digest = identity_of(system)
        return replace(self, system=name, system_hash=digest)


@dataclass(frozen=True, kw_only=True, repr=False)
class RunResult:
    """The outcome of a run. It is true when `ok`, and prints as the command's summary."""

    suite: RunHeader
    selected: int
    """How many tests were meant to run: fewer than the suite's for a shard or a replay."""
    passed: int
    failed: int
    errors: int
    known: int = 0
    failures: tuple[Fault, ...] = ()
    failed_closes: tuple[str, ...] = ()
    """The ways in which tearing the system down failed."""
    steps: int
    """Of the tests that ran, each counted once and up to its failure."""
    seconds: float
    reset_cost: float | None = None
    """What a reset took, in steps; None if too few were timed."""
    coverage: float | None = None
    """The percentage of transitions that passing tests took, measured for `min_coverage`."""
    min_coverage: float | None = None
    off_plan: int = 0
    """How many tests passed, but not as they were planned: see `Batch`."""
    stopped: str = ""
    """Why the run ended early, if it did."""
    notes: tuple[str, ...] = ()
    only_crashes: bool = False
    """No test expected an output, and the adapter has no checks and reports no state."""
    verdicts: bytes = b""
    """Each test's `Verdict`, by its number."""

    @property
    def executed(self) -> int:
        return self.passed + self.failed + self.errors + self.known

    @property
    def covered_enough(self) -> bool:
        return self.min_coverage is None or (self.coverage or 0.0) >= self.min_coverage

    @property
    def ok(self) -> bool:
        """Some test passed, all others failed as known, and no tear-down failed."""
        accounted_for = self.passed + self.known == self.selected
        return self.passed > 0 and accounted_for and self.covered_enough and not self.failed_closes

    @property
    def guaranteed(self) -> bool:
        """The tests that the guarantee rests on all passed, and no other failed."""
        return self._claim_passed and self.passed == self.executed

    @property
    def extra_states(self) -> int | None:
        """The most for which a complete suite has passed, even if a later test failed."""
        claim = self.suite.claim
        return claim.extra_states if isinstance(claim, Complete) and self._claim_passed else None

    @property
    def _claim_passed(self) -> bool:
        needed = self.suite.needed
        passed = self.verdicts.count(Verdict.PASSED, 1, needed + 1) if needed else self.passed
        spoilt = self.failed_closes or self.off_plan
        return 0 < passed == (needed or self.suite.tests) and not spoilt

    def _replay(self, test: int) -> str:
        return f"run(..., only=[{test}])"

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return summary(self)

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "model": self.suite.model,
            "method": self.suite.method,
            "tests": self.selected,
            "passed": self.passed,
            "failed": self.failed,
            "errors": self.errors,
            "known": self.known,
            "not_run": self.selected - self.executed,
            "failures": [fault.as_json() for fault in self.failures],
            "failed_closes": self.failed_closes,
            "guarantee": self.suite.guarantee if self.guaranteed else None,
            "only_crashes": self.only_crashes,
            "extra_states": self.extra_states,
            "next": self.suite.next or None,
            "out_of_time": self.suite.due is not None,
            "steps": self.steps,
            "seconds": self.seconds,
            "reset_cost": self.reset_cost,
            "coverage": self.coverage,
            "off_plan": self.off_plan,
            "stopped": self.stopped or None,
            "notes": self.notes,
        }


class UnsavedRunError(FileError):
    """A run has ended, but a file with its outcome cannot be written. It holds the `result`."""

    def __init__(self, cause: FileError, result: RunResult) -> None:
        super().__init__(cause.message, where=cause.where, hint=cause.hint)
        self.result = result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the run had found by then."""

    def __init__(self, result: RunResult) -> None:
        super().__init__()
        self.result = result


Replay = Callable[[RunResult, int], str]
"""Spells how to run one test of a run again."""


def replay_call(result: RunResult, test: int) -> str:
    return result._replay(test)


def replay_advice(result: RunResult, test: int) -> str:
    """For stored results, which do not hold their command. `--only` cannot pick a live walk."""
    if result.suite.method == "online":
        return "repeat the run's command"
    return f"add --only {test} to the run's command"


def summary(result: RunResult, replay: Replay = replay_call) -> str:
    """Each fault, then the verdict."""
    return "\n\n".join([*fault_paragraphs(result, replay), "\n".join(verdict_lines(result))])


def fault_paragraphs(result: RunResult, replay: Replay) -> Iterator[str]:
    for fault in result.failures[:_MOST_FAULTS_SHOWN]:
        again = replay(result, fault.test)
        yield describe_failure(fault) + (f"\n  Replay: {again}" if again else "")
    if (hidden := len(result.failures) - _MOST_FAULTS_SHOWN) > 0:
        yield f"... and {counted(hidden, 'more fault')}. The JSON output lists them all."


def verdict_lines(result: RunResult) -> Iterator[str]:
    yield ": ".join(verdict_of(result))
    yield from remarks(result)
    if result.guaranteed:
        yield f"Guarantee: {result.suite.guarantee}"
    if result.suite.next and result.passed == result.executed:
        yield result.suite.next
    if result.reset_cost is not None and not result.failures:
        if cost := round(result.reset_cost):
            yield f"A reset takes as long as {counted(cost, 'step')} (--reset-cost {cost})."
        else:
            yield "A reset takes less time than a step (--reset-cost 0)."


def remarks(result: RunResult) -> Iterator[str]:
    """What qualifies the verdict."""
    if result.only_crashes and result.ok:
        yield ONLY_CRASHES
    yield from map(describe_failed_close, result.failed_closes)
    if result.stopped:
        yield f"Stopped early: {result.stopped}"
    if result.suite.due is not None:
        yield OUT_OF_TIME
    if result.coverage is not None:
        short = "" if result.covered_enough else f", short of the {result.min_coverage:g}% required"
        percent = percent_down(result.coverage / 100, places=1)
        yield f"Passing tests took {percent:g}% of the transitions{short}."
    if not result.failures and result.known:
        yield "No guarantee holds while there are known failures."
    elif result.off_plan and not result.failures:
        yield (
            f"No guarantee holds: in {counted(result.off_plan, 'test')}, a timer kept coming too "
            "close to a step for the test to go as planned. The model allows what the system did."
        )
    elif not (result.guaranteed or result.failures or result.failed_closes):
        needed = result.suite.needed or result.suite.tests
        yield f"No guarantee yet: it needs all {needed:,} tests of the suite to pass."


def verdict_of(result: RunResult) -> tuple[Literal["Passed", "Failed", "Incomplete"], str]:
    """The verdict in a word, and the counts behind it."""
    others = {"failed as known": result.known, "did not run": result.selected - result.executed}
    rest = listed([f"{count:,} {what}" for what, count in others.items() if count])
    rest = f"; {rest}" * bool(rest)
    rest += f" ({counted(result.steps, 'step')}, {_duration(result.seconds)})."
    tests = counted(result.selected, "test")
    if result.passed == result.selected and result.ok:
        return "Passed", f"{'all ' * (result.passed > 1)}{tests}{rest}"
    if result.failures:
        faults = counted(len(result.failures), "fault")
        return "Failed", f"{faults}, in {result.failed + result.errors:,} of {tests}{rest}"
    if result.failed_closes:
        return "Failed", f"the tear-down, though {result.passed:,} of {tests} passed{rest}"
    if result.known == result.selected:
        return "Failed", f"no test passed{rest}"
    if result.executed == result.selected and not result.covered_enough:
        return "Failed", f"too little coverage, though {result.passed:,} of {tests} passed{rest}"
    if result.executed == result.selected:
        return "Passed", f"{result.passed:,} of {tests}{rest}"
    return "Incomplete", f"{result.passed:,} of {tests} passed{rest}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6_000 else f"{seconds / 3_600:.1f} h"
