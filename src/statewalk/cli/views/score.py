"""Printing the measures of suites side by side."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from statewalk.api.score import Scores, SuiteScore
from statewalk.model.words import counted, percent
from statewalk.terminal.output import print_table

if TYPE_CHECKING:
    from statewalk.api.compare_measures import MeasureComparison

_FAULT_ROWS = {"extra_state": "extra-state faults caught", "double": "double faults caught"}


def print_scores(scores: Scores, kill_file: str | None) -> None:
    suites = scores.suites
    for suite in suites:
        for sentence in _headline(suite):
            click.echo(sentence)
    click.echo()
    columns = [dict(_rows(suite)) for suite in suites]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["", *(suite.name for suite in suites)], rows)
    cells = "".join(cell for column in columns for cell in column.values())
    if "±" in cells:
        click.echo("± marks a sample of the faults, with its 95% interval.")
    if "~" in cells:
        click.echo("~ marks the diameter of a sample of the tests.")
    for suite in suites:
        _print_survivors(suite)
    if (killers := scores.killing_tests) is not None:
        click.echo(f"\nWrote {killers.size_text} against the survivors to {kill_file}.")


def print_comparison(comparison: "MeasureComparison") -> None:
    measures = comparison.measures
    pairs = list(zip(*(measure.scores for measure in measures), strict=True))
    ties = sum(first == second for first, second in pairs)
    click.echo(f"{counted(len(pairs), 'trial')}, {ties:,} tied.")
    rows = ([each.name, percent(each.wins), percent(each.mutation_score)] for each in measures)
    print_table(["measure", "trials won", "transfer faults caught"], rows)


def _headline(suite: SuiteScore) -> Iterator[str]:
    if not suite.faults:
        yield f"{suite.name} has a BMI of {suite.bmi:,.1f}."
        return
    rate = suite.faults.overall
    noun = "single transfer fault" if "transfer" in suite.faults.kinds else "fault"
    faults = counted(rate.faults, noun if rate.exact else f"sampled {noun}")
    yield f"{suite.name} catches {rate.caught:,} of {faults} ({rate})."
    if undecided := suite.faults.undecided:
        yield f"  It is undecided whether any test could catch {undecided:,} of the rest."
    if certificate := suite.certificate:
        yield f"  {certificate.summary}"
        if machine := certificate.machine:
            yield f"  That machine starts in {machine.states[machine.initial]}:"
            yield from (
                f"    {machine.describe(t)}" for t in range(min(machine.transition_count, 20))
            )
            if machine.transition_count > 20:
                yield f"    and {machine.transition_count - 20:,} more, all of them in --json"


def _rows(suite: SuiteScore) -> Iterator[tuple[str, str]]:
    yield "tests", f"{suite.tests:,}"
    yield "steps", f"{suite.steps:,}"
    for kind, rate in suite.faults.kinds.items() if suite.faults else ():
        yield _FAULT_ROWS.get(kind, f"{kind} faults caught"), str(rate) if rate.faults else "-"
    for kind, shares in (suite.coverage or {}).items():
        yield f"{kind}, 1/2/3-way", " ".join(percent(share).rjust(6) for share in shares)
    yield "BMI (lower is better)", f"{suite.bmi:,.1f}"
    for kind, value in suite.diversity.diameters.items():
        yield f"{kind} diameter", f"{'~' * (not suite.diversity.diameters_exact)}{value:.3f}"


def _print_survivors(suite: SuiteScore) -> None:
    if not suite.faults or not (survivors := suite.faults.survivors):
        return
    click.echo(f"\nFaults that survive {suite.name}:")
    for survivor in survivors:
        click.echo(f"  {f'line {survivor.line}: ' * bool(survivor.line)}{survivor.description}")
    rate = suite.faults.overall
    more = rate.faults - rate.caught - sum(survivor.faults for survivor in survivors)
    if more > 0:
        click.echo(f"  and {f'{more:,} ' * rate.exact}more: raise --survivors to see them")
