"""What a test function receives: one generated test, ready to run."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from statewalk.api.preparation import guarantee_of, system_for
from statewalk.formats.files import PathLike
from statewalk.model.errors import StatewalkError
from statewalk.model.suite import Suite, Test
from statewalk.running.adapters import AdapterSession
from statewalk.running.lane import Lane, Rules
from statewalk.running.results import Failure
from statewalk.running.specs import anchored
from statewalk.running.summary import describe_failure, name_of
from statewalk.running.system import System


class SharedLane:
    """What the tests of one suite share: the rules, and any process that they talk to."""

    def __init__(self, suite: Suite, rules: Rules, folder: Path) -> None:
        self.suite, self.rules, self.folder = suite, rules, folder
        self._kept: Lane | None = None
        self._kept_system: System | None = None
        self._runner = asyncio.Runner()
        # xdist names its workers gw0, gw1 and so on, unless `--tx id=NAME` names them.
        number = re.search(r"\d+$", os.environ.get("PYTEST_XDIST_WORKER", ""))
        self._worker = int(number[0]) if number else 0

    def failure_of(
        self, number: int, test: Test, system: System, loop: asyncio.AbstractEventLoop | None
    ) -> Failure | None:
        if system.in_process:
            # One loop serves every test, so an adapter may outlive a test with its connections.
            get_loop = self._runner.get_loop if loop is None else lambda: loop
            with AdapterSession(system, self._worker, borrowed=True, loop=get_loop) as session:
                return Lane(session, self.rules).run([number], [test], 0).failures.get(number)
        if self._kept is None or system != self._kept_system:
            self._close_kept()
            self._kept, self._kept_system = Lane(system.open(self._worker), self.rules), system
        return self._kept.run([number], [test], 0).failures.get(number)

    def close(self) -> None:
        self._close_kept()
        self._runner.close()

    def _close_kept(self) -> None:
        if self._kept is not None:
            self._kept.session.close()


class Walk:
    """One test of a suite. `number`, `test` and `suite` say which."""

    __slots__ = "_shared", "failed", "name", "number", "ran", "test"

    def __init__(self, shared: SharedLane, number: int, test: Test) -> None:
        self._shared, self.number, self.test = shared, number, test
        self.name = name_of(number, test)
        self.ran = self.failed = False

    def __repr__(self) -> str:
        return f"<Walk {self.name}>"

    @property
    def suite(self) -> Suite:
        return self._shared.suite

    @property
    def guarantee(self) -> str:
        """What is proved if every test of the suite passes."""
        return guarantee_of(self.suite, self._shared.rules)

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
        self._run(
            None,
            adapter,
            adapter_args,
            command=command,
            timeout=timeout,
            reset_timeout=reset_timeout,
            isolate=isolate,
        )

    async def run_async(self, adapter: Any, **options: Any) -> None:
        """As `run`, in an async test: an async adapter runs on that test's event loop."""
        __tracebackhide__ = True
        await asyncio.to_thread(self._run, asyncio.get_running_loop(), adapter, **options)

    def _run(
        self,
        loop: asyncio.AbstractEventLoop | None,
        adapter: Any,
        adapter_args: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        __tracebackhide__ = True
        self.ran = True
        # Failed until it has passed, as the test function may catch what this raises.
        failed_before, self.failed = self.failed, True
        adapter = anchored(adapter, self._shared.folder)
        try:
            system = system_for(self.suite, adapter, adapter_args, **options)
            failure = self._shared.failure_of(self.number, self.test, system, loop)
        except StatewalkError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if failure is not None and failure.known:
            pytest.xfail(f"known failure: expected {failure.expected}, observed {failure.observed}")
        if failure is not None:
            pytest.fail(describe_failure(failure), pytrace=False)
        self.failed = failed_before
