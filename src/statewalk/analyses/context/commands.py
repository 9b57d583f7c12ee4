"""`statewalk compose`."""

from typing import TYPE_CHECKING

import click

from statewalk.calls.options import refuse_without
from statewalk.model.words import counted, listed
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_json, print_list
from statewalk.terminal.values import PATH

if TYPE_CHECKING:
    from statewalk.analyses.context.api import Composition

_MOST_LISTED = 12


@click.command()
@click.argument("component", type=PATH)
@click.option(
    "--context",
    multiple=True,
    required=True,
    type=PATH,
    metavar="MODEL",
    help="A machine around the component. Repeat it for more.",
)
@options.wire
@click.option(
    "--equivalent-to",
    type=PATH,
    metavar="MODEL",
    help="Decide whether this component would look the same from outside.",
)
@click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write a model, in the format of the suffix."
)
@click.option(
    "--export",
    type=click.Choice(["composed", "context", "chaos", "approximation", "local"], False),
    help="Which model -o writes: the composed machine (the default), the context as one machine, "
    "the context around any component, the approximation of the component in context, or the "
    "loosest component that the context tolerates.",
)
@options.as_json
def command(
    component: str,
    context: tuple[str, ...],
    wiring: dict[str, str],
    equivalent_to: str | None,
    output: str | None,
    export: str | None,
    as_json: bool,
) -> None:
    """Join a component to its context, and see what the context hides.

    An output goes to the machine that has an input of the same name. It reports livelocks, the
    component's transitions that are never exercised, and the faults that the context tolerates.
    The exit status is 1 if there is a livelock, or if --equivalent-to finds a difference.
    """
    from statewalk.analyses.context.api import compose
    from statewalk.calls.convert import save
    from statewalk.calls.overwriting import MODEL, check_outputs

    refuse_without("-o FILE", export=export and not output)
    check_outputs({MODEL: output}, inputs=[component, *context, equivalent_to])
    result = compose(component, context, wiring=wiring, equivalent_to=equivalent_to)
    if output:
        save(result.export(export or "composed"), output)
    if as_json:
        print_json(result.as_json())
    else:
        if equivalent_to:
            _print_equivalence(result, equivalent_to)
        else:
            _print_composition(result)
        if output:
            click.echo(f"Wrote {output}.")
    if result.livelocks or result.difference:
        raise SystemExit(FINDING)


def _print_equivalence(result: "Composition", other: str) -> None:
    if difference := result.difference:
        click.echo(
            f"Not equivalent in this context: on {' '.join(difference.inputs)} the last answer is "
            f"{difference.expected}, but {difference.observed} with {other}."
        )
    else:
        click.echo(f"Equivalent in this context: no test from outside can tell {other} apart.")
    print_list("Livelocks", result.livelocks)


def _print_composition(result: "Composition") -> None:
    machine = result.machine
    click.echo(
        f"The composed machine has {counted(len(machine.states), 'state')} "
        f"({result.minimal_states:,} when minimal) and "
        f"{counted(len(result.livelocks), 'livelock') if result.livelocks else 'no livelock'}."
    )
    for label, names in (
        ("External inputs", machine.inputs),
        ("External outputs", machine.outputs),
        ("To the component", result.to_component),
        ("From the component", result.from_component),
    ):
        click.echo(f"{label}: {listed(names, most=_MOST_LISTED) or 'none'}")
    print_list("Livelocks", result.livelocks)
    print_list("Messages with no transition, which leave the input unspecified", result.unhandled)
    print_list("Transitions that the context never exercises", result.never_exercised)
    print_list("Other transitions with faults that it tolerates", result.tolerated or ())
    if result.tolerated == () and not result.never_exercised:
        proviso = "" if result.component.complete else ", if it fails on an input its state lacks"
        click.echo(f"\nEvery single fault of the component can be seen from outside{proviso}.")
    elif result.tolerated is None and not result.livelocks:
        click.echo("\nTolerated faults are undecided: there are too many faults to try.")
