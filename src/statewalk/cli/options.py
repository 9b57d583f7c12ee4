"""Flags that several commands share, so that each has one name and one meaning."""

import click

from statewalk.cli.values import PATH, Whole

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
    return dict(text.split("=", 1) for text in texts)


wire = click.option(
    "--wire",
    "wiring",
    multiple=True,
    metavar="CONTEXT_NAME=COMPONENT_NAME",
    callback=pairs,
    help="Two names for one message between context and component. Repeat it for more.",
)
