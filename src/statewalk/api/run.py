"""Running a suite on the real system."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Unpack

from statewalk.api.preparation import (
    Source,
    model_to_walk,
    policy_for,
    stored_suite,
    suite_for,
    system_for,
)
from statewalk.api.recorder import Recorder, TestSource
from statewalk.api.stream import stream_of
from statewalk.api.stream_source import StreamSource
from statewalk.api.suite_source import SuiteSource, Workers
from statewalk.calls.options import least_coverage, refuse_with, refuse_without
from statewalk.calls.overwriting import JUNIT, REPORT, RESULTS, SUITE, check_outputs
from statewalk.calls.request import GenerateOptions
from statewalk.formats.files import PathLike
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.running.policy import Policy
from statewalk.running.results import Progress, Replay, RunResult, replay_call
from statewalk.running.selection import selected_numbers


@stage("Preparing the run")
def run(
    source: Source,
    adapter: Any = None,
    *,
    command: str | Sequence[PathLike] | None = None,
    adapter_args: Mapping[str, Any] | None = None,
    model: Model | type | PathLike | Sequence[PathLike] | None = None,
    timeout: float | None = None,
    reset_timeout: float | None = None,
    tolerance: float | None = None,
    isolate: bool = False,
    show_output: bool = False,
    only: Iterable[int] = (),
    shard: str | None = None,
    fail_fast: bool = False,
    known_failures: PathLike | None = None,
    repeats: int | None = None,
    max_reruns: int | None = None,
    min_coverage: float | str | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    results: PathLike | None = None,
    resume: bool = False,
    junit: PathLike | None = None,
    html: PathLike | None = None,
    replay: Replay = replay_call,
    on_progress: Callable[[Progress], None] | None = None,
    online: bool = False,
    ignore_model_errors: bool = False,
    steps: int | None = None,
    seconds: float | None = None,
    save_failures: PathLike | None = None,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
    **options: Unpack[GenerateOptions],
) -> RunResult:
    """Run a suite, or the one that `generate(source, **options)` makes for a model.

    The system is an `adapter` (an object, a class or function that makes one from
    `adapter_args`, or `"file.py:Name"`), or a `command` that exchanges JSON lines. An adapter
    runs in this process, with no time-out, unless `isolate` or `timeout` says otherwise.
    On the real clock, a model's timers may be `tolerance` seconds early or late (0.1 by default).

    A model's default suite is followed by further tests, until there have been `steps` in all
    or `seconds` have passed. For a model with data, that is by default 2,000 steps, or 30 s more.

    `only` picks tests by their number, from 1, and `shard="2/4"` a share of them. `jobs`
    copies of the system run at once: here, on an `executor`, or on the Dask cluster whose
    `scheduler` has that address. `results` names a file that takes each verdict as it
    arrives, from which `resume` continues an unfinished run on the same system.
    `min_coverage` is the least share of the transitions, such as `"90%"`, `90` or `0.9`.
    `max_reruns` caps the variants that are run to shrink failures.
    `junit` and `html` name files for JUnit XML and for the page that `write_report` makes.
    `replay(result, test)` gives the command that this page shows for running a test again.

    With `online`, a model is walked live for `steps` or `seconds` (1,000 steps by default), as
    `seed` decides. Its shrunk failures are kept in the `OnlineResult`;
    `save_failures` names a file or a folder for them.

    A failing system is a result. A wrong model, suite or adapter raises `StatewalkError`: so does
    a suite whose model has changed, and a model in which `check` finds an error, unless
    `ignore_model_errors`.
    """
    least, failures = least_coverage(min_coverage), save_failures
    if failures is not None and os.path.isdir(failures):
        failures = None  # the file in that folder is named by its content
    check_outputs(
        {RESULTS: results, JUNIT: junit, REPORT: html, SUITE: failures},
        inputs=[source, model, known_failures, options.get("context")],
    )
    generation: dict[str, Any] = {"start": start, "product": product, **options}
    generation["ignore_model_errors"] = ignore_model_errors
    walk: dict[str, Any] = {"steps": steps, "seconds": seconds, "save_failures": save_failures}
    only, stream = frozenset(only), None
    if online:
        walk |= {key: generation.pop(key) for key in ("seed", "reset_cost") if key in generation}
        refuse_with("--online", model=model, only=only, shard=shard, repeats=repeats, jobs=jobs)
        refuse_with("--online", executor=executor, scheduler=scheduler, resume=resume)
        reset = generation.pop("reset", True)
        suite, policy = None, Policy(model=model_to_walk(source, **generation), can_reset=reset)
    else:
        refuse_without("--online", save_failures=save_failures)
        suite = suite_for(source, model=model, **generation)
        made_by = generation if stored_suite(source, model) is None else None
        policy, stream = Policy.of(suite), stream_of(suite, made_by, steps, seconds)
    policy = policy_for(
        policy,
        known_failures=known_failures,
        repeats=repeats,
        fail_fast=fail_fast,
        max_reruns=max_reruns,
    )
    system = system_for(
        policy,
        adapter,
        adapter_args,
        command=command,
        isolate=isolate,
        timeout=timeout,
        reset_timeout=reset_timeout,
        tolerance=tolerance,
        show_output=show_output,
        needs_factory=not isolate and bool(scheduler or executor or (jobs or 1) > 1),
    )
    if resume and results is None:
        raise OptionError("there is nothing to resume from", hint="Name it with --results FILE.")

    def execute(results: PathLike | None) -> RunResult:
        tests: TestSource
        stored, workers = results is not None, Workers(jobs, executor, scheduler)
        if suite is None:
            from statewalk.api.online import OnlineSource

            assert policy.model is not None
            tests = OnlineSource(policy.model, system, policy, stored=stored, **walk)
        elif stream is not None:
            tests = StreamSource(stream, only, shard, system, policy, workers, stored=stored)
        else:
            numbers = selected_numbers(len(suite), only, shard)
            tests = SuiteSource(suite, numbers, system, policy, workers, stored=stored)
        files: dict[str, Any] = {"results": results, "resume": resume, "junit": junit}
        return Recorder(
            tests, policy, min_coverage=least, on_progress=on_progress, **files
        ).record()

    if html is None:
        return execute(results)
    from statewalk.api.report import reported

    return reported(execute, policy.model, html, results, replay)
