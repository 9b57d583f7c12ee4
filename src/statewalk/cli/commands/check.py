"""`statewalk check`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from statewalk.model.effort import Effort
from statewalk.model.words import counted, listed
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_json
from statewalk.terminal.values import PATH

if TYPE_CHECKING:
    from statewalk.api.check import CheckResult

_MOST_OF_A_KIND = 10
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_COLOURS |= {"violated": "red", "undecided": "yellow", "proved": "green"}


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
    rules: tuple[str, ...],
    invariants: tuple[str, ...],
    output: str | None,
    start: str | None,
    product: str | None,
    strict: bool,
    effort: Effort,
    as_json: bool,
) -> None:
    """Find mistakes in a model, each with its line.

    It looks for unreachable states, traps, conflicting transitions, missing inputs,
    equivalent states and likely typos. In a model with data it also looks for type errors,
    overlapping guards and dead transitions. Invariants and rules, from the model or given
    here, are proved or broken by a shortest trace. The exit status is 1 if it finds an error.
    """
    from statewalk.api.check import check
    from statewalk.calls.load import model_for

    loaded = model_for(model, start=start, product=product)
    result = check(loaded, rules=rules, invariants=invariants, suite=output, effort=effort)
    if as_json:
        print_json(result.as_json())
    else:
        _print_summary(result)
        _print_properties(result)
        _print_problems(result)
        if output:
            tests = counted(sum(bool(each.test) for each in result.properties), "test")
            click.echo(f"\nWrote {tests} to {output}.")
    if not result.ok or (strict and result.count("warning")):
        raise SystemExit(FINDING)


def _print_summary(result: "CheckResult") -> None:
    errors, warnings = result.count("error"), result.count("warning")
    found = [counted(errors, "error")] * bool(errors) + [counted(warnings, "warning")] * bool(
        warnings
    )
    click.echo(f"{result.name} has {listed(found) or 'no errors'}.")
    sizes = [
        counted(result.states, "state"),
        counted(result.inputs, "input"),
        counted(result.transitions, "transition"),
    ]
    properties = [
        word if holds else opposite
        for holds, word, opposite in (
            (result.deterministic, "deterministic", "non-deterministic"),
            (result.complete, "complete", "partial"),
            (result.minimal, "minimal", "not minimal"),
        )
        if holds is not None
    ]
    click.echo(
        f"It has {listed(sizes)}" + (f", and is {listed(properties)}." if properties else ".")
    )


def _print_properties(result: "CheckResult") -> None:
    if result.properties:
        click.echo()
    for each in result.properties:
        status = click.style(f"{each.status:<9}", fg=_COLOURS[each.status])
        how = f" ({each.reason})" if each.status == "proved" else ""
        click.echo(f"{status}  {each.name or each.text}{how}")


def _print_problems(result: "CheckResult") -> None:
    if result.problems:
        click.echo()
    seen: Counter[str] = Counter()
    hints = {""}
    for problem in result.problems:
        seen[problem.kind] += 1
        if seen[problem.kind] <= _MOST_OF_A_KIND:
            severity = click.style(problem.severity, fg=_COLOURS[problem.severity])
            click.echo(f"{problem.where}: {severity}: {problem.message}")
            if problem.hint not in hints:
                hints.add(problem.hint)
                click.echo(f"  {problem.hint}")
    for kind, count in seen.items():
        if count > _MOST_OF_A_KIND:
            click.echo(f"... and {count - _MOST_OF_A_KIND:,} more ({kind}); --json lists them all.")
