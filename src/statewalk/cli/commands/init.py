"""`statewalk init`."""

import shlex

import click

from statewalk.terminal import options
from statewalk.terminal.output import print_json


@click.command()
@click.argument("folder", type=click.Path(file_okay=False), default=".")
@options.as_json
def command(folder: str, as_json: bool) -> None:
    """Write a working model, adapter and pytest file.

    Edit them into your own. No existing file is overwritten.
    """
    from statewalk.api.init import init

    starter = init(folder)
    if as_json:
        print_json(starter.as_json())
        return
    model, adapter, test = map(str, (starter.model, starter.adapter, starter.test))
    click.echo(f"Wrote {model}, {adapter} and {test}. Run them with either of:")
    click.echo(f"  {shlex.join(['statewalk', 'run', model, '--adapter', f'{adapter}:Adapter'])}")
    click.echo(f"  {shlex.join(['pytest', test])}")
