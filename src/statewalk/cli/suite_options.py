"""Flags that say which suite to make. `generate` and `run` share them."""

import click

from statewalk.calls.request import FAULT_MODELS, GOALS, METHODS, Family
from statewalk.model.words import listed
from statewalk.terminal.values import PATH, Whole, suggesting

method = click.option(
    "--method",
    metavar="NAME",
    shell_complete=suggesting(*METHODS),
    help=" ".join(
        f"For {each.purpose}: {', '.join(each.methods)}." for each in Family if each.methods
    ),
)

no_reset = click.option(
    "--no-reset",
    "reset",
    flag_value=False,
    default=True,
    help="Make one long test: the system cannot be reset.",
)

cover = click.option(
    "--cover",
    metavar="GOALS",
    multiple=True,
    shell_complete=suggesting(*GOALS),
    help=f"What to cover, of {listed(GOALS)}. Join several with commas.",
)

to = click.option(
    "--to",
    metavar="GOAL",
    multiple=True,
    help="The shortest test that reaches a state, transition or condition. Repeat it to reach "
    "several. With --method tour or --cover: the state in which every test ends.",
)

budget = click.option(
    "--budget",
    type=Whole(min=1),
    metavar="STEPS",
    help="The strongest suite of at most this many steps, resets counted.",
)

context = click.option(
    "--context",
    type=PATH,
    multiple=True,
    metavar="MODEL",
    help="Test the model through this machine. Repeat it for more.",
)

fault_model = click.option(
    "--fault-model",
    metavar="NAME",
    shell_complete=suggesting(*FAULT_MODELS),
    help=f"With --context, which faults to catch: {', '.join(FAULT_MODELS)}.  [default: explicit]",
)

tests = click.option(
    "--tests",
    type=Whole(min=1),
    metavar="N",
    help="How many tests of a usage model, or walks of a GraphWalker diagram.",
)
