"""Flags that say which suite to make. `generate` and `run` share them."""

import click

from statewalk.cli.values import PATH, Whole, suggesting
from statewalk.model.words import listed

METHODS = {
    "Complete": ("complete", "w", "wp", "hsi", "h", "spyh"),
    "Covering": ("tour", "states", "cover", "mbfs"),
    "Under a budget": ("greedy", "genetic", "random"),
    "By use": ("usage", "sample", "usage-random", "usage-even"),
}
GOALS = "transitions", "states", "pairs", "requirements", "def-use", "boundaries"
FAULT_MODELS = (
    *("explicit", "black-box", "chaos", "fault-function"),
    *("approximation", "approximation-universal", "local"),
)

method = click.option(
    "--method",
    metavar="NAME",
    shell_complete=suggesting(*(name for names in METHODS.values() for name in names)),
    help=" ".join(f"{purpose}: {', '.join(names)}." for purpose, names in METHODS.items()),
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
    shell_complete=suggesting(*GOALS),
    help=f"What to cover, of {listed(GOALS)}. Join several with commas.",
)

to = click.option(
    "--to", metavar="GOAL", help="The shortest test that reaches a state, transition or condition."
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

tests = click.option("--tests", type=Whole(min=1), metavar="N", help="usage: how many tests.")
