"""Adding batches up to a result, in memory that does not grow with the steps run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from statewalk.model.errors import OptionError
from statewalk.model.guarantees import Complete
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Test
from statewalk.running.diagnosis import by_cause
from statewalk.running.failures import Failure, Fault, Verdict, output_names, symptom_of
from statewalk.running.known import KnownFailure
from statewalk.running.observing import Observed, as_observed, coverage_for_states
from statewalk.running.results import Batch, Progress, RunHeader, RunResult
from statewalk.running.sessions import Timings
from statewalk.semantics.coverage import Coverage

_FEWEST_TIMED_RESETS = 2
_MOST_FAILED_CLOSES_KEPT = 3


class Tally:
    def __init__(
        self,
        suite: RunHeader,
        model: Model | None,
        *,
        selected: int,
        known: Sequence[KnownFailure] = (),
        min_coverage: float | None = None,
        counts_coverage: bool = False,
    ) -> None:
        if min_coverage is not None and model is None:
            raise OptionError("coverage needs the model", hint="Name it with --model.")
        self.verdicts = bytearray(suite.tests + 1)
        self.suite, self._model, self.selected = suite, model, selected
        self._min_coverage = min_coverage
        counts_coverage |= min_coverage is not None
        self.coverage = Coverage(model) if model is not None and counts_coverage else None
        self._outputs = output_names(model)
        self._unmet = list(known)
        self._counts: Counter[Verdict] = Counter()
        self._symptoms: dict[tuple[str, ...], Fault] = {}
        self._timings = Timings()
        self._failed_closes: tuple[str, ...] = ()
        self._seen: set[Observed] = set()
        self._taken: Coverage | None = None
        """By tests that were run with the system's state in view."""
        self.steps = self._off_plan = 0

    @property
    def progress(self) -> Progress:
        failing = self._counts[Verdict.FAILED] + self._counts[Verdict.ERROR]
        return Progress(self._counts.total(), self.selected, failing)

    def add(self, batch: Batch) -> None:
        """Failures come first, so that Ctrl-C leaves none of them marked as passed."""
        verdicts, passed = self.verdicts, int(Verdict.PASSED)
        if (highest := max(batch.numbers, default=0)) > (due := self.suite.due or self.suite.tests):
            self.selected += sum(number > due for number in batch.numbers)
            verdicts += bytes(max(0, highest + 1 - len(verdicts)))
        for failure in batch.failures.values():
            verdicts[failure.test] = failure.verdict
            self._counts[failure.verdict] += 1
            if failure.known:
                self._unmet = [entry for entry in self._unmet if not entry.covers(failure.unshrunk)]
            else:
                self._add_symptom(failure)
        for number in batch.numbers:
            verdicts[number] = verdicts[number] or passed
        self._counts[Verdict.PASSED] += len(batch.numbers) - len(batch.failures)
        self.steps += sum(
            len((failure.unshrunk if failure else test).inputs) for _, test, failure in batch
        )
        self._timings.add(batch.timings)
        self._off_plan += len(batch.off_plan)
        distinct = dict.fromkeys([*self._failed_closes, *batch.failed_closes])
        self._failed_closes = tuple(distinct)[:_MOST_FAILED_CLOSES_KEPT]
        if self.coverage is not None:
            self.coverage.add(list(batch.passing_runs()))
        self._seen |= {batch.observed} if batch.numbers else set()
        if batch.observed == "state" and not isinstance(self.suite.claim, Complete):
            self._taken = self._taken or coverage_for_states(self._model)
            if self._taken is not None:
                self._taken.add(list(batch.passing_runs()))

    def _add_symptom(self, failure: Failure) -> None:
        key = symptom_of(failure, self._outputs)
        fault = Fault(**vars(failure))
        self._symptoms[key] = Fault.joined([self._symptoms.get(key), fault])

    def result(
        self,
        passing_tests: Callable[[], Iterable[Test]],
        *,
        seconds: float,
        stopped: str = "",
        notes: Sequence[str] = (),
    ) -> RunResult:
        """`passing_tests` is called only to weigh explanations for failures."""
        faults = sorted(self._symptoms.values(), key=lambda fault: (len(fault.inputs), fault.test))
        if faults and isinstance(self._model, Machine) and self._model.deterministic:
            faults = by_cause(faults, self._model, passing_tests())
        claim = as_observed(self.suite.claim, self._seen, self._taken)
        return RunResult(
            suite=replace(self.suite, claim=claim),
            selected=self.selected,
            passed=self._counts[Verdict.PASSED],
            failed=self._counts[Verdict.FAILED],
            errors=self._counts[Verdict.ERROR],
            known=self._counts[Verdict.KNOWN],
            failures=tuple(faults),
            failed_closes=self._failed_closes,
            steps=self.steps,
            seconds=seconds,
            reset_cost=self._reset_cost(),
            coverage=self.coverage.percent if self.coverage else None,
            min_coverage=self._min_coverage,
            off_plan=self._off_plan,
            stopped=stopped,
            notes=(*notes, *self._notes(faults)),
            only_crashes=self._seen == {"crashes"},
            verdicts=bytes(self.verdicts),
        )

    def _reset_cost(self) -> float | None:
        timings = self._timings
        if timings.resets < _FEWEST_TIMED_RESETS or not (timings.steps and timings.step_seconds):
            return None
        return (timings.reset_seconds / timings.resets) / (timings.step_seconds / timings.steps)

    def _notes(self, faults: Iterable[Fault]) -> Iterable[str]:
        if any(fault.may_shrink for fault in faults):
            yield "A failure might shrink further with a higher --max-reruns."
        if self._counts.total() == self.suite.tests >= self.suite.needed:
            for entry in self._unmet:
                yield f"{entry.where}: this known failure did not occur. Is it fixed?"
