"""Where a run's batches go: the tally, the results file, JUnit and the progress callback."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from time import perf_counter

from statewalk.formats.files import PathLike
from statewalk.formats.junit import JUnitWriter
from statewalk.formats.results_file import ResultsWriter, read_results
from statewalk.model.errors import AdapterError, OptionError, SuiteError
from statewalk.model.suite import Test
from statewalk.model.words import counted
from statewalk.running.interrupts import ctrl_c_held
from statewalk.running.lane import Rules
from statewalk.running.results import Batch, Interrupted, Progress, RunResult
from statewalk.running.tally import Tally


class Recorder:
    def __init__(
        self,
        stack: ExitStack,
        tally: Tally,
        *,
        results: PathLike | None = None,
        resume: bool = False,
        junit: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._tally, self._on_progress, self._path = tally, on_progress, results
        self._junit = self._results = None
        self._recalled, self._recorded_seconds = 0, 0.0
        if junit is not None:
            self._junit = stack.enter_context(
                closing(JUnitWriter(junit, tally.suite.model or "statewalk"))
            )
        if results is not None:
            writer = ResultsWriter(results, tally.suite, resume=resume)
            self._results = stack.enter_context(closing(writer))

    def recall(self, numbers: Collection[int], rules: Rules) -> None:
        """Count what the run that this one resumes had found, by today's known failures."""
        if self._path is None or self._results is None or not self._results.resumes:
            return
        for batch in read_results(self._path).batches():
            if not all(number in numbers for number in batch.numbers):
                raise OptionError(
                    f"{os.fspath(self._path)} holds tests that this run does not select",
                    hint="Resume with the same --shard or --only as before.",
                )
            failures = {
                number: replace(failure, known=rules.excuses(failure))
                for number, failure in batch.failures.items()
            }
            self._count(replace(batch, failures=failures))
        self._recalled = self._tally.progress.done

    def follow(
        self,
        batches: Iterable[Batch],
        passing: Callable[[], Iterable[Test]],
        *,
        live: bool = True,
        fail_fast: bool = False,
        notes: Sequence[str] = (),
    ) -> RunResult:
        if self._recalled:
            notes = [*notes, f"Resumed after {counted(self._recalled, 'test')}."]
        started, stopped, interrupted = perf_counter(), "", False
        try:
            stopped = self._take(batches, fail_fast)
        except KeyboardInterrupt:
            stopped, interrupted = "interrupted.", True
        except (AdapterError, SuiteError) as error:
            if not self._tally.progress.failing:
                raise
            stopped = str(error)  # what was found so far must not be lost
        else:
            if self._results is not None:
                self._results.end()
        seconds = perf_counter() - started if live else self._recorded_seconds
        result = self._tally.result(passing, seconds=seconds, stopped=stopped, notes=notes)
        if self._junit is not None:
            self._junit.end(result)
        if interrupted:
            raise Interrupted(result)
        return result

    def _take(self, batches: Iterable[Batch], fail_fast: bool) -> str:
        self.report_progress()
        for batch in batches:
            with ctrl_c_held():  # the file, the counts and JUnit agree however the run ends
                if self._results is not None:
                    self._results.add(batch)
                self._count(batch)
            self.report_progress()
            progress = self._tally.progress
            if fail_fast and progress.failing and progress.done < progress.total:
                return "at the first failure, as asked."
        return ""

    def _count(self, batch: Batch) -> None:
        self._tally.add(batch)
        self._recorded_seconds += batch.seconds
        if self._junit is not None and batch.numbers:
            self._junit.add(batch)

    def report_progress(self, part: float = 0.0) -> None:
        if self._on_progress is not None:
            self._on_progress(replace(self._tally.progress, part=part))
