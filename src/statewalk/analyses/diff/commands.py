"""`statewalk diff`."""

from typing import TYPE_CHECKING

import click

from statewalk.model.effort import Effort
from statewalk.model.words import counted
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_left_out, print_notes, print_result
from statewalk.terminal.values import PATH

if TYPE_CHECKING:
    from statewalk.analyses.diff.comparison import Comparison

_MOST_SHOWN, _MOST_STEPS_SHOWN = 20, 30


@click.command()
@click.argument("left", type=PATH)
@click.argument("right", type=PATH)
@click.option(
    "-o", "--output", type=PATH, metavar="SUITE", help="Write the witnesses as tests of RIGHT."
)
@click.option("--page", type=PATH, metavar="HTML", help="Write a page that marks the differences.")
@click.option("--strict", is_flag=True, help="Exit with status 1 unless they are proved alike.")
@options.product
@options.effort
@options.as_json
def command(
    left: str,
    right: str,
    output: str | None,
    page: str | None,
    strict: bool,
    product: str | None,
    effort: Effort,
    as_json: bool,
) -> None:
    """Compare the behaviour of two models.

    State names do not count. Differences are grouped by cause, each with a shortest witness.
    The exit status is 1 if it finds any.
    """
    from statewalk.analyses.diff.api import diff

    result = diff(left, right, suite=output, page=page, product=product, effort=effort)
    print_notes([*result.notes, *(result.suite.notes if output else ())])
    print_result(result, _print, as_json=as_json)
    written = [f"{counted(len(result.suite), 'test')} to {output}"] if output else []
    if (written := written + [f"the page to {page}"] * bool(page)) and not as_json:
        click.echo(f"\nWrote {' and '.join(written)}.")
    if result.differences or (strict and not result.equivalent):
        raise SystemExit(FINDING)


def _print(result: "Comparison") -> None:
    from statewalk.analyses.diff.views import remarks, replies, title, witness

    click.echo(f"{result.headline} {result.refinement}".rstrip())
    if not (result.complete and result.differences):
        click.echo(result.extent)
    width = max(map(len, result.names))
    for number, each in enumerate(result.differences[:_MOST_SHOWN], 1):
        steps = witness(each)
        if (hidden := len(steps) - _MOST_STEPS_SHOWN) > 1:
            steps[:hidden] = [f"({hidden:,} steps)"]
        click.echo(f"\n{click.style(f'{number}. {title(result, each)}', bold=True)}")
        click.echo(f"   {', '.join(steps)}")
        for name, reply in zip(result.names, replies(each), strict=True):
            click.echo(f"     {name + ':':<{width + 1}} {reply}")
        if text := " ".join(remarks(each)):
            click.echo(f"   {text}")
        for place in (each.left_cause, each.right_cause):
            click.echo(f"   {': '.join(filter(None, [str(place.where), place.text]))}")
    print_left_out(len(result.differences) - _MOST_SHOWN)
