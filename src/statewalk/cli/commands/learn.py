"""`statewalk learn`."""

from typing import Any

import click

from statewalk.cli import run_options
from statewalk.model.words import counted
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_json
from statewalk.terminal.values import PATH, Whole


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "-o", "--output", required=True, type=PATH, metavar="MODEL", help="A new file for the model."
)
@run_options.system_options
@click.option(
    "--extra-states",
    type=Whole(min=0),
    default=1,
    show_default=True,
    metavar="K",
    help="Accept a model only if no system with up to K more states could differ from it.",
)
@click.option(
    "--steps",
    type=Whole(min=0),
    default=50_000,
    show_default=True,
    metavar="N",
    help="Search for this many steps after the last counterexample.",
)
@click.option(
    "--max-steps",
    type=Whole(min=1),
    default=1_000_000,
    show_default=True,
    metavar="N",
    help="Stop after this many steps, and write the model so far.",
)
@click.option(
    "-j",
    "--jobs",
    type=Whole(min=1),
    default=1,
    metavar="N",
    help="Ask N copies of the system at once.",
)
@click.option("--resume", is_flag=True, help="Go on from the answers that lie beside the model.")
@options.seed
@options.as_json
@click.pass_context
def command(ctx: click.Context, /, as_json: bool, **flags: Any) -> None:
    """Learn a first model by trying the inputs on the real system.

    The model says what the system does, faults included: read it before you test against it.
    An INPUT with arguments reads as in a model file: "put: {key: [a, b]}".
    """
    from statewalk.learning.api import learn

    learned = learn(isolate=True, **flags)
    if as_json:
        print_json(learned.as_json())
    else:
        size = counted(len(learned.model.states), "state")
        cost = f"{counted(learned.steps, 'step')} and {counted(learned.resets, 'reset')}"
        click.secho(f"Wrote {size} to {flags['output']}, learned in {cost}.", bold=True)
        if learned.guarantee:
            click.echo(f"The system passed a complete suite for it. {learned.guarantee}")
        else:
            click.echo("The steps ran out before a model passed its tests.")
    ctx.exit(0 if learned.guarantee else FINDING)
