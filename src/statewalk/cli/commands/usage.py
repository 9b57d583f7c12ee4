"""`statewalk usage`: how the system is used, and how reliable it is in use."""

from typing import Any

import click

from statewalk.cli import options
from statewalk.cli.output import FINDING, print_json, print_notes

_columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADING",
    callback=options.pairs,
    help="The log's own heading for case, event, time, date or class. Repeat it for each.",
)
_dates = click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="Whether day or month comes first in dates like 01/02/2024, if the log does not show it.",
)


def _share(ctx: click.Context, flag: click.Parameter, text: str | None) -> float | None:
    from statewalk.formats.numbers import parse_number
    from statewalk.model.errors import Location

    return None if text is None else parse_number(text, f"--{flag.name}", Location())


@click.group("usage")
def command() -> None:
    """Model how the system is used, and put a number on its reliability.

    Write tests from a usage model with `generate --method usage` or `--method sample`.
    """


@command.command()
@click.argument("model", required=False)
@click.option("--log", metavar="LOG", help="An event log, as CSV or JSON Lines.")
@click.option("-o", "--output", metavar="MODEL", help="Write the fitted model to this file.")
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
    """Fill in probabilities from experts' constraints, an event log, or both.

    With a --log and no MODEL, derive a first model from the log.
    """
    from statewalk.api.usage.fit import fit_usage
    from statewalk.cli.views.usage import print_fit

    result = fit_usage(model, **settings)
    print_notes(result.notes)
    if as_json:
        print_json(result.as_json())
    else:
        print_fit(result, settings["output"])


@command.command()
@click.argument("model")
@options.as_json
def analyze(model: str, as_json: bool) -> None:
    """Show how long a use is, where it goes, and how much uses vary."""
    from statewalk.api.usage.analyze import analyze_usage
    from statewalk.cli.views.usage import print_analysis

    result = analyze_usage(model)
    print_notes(result.notes)
    if as_json:
        print_json(result.as_json())
    else:
        print_analysis(result)


@command.command()
@click.argument("model")
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--target",
    metavar="RELIABILITY",
    callback=_share,
    help="Such as 0.999: count the failure-free tests it needs, and exit with 1 until it is met.",
)
@click.option(
    "--confidence",
    metavar="LEVEL",
    default="0.95",
    show_default=True,
    callback=_share,
    help="For the interval and the target.",
)
@click.option(
    "--independent",
    is_flag=True,
    help="The system fails at random, not by its inputs, so repeats of a test are new evidence.",
)
@click.option("--observed", metavar="LOG", help="Compare the tests with this event log, as GFI.")
@_columns
@_dates
@options.as_json
def reliability(model: str, results: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Estimate the chance that one use meets no failure.

    RESULTS is the file that `run --results` wrote, or the files of that run's shards.
    """
    from statewalk.api.usage.reliability import reliability
    from statewalk.cli.views.usage import print_reliability

    result = reliability(model, *results, **settings)
    print_notes(result.notes)
    if as_json:
        print_json(result.as_json())
    else:
        print_reliability(result)
    if not result.ok:
        raise SystemExit(FINDING)
