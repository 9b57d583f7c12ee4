"""`statewalk mutants`."""

from typing import Any

import click

from statewalk.terminal import options
from statewalk.terminal.output import print_notes, print_result
from statewalk.terminal.values import PATH, Share, Whole


@click.command()
@click.argument("source", type=PATH)
@click.argument("tests", type=PATH, required=False)
@click.option(
    "--method",
    type=click.Choice(["cap", "swarm"], case_sensitive=False),
    default="cap",
    show_default=True,
    help="The exact cap rule, or the swarm heuristic, which keeps the least killed.",
)
@click.option(
    "--cap",
    type=Share(),
    default="5%",
    show_default=True,
    metavar="SHARE",
    help="A mutant is hard if at most this share of the tests kill it.",
)
@click.option(
    "--tests-per-agent",
    type=Whole(min=1),
    default=5,
    show_default=True,
    metavar="N",
    help="The swarm tries N tests on a mutant in each round.",
)
@click.option(
    "--bound",
    type=Share(),
    default="25%",
    show_default=True,
    metavar="SHARE",
    help="The swarm keeps the mutants in this lowest share of the range of kills.",
)
@click.option(
    "--full",
    is_flag=True,
    help="Run every test on every mutant; add subsuming mutants and the fewest tests needed.",
)
@click.option(
    "-o", "--output", type=PATH, metavar="CSV", help="Write the known cells of the kill matrix."
)
@click.option(
    "-j",
    "--jobs",
    type=Whole(min=1),
    default=1,
    metavar="N",
    help="Try N mutants of a package at a time.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Try a package's mutants on a Dask cluster.")
@options.start
@options.product
@options.seed
@options.as_json
def command(
    source: str,
    tests: str | None,
    output: str | None,
    start: str | None,
    product: str | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Find the faults that are hard to catch.

    SOURCE is a kill matrix (text, CSV, PIT's XML or Stryker's JSON), a model followed by its
    suite, or a Python package, perhaps followed by the path of its pytest tests.
    """
    from statewalk.analyses.code_mutants.api import mutants
    from statewalk.analyses.code_mutants.views import print_mutants
    from statewalk.calls.load import model_for
    from statewalk.calls.overwriting import KILL_MATRIX, check_outputs

    check_outputs({KILL_MATRIX: output}, inputs=[source, tests])
    is_model = start is not None or product is not None
    subject = model_for(source, start=start, product=product) if is_model else source
    result = mutants(subject, tests, **rest)
    print_notes(result.notes)
    print_result(result, print_mutants, as_json=as_json)
    if output:
        result.save_matrix(output)
