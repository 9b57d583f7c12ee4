"""A suite as the source of a run's tests."""

import os
from collections.abc import Collection, Generator, Iterable
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import compress, count

from statewalk.api.recorder import Recorder, TestSource
from statewalk.formats.results_file import suite_hash
from statewalk.model.errors import OptionError
from statewalk.model.suite import Suite, Test
from statewalk.running.failures import Verdict
from statewalk.running.policy import Policy
from statewalk.running.results import Batch, RunHeader
from statewalk.running.runner import Numbered, run_tests
from statewalk.running.system import System
from statewalk.running.tally import Tally


@dataclass(frozen=True)
class Workers:
    """How many copies of the system run at once, and where."""

    jobs: int | None
    executor: Executor | None
    scheduler: str | None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise OptionError("jobs must be at least 1")
        if self.scheduler is not None and self.executor is not None:
            raise OptionError("give either an executor or a scheduler, not both")

    def start(self, stack: ExitStack) -> tuple[Executor | None, int]:
        if self.scheduler is not None:
            from statewalk.running.cluster import cluster_at

            executor, threads = stack.enter_context(cluster_at(self.scheduler))
            return executor, self.jobs or threads
        return self.executor, self.jobs or (1 if self.executor is None else os.cpu_count() or 1)


class SuiteSource(TestSource):
    def __init__(
        self,
        suite: Suite,
        numbers: Collection[int],
        system: System,
        policy: Policy,
        workers: Workers,
        *,
        stored: bool,
    ) -> None:
        """It runs the tests with these `numbers`. `stored` says that its results go to a file."""
        self._suite, self._numbers = suite, numbers
        self._system, self._policy, self._workers = system, policy, workers
        self.selected, self.notes = len(numbers), suite.notes
        header = RunHeader(
            model=suite.model.name if suite.model else None,
            model_hash=suite.model.digest if suite.model and stored else suite.model_hash,
            method=suite.method,
            claim=suite.claim.with_repeats(policy.repeats),
            tests=len(suite),
            details=dict(suite.details),
            suite_hash=suite_hash(suite) if stored else "",
        )
        self.header = header.on(system) if stored else header

    def batches(self, recorder: Recorder) -> Generator[Batch, None, None]:
        with ExitStack() as stack:
            executor, jobs = self._workers.start(stack)
            recorder.recall(self._numbers)
            recorder.report_progress()
            tests, left = self._to_run(recorder.tally)
            yield from run_tests(
                tests,
                left,
                self._system,
                self._policy,
                jobs=min(jobs, left),
                executor=executor,
                on_part=recorder.report_progress,
            )

    def _to_run(self, tally: Tally) -> tuple[Iterable[Numbered], int]:
        """The tests that have no verdict, and how many they are at most."""
        to_do = bytearray(len(self._suite))
        for number in self._numbers:
            to_do[number - 1] = not tally.verdicts[number]
        return compress(zip(count(1), self._suite), to_do), to_do.count(True)

    def passing(self, tally: Tally) -> Iterable[Test]:
        return compress(self._suite, map(int(Verdict.PASSED).__eq__, tally.verdicts[1:]))
