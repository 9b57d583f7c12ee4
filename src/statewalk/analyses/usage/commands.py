"""`statewalk usage`: how the system is used, and how reliable it is in use."""

from typing import Any

import click

from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_notes, print_result
from statewalk.terminal.values import PATH, Share

_columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADING",
    callback=options.pairs,
    help="The log's own heading for case, event, time, date or class. Repeat it for more.",
)
_dates = click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="Whether day or month comes first in dates like 01/02/2024, if the log does not show it.",
)


@click.group("usage")
def command() -> None:
    """Model how the system is used, and estimate its reliability.

    Write tests from a usage model with `generate --method usage` or `--method sample`.
    """


@command.command()
@click.argument("model", type=PATH, required=False)
@click.option("--log", type=PATH, metavar="LOG", help="An event log, as CSV or JSON Lines.")
@click.option(
    "-o", "--output", type=PATH, metavar="MODEL", help="Write the fitted model to this file."
)
@click.option(
    "--smoothing",
    type=float,
    default=0.5,
    show_default=True,
    help="Made-up events for each choice in a state, so that unseen ones keep a chance.",
)
@_columns
@_dates
@options.effort
@options.seed
@options.as_json
def fit(model: str | None, as_json: bool, **settings: Any) -> None:
    """Fill in probabilities from experts' constraints or a log.

    The two can be combined. With a --log and no MODEL, derive a first model from the log.
    """
    from statewalk.analyses.usage.api.fit import fit_usage
    from statewalk.analyses.usage.views import print_fit

    result = fit_usage(model, **settings)
    print_notes(result.notes)
    print_result(result, lambda done: print_fit(done, settings["output"]), as_json=as_json)


@command.command()
@click.argument("model", type=PATH)
@options.start
@options.product
@options.as_json
def analyze(model: str, start: str | None, product: str | None, as_json: bool) -> None:
    """Show how long a use is, where it goes, and how much uses vary."""
    from statewalk.analyses.usage.api.analyze import analyze_usage
    from statewalk.analyses.usage.views import print_analysis
    from statewalk.calls.load import model_for

    result = analyze_usage(model_for(model, start=start, product=product))
    print_notes(result.notes)
    print_result(result, print_analysis, as_json=as_json)


@command.command()
@click.argument("model", type=PATH)
@click.argument("results", type=PATH, nargs=-1, required=True)
@click.option(
    "--target",
    metavar="RELIABILITY",
    type=Share(),
    help="Such as 0.999: count the failure-free tests it needs, "
    "and exit with status 1 until it is met.",
)
@click.option(
    "--confidence",
    metavar="LEVEL",
    default="0.95",
    show_default=True,
    type=Share(),
    help="For the interval and the target.",
)
@click.option(
    "--independent",
    is_flag=True,
    help="The system fails at random, not by its inputs, so repeats of a test are new evidence.",
)
@click.option(
    "--observed", type=PATH, metavar="LOG", help="Compare the tests with this event log, as GFI."
)
@_columns
@_dates
@options.start
@options.product
@options.as_json
def reliability(
    model: str,
    results: tuple[str, ...],
    start: str | None,
    product: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Estimate the chance that one use meets no failure.

    RESULTS is the file that `run --results` wrote, or the files of that run's shards. Those of
    further random samples may follow.
    """
    from statewalk.analyses.usage.api.reliability import reliability
    from statewalk.analyses.usage.views import print_reliability
    from statewalk.calls.load import model_for

    result = reliability(model_for(model, start=start, product=product), *results, **settings)
    print_notes(result.notes)
    print_result(result, print_reliability, as_json=as_json)
    if not result.ok:
        raise SystemExit(FINDING)
