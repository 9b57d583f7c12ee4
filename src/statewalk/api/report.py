"""One page on a model, its tests and their results."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

from statewalk.api.draw import MOST_DRAWN_WHOLE
from statewalk.api.merge import merge
from statewalk.api.report_sections import faults_section, masking_section, reliability_section
from statewalk.api.unreachable import leave_out_unreachable
from statewalk.calls.load import as_model
from statewalk.calls.overwriting import REPORT, check_outputs
from statewalk.calls.suites import as_suite
from statewalk.formats.files import PathLike, suffix_of, write_text
from statewalk.formats.models import GRAPHWALKER_SUFFIXES
from statewalk.formats.results_file import Recorded, read_results, read_run_header
from statewalk.model.arrays import Floats
from statewalk.model.data_model import DataModel
from statewalk.model.errors import FileError, LimitError, OptionError, StatewalkError
from statewalk.model.guarantees import Goals
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
from statewalk.model.suite import Suite, Test
from statewalk.report.contents import Contents, Section
from statewalk.report.evidence import Evidence
from statewalk.report.neighbourhood import nearest_first, sizes
from statewalk.report.page import opening_of, page
from statewalk.report.picture import picture
from statewalk.running.results import (
    Batch,
    Interrupted,
    Replay,
    RunHeader,
    RunResult,
    UnsavedRunError,
)
from statewalk.semantics.kinds import has_timers

# Past these a part is left out, with a note, so that a report takes seconds.
_MOST_TRANSITIONS_TO_GENERATE_FOR = 5_000
_MOST_TRANSITIONS_FOR_MASKING = 2_000
_MOST_STEPS_SCORED = 1_000_000
_MOST_STEPS_SCORED_WITH_DATA = 20_000

_TESTS_AT_A_TIME = 5_000

T = TypeVar("T")


@dataclass(frozen=True)
class WrittenReport:
    """Where the page is, and the verdict that it opens with."""

    path: str
    verdict: str
    """The page's headline."""
    size: int
    """In bytes."""
    notes: tuple[str, ...]
    """What the page leaves out, and why."""

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))


@stage("Writing the report")
def write_report(
    model: Model | type | PathLike,
    *results: PathLike,
    output: PathLike,
    suite: Suite | PathLike | None = None,
) -> WrittenReport:
    """Write one HTML page, which works offline, on the `results` files of a run or its shards.

    Without results it shows what a `suite` would cover and catch; by default, the one that
    `generate` makes.
    """
    check_outputs({REPORT: output}, inputs=[model, results, suite])
    if results and suite is not None:
        raise OptionError("results hold their own tests", hint="Leave out --suite.")
    model = as_model(model)
    if results:
        result = merge(*results, model=model)
        return _Author(model).on_run(result, read_results(*results), output)
    return _Author(model).on_plan(None if suite is None else as_suite(suite, model), output)


def reported(
    run: Callable[[PathLike], RunResult],
    model: Model | None,
    output: PathLike,
    results: PathLike | None,
    replay: Replay,
) -> RunResult:
    """For `run --html`: call `run` with a results file, and write the page even after Ctrl-C."""
    if model is None:
        raise OptionError("a report needs the model", hint="Name it with --model.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.jsonl") if results is None else results

        def write(result: RunResult) -> RunResult:
            try:
                if result.executed:
                    _Author(model, replay).on_run(result, read_results(path), output)
            except FileError as error:
                raise UnsavedRunError(error, result) from None
            return result

        try:
            result = run(path)
        except (Interrupted, UnsavedRunError) as ending:
            write(ending.result)
            raise
        return write(result)


@stage("Reading the files")
def models_and_results(files: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first file is the model's. So are other diagrams, as it may be spread over several."""
    first, *rest = files
    diagrams = [
        file
        for file in rest
        if suffix_of(file) in GRAPHWALKER_SUFFIXES and not _holds_results(file)
    ]
    return [first, *diagrams], [file for file in rest if file not in diagrams]


def _holds_results(path: PathLike) -> bool:
    try:
        return read_run_header(path) is not None
    except FileError:
        return False


class _Author:
    """Gathers a report's parts. One that cannot be had becomes a note, and costs no other."""

    def __init__(self, model: Model, replay: Replay | None = None) -> None:
        self._replay = replay
        self._model, self._graph = model, model.control
        self._has_usage = self._graph.probability is not None or bool(self._graph.usage)
        self._left_out: list[str] = []

    def on_run(self, result: RunResult, recorded: Recorded, output: PathLike) -> WrittenReport:
        model = self._model
        evidence = self._evidence(result.suite.claim.goals, recorded.batches())
        ran = (test for batch in recorded.batches() for test in batch.tests)
        reliability = partial(reliability_section, model, recorded.paths)
        sections = [
            self._part("Reliability", reliability) if self._has_usage else None,
            self._faults(
                result.suite, map(evidence.coverage.monitor.as_written, ran), result.steps
            ),
        ]
        return self._write(output, result.suite, result, result.steps, evidence, sections)

    def on_plan(self, suite: Suite | None, output: PathLike) -> WrittenReport:
        if suite is None:
            suite = self._part("A suite", self._default_suite)
        if suite is None:
            return self._write(output, None, None, 0, Evidence(self._model, ()), [])
        header = RunHeader(
            model=self._model.name,
            model_hash=None,
            method=suite.method,
            claim=suite.claim,
            tests=len(suite),
            details=suite.details,
        )
        evidence = self._evidence(suite.claim.goals, _batches(suite))
        sections = [self._faults(header, iter(suite), suite.steps)]
        return self._write(output, header, None, suite.steps, evidence, sections)

    def _evidence(self, goals: Goals, batches: Iterable[Batch]) -> Evidence:
        evidence = Evidence(self._model, batches)
        leave_out_unreachable(evidence.coverage, goals)
        evidence.name_open_goals(goals)
        return evidence

    def _write(
        self,
        output: PathLike,
        suite: RunHeader | None,
        result: RunResult | None,
        steps: int,
        evidence: Evidence,
        sections: Sequence[Section | None],
    ) -> WrittenReport:
        contents = Contents(
            model=self._model,
            suite=suite,
            result=result,
            replay=self._replay,
            steps=steps,
            evidence=evidence,
            visits=self._part("Usage", self._visits) if self._has_usage else None,
            picture=self._part("The whole picture", self._picture),
            sections=[section for section in (*sections, self._masking()) if section],
            notes=[
                *self._model.origin.notes,
                *(() if result is None else result.notes),
                *self._left_out,
            ],
        )
        text = page(contents).encode(errors="backslashreplace").decode()
        write_text(output, text)
        headline, size = opening_of(contents).headline, len(text.encode())
        return WrittenReport(os.fspath(output), headline, size, tuple(self._left_out))

    def _part(self, name: str, make: Callable[[], T]) -> T | None:
        try:
            return make()
        except StatewalkError as error:
            self._left_out.append(
                f"{name} is left out: {error.message.rstrip('.')}. {error.hint}".rstrip()
            )
            return None

    def _default_suite(self) -> Suite:
        from statewalk.api.generate import generate

        if self._model.transition_count > _MOST_TRANSITIONS_TO_GENERATE_FOR:
            raise LimitError("the model is large", hint="Generate one, and name it with --suite.")
        return generate(self._model)

    def _faults(self, suite: RunHeader, tests: Iterator[Test], steps: int) -> Section | None:
        model = self._model
        if has_timers(model) or (isinstance(model, Machine) and not model.deterministic):
            return None
        if suite.includes_context:
            self._left_out.append(
                "The mutation score is left out: it would count faults anywhere in this model, "
                "which includes the context, but the guarantee is about the component alone."
            )
            return None

        def section() -> Section | None:
            plain = not isinstance(model, DataModel)
            if steps > (_MOST_STEPS_SCORED if plain else _MOST_STEPS_SCORED_WITH_DATA):
                raise LimitError("the suite is long", hint="`statewalk score` gives it.")
            return faults_section(model, list(tests), suite.claim)

        return self._part("The mutation score", section) if self._graph.outputs else None

    def _masking(self) -> Section | None:
        model = self._model
        if not isinstance(model, Machine) or not model.outputs:
            return None

        def section() -> Section:
            if model.transition_count > _MOST_TRANSITIONS_FOR_MASKING:
                raise LimitError("the model is large", hint="`statewalk masking` gives it.")
            return masking_section(model)

        return self._part("Masking", section)

    def _visits(self) -> Floats:
        from statewalk.analyses.usage.api.analyze import analyze_usage

        return analyze_usage(self._model).arcs.visits

    def _picture(self) -> str | None:
        states = nearest_first(self._graph, self._graph.initial)
        fits = sizes(self._graph, states)[-1] <= MOST_DRAWN_WHOLE
        return picture(self._model, states) if fits else None


def _batches(suite: Suite) -> Iterator[Batch]:
    tests, numbers = iter(suite), count(1)
    while some := list(islice(tests, _TESTS_AT_A_TIME)):
        yield Batch(list(islice(numbers, len(some))), some)
