"""`statewalk generate`."""

import os
from itertools import islice
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from statewalk.cli import options
from statewalk.cli.output import print_json, print_notes
from statewalk.model.words import counted

if TYPE_CHECKING:
    from statewalk.model.suite import Suite

_TESTS_SHOWN = 5


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="MODEL...")
@click.option("-o", "--output", metavar="SUITE", help="Write the suite to this .jsonl file.")
@click.option(
    "--method",
    metavar="NAME",
    help="Complete: complete, w, wp, hsi, h, spyh. Covering: tour, states, cover, mbfs. "
    "Under a budget: greedy, genetic, random. By use: usage, sample, usage-random, usage-even.",
)
@options.extra_states
@options.reset_cost
@click.option(
    "--no-reset",
    "reset",
    flag_value=False,
    default=True,
    help="Write one sequence: the system cannot be reset.",
)
@click.option(
    "--cover",
    metavar="GOALS",
    help="Cover states, transitions, pairs, requirements, def-use or boundaries. "
    "Join several with commas.",
)
@click.option(
    "--to", metavar="GOAL", help="The shortest test that reaches a state, transition or condition."
)
@click.option(
    "--no-conflict-check",
    "conflict_check",
    flag_value=False,
    default=True,
    help="mbfs: do not drop infeasible prefixes; count the infeasible paths instead.",
)
@click.option(
    "--no-feasibility-measure",
    "feasibility_measure",
    flag_value=False,
    default=True,
    help="mbfs: take the first shortest path, not the easiest.",
)
@click.option("--penalties", metavar="YAML", help="mbfs: your own penalties for the measure.")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="STEPS",
    help="The strongest suite of at most this many steps, resets counted.",
)
@click.option(
    "--fitness",
    metavar="NAME",
    help="genetic: bmi, input-diameter, output-diameter, io-diameter, mutation, "
    "states-T, transitions-T, labels-T or inputs-T with T from 1 to 3, or FILE.py:FUNCTION.",
)
@click.option("--crossover", metavar="NAME", help="genetic: improved (the default) or standard.")
@click.option(
    "--context",
    multiple=True,
    metavar="MODEL",
    help="Test the model through this machine. Repeat it for several.",
)
@click.option("--fault-model", metavar="NAME", help="In context: which faults to catch.")
@options.wire
@click.option(
    "--tests", type=click.IntRange(min=1), metavar="N", help="usage: how many tests to write."
)
@click.option(
    "--strength",
    type=click.IntRange(min=1),
    metavar="N",
    help="usage: combine the input classes of N steps.",
)
@click.option(
    "--no-adjacent",
    "adjacent",
    flag_value=False,
    default=True,
    help="usage: combine any N steps of a path, not only neighbours.",
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["statewalk", "graphwalker"], case_sensitive=False),
    default="statewalk",
    help="graphwalker writes a diagram's walk as the lines of its offline command.",
)
@options.start
@options.product
@options.effort
@options.seed
@options.as_json
def command(
    files: tuple[str, ...],
    output: str | None,
    file_format: str,
    start: str | None,
    product: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Write the fewest tests that give a stated guarantee.

    By default that is a complete suite for a plain machine, a covering suite with solved inputs
    for a model with data or a GraphWalker diagram, and the strongest suite that fits --budget.
    """
    from statewalk.api.generate import generate
    from statewalk.api.load import load

    inputs = *files, *settings["context"]
    if output and os.path.realpath(output) in map(os.path.realpath, inputs):
        raise click.UsageError(f"-o would overwrite the model {output}.")
    model = load(*files, start=start)
    if product is not None:
        from statewalk.api.product_behaviour import for_product

        model = for_product(model, product)
    suite = generate(model, **settings)
    if output and file_format == "graphwalker":
        from statewalk.formats.graphwalker.offline_lines import write_offline_lines

        write_offline_lines(suite, output)
    elif output:
        from statewalk.api.suites import save_suite

        save_suite(suite, output)
    print_notes(suite.notes)
    if as_json:
        print_json(suite.as_json())
    else:
        _print_summary(suite, output)


def _print_summary(suite: "Suite", output: str | None) -> None:
    size = f"{counted(len(suite), 'test')}, {counted(suite.steps, 'step')} (method: {suite.method})"
    click.secho(f"Wrote {size} to {output}." if output else f"{size}.", bold=True)
    click.echo(f"Guarantee: {suite.guarantee}")
    if output:
        return
    click.echo()
    for test in islice(suite, _TESTS_SHOWN):
        click.echo(f"  {shorten(' '.join(test.calls()), 96, placeholder=' ...')}")
    if len(suite) > _TESTS_SHOWN:
        click.echo(f"  ... and {len(suite) - _TESTS_SHOWN:,} more")
    click.echo("\nSave them with -o SUITE.jsonl.")
