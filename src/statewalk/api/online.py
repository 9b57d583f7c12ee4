"""Walking a model live on the real system."""

import os
import pickle
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from math import inf
from time import perf_counter
from typing import IO, Any

from statewalk.api.recorder import Recorder
from statewalk.api.suites import save_suite
from statewalk.formats.files import PathLike
from statewalk.formats.results_file import suite_hash
from statewalk.model.errors import AdapterError, Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.model.words import counted, listed
from statewalk.running.binding import method_name
from statewalk.running.lane import Rules
from statewalk.running.online.result import OnlineResult
from statewalk.running.online.walk import Allowance, OnlineWalk
from statewalk.running.results import Batch, Heading, Interrupted, Progress, RunResult
from statewalk.running.runner import closing_batches
from statewalk.running.system import System
from statewalk.running.tally import Tally

DEFAULT_STEPS = 1_000
DEFAULT_RERUNS = 500
DIAGRAM_RESET_COST = 500
"""GraphWalker never resets, so test code written for it tends to start slowly."""


def run_online(
    model: Model,
    system: System,
    rules: Rules,
    *,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    reset_cost: int | None = None,
    max_reruns: int = DEFAULT_RERUNS,
    save_failures: PathLike | None = None,
    min_coverage: float | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **files: Any,
) -> OnlineResult:
    """`run(..., online=True)`, which documents the options. `files` are the recorder's."""
    if steps is None and seconds is None:
        steps = DEFAULT_STEPS
    if reset_cost is None:
        reset_cost = DIAGRAM_RESET_COST if getattr(model, "diagram", None) else 0
    allowance = Allowance(
        steps=inf if steps is None else steps,
        seconds=inf if seconds is None else seconds,
        reruns=max_reruns,
        reset_cost=reset_cost if rules.reruns else inf,
    )
    heading = Heading(model=model.name, model_hash=None, method="online", guarantee="", tests=0)
    with ExitStack() as stack:  # what would be refused after the walk is refused before it
        Recorder(stack, Tally(heading, model, selected=0, min_coverage=min_coverage), **files)

    with ExitStack() as stack:
        spool = _Spool(stack.enter_context(tempfile.TemporaryFile()))
        covering, started = _Covering(model), perf_counter()
        with system.open() as session:
            walk = OnlineWalk(
                model, session, rules, allowance, seed=seed, covering=covering, show=on_progress
            )
            spool.fill(walk.batches())
        took = perf_counter() - started
        if not spool.count and spool.ending is None:
            raise ModelError(
                "no step can be taken from the initial state", where=Location(model.origin.file)
            )
        heading = _heading(heading, model, walk, seed, covering.unreachable(bool(min_coverage)))
        heading = replace(heading, tests=spool.count)
        if files.get("results"):
            tests = suite_hash(spool.tests())
            heading = replace(heading, model_hash=model.digest, suite_hash=tests).on(system)
        tally = Tally(heading, model, selected=spool.count, min_coverage=min_coverage or 0)

        def completed(result: RunResult) -> OnlineResult:
            result = replace(result, steps=walk.steps, seconds=took, min_coverage=min_coverage)
            return _with_failures(result, model, walk, seed, save_failures)

        batches = chain(closing_batches([session]), spool.replay())
        notes = [*model.origin.notes, *walk.notes, *_uncovered_note(heading)]
        try:
            recorder = Recorder(stack, tally, **files)
            return completed(recorder.follow(batches, spool.passing, live=False, notes=notes))
        except Interrupted as interrupted:
            raise Interrupted(completed(interrupted.result)) from None


class _Covering:
    """A covering suite for a model with data, made at most once and only when it is needed."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._suite: Suite | None = None

    def __call__(self) -> Suite:
        if self._suite is None:
            from statewalk.api.generate import generate

            self._suite = generate(self._model, effort="low")
        return self._suite

    def unreachable(self, needed: bool) -> set[str]:
        if isinstance(self._model, Machine) or (self._suite is None and not needed):
            return set()
        details = self().details  # an `otherwise` that can never apply is in none of its lists
        return set(_ids(self._model)).difference(details["covered"], details["undecided"])


class _Spool:
    """A walk's batches, kept on disk until it is known how many there are."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0
        self.ending: BaseException | None = None

    def fill(self, batches: Generator[Batch, None, None]) -> None:
        try:
            with closing(batches):
                for batch in batches:
                    self._file.write(pickle.dumps(batch))
                    self.count += 1
        except (KeyboardInterrupt, AdapterError) as ending:
            self.ending = ending

    def replay(self) -> Iterator[Batch]:
        """The batches, and then what cut the walk short, if anything did."""
        yield from self._batches()
        if self.ending is not None:
            raise self.ending

    def tests(self) -> Iterator[Test]:
        return (test for batch in self._batches() for test in batch.tests)

    def passing(self) -> Iterator[Test]:
        return (test for batch in self._batches() for test in batch.passing_runs())

    def _batches(self) -> Iterator[Batch]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self.count))


def _heading(
    heading: Heading, model: Model, walk: OnlineWalk, seed: int, proved: set[str]
) -> Heading:
    ids = _ids(model)
    details: dict[str, Any] = {"seed": seed, "covered": [], "unreachable": [], "uncovered": []}
    for move, name in enumerate(ids):
        out_of_reach = move in walk.chooser.off_limits or name in proved
        fate = "covered" if move in walk.covered else "unreachable" if out_of_reach else "uncovered"
        details[fate].append(name)
    unreachable = len(details["unreachable"])
    guarantee = (
        f"None beyond what was seen: {counted(walk.steps, 'step')} with seed {seed} agreed with "
        f"the model and took {len(walk.covered):,} of its {counted(len(ids), 'transition')}"
        f"{f' ({unreachable:,} out of reach)' if unreachable else ''}."
    )
    return replace(heading, guarantee=guarantee, details=details)


def _ids(model: Model) -> list[str]:
    if isinstance(model, Machine):
        return model.transition_ids()
    return list(map(model.transition_id, range(model.transition_count)))


def _uncovered_note(heading: Heading) -> list[str]:
    uncovered = heading.details["uncovered"]
    return [f"No passing step took {listed(uncovered)}."] if uncovered else []


def _with_failures(
    result: RunResult, model: Model, walk: OnlineWalk, seed: int, path: PathLike | None
) -> OnlineResult:
    tests: list[Test] = []
    for test in sorted(walk.failing.values(), key=lambda each: len(each.inputs)):
        tests += [test] * (test not in tests)
    guarantee = "None: a pass shows only that these failures of an online walk are gone."
    suite = Suite(ListedTests(tests), "online", guarantee, model, seed) if tests else None
    if suite and path is not None:
        if os.path.isdir(path):  # named by its content, so it replaces no other run's failures
            name = f"{method_name(model.name)}-failures-{suite_hash(tests)[:6]}.jsonl"
            path = os.path.normpath(os.path.join(path, name))
        save_suite(suite, path)
    return OnlineResult(
        **vars(result),
        reruns=walk.reruns,
        failing_suite=suite,
        saved_to=os.fspath(path) if suite and path is not None else None,
        replay_numbers={number: tests.index(test) + 1 for number, test in walk.failing.items()},
    )
