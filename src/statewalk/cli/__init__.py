"""The command line: finds a command by its file name, and turns errors into exit statuses."""

import atexit
import gc
import io
import logging
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from statewalk.cli import commands
from statewalk.cli.output import WRONG_INPUT, print_json
from statewalk.model.errors import OptionError, StatewalkError, did_you_mean

_WANTS_JSON = "statewalk.wants_json"


@contextmanager
def _errors_reported(ctx: click.Context) -> Iterator[None]:
    """One style for every refusal, click's own too: the cause, then the remedy."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        cause = error.format_message().strip().removesuffix(".")
        hint = f"See `{error.ctx.command_path if error.ctx else 'statewalk'} --help`."
        _refuse(ctx, OptionError(f"{cause[:1].lower()}{cause[1:]}", hint=hint))
    except StatewalkError as error:
        _refuse(ctx, error)


def _refuse(ctx: click.Context, error: StatewalkError) -> NoReturn:
    click.echo(f"{click.style('error:', fg='red', bold=True)} {error}", err=True)
    if ctx.meta[_WANTS_JSON]:
        place = {"file": error.where.file, "line": error.where.line}
        print_json({"error": {"message": error.message, **place, "hint": error.hint}})
    raise click.exceptions.Exit(WRONG_INPUT)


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

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_WANTS_JSON] = "--json" in args  # a wrong call may never be parsed that far
        with _errors_reported(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_reported(ctx):
            return super().invoke(ctx)


class _StatusLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(
    "statewalk",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="statewalk")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Write the fewest tests that give a stated guarantee, and run them on the real system.

    To begin, run `statewalk init`.

    Exit status: 0 fine, 1 a finding, 2 the input or the call is wrong.
    """
    # Imports make many lasting objects. Sweeping them, above all at exit, costs up to 0.2 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("statewalk"), _StatusLines()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    ctx.call_on_close(lambda: log.removeHandler(handler))
