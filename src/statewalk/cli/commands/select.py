"""`statewalk select`."""

from typing import Any

import click

from statewalk.cli import options
from statewalk.cli.output import print_json, print_notes


@click.command()
@click.argument("model")
@click.argument("suite")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="STEPS",
    help="The most steps to keep, resets included. Without it, only the order changes.",
)
@click.option("-o", "--output", metavar="SUITE", help="Write the chosen tests here.")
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
    """Cut a suite down to a budget, and order it to catch faults early."""
    from statewalk.api.load import load
    from statewalk.api.select import select
    from statewalk.api.suites import save_suite
    from statewalk.model.words import counted, listed

    loaded = load(model, start=start)
    if product is not None:
        from statewalk.api.product_behaviour import for_product

        loaded = for_product(loaded, product)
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
    click.echo(f"Wrote {output}." if output else "Add -o FILE to save them.")
