"""`statewalk init`."""

import os
import re
import shlex

import click

from statewalk.terminal import options
from statewalk.terminal.output import print_json


@click.command()
@click.argument("paths", metavar="[MODEL... | FOLDER]", type=click.Path(), nargs=-1)
@click.option(
    "--folder",
    type=click.Path(file_okay=False),
    metavar="FOLDER",
    help="Where to write the files for a MODEL.  [default: .]",
)
@options.as_json
def command(paths: tuple[str, ...], folder: str | None, as_json: bool) -> None:
    """Write an adapter and a pytest file to start from.

    For a MODEL, the adapter has a method to fill in for each input. With no model, a working
    example is written into FOLDER. No existing file is overwritten.
    """
    from statewalk.api.init import init

    if folder is None and len(paths) == 1 and _is_folder(paths[0]):
        folder, paths = paths[0], ()
    starter = init(folder or ".", model=paths)
    if as_json:
        print_json(starter.as_json())
        return
    model, adapter, test = map(str, (starter.model, starter.adapter, starter.test))
    if paths:
        click.echo(f"Wrote {adapter} and {test}. Fill in the adapter, then run either of:")
    else:
        click.echo(f"Wrote {model}, {adapter} and {test}. Run them with either of:")
    run = ["statewalk", "run", *(paths or [model]), "--adapter", f"{adapter}:Adapter"]
    click.echo(f"  {shlex.join(run)}")
    click.echo(f"  {shlex.join(['pytest', test])}")


def _is_folder(path: str) -> bool:
    """A name such as `door.yml` that does not exist is a mistyped model, not a new folder."""
    if os.path.exists(path):
        return os.path.isdir(path)
    return not re.search(r"\.[A-Za-z]\w*(?:#.*)?$|.:\w+$", os.path.basename(path).lstrip("."))
