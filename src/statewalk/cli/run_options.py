"""Flags of the commands that reach a system under test, or report on one."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from statewalk.terminal.options import pairs
from statewalk.terminal.values import PATH, Seconds, Whole

_Command = TypeVar("_Command", bound=Callable[..., Any])


_OPTIONS = [
    click.option(
        "--adapter",
        type=PATH,
        metavar="SPEC",
        help="file.py:Name, module:Name, or the folder of an AltWalker test package.",
    ),
    click.option(
        "--adapter-arg",
        "adapter_args",
        metavar="KEY=VALUE",
        multiple=True,
        callback=pairs,
        help="An argument for the adapter's constructor. Repeat it for more.",
    ),
    click.option(
        "--command",
        type=PATH,
        metavar="CMD",
        help="In place of an adapter: a program that exchanges JSON lines. It runs with no shell.",
    ),
    click.option(
        "--timeout",
        type=Seconds(),
        metavar="SECONDS",
        help="The limit for one step.  [default: 10]",
    ),
    click.option(
        "--reset-timeout",
        type=Seconds(),
        metavar="SECONDS",
        help="The limit for starting or resetting.  [default: 3 time-outs, at least 10]",
    ),
    click.option(
        "--show-output", is_flag=True, help="Pass on what the system prints, to standard error."
    ),
]


_ONLINE_OPTIONS = [
    click.option(
        "--online", is_flag=True, help="Walk the model live, choosing each step after the last."
    ),
    click.option(
        "--steps",
        type=Whole(min=1),
        metavar="N",
        help="Go on past the suite, for N steps in all.  [default: 2000 for a model with data; "
        "1000 with --online]",
    ),
    click.option(
        "--seconds", type=Seconds(), metavar="N", help="Go on past the suite, for N seconds in all."
    ),
    click.option(
        "--max-reruns",
        type=Whole(min=0),
        metavar="N",
        help="Run at most N variants to shrink failures.  [default: 2000, within 30 s]",
    ),
    click.option(
        "--save-failures",
        type=PATH,
        metavar="PATH",
        help="With --online: the .jsonl file or the folder for shrunk failures.  [default: .]",
    ),
]


def system_options(command: _Command) -> _Command:
    return _with(_OPTIONS, command)


def online_options(command: _Command) -> _Command:
    return _with(_ONLINE_OPTIONS, command)


def _with(options: list[Any], command: _Command) -> _Command:
    for option in reversed(options):
        command = option(command)
    return command


min_coverage = click.option(
    "--min-coverage",
    metavar="PERCENT",
    help="Fail unless passing tests take this share of the model's transitions, such as 90%.",
)

junit = click.option(
    "--junit", type=PATH, metavar="FILE", help="Write JUnit XML, a case for each test."
)
