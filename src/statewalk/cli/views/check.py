"""Printing what `check` found."""

from collections import Counter

import click

from statewalk.api.check import CheckResult
from statewalk.model.words import counted, listed

_MOST_OF_A_KIND = 10
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_COLOURS |= {"violated": "red", "undecided": "yellow", "proved": "green"}


def print_check(result: CheckResult) -> None:
    _print_summary(result)
    _print_properties(result)
    _print_problems(result)


def _print_summary(result: CheckResult) -> None:
    counts = {"error": result.count("error"), "warning": result.count("warning")}
    found = [counted(count, severity) for severity, count in counts.items() if count]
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


def _print_properties(result: CheckResult) -> None:
    if result.properties:
        click.echo()
    for each in result.properties:
        status = click.style(f"{each.status:<9}", fg=_COLOURS[each.status])
        how = f" ({each.reason})" if each.status == "proved" else ""
        click.echo(f"{status}  {each.name or each.text}{how}")


def _print_problems(result: CheckResult) -> None:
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
