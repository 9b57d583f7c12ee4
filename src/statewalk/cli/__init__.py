"""The command line: finds a command by its file name, and turns errors into exit statuses."""

import atexit
import gc
import logging
import pkgutil
from importlib import import_module
from typing import Any

import click

from statewalk.cli import commands
from statewalk.cli.output import WRONG_INPUT
from statewalk.model.errors import StatewalkError, did_you_mean


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = self.list_commands(ctx)
        if cmd_name in known:
            command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
            return command
        if not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}. {did_you_mean(cmd_name, known)}")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StatewalkError as error:
            click.echo(f"{click.style('error:', fg='red', bold=True)} {error}", err=True)
            ctx.exit(WRONG_INPUT)


class _StatusLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="statewalk")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Write the fewest tests that give a stated guarantee, and run them on the real system.

    Exit status: 0 fine, 1 a finding, 2 the input or the call is wrong.
    """
    # Imports make many lasting objects. Sweeping them, above all at exit, costs up to 0.2 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    log, handler = logging.getLogger("statewalk"), _StatusLines()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    ctx.call_on_close(lambda: log.removeHandler(handler))
