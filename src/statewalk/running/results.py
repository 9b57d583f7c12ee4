"""What a run finds: failures, the faults behind them, and the verdict on the whole."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from statewalk.model.errors import FileError
from statewalk.model.guarantees import Complete, Guarantee
from statewalk.model.json_values import json_value
from statewalk.model.kinds import Model
from statewalk.model.semantics import Args
from statewalk.model.suite import Test
from statewalk.running.identity import identity_of
from statewalk.running.sessions import Kind, Timings
from statewalk.running.specs import portable_error
from statewalk.running.system import System

_FINDINGS = "output", "timing", "assertion", "livelock"


class Verdict(IntEnum):
    """How a test ended."""

    NOT_RUN = 0
    PASSED = 1
    FAILED = 2
    """The system gave a wrong output, failed an adapter's assertion, or is in livelock."""
    ERROR = 3
    """The system hung, crashed or raised an exception."""
    KNOWN = 4
    """Either of those, but on the list of known failures."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A test up to the step where it went wrong, which is the last of `inputs`."""

    test: int
    """Its number in the suite, from 1."""
    kind: Kind
    inputs: tuple[str, ...]
    expected: str
    observed: str
    outputs: tuple[str | None, ...] = ()
    """The replies to the earlier steps."""
    args: tuple[Args, ...] | None = None
    states: tuple[str, ...] = ()
    """The model's state before each step; empty without a model."""
    where: str = ""
    """The line of the adapter that raised."""
    printed: str = ""
    """The last lines that a process printed before it hung or crashed."""
    flaky: bool = False
    """The test was run again, and did not fail in the same way."""
    known: bool = False
    original: "Failure | None" = None
    """How the test itself failed, where this is a smaller variant that fails in the same way."""
    may_shrink: bool = False
    """The reruns ran out while it was being shrunk."""
    error: BaseException | None = field(default=None, compare=False, repr=False)
    """What was raised, with its traceback. From another process, one that gives that as text."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"error": portable_error(self.error)}

    @property
    def unshrunk(self) -> "Failure":
        return self.original or self

    @property
    def verdict(self) -> Verdict:
        if self.known:
            return Verdict.KNOWN
        return Verdict.FAILED if self.kind in _FINDINGS else Verdict.ERROR

    def as_json(self) -> dict[str, Any]:
        original = self.original and self.original.as_json()
        plain = {name: value for name, value in vars(self).items() if name != "error"}
        return plain | {"args": json_value(self.args), "original": original}


def output_names(model: Model | None) -> frozenset[str]:
    """The model's outputs, without their values."""
    return frozenset(each.partition("(")[0] for each in (model.control.outputs if model else ()))


def symptom_of(failure: Failure, outputs: Container[str]) -> tuple[str, ...]:
    """What failures that count as alike share. `outputs` are the model's `output_names`.

    Any other output may hold a value, an id or a time, and differ in each test.
    """
    if failure.kind != "output":
        return failure.inputs[-1], failure.kind, failure.where, failure.observed.partition(":")[0]
    expected, observed = (each.partition("(")[0] for each in (failure.expected, failure.observed))
    names = expected * (expected in outputs or not failure.states), observed * (observed in outputs)
    return failure.inputs[-1], *failure.states[-1:], *names


@dataclass(frozen=True, kw_only=True)
class Fault(Failure):
    """The failures that seem to have one cause, shown by the shortest of them."""

    count: int = 1
    cause: str = ""
    """The changes to one transition that would each explain them all, where any was found."""
    suspect: int | None = None
    """That transition's number in the model, if they agree on it."""

    @staticmethod
    def joined(
        faults: "Iterable[Fault | None]", cause: str = "", suspect: int | None = None
    ) -> "Fault":
        parts = [fault for fault in faults if fault is not None]
        return replace(
            min(parts, key=lambda fault: (len(fault.inputs), fault.test)),
            count=sum(fault.count for fault in parts),
            flaky=any(fault.flaky for fault in parts),
            cause=cause,
            suspect=suspect,
        )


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


@dataclass(frozen=True, kw_only=True)
class Heading:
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

    def on(self, system: System) -> "Heading":
        name, digest = identity_of(system)
        return replace(self, system=name, system_hash=digest)


@dataclass(frozen=True, kw_only=True, repr=False)
class RunResult:
    """The outcome of a run. It is true when `ok`, and prints as the command's summary."""

    suite: Heading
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
    """Tests that passed, but in which a timer kept coming before a step that was planned."""
    stopped: str = ""
    """Why the run ended early, if it did."""
    notes: tuple[str, ...] = ()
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

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        from statewalk.running.summary import summary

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
