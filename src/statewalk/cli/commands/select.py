"""`statewalk select`."""

from typing import Any

import click

from statewalk.terminal import options
from statewalk.terminal.output import print_json, print_notes
from statewalk.terminal.values import PATH, Whole


@click.command()
@click.argument("model", type=PATH)
@click.argument("suite", type=PATH)
@click.option(
    "--budget",
    type=Whole(min=1),
    metavar="STEPS",
    help="The most steps to keep, resets counted. Without it, only the order changes.",
)
@click.option("-o", "--output", type=PATH, metavar="SUITE", help="Write the chosen tests here.")
@options.reset_cost
@options.start
@options.product
@options.effort
@options.seed
@options.as_json
def command(
    model: str,
    suite: str,
    output: str | None,
    start: str | None,
    product: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Cut a suite to a budget, and order it to catch faults early."""
    from statewalk.api.select import select
    from statewalk.calls.load import model_for
    from statewalk.calls.overwriting import SUITE, check_outputs
    from statewalk.calls.suites import save_suite
    from statewalk.model.words import counted, listed

    check_outputs({SUITE: output}, inputs=[model, suite])
    loaded = model_for(model, start=start, product=product)
    print_notes(loaded.origin.notes)
    selection = select(loaded, suite, **settings)
    kept, given = selection.suite, selection.given
    if output:
        save_suite(kept, output)
    if as_json:
        print_json(selection.as_json())
        return
    click.echo(
        f"Kept {len(kept):,} of {counted(len(given), 'test')}, "
        f"{kept.steps:,} of {counted(given.steps, 'step')}."
    )
    click.echo(f"Mutation score: {selection.rate}, against {selection.given_rate} for them all.")
    numbers = [str(index + 1) for index in selection.order]
    click.echo(f"Order, by place in {suite}: {listed(numbers, most=15)}.")
    click.echo(f"Wrote {output}." if output else "Save them with -o SUITE.jsonl.")
