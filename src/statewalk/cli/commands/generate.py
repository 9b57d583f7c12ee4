"""`statewalk generate`."""

from itertools import islice
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from statewalk.calls.options import refuse_without
from statewalk.calls.request import FITNESS_NAMES
from statewalk.cli import suite_options
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_json, print_notes
from statewalk.terminal.sections import SectionedCommand
from statewalk.terminal.values import PATH, Whole, suggesting

if TYPE_CHECKING:
    from statewalk.model.suite import Suite

_TESTS_SHOWN = 5
_SECTIONS = {
    "Everyday options": "--output --extra-states --budget --cover --reset-cost --no-reset --json",
    "Choosing the tests": "--to --method --effort --seed",
    "The model": "--start --product",
    "Usage models and GraphWalker diagrams": "--tests --strength --no-adjacent --format",
    "Testing through a context": "--context --wire --fault-model",
    "Variants of the published methods": "--fitness --crossover --penalties --no-conflict-check "
    "--no-feasibility-measure",
}


@click.command(cls=SectionedCommand, sections=_SECTIONS)
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="MODEL...")
@click.option(
    "-o", "--output", type=PATH, metavar="SUITE", help="Write the suite to this .jsonl file."
)
@suite_options.method
@options.extra_states
@options.reset_cost
@suite_options.no_reset
@suite_options.cover
@suite_options.to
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
@click.option(
    "--penalties", type=PATH, metavar="YAML", help="mbfs: your own penalties for the measure."
)
@suite_options.budget
@click.option(
    "--fitness",
    metavar="NAME",
    shell_complete=suggesting(*FITNESS_NAMES),
    help="genetic: bmi, input-diameter, output-diameter, io-diameter, mutation, "
    "states-T, transitions-T, labels-T or inputs-T with T from 1 to 3, or FILE.py:FUNCTION.",
)
@click.option(
    "--crossover",
    type=click.Choice(["improved", "standard"], case_sensitive=False),
    help="genetic: how two tests swap their ends.  [default: improved]",
)
@suite_options.context
@suite_options.fault_model
@options.wire
@suite_options.tests
@click.option(
    "--strength",
    type=Whole(min=1),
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
    as_json: bool,
    **settings: Any,
) -> None:
    """Write the fewest tests that give a stated guarantee.

    By default that is a complete suite for a plain machine, a covering suite with solved inputs
    for a model with data or a GraphWalker diagram, and the strongest suite that fits --budget.
    The exit status is 1 if there are no tests.
    """
    from statewalk.api.generate import generate
    from statewalk.calls.overwriting import GRAPHWALKER_WALK, SUITE, check_outputs

    refuse_without("-o FILE", format=file_format == "graphwalker" and not output)
    kind = GRAPHWALKER_WALK if file_format == "graphwalker" else SUITE
    check_outputs({kind: output}, inputs=[files, settings["context"], settings["penalties"]])
    suite = generate(files, **settings)
    if suite and output and file_format == "graphwalker":
        from statewalk.formats.machines.graphwalker.offline_lines import write_offline_lines

        write_offline_lines(suite, output)
    elif suite and output:
        from statewalk.calls.suites import save_suite

        save_suite(suite, output)
    print_notes(suite.notes)
    if as_json:
        print_json(suite.as_json())
    elif suite:
        _print_summary(suite, output)
    else:
        click.secho("There are no tests, so nothing was written.", bold=True)
        click.echo(suite.guarantee)
    if not suite:
        raise SystemExit(FINDING)


def _print_summary(suite: "Suite", output: str | None) -> None:
    size = f"{suite.size_text} (method: {suite.method})"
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
