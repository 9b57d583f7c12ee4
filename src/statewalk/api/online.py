"""A live walk as the source of a run's tests."""

import os
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import inf

from statewalk.api.further import DIAGRAM_RESET_COST
from statewalk.api.recorder import MOST_STEPS_KEPT, Recorder, TestSource
from statewalk.calls.suites import save_suite
from statewalk.formats.files import PathLike
from statewalk.formats.results_file import suite_hash
from statewalk.model.errors import Location, ModelError
from statewalk.model.guarantees import Goals, NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.words import counted, listed
from statewalk.running.binding import method_name
from statewalk.running.online.result import OnlineResult
from statewalk.running.online.walk import Allowance, OnlineWalk
from statewalk.running.opening import open_session
from statewalk.running.policy import Policy
from statewalk.running.results import Batch, Progress, RunHeader, RunResult
from statewalk.running.runner import closing_batches
from statewalk.running.system import System
from statewalk.running.tally import Tally

DEFAULT_STEPS = 1_000


class OnlineSource(TestSource):
    """`run(..., online=True)`, which documents the options."""

    selected = 0
    counts_coverage = True

    def __init__(
        self,
        model: Model,
        system: System,
        policy: Policy,
        *,
        stored: bool,
        steps: int | None = None,
        seconds: float | None = None,
        seed: int = 0,
        reset_cost: int | None = None,
        save_failures: PathLike | None = None,
    ) -> None:
        """`stored` says that its results go to a file."""
        if steps is None and seconds is None:
            steps = DEFAULT_STEPS
        if reset_cost is None:
            reset_cost = DIAGRAM_RESET_COST if model.diagram else 0
        allowance = Allowance(
            steps=inf if steps is None else steps,
            seconds=inf if seconds is None else seconds,
            reset_cost=reset_cost if policy.can_reset else inf,
        )
        self._model, self._seed, self._save_to, self._stored = model, seed, save_failures, stored
        self._session = open_session(system)
        self._walk = OnlineWalk(
            model, self._session, policy, allowance, seed=seed, solved_tests=cache(self._solved)
        )
        self._passing: list[Test] = []
        self._hash = ""
        self.header = RunHeader(
            model=model.name,
            model_hash=None,
            method="online",
            claim=NoGuarantee(""),
            tests=0,
            open_ended=True,
        )
        if stored:
            self.header = replace(self.header, model_hash=model.digest).on(system)

    def batches(self, recorder: Recorder) -> Generator[Batch, None, None]:
        with self._session:
            for batch in self._walk.batches(recorder.report_progress):
                if self._walk.steps <= MOST_STEPS_KEPT or not self._passing:
                    self._passing += batch.passing_runs()
                if self._stored:
                    self._hash = suite_hash([Test((self._hash,)), *batch.tests])
                yield batch
        if not self._walk.steps:
            raise ModelError(
                "no step can be taken from the initial state",
                where=Location(self._model.origin.file),
            )
        yield from closing_batches([self._session])

    def passing(self, tally: Tally) -> Iterable[Test]:
        return self._passing

    def progress(self, tally: Tally) -> Progress:
        return self._walk.progress

    def conclude(self, tally: Tally) -> RunHeader:
        assert tally.coverage is not None
        coverage, ids = tally.coverage, self._model.transition_ids()
        covered, unreachable, uncovered = (
            [ids[transition] for transition in sorted(each)]
            for each in (coverage.covered, coverage.unreachable, coverage.uncovered)
        )
        guarantee = (
            f"None beyond what was seen: {counted(self._walk.steps, 'step')} with seed "
            f"{self._seed} agreed with the model and took {len(covered):,} of its "
            f"{counted(len(ids), 'transition')}"
            f"{f' ({len(unreachable):,} out of reach)' if unreachable else ''}."
        )
        self.notes = [*self._model.origin.notes, *self._walk.notes]
        self.notes += [f"No passing step took {listed(uncovered)}."] if uncovered else []
        fates = {"covered": covered, "unreachable": unreachable, "uncovered": uncovered}
        return replace(
            self.header,
            claim=NoGuarantee(guarantee, goals=Goals(covered, dict.fromkeys(unreachable, ""))),
            tests=tally.progress.done,
            details={"seed": self._seed, **fates},
            suite_hash=self._hash,
        )

    def completed(self, result: RunResult) -> OnlineResult:
        failing, path = self._walk.failing, self._save_to
        tests: list[Test] = []
        for test in sorted(failing.values(), key=lambda each: len(each.inputs)):
            tests += [test] * (test not in tests)
        guarantee = "None: a pass shows only that these failures of an online walk are gone."
        suite = Suite(ListedTests(tests), "online", NoGuarantee(guarantee), self._model, self._seed)
        if suite and path is not None:
            if os.path.isdir(path):  # named by its content, so it replaces no other run's failures
                name = f"{method_name(self._model.name)}-failures-{suite_hash(tests)[:6]}.jsonl"
                path = os.path.normpath(os.path.join(path, name))
            save_suite(suite, path)
        return OnlineResult(
            **vars(replace(result, steps=self._walk.steps)),
            reruns=self._walk.reruns,
            failing_suite=suite or None,
            saved_to=os.fspath(path) if suite and path is not None else None,
            replay_numbers={number: tests.index(test) + 1 for number, test in failing.items()},
        )

    def _solved(self) -> Iterable[Test]:
        from statewalk.api.generate import generate

        with suppress(ModelError):  # no fixed test can steer a system that is free to choose
            return generate(self._model, method="cover", effort="low")
        return ()
