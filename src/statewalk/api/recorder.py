"""The one run path: batches from any source go to the tally, the results file and JUnit."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from time import monotonic, perf_counter

from statewalk.formats.files import PathLike
from statewalk.formats.junit import JUnitWriter
from statewalk.formats.results_file import ResultsWriter, read_results
from statewalk.model.errors import AdapterError, FileError, ModelError, OptionError, SuiteError
from statewalk.model.progress import Stage, stage
from statewalk.model.suite import Test
from statewalk.model.words import counted
from statewalk.running.interrupts import ctrl_c_held
from statewalk.running.policy import Policy
from statewalk.running.results import (
    Batch,
    Interrupted,
    Progress,
    RunHeader,
    RunResult,
    UnsavedRunError,
)
from statewalk.running.tally import Tally

MOST_STEPS_KEPT = 500_000
"""Of passing tests, to weigh the causes of failures by. More would seldom rule another out."""


class TestSource(ABC):
    """Where a run's verdicts come from: a suite, a live walk, or the files of earlier runs."""

    __test__ = False

    header: RunHeader
    selected: int
    """How many tests are meant to run, as far as that is known before."""
    notes: Sequence[str] = ()
    live = True
    """The tests run now, so the clock tells how long they took."""
    counts_coverage = False

    @abstractmethod
    def batches(self, recorder: "Recorder") -> Generator[Batch, None, None]:
        """Closing it ends every session."""

    @abstractmethod
    def passing(self, tally: Tally) -> Iterable[Test]:
        """Tests that passed, against which to weigh explanations for failures."""

    def unfinished(self, tally: Tally) -> bool:
        return tally.progress.done < tally.selected

    def conclude(self, tally: Tally) -> RunHeader:
        """The header of an open-ended run, now that it has ended."""
        return self.header

    def completed(self, result: RunResult) -> RunResult:
        return result

    def progress(self, tally: Tally) -> Progress:
        return tally.progress


class Recorder:
    def __init__(
        self,
        source: TestSource,
        policy: Policy,
        *,
        min_coverage: float | None = None,
        results: PathLike | None = None,
        resume: bool = False,
        junit: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._source, self._policy, self._on_progress = source, policy, on_progress
        self._results_path, self._resume, self._junit_path = results, resume, junit
        self.tally = Tally(
            source.header,
            policy.model,
            selected=source.selected,
            known=policy.known,
            min_coverage=min_coverage,
            counts_coverage=source.counts_coverage,
        )
        self._junit: JUnitWriter | None = None
        self._junit_error: FileError | None = None
        self._results: ResultsWriter | None = None
        self._recalled, self._done_before, self._recorded_seconds = 0, 0, 0.0
        self._stage: Stage
        self._started: float

    def record(self) -> RunResult:
        """After Ctrl-C, it raises `Interrupted` with what was found by then."""
        header = self._source.header
        with ExitStack() as stack:
            if self._junit_path is not None:
                junit = JUnitWriter(self._junit_path, header.model or "statewalk")
                self._junit = stack.enter_context(closing(junit))
            if self._results_path is not None:
                results = ResultsWriter(self._results_path, header, resume=self._resume)
                self._results = stack.enter_context(closing(results))
            return self._follow()

    def recall(self, numbers: Collection[int]) -> None:
        """Count what the run that this one resumes had found, by today's known failures."""
        if self._results_path is None or self._results is None or not self._results.resumes:
            return
        for batch in read_results(self._results_path).batches():
            if not all(number in numbers for number in batch.numbers):
                raise OptionError(
                    f"{os.fspath(self._results_path)} holds tests that this run does not select",
                    hint="Resume with the same --shard or --only as before.",
                )
            failures = {
                number: self._policy.marked(failure) for number, failure in batch.failures.items()
            }
            self._count(replace(batch, failures=failures))
        self._recalled = self.tally.progress.done
        self._done_before = self._source.progress(self.tally).done

    def report_progress(self, part: float = 0.0) -> None:
        now, progress = monotonic(), self._source.progress(self.tally)
        left, shown, done = progress.seconds_left, self._stage, progress.done + part
        if done > self._done_before:
            at_pace = (now - self._started) / (done - self._done_before) * (progress.total - done)
            left = max(0, at_pace if left is None else min(left, at_pace))
        shown.done, shown.total, shown.unit = progress.done, progress.total, progress.unit
        shown.remark = f"{progress.failing:,} failing" if progress.failing else ""
        shown.expected_end = None if left is None else now + left
        if self._on_progress is not None:
            self._on_progress(replace(progress, part=part, seconds_left=left))

    def _follow(self) -> RunResult:
        source, tally, self._started = self._source, self.tally, monotonic()
        started, stopped, ended, interrupted = perf_counter(), "", False, False
        doing = "Running" if source.live else "Reading results"
        try:
            with stage(doing) as self._stage, closing(source.batches(self)) as batches:
                stopped, ended = self._take(batches), True
        except KeyboardInterrupt:
            stopped, interrupted = "interrupted.", True
        except (AdapterError, ModelError, SuiteError) as error:
            if not tally.progress.failing:
                raise
            stopped = str(error)  # what was found so far must not be lost
        seconds = perf_counter() - started if source.live else self._recorded_seconds
        if tally.coverage is not None:
            from statewalk.api.unreachable import leave_out_unreachable

            leave_out_unreachable(tally.coverage, tally.suite.claim.goals)
        tally.suite = source.conclude(tally)
        if self._results is not None:
            self._results.end(tally.suite, finished=ended)
        resumed = [f"Resumed after {counted(self._recalled, 'test')}."] if self._recalled else []
        result = source.completed(
            tally.result(
                lambda: source.passing(tally),
                seconds=seconds,
                stopped=stopped,
                notes=[*source.notes, *resumed],
            )
        )
        self._to_junit(lambda junit: junit.end(result))
        if self._junit_error is not None:
            raise UnsavedRunError(self._junit_error, result)
        if interrupted:
            raise Interrupted(result)
        return result

    def _take(self, batches: Iterable[Batch]) -> str:
        for batch in batches:
            with ctrl_c_held():  # the file, the counts and JUnit agree however the run ends
                if self._results is not None:
                    self._results.add(batch)
                self._count(batch)
            self.report_progress()
            failing = self._policy.fail_fast and self.tally.progress.failing
            if failing and self._source.unfinished(self.tally):
                return "at the first failure, as asked."
        return ""

    def _count(self, batch: Batch) -> None:
        self.tally.add(batch)
        self._recorded_seconds += batch.seconds
        if batch.numbers:
            self._to_junit(lambda junit: junit.add(batch))

    def _to_junit(self, write: Callable[[JUnitWriter], None]) -> None:
        """A file that cannot be written is reported at the end, and costs no finding."""
        try:
            if self._junit is not None:
                write(self._junit)
        except FileError as error:
            self._junit, self._junit_error = None, error
