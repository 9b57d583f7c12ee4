"""What the `usage` commands print."""

import math
from itertools import islice
from typing import TYPE_CHECKING

import click
import numpy as np

from statewalk.model.words import counted, listed
from statewalk.terminal.output import print_left_out, print_table

if TYPE_CHECKING:
    from statewalk.analyses.usage.api.analyze import UsageAnalysis
    from statewalk.analyses.usage.api.fit import UsageFit
    from statewalk.analyses.usage.api.reliability import Reliability, Target

_ROWS_SHOWN = 20
_FINDINGS_SHOWN = 10
_ARCS_SHOWN = 5


def print_fit(result: "UsageFit", output: str | None) -> None:
    sources = []
    if result.experts:
        sources.append(f"the constraints of {listed(result.experts)}")
    if result.cases:
        sources.append(f"{counted(result.events, 'event')} in {counted(result.cases, 'case')}")
    count = result.model.transition_count
    fitted = f"Fitted {counted(count, 'probability', 'probabilities')}"
    fitted += f" to {' and to '.join(sources)}" * bool(sources)
    click.secho(f"{fitted}, and wrote {output}." if output else f"{fitted}.", bold=True)
    if result.experts and not result.departures:
        click.echo("Every constraint is met.")
    _print_findings(
        f"These constraints gave way to {'the log' if result.cases else 'other experts'}:",
        [f"{each.where}: {each.text} ({expert})" for expert, each in result.departures],
    )
    _print_findings(
        "The model does not allow these events:",
        [
            f"{where}: {event!r} {counted(times, 'time')}, "
            + (
                f"in state {state!r}; the rest of such a case is left out"
                if state
                else "passed over"
            )
            for event, state, times, where in result.refused
        ],
    )
    if result.unfinished:
        click.echo(f"Cases that stop short of a final state: {result.unfinished:,}.")
    if not output:
        click.echo()
        rows = islice(result.probabilities.items(), _ROWS_SHOWN)
        print_table(["transition", "probability"], ([name, f"{p:.4g}"] for name, p in rows))
        print_left_out(count - _ROWS_SHOWN)
        click.echo("\nSave the model with -o MODEL.yaml.")


def print_analysis(result: "UsageAnalysis") -> None:
    click.secho(
        f"A use takes {result.expected_length:,.2f} steps on average "
        f"(standard deviation {math.sqrt(result.length_variance):,.2f}).",
        bold=True,
    )
    click.echo(
        f"Entropy: {result.trajectory_entropy:,.2f} bits a use (trajectory), "
        f"{result.source_entropy:.2f} bits a visit (source).\n"
    )
    chance = "chance per use" if result.exact else "chance (estimated)"
    states, arcs = result.states, result.arcs
    for heading, name, shares, figures in (
        (["state", "occupancy"], result.model.states.__getitem__, states.occupancy, states),
        (["transition", "probability"], result.model.transition_id, arcs.probability, arcs),
    ):
        busiest = np.argsort(-figures.visits.round(12), kind="stable")[:_ROWS_SHOWN].tolist()
        columns = shares, figures.visits, figures.chance
        rows = ([name(row), *(f"{column[row]:#.4g}" for column in columns)] for row in busiest)
        print_table([*heading, "visits per use", chance], rows)
        print_left_out(len(shares) - _ROWS_SHOWN)
        if figures is states:
            click.echo()


def print_reliability(result: "Reliability") -> None:
    level = f"{100 * result.confidence:g}%"

    def between(ends: tuple[float, float]) -> str:
        return " to ".join(f"{end:.{result.digits}f}" for end in ends)

    click.secho(
        f"Single-use reliability: {result.reliability:.{result.digits}f} "
        f"({level} credible interval {between(result.interval)}).",
        bold=True,
    )
    evidence = f"It rests on {counted(result.tests, 'test')}, of which {result.failed:,} failed."
    if not result.independent and result.distinct_tests < result.tests:
        evidence += (
            f" Only {result.distinct_tests:,} differ, and repeats say nothing of other uses."
        )
    click.echo(evidence)
    if result.sample_interval:
        click.echo(f"As random uses, with no prior, they give {between(result.sample_interval)}.")
    click.echo(
        f"Tested exactly: {100 * result.passed_share:.4g}% of use passed, "
        f"{100 * result.failed_share:.4g}% failed.\n"
    )
    print_table(
        ["limiting transition", "share of risk", "passes", "failures"],
        (
            [arc, f"{share:.1%}", f"{passes:,}", f"{failures:,}"]
            for arc, share, passes, failures in result.limiting[:_ARCS_SHOWN]
        ),
    )
    click.echo(f"\nKullback discriminant: {_discriminant(result)}.")
    if result.goodness and result.goodness.gfi is not None:
        click.echo(f"GFI against observed use: {result.goodness.gfi:.4f} (1 is a perfect match).")
    elif result.goodness:
        click.echo("GFI is undefined: the baseline already matches observed use.")
    if result.target:
        click.echo(_about_target(result.target, level))


def _about_target(target: "Target", level: str) -> str:
    name = f"The target {target.reliability}"
    if target.further_tests == 0:
        return f"{name} is met with {level} confidence."
    if target.further_tests is None:
        return (
            f"{name} is out of reach until the failures are fixed. Then "
            f"{counted(target.fresh_tests, 'random use')} without a failure would show it."
        )
    return (
        f"{name} is not met with {level} confidence. That takes "
        f"{counted(target.further_tests, 'more random use')} without a failure: run with "
        f"`--method sample --tests {target.further_tests} --seed {target.seed}` and a new results "
        f"file, and name that here too. A new run on its own takes {target.fresh_tests:,}."
    )


def _discriminant(result: "Reliability") -> str:
    if result.discriminant is None:
        count = result.untested_arcs
        untested = counted(count, "transition") if count else "an ending"
        return f"infinite, as no test took {untested} that uses take"
    text, halfway = f"{result.discriminant:.2g} bits", result.curve[(len(result.curve) - 1) // 2]
    if halfway.discriminant is not None:
        text += f", and {halfway.discriminant:.2g} halfway"
    return f"{text}. Near 0, the tests are spread as use is"


def _print_findings(heading: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n  ".join([heading, *lines[:_FINDINGS_SHOWN]]))
        print_left_out(len(lines) - _FINDINGS_SHOWN)
