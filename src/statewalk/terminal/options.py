"""Flags that several commands share, so that each has one name and one meaning."""

from collections.abc import Iterable
from typing import TypeVar

import click
from click.core import ParameterSource

from statewalk.terminal.values import PATH, Whole

_Value = TypeVar("_Value")

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

seed = click.option(
    "--seed",
    type=int,
    metavar="N",
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)

effort = click.option(
    "--effort",
    type=click.Choice(["low", "normal", "high"], case_sensitive=False),
    default="normal",
    show_default=True,
    help="How much work to spend on a better result.",
)

extra_states = click.option(
    "--extra-states",
    type=Whole(min=0),
    default=0,
    metavar="K",
    help="Also catch faulty systems with up to K more states than the model.",
)

reset_cost = click.option(
    "--reset-cost",
    type=Whole(min=0),
    default=0,
    metavar="STEPS",
    help="What one reset costs, in steps.",
)

start = click.option(
    "--start", metavar="NAME", help="The state to start in, in place of the model's own."
)

product = click.option(
    "--product",
    type=PATH,
    metavar="FEATURES",
    help="For a model that reads features: those that are on, as A,B or as SAMPLE.csv:ROW.",
)


def pairs(ctx: click.Context, flag: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not of the form {flag.metavar}.", ctx, flag)
    return by_key(ctx, flag, (text.partition("=")[::2] for text in texts))


def by_key(
    ctx: click.Context, flag: click.Parameter, entries: Iterable[tuple[str, _Value]]
) -> dict[str, _Value]:
    values: dict[str, _Value] = {}
    for key, value in entries:
        if values.setdefault(key, value) != value:
            raise click.BadParameter(f"{key!r} is given two values.", ctx, flag)
    return values


def given(*names: str) -> dict[str, bool]:
    """Whether the user wrote each of these flags of the running command."""
    source = click.get_current_context().get_parameter_source
    return {name: source(name) is not ParameterSource.DEFAULT for name in names}


wire = click.option(
    "--wire",
    "wiring",
    multiple=True,
    metavar="CONTEXT_NAME=COMPONENT_NAME",
    callback=pairs,
    help="Two names for one message between context and component. Repeat it for more.",
)
