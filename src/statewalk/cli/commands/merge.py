"""`statewalk merge`."""

from typing import Any

import click

from statewalk.cli import run_options
from statewalk.terminal import options
from statewalk.terminal.output import FINDING
from statewalk.terminal.values import PATH


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True)
@click.option(
    "--model",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="The model, to group failures by their cause. Repeat it for more files.",
)
@options.start
@options.product
@run_options.min_coverage
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the merged results here.")
@run_options.junit
@options.as_json
@click.pass_context
def command(ctx: click.Context, /, results: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Give one verdict on the results of a run's shards.

    It fails if any test failed, or if none of the files has a result for some test.
    """
    from statewalk.api.merge import merge
    from statewalk.cli.views.run import show_result
    from statewalk.running.results import replay_advice

    result = merge(*results, **flags)
    show_result(result, replay_advice, as_json=as_json)
    ctx.exit(0 if result.ok else FINDING)
