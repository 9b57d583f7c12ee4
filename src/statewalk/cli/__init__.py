"""The command line: its commands, and how errors become exit statuses."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TextIO

import click

from statewalk.cli.command_table import NAMES, SECTIONS, command_named
from statewalk.model.errors import FileError, Location, OptionError, StatewalkError, did_you_mean
from statewalk.terminal.output import INTERRUPTED, WRONG_INPUT, print_json
from statewalk.terminal.progress import showing_progress
from statewalk.terminal.sections import write_sections

_SECONDS_TO_LEAVE_A_FINALISER = 0.01
_WANTS_JSON = "statewalk.wants_json"


@contextmanager
def _errors_reported(ctx: click.Context) -> Iterator[None]:
    """One style for every refusal, click's own too: the cause, then the remedy."""
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()  # at exit it would be too late to say that this failed
    except KeyboardInterrupt:
        _end_interrupted()
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        cause = error.format_message().strip().removesuffix(".")
        hint = f"See `{error.ctx.command_path if error.ctx else 'statewalk'} --help`."
        _refuse(ctx, OptionError(f"{cause[:1].lower()}{cause[1:]}", hint=hint))
    except StatewalkError as error:
        _refuse(ctx, error)
    except OSError as error:
        if error.errno in (None, errno.EPIPE):  # click ends quietly when the reader has gone
            raise
        _refuse(ctx, _as_file_error(error))


def _end_interrupted() -> NoReturn:
    from statewalk.algorithms.threads import still_working

    click.echo("\nInterrupted.", err=True)
    # Registered last, it runs first: Python would wait for a compiled loop to finish.
    atexit.register(lambda: still_working() and os._exit(INTERRUPTED))
    raise click.exceptions.Exit(INTERRUPTED)


def _repeat_lost_ctrl_c(lost: Any) -> None:
    """Python drops an exception that is raised in a finaliser, such as a solver's."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(_SECONDS_TO_LEAVE_A_FINALISER, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def _as_file_error(error: OSError) -> FileError:
    """Files that the user names have errors of their own, so this is one of the others."""
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return FileError(str(error.strerror), where=Location(str(error.filename or "")))
    return FileError(
        f"cannot write to standard output or a temporary file: {error.strerror}",
        hint="Free some space, or name another folder for temporary files in TMPDIR.",
    )


def _refuse(ctx: click.Context, error: StatewalkError) -> NoReturn:
    with _unless_full(sys.stderr):
        click.echo(f"{click.style('error:', fg='red', bold=True)} {error}", err=True)
    with _unless_full(sys.stdout):
        if ctx.meta[_WANTS_JSON]:
            place = error.where.as_json()
            found = error.result.as_json() if hasattr(error, "result") else {}
            print_json(found | {"error": {"message": error.message, **place, "hint": error.hint}})
    raise click.exceptions.Exit(WRONG_INPUT)


@contextmanager
def _unless_full(stream: TextIO | None) -> Iterator[None]:
    """Drop what the stream cannot take, or Python would try again at exit and change the status."""
    try:
        yield
        if stream:
            stream.flush()
    except OSError:
        with suppress(OSError):
            if stream:
                stream.close()


def _refuse_repeats(parent: click.Context, args: list[str]) -> None:
    """Of a flag that takes one value, click would keep the last and drop the others."""
    group = parent.command
    command = isinstance(group, click.Group) and args and group.get_command(parent, args[0])
    if not command:
        return
    ctx = click.Context(command, parent, args[0], resilient_parsing=True)
    _, rest, given = command.make_parser(ctx).parse_args(args[1:])
    for flag, times in Counter(given).items():
        if times > 1 and isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag):
            ctx.fail(f"{flag.opts[-1]} is given {times} times, but takes one value.")
    _refuse_repeats(ctx, rest)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_named(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            name: (name, command.get_short_help_str(limit=200))
            for name in NAMES
            if (command := command_named(name))
        }
        write_sections(formatter, SECTIONS, rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if not ctx.resilient_parsing:
            if name not in NAMES:
                ctx.fail(f"No such command {name!r}. {did_you_mean(name, NAMES)}")
            _refuse_repeats(ctx, args)
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_WANTS_JSON] = "--json" in args  # a wrong call may never be parsed that far
        with _errors_reported(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_reported(ctx), showing_progress():
            return super().invoke(ctx)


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

    Exit status: 0 fine, 1 a finding, 2 the input or the call is wrong, 130 Ctrl-C.
    """
    # Imports make many lasting objects. Sweeping them, above all at exit, costs up to 0.2 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    hook, sys.unraisablehook = sys.unraisablehook, _repeat_lost_ctrl_c
    ctx.call_on_close(lambda: setattr(sys, "unraisablehook", hook))
