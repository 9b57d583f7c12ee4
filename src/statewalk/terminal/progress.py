"""Showing the stage that a command is in, and its status lines, on standard error."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from time import monotonic

import click

from statewalk.model.progress import Stage, on_idle, open_stages

_SECONDS_UNSHOWN = 2.0
_SECONDS_BETWEEN_REDRAWS = 0.2
_SECONDS_BETWEEN_LOG_LINES = 30.0
_SECONDS_TO_BE_NAMED = 0.3
"""Briefer stages would only flicker."""


@contextmanager
def showing_progress() -> Iterator[None]:
    """One line that a terminal redraws and then erases. A log gets a line now and then.

    It has a thread of its own, since the work may be deep in a compiled loop or a solver.
    """
    log, display = logging.getLogger("statewalk"), _Display()
    log.setLevel(logging.INFO)
    log.addHandler(display)
    on_idle.append(display.erase)
    threading.Thread(target=display.follow, name="statewalk progress", daemon=True).start()
    try:
        yield
    finally:
        display.end()
        on_idle.remove(display.erase)
        log.removeHandler(display)


class _Display(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._started, self._ended, self._writing = monotonic(), threading.Event(), threading.Lock()
        self._on_terminal = bool(sys.stderr) and sys.stderr.isatty()
        self._width_shown = 0

    def emit(self, record: logging.LogRecord) -> None:
        with self._writing:
            self._redraw("")
            click.echo(record.getMessage(), err=True)

    def follow(self) -> None:
        first, later = _SECONDS_UNSHOWN, _SECONDS_BETWEEN_REDRAWS
        if not self._on_terminal:
            first = later = _SECONDS_BETWEEN_LOG_LINES
        pause = first
        while not self._ended.wait(pause):
            pause = later
            with self._writing, suppress(OSError):
                if self._ended.is_set() or not (stages := open_stages.copy()):
                    continue
                line = _status(stages, self._started, monotonic())
                if self._on_terminal:  # a line that wraps could not be erased
                    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                    self._redraw(line[: columns - 1])
                else:
                    click.echo(line, err=True)

    def erase(self) -> None:
        with self._writing:
            self._redraw("")

    def end(self) -> None:
        self._ended.set()
        self.erase()

    def _redraw(self, line: str) -> None:
        if line or self._width_shown:
            with suppress(OSError):  # the terminal has gone, and the work need not go with it
                text = f"\r{line.ljust(self._width_shown)}" + ("" if line else "\r")
                click.echo(text, err=True, nl=False)
            self._width_shown = len(line)


def _status(stages: list[Stage], started: float, now: float) -> str:
    """Such as `[0:00:12] Running: 120 of 400 tests, 3 failing, 0:00:28 left`.

    It gives the outermost stage that counts its work, and then the innermost stage.
    """
    named = [each for each in stages if now - each.started >= _SECONDS_TO_BE_NAMED] or stages[:1]
    shown = next((each for each in named if each.unit), named[-1])
    line = f"[{_clock(now - started)}] {shown.name}"
    if shown.unit:
        out_of = "" if shown.total is None else f" of {shown.total:,}"
        line += f": {shown.done:,}{out_of} {shown.unit}" + f", {shown.remark}" * bool(shown.remark)
    if shown.expected_end is not None and shown.expected_end > now:
        line += f", {_clock(shown.expected_end - now)} left"
    return line if shown is named[-1] else f"{line} ({named[-1].name.lower()})"


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
