"""`statewalk convert`."""

import click

from statewalk.model.words import counted
from statewalk.terminal import options
from statewalk.terminal.output import print_json, print_notes
from statewalk.terminal.values import PATH


@click.command()
@click.argument("model", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, metavar="FILE", required=True, help="The file to write.")
@click.option("--lossy", is_flag=True, help="Write it even if the format cannot hold it all.")
@options.start
@options.product
@options.as_json
def command(
    model: tuple[str, ...],
    output: str,
    lossy: bool,
    start: str | None,
    product: str | None,
    as_json: bool,
) -> None:
    """Write a model in another format.

    The suffix of FILE gives the format: .yaml, .dot, .csv, .mmd (Mermaid) or .md (Mermaid
    inside Markdown). If the format cannot hold part of the model, nothing is written.
    """
    from statewalk.calls.convert import convert
    from statewalk.calls.load import model_for

    result = convert(model_for(model, start=start, product=product), output, lossy=lossy)
    print_notes([*result.notes, *(f"The file leaves out {part}." for part in result.lost)])
    if as_json:
        print_json(result.as_json())
    else:
        sizes = f"{counted(result.states, 'state')} and {counted(result.transitions, 'transition')}"
        click.echo(f"Wrote {sizes} to {result.path}.")
