"""`statewalk check`."""

from typing import Any

import click

from statewalk.model.words import counted
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_result
from statewalk.terminal.values import PATH


@click.command()
@click.argument("model", type=PATH, nargs=-1, required=True)
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="TEXT",
    help="A rule about the order of steps, such as 'DATA/354 only after MAIL'. Repeat it for more.",
)
@click.option(
    "--invariant",
    "invariants",
    multiple=True,
    metavar="TEXT",
    help="A condition that must always hold, such as 'balance >= 0'. Repeat it for more.",
)
@click.option(
    "-o", "--output", type=PATH, metavar="SUITE", help="Write the traces that break them as tests."
)
@options.start
@options.product
@click.option("--strict", is_flag=True, help="Exit with status 1 on a warning too.")
@options.effort
@options.as_json
def command(
    model: tuple[str, ...],
    output: str | None,
    start: str | None,
    product: str | None,
    strict: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find mistakes in a model, each with its line.

    It looks for unreachable states, traps, conflicting transitions, missing inputs,
    equivalent states and likely typos. In a model with data it also looks for type errors,
    overlapping guards and dead transitions. Invariants and rules, from the model or given
    here, are proved or broken by a shortest trace. The exit status is 1 if it finds an error.
    """
    from statewalk.api.check import check
    from statewalk.calls.load import model_for
    from statewalk.cli.views.check import print_check

    loaded = model_for(model, start=start, product=product)
    result = check(loaded, suite=output, **settings)
    print_result(result, print_check, as_json=as_json)
    if output and not as_json:
        tests = counted(sum(bool(each.test) for each in result.properties), "test")
        click.echo(f"\nWrote {tests} to {output}.")
    if not result.ok or (strict and result.count("warning")):
        raise SystemExit(FINDING)
