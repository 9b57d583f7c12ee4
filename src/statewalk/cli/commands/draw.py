"""`statewalk draw`."""

from typing import Any

import click

from statewalk.model.words import counted
from statewalk.terminal import options
from statewalk.terminal.output import print_json, print_notes
from statewalk.terminal.values import PATH, Whole


@click.command()
@click.argument("model", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, metavar="SVG", required=True, help="The file to write.")
@click.option("--around", metavar="STATE", help="The centre of the picture, if not the start.")
@click.option(
    "--depth",
    type=Whole(min=0),
    metavar="STEPS",
    help="Show the states this near the centre.  [default: all, or what stays readable]",
)
@options.start
@options.product
@options.as_json
def command(
    model: tuple[str, ...], start: str | None, product: str | None, as_json: bool, **settings: Any
) -> None:
    """Draw a model as SVG.

    Transitions that stay in their state are listed in its box. Of a large model, only the
    states nearest the centre are drawn.
    """
    from statewalk.api.draw import draw
    from statewalk.calls.load import model_for

    result = draw(model_for(model, start=start, product=product), **settings)
    print_notes(result.notes)
    if as_json:
        print_json(result.as_json())
    else:
        part = f"{result.states:,} of " * bool(result.states_left_out)
        total = counted(result.states + result.states_left_out, "state")
        click.echo(f"Drew {part}{total} in {result.path}.")
