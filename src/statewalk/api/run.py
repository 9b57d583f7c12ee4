"""Running a suite on the real system."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from itertools import compress, count
from typing import Any

from statewalk.api.options import refuse_without
from statewalk.api.overwriting import JUNIT, REPORT, RESULTS, SUITE, check_outputs
from statewalk.api.preparation import (
    Source,
    empty_suite_for,
    guarantee_of,
    rules_for,
    suite_for,
    system_for,
)
from statewalk.api.recorder import Recorder
from statewalk.formats.files import PathLike
from statewalk.formats.results_file import suite_hash
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite, Test
from statewalk.running.lane import Rules
from statewalk.running.results import Heading, Progress, RunResult, Verdict
from statewalk.running.runner import run_tests
from statewalk.running.selection import selected_numbers
from statewalk.running.tally import Tally

_ONLINE_ONLY = "steps", "seconds", "max_reruns", "save_failures"


def run(
    source: Source,
    adapter: Any = None,
    *,
    command: str | Sequence[PathLike] | None = None,
    adapter_args: Mapping[str, Any] | None = None,
    model: Model | PathLike | Sequence[PathLike] | None = None,
    timeout: float | None = None,
    reset_timeout: float | None = None,
    isolate: bool = False,
    show_output: bool = False,
    only: Iterable[int] = (),
    shard: str | None = None,
    fail_fast: bool = False,
    known_failures: PathLike | None = None,
    repeats: int | None = None,
    min_coverage: float | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    results: PathLike | None = None,
    resume: bool = False,
    junit: PathLike | None = None,
    html: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    online: bool = False,
    ignore_model_errors: bool = False,
    **generation: Any,
) -> RunResult:
    """Run a suite, or the one that `generate(source, **generation)` makes for a model.

    The system is an `adapter` (an object, a class or function that makes one from
    `adapter_args`, or `"file.py:Name"`), or a `command` that exchanges JSON lines. An adapter
    runs in this process, with no time-out, unless `isolate` or `timeout` says otherwise.

    `only` picks tests by their number, from 1, and `shard="2/4"` a share of them. `jobs`
    copies of the system run at once: here, on an `executor`, or on the Dask cluster whose
    `scheduler` has that address. `results` names a file that takes each verdict as it
    arrives, from which `resume` continues an unfinished run on the same system.
    `min_coverage` is a percentage of transitions.
    `junit` and `html` name files for JUnit XML and for the page that `write_report` makes.

    With `online`, a model is walked live for `steps` or `seconds` (1,000 steps by default), as
    `seed` decides. Failures are shrunk within `max_reruns` and kept in the `OnlineResult`;
    `save_failures` names a file or a folder for them.

    A failing system is a result. A wrong model, suite or adapter raises `StatewalkError`: so does
    a suite whose model has changed, and a model in which `check` finds an error, unless
    `ignore_model_errors`.
    """
    failures = generation.get("save_failures")
    if failures is not None and os.path.isdir(failures):
        failures = None  # the file in that folder is named by its content
    check_outputs(
        {RESULTS: results, JUNIT: junit, REPORT: html, SUITE: failures},
        inputs=[source, model, known_failures, generation.get("context")],
    )
    generation["ignore_model_errors"] = ignore_model_errors
    walk = {name: generation.pop(name) for name in _ONLINE_ONLY if name in generation}
    if online:
        walk |= {key: generation.pop(key) for key in ("seed", "reset_cost") if key in generation}
        offline: dict[str, Any] = {
            "model": model,
            "only": only,
            "shard": shard,
            "repeats": repeats,
            "jobs": jobs,
        }
        offline |= {"executor": executor, "scheduler": scheduler, "resume": resume}
        suite = empty_suite_for(source, **generation, **{k: v for k, v in offline.items() if v})
    else:
        refuse_without("--online", **dict.fromkeys(walk, True))
        suite = suite_for(source, model=model, **generation)
    system = system_for(
        suite,
        adapter,
        adapter_args,
        command=command,
        isolate=isolate,
        timeout=timeout,
        reset_timeout=reset_timeout,
        show_output=show_output,
        needs_factory=not isolate and bool(scheduler or executor or (jobs or 1) > 1),
    )
    rules = rules_for(suite, known_failures=known_failures, repeats=repeats, fail_fast=fail_fast)
    if resume and results is None:
        raise OptionError("there is nothing to resume from", hint="Name it with --results FILE.")

    def execute(results: PathLike | None) -> RunResult:
        if online and suite.model:
            from statewalk.api.online import run_online

            walk.update(min_coverage=min_coverage, results=results, junit=junit)
            return run_online(suite.model, system, rules, on_progress=on_progress, **walk)
        numbers = selected_numbers(len(suite), only, shard)
        heading = _heading(suite, rules, hashed=results is not None)
        tally = Tally(
            heading if results is None else heading.on(system),
            suite.model,
            selected=len(numbers),
            known=rules.known,
            min_coverage=min_coverage,
        )
        with ExitStack() as stack:
            pool, lanes = _workers(stack, jobs, executor, scheduler)
            recorder = Recorder(
                stack, tally, results=results, resume=resume, junit=junit, on_progress=on_progress
            )
            recorder.recall(numbers, rules)
            to_do = bytearray(len(suite))
            for number in numbers:
                to_do[number - 1] = not tally.verdicts[number]
            left = to_do.count(True)
            tests = compress(zip(count(1), suite), to_do)
            batches = run_tests(
                tests,
                left,
                system,
                rules,
                jobs=min(lanes, left),
                executor=pool,
                on_part=recorder.report_progress,
            )
            return recorder.follow(
                stack.enter_context(closing(batches)),
                lambda: _passing(suite, tally.verdicts),
                fail_fast=fail_fast,
                notes=suite.notes,
            )

    if html is None:
        return execute(results)
    from statewalk.api.report import reported

    return reported(execute, suite.model, html, results)


def _heading(suite: Suite, rules: Rules, *, hashed: bool) -> Heading:
    return Heading(
        model=suite.model.name if suite.model else None,
        model_hash=suite.model.digest if suite.model and hashed else suite.model_hash,
        method=suite.method,
        guarantee=guarantee_of(suite, rules),
        tests=len(suite),
        details=dict(suite.details),
        suite_hash=suite_hash(suite) if hashed else "",
    )


def _workers(
    stack: ExitStack,
    jobs: int | None,
    executor: Executor | None,
    scheduler: str | None,
) -> tuple[Executor | None, int]:
    if jobs is not None and jobs < 1:
        raise OptionError("jobs must be at least 1")
    if scheduler is not None and executor is not None:
        raise OptionError("give either an executor or a scheduler, not both")
    if scheduler is not None:
        from statewalk.running.cluster import cluster_at

        executor, threads = stack.enter_context(cluster_at(scheduler))
        return executor, jobs or threads
    return executor, jobs or (1 if executor is None else os.cpu_count() or 1)


def _passing(suite: Suite, verdicts: bytearray) -> Iterable[Test]:
    return compress(suite, map(int(Verdict.PASSED).__eq__, verdicts[1:]))
