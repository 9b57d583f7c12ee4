"""What a test function receives: one generated test, ready to run."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from statewalk.api.preparation import system_for
from statewalk.formats.files import PathLike
from statewalk.model.errors import StatewalkError
from statewalk.model.suite import Suite, Test
from statewalk.pytest_plugin.pool import SessionPool
from statewalk.running.lane import Lane, Rules
from statewalk.running.loops import LentTask
from statewalk.running.reruns import RerunBudget
from statewalk.running.results import Batch
from statewalk.running.runner import with_closing
from statewalk.running.specs import anchored
from statewalk.running.summary import describe_failed_close, describe_failure, name_of
from statewalk.running.system import System


class Shared(NamedTuple):
    """What the tests of one suite have in common."""

    suite: Suite
    rules: Rules
    folder: Path
    pool: SessionPool
    budget: RerunBudget


class Walk:
    """One test of a suite. `number`, `test` and `suite` say which."""

    __slots__ = "_shared", "failed", "known", "name", "number", "ran", "test"

    def __init__(self, shared: Shared, number: int, test: Test) -> None:
        self._shared, self.number, self.test = shared, number, test
        self.name = name_of(number, test)
        self.ran = self.failed = self.known = False

    def __repr__(self) -> str:
        return f"<Walk {self.name}>"

    @property
    def suite(self) -> Suite:
        return self._shared.suite

    @property
    def guarantee(self) -> str:
        """What is proved if every test of the suite passes."""
        return str(self.suite.claim.with_repeats(self._shared.rules.repeats))

    def run(
        self,
        adapter: Any = None,
        *,
        command: str | Sequence[PathLike] | None = None,
        adapter_args: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        reset_timeout: float | None = None,
        isolate: bool = False,
    ) -> None:
        """Reset the system, run this test on it, and fail the item if it does not conform.

        The options are those of `statewalk.run`. An adapter object is not closed: its fixture
        owns it.
        """
        __tracebackhide__ = True
        with self._judged():
            system = self._system(
                adapter,
                adapter_args,
                command=command,
                timeout=timeout,
                reset_timeout=reset_timeout,
                isolate=isolate,
            )
            self._require_a_pass(self._run_on(system))

    async def run_async(self, adapter: Any = None, **options: Any) -> None:
        """As `run`, in an async test: the adapter runs in that test's own task."""
        __tracebackhide__ = True
        with self._judged():
            system = self._system(adapter, **options)
            if system.in_process:
                task = LentTask()
                self._require_a_pass(await task.lend_to(lambda: self._run_on(system, task)))
            else:  # the test's loop stays free to serve the other process
                self._require_a_pass(await asyncio.to_thread(self._run_on, system))

    def _system(
        self, adapter: Any, adapter_args: Mapping[str, Any] | None = None, **options: Any
    ) -> System:
        adapter = anchored(adapter, self._shared.folder)
        return system_for(self._shared.rules, adapter, adapter_args, **options)

    def _run_on(self, system: System, task: LentTask | None = None) -> Batch:
        pool, rules = self._shared.pool, self._shared.rules
        if not system.in_process:
            return pool.kept_lane(system, rules).run([self.number], [self.test], 0)
        with pool.session_in_process(system, task) as session:
            batch = Lane(session, rules, self._shared.budget).run([self.number], [self.test], 0)
        return with_closing(batch, session)

    @contextmanager
    def _judged(self) -> Iterator[None]:
        """Failed until it has passed, as the test function may catch what a run raises."""
        __tracebackhide__ = True
        self.ran = True
        failed_before, self.failed = self.failed, True
        try:
            yield
        except StatewalkError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.failed = failed_before

    def _require_a_pass(self, batch: Batch) -> None:
        __tracebackhide__ = True
        failure, closes = batch.failures.get(self.number), batch.failed_closes
        if failure and failure.known and not closes:
            self.known = True
            pytest.xfail(f"known failure: expected {failure.expected}, observed {failure.observed}")
        problems = [describe_failure(failure)] if failure else []
        if problems := [*problems, *map(describe_failed_close, closes)]:
            pytest.fail("\n".join(problems), pytrace=False)
