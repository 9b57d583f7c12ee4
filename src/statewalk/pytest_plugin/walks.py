"""What a test function receives: one generated test, or a whole run, ready to start."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypedDict, Unpack

import pytest

from statewalk.api.preparation import system_for
from statewalk.api.run import run
from statewalk.api.stream import Stream
from statewalk.formats.files import PathLike
from statewalk.model.errors import OptionError, StatewalkError, did_you_mean
from statewalk.model.guarantees import Guarantee
from statewalk.model.suite import Suite, Test
from statewalk.pytest_plugin.pool import SessionPool
from statewalk.running.failures import Failure
from statewalk.running.lane import Lane
from statewalk.running.loops import LentTask
from statewalk.running.observing import Observed, as_observed, coverage_for_states
from statewalk.running.opening import sessions_from
from statewalk.running.policy import Policy
from statewalk.running.reruns import RerunBudget
from statewalk.running.results import Batch, RunResult, verdict_lines
from statewalk.running.runner import with_closing
from statewalk.running.sessions import Session
from statewalk.running.specs import anchored
from statewalk.running.summary import OUT_OF_TIME, describe_failed_close, describe_failure, name_of
from statewalk.running.tracebacks import RemoteError, place_of

_Judge: TypeAlias = Callable[[], None]
"""It passes or fails the item, and so is called in the test's own frame."""


class SystemOptions(TypedDict, total=False):
    """The options of `statewalk.run` that say how to reach the system."""

    command: str | Sequence[PathLike] | None
    adapter_args: Mapping[str, Any] | None
    timeout: float | None
    reset_timeout: float | None
    tolerance: float | None
    isolate: bool
    show_output: bool


SYSTEM_OPTIONS = "adapter", *SystemOptions.__annotations__


class Setting(NamedTuple):
    """What the items of one marker have in common."""

    folder: Path
    pool: SessionPool
    system: Mapping[str, Any]
    """The marker's own `SYSTEM_OPTIONS`."""


class Walk(ABC):
    """The `walk` argument of a test with the statewalk marker."""

    number: int
    test: Test
    suite: Suite
    """With `number` and `test`, it says which test this is, unless the item is a whole run."""
    result: RunResult | None = None
    """Of a whole run, once that has ended."""

    def __init__(self, name: str, setting: Setting) -> None:
        self.name, self._setting = name, setting
        self.item: pytest.Item | None = None
        self.ran = self.failed = self.known = self.off_plan = False

    def __repr__(self) -> str:
        return f"<Walk {self.name}>"

    def run(self, adapter: Any = None, **options: Unpack[SystemOptions]) -> None:
        """Reset the system, run this test on it, and fail the item if it does not conform.

        The options are those of `statewalk.run`. An adapter object is not closed: its fixture
        owns it.
        """
        __tracebackhide__ = True
        failed_before = self._begin()
        try:
            judge = self._execute(self._system(adapter, options), None)
        except StatewalkError as error:
            judge = partial(_refuse, error)
        judge()
        self.failed = failed_before

    async def run_async(self, adapter: Any = None, **options: Unpack[SystemOptions]) -> None:
        """As `run`, in an asyncio test: the adapter runs in that test's own task."""
        __tracebackhide__ = True
        failed_before = self._begin()
        try:
            system, task = self._system(adapter, options), LentTask()
            judge = await task.lend_to(lambda: self._execute(system, task))
        except StatewalkError as error:
            judge = partial(_refuse, error)
        judge()
        self.failed = failed_before

    @abstractmethod
    def _execute(self, system: dict[str, Any], task: LentTask | None) -> _Judge: ...

    @abstractmethod
    def proof(self) -> dict[str, Any]:
        """For the session's summary: how many items must pass, and what they then show."""

    def _system(self, adapter: Any, options: Mapping[str, Any]) -> dict[str, Any]:
        for name in (each for each in options if each not in SYSTEM_OPTIONS):
            hint = did_you_mean(name, SYSTEM_OPTIONS, most_listed=0) or "Give it to the marker."
            raise OptionError(f"walk.run has no option {name!r}", hint=hint)
        system = {"adapter_args": None, **self._setting.system, **options}
        if adapter is None:
            adapter = system.get("adapter")
        if isinstance(adapter, str) and (source := adapter.rpartition(":")[0]):
            module = os.path.basename(source[:-3]) if source.endswith(".py") else source
            if module not in sys.modules:
                pytest.register_assert_rewrite(module)
        return system | {"adapter": anchored(adapter, self._setting.folder)}

    def _begin(self) -> bool:
        """Failed until it has passed, as the test function may catch what a run raises."""
        failed_before, self.failed, self.ran = self.failed, True, True
        return failed_before


def _refuse(error: StatewalkError) -> NoReturn:
    __tracebackhide__ = True
    cause = error.__cause__
    _fail(str(error), cause if cause and place_of(cause).file else None)


def _fail(message: str, error: BaseException | None = None) -> NoReturn:
    """With the user's own exception, where there is one, so that pytest shows and debugs that."""
    __tracebackhide__ = True
    if isinstance(error, RemoteError):
        message = f"{message}\n{error}"
    elif isinstance(error, Exception):
        error.add_note(f"\n{message}")
        raise error
    pytest.fail(message, pytrace=False)


class SuiteItems(NamedTuple):
    """What the tests of one suite have in common."""

    suite: Suite
    policy: Policy
    budget: RerunBudget
    items: int
    """One for each test, and one more if further tests follow."""


class OneTest(Walk):
    def __init__(self, setting: Setting, shared: SuiteItems, number: int, test: Test) -> None:
        super().__init__(name_of(number, test), setting)
        self._shared, self.suite, self.number, self.test = shared, shared.suite, number, test
        self._observed: Observed = "replies"

    def proof(self) -> dict[str, Any]:
        proof = {"number": self.number, "tests": self._shared.items, "observed": self._observed}
        if self.number < self._shared.items:
            return proof
        claim = self._claim().with_repeats(self._shared.policy.repeats)
        taken = coverage_for_states(self.suite.model) if self._observed == "state" else None
        if taken is not None:
            taken.add(list(self.suite))
        claims = {"guarantee": claim, "as_observed": as_observed(claim, [self._observed], taken)}
        return proof | {key: "\n".join([str(x), *self._outlook()]) for key, x in claims.items()}

    def _claim(self) -> Guarantee:
        return self.suite.claim

    def _outlook(self) -> list[str]:
        return []

    def _execute(self, system: dict[str, Any], task: LentTask | None) -> _Judge:
        pool, policy = self._setting.pool, self._shared.policy
        reached = system_for(policy, **system)
        if not reached.in_process:
            batch = self._run_in(lane := pool.kept_lane(reached, policy))
        else:
            session = pool.session(reached, task=task)
            lane = Lane(session, policy, self._shared.budget)
            if policy.debugging and task is None and self.item is not None:
                self.item.addfinalizer(lambda: _close(session))
                batch = self._run_in(lane)
            else:
                with session:
                    batch = self._run_in(lane)
                batch = with_closing(batch, session)
        self._observed = lane.observed
        failure = next(iter(batch.failures.values()), None)
        return partial(self._require_a_pass, failure, batch.failed_closes)

    def _run_in(self, lane: Lane) -> Batch:
        return self._run_one(lane, self.number, self.test)

    def _run_one(self, lane: Lane, number: int, test: Test) -> Batch:
        batch = lane.run([number], [test], 0)
        self.off_plan |= bool(batch.off_plan)
        return batch

    def _require_a_pass(self, failure: Failure | None, closes: Sequence[str]) -> None:
        __tracebackhide__ = True
        if failure and failure.known and not closes:
            self.known = True
            pytest.xfail(f"known failure: expected {failure.expected}, observed {failure.observed}")
        problems = [describe_failure(failure, briefly=bool(failure.error))] if failure else []
        if problems := [*problems, *map(describe_failed_close, closes)]:
            _fail("\n".join(problems), failure.error if failure else None)


class FurtherTests(OneTest):
    """All the tests after the suite, as one item. They are made as it runs, so `test` is empty."""

    def __init__(self, setting: Setting, shared: SuiteItems, stream: Stream) -> None:
        super().__init__(setting, shared, shared.items, Test(()))
        self.name, self._stream = "further-tests", stream

    def _claim(self) -> Guarantee:
        return [self.suite.claim, *self._stream.reached.values()][-1]

    def _outlook(self) -> list[str]:
        return list(filter(None, [self._stream.next, OUT_OF_TIME * self._stream.out_of_time]))

    def _run_in(self, lane: Lane) -> Batch:
        """Up to the first failure that counts. If there is none, it gives a known one."""
        self._stream = stream = replace(self._stream)  # each system gets a pass of its own
        tests, excused = enumerate(stream.tests(timed_after=self.number), 1), Batch((), ())
        for number, test in islice(tests, len(self.suite), None):
            batch = self._run_one(lane, number, test)
            failure = batch.failures.get(number)
            if batch.failed_closes or (failure and not failure.known):
                return batch
            excused = batch if failure else excused
        return excused


def _close(session: Session) -> None:
    session.close()
    if failed := session.take_failed_closes():
        _fail("\n".join(map(describe_failed_close, failed)))


class WholeRun(Walk):
    """For options that concern all the tests together, and for tests that are made up live."""

    def __init__(self, setting: Setting, source: Any, options: Mapping[str, Any]) -> None:
        super().__init__("online" if options.get("online") else "run", setting)
        self._source, self._options = source, options

    def proof(self) -> dict[str, Any]:
        lines = [] if self.result is None else [*verdict_lines(self.result), *self.result.notes]
        return {"number": 1, "tests": 1, "verdict": lines}

    def _execute(self, system: dict[str, Any], task: LentTask | None) -> _Judge:
        pool, jobs = self._setting.pool, self._options.get("jobs") or 1
        pool.make_way()
        with sessions_from(lambda reached, job: pool.session(reached, job, jobs, task)):
            self.result = run(self._source, **system, **self._options)
        return partial(_require_success, self.result)


def _require_success(result: RunResult) -> None:
    __tracebackhide__ = True
    if not result:
        errors = (fault.error for fault in result.failures if fault.error)
        _fail("\n".join([str(result), *result.notes]), next(errors, None))
