"""`statewalk run`."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from statewalk.cli import run_options, suite_options
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, INTERRUPTED
from statewalk.terminal.sections import SectionedCommand
from statewalk.terminal.values import PATH, Seconds, Whole

_SECRET_NAME = r"[\w-]*(?:pass|secret|token|key|auth|credential)[\w-]*"
_SECRET = re.compile(
    rf"""(^{_SECRET_NAME}=).+|(\s-+{_SECRET_NAME}\s+|\b{_SECRET_NAME}=)(?:".*?"|'.*?'|\S+)"""
    r"|(://[^/:@\s]*:)\S+(?=@)",
    re.IGNORECASE | re.DOTALL,
)
_NOT_FOR_A_REPLAY = {
    *("only", "shard", "fail_fast", "known_failures", "min_coverage"),
    *("jobs", "scheduler", "results", "resume", "junit", "html", "as_json"),
}
_ONLY_FOR_THE_WALK = {
    *("online", "steps", "seconds", "save_failures"),
    *("seed", "reset", "reset_cost"),
}
_SECTIONS = {
    "Everyday options": "--adapter --command --seconds --only --fail-fast --html --junit --json",
    "Reaching the system": "--adapter-arg --timeout --reset-timeout --tolerance --show-output",
    "Choosing the tests": "--steps --extra-states --budget --cover --to --reset-cost --no-reset "
    "--online --repeats --tests --method --effort --seed",
    "Failures and gates": "--min-coverage --known-failures --max-reruns --save-failures",
    "Long runs": "--jobs --shard --scheduler --results --resume",
    "The model": "--model --start --product --ignore-model-errors",
    "Testing through a context": "--context --wire --fault-model",
}


@click.command(cls=SectionedCommand, sections=_SECTIONS)
@click.argument("source", type=PATH, metavar="MODEL_OR_SUITE", nargs=-1, required=True)
@run_options.system_options
@click.option(
    "--tolerance",
    type=Seconds(),
    metavar="SECONDS",
    help="How early or late a model's timers may be on the real clock.  [default: 0.1]",
)
@click.option(
    "--model",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="The model of a stored suite, if it is not found. Repeat it for more files.",
)
@click.option(
    "--only",
    type=Whole(min=1),
    multiple=True,
    metavar="N",
    help="Run only test N. Repeat it for more.",
)
@click.option(
    "--ignore-model-errors", is_flag=True, help="Run even if `check` finds errors in the model."
)
@click.option("--fail-fast", is_flag=True, help="Stop at the first failure.")
@click.option(
    "--known-failures", type=PATH, metavar="CSV", help="Failures that do not fail the run."
)
@click.option(
    "--repeats",
    type=Whole(min=1),
    metavar="N",
    help="Runs of each test in which a non-deterministic model gives the system a choice.",
)
@run_options.min_coverage
@click.option("-j", "--jobs", type=Whole(min=1), metavar="N", help="Run N systems at once.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--shard", metavar="I/N", help="Run only the I-th of N shares of the suite.")
@click.option(
    "-o", "--results", type=PATH, metavar="FILE", help="Write each verdict here as it arrives."
)
@click.option("--resume", is_flag=True, help="Continue the run in the --results file.")
@run_options.junit
@click.option(
    "--html", type=PATH, metavar="FILE", help="Write a report: one page that works offline."
)
@run_options.online_options
@suite_options.method
@options.extra_states
@suite_options.budget
@suite_options.tests
@suite_options.cover
@suite_options.to
@suite_options.context
@suite_options.fault_model
@options.wire
@suite_options.no_reset
@options.reset_cost
@options.effort
@options.seed
@options.start
@options.product
@options.as_json
@click.pass_context
def command(ctx: click.Context, /, source: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Run tests on the real system, and say whether it conforms.

    Give a stored suite, or a model to generate one from. A system that hangs or crashes is
    restarted. Failures with one cause are shown once, by their shortest test.
    """
    from statewalk.api.run import run
    from statewalk.cli.views.run import show_result
    from statewalk.running.results import Interrupted, UnsavedRunError

    given = {name: flags[name] for name, is_given in options.given(*flags).items() if is_given}
    if flags["online"]:
        given.setdefault("save_failures", ".")
    replay = partial(_replay, ctx)
    try:
        result = run(
            source if source[1:] else source[0],
            isolate=True,
            replay=partial(_replay, ctx, shown=_without_secrets),
            **given,
        )
        status = 0 if result.ok else FINDING
    except Interrupted as interrupted:
        result, status = interrupted.result, INTERRUPTED
    except UnsavedRunError as error:
        result = error.result
        if not as_json:  # where the error and the result make one object
            show_result(result, replay, as_json=False)
        raise
    show_result(result, replay, as_json=as_json)
    if status == INTERRUPTED and "results" in given and not flags["online"]:
        click.echo("To continue, repeat the command with --resume.", err=True)
    ctx.exit(status)


def _replay(ctx: click.Context, result: Any, test: int, shown: Callable[[str], str] = str) -> str:
    source = ctx.params["source"]
    if not ctx.params["online"]:
        words = _same_call(ctx, source, _NOT_FOR_A_REPLAY)
        return _joined([*map(shown, words), "--only", str(test)])
    saved = [result.saved_to, *(word for file in source for word in ("--model", file))]
    words = _same_call(ctx, saved, _NOT_FOR_A_REPLAY | _ONLY_FOR_THE_WALK)
    return _joined([*map(shown, words), "--only", str(result.replay_numbers[test])])


def _without_secrets(word: str) -> str:
    """A page is passed around, and CI hides secrets only in its logs."""
    return _SECRET.sub(r"\1\2\3***", word)


def _joined(words: Sequence[str]) -> str:
    """As the platform's shell reads them."""
    if os.name == "nt":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)


def _same_call(ctx: click.Context, source: Sequence[str], left_out: set[str]) -> list[str]:
    """The words of this call that decide what the tests are, and how they reach the system."""
    words, given = ["statewalk", "run", *source], options.given(*ctx.params)
    for option in ctx.command.params:
        name = option.name or ""
        if not isinstance(option, click.Option) or name in left_out or not given[name]:
            continue
        value = ctx.params[name]
        if option.is_flag:
            words.append(option.opts[-1])
            continue
        values = map("=".join, value.items()) if isinstance(value, dict) else value
        for each in values if option.multiple else [value]:
            words += [option.opts[-1], str(each)]
    return words
