"""Showing a run: its progress, its faults and its verdict."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

import click

from statewalk.running.results import Progress, Replay, RunResult, fault_paragraphs, verdict_lines
from statewalk.terminal.output import print_json, print_notes

_SECONDS_BETWEEN_LOG_LINES = 30


def show_result(result: RunResult, replay: Replay, *, as_json: bool) -> None:
    print_notes(result.notes)
    if as_json:
        print_json(result.as_json())
        return
    for paragraph in fault_paragraphs(result, replay):
        heading, newline, body = paragraph.partition("\n")
        click.echo(f"{click.style(heading, fg='red', bold=True)}{newline}{body}\n")
    verdict, *details = verdict_lines(result)
    click.secho(verdict, fg="green" if result.ok else "red", bold=True)
    for line in details:
        click.echo(line)


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal; elsewhere, as in a CI log, a line now and then."""
    if not sys.stderr.isatty():
        yield _LogLines()
        return
    from rich import console, progress

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[unit]},"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left  [red]{task.description}"),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:

        def update(now: Progress) -> None:
            if not bar.task_ids:
                bar.add_task("", total=now.total, completed=now.done, unit=now.unit)
            failing = f"{now.failing:,} failing" if now.failing else ""
            bar.update(bar.task_ids[0], completed=now.done + now.part, description=failing)

        yield update


class _LogLines:
    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._last_line = monotonic()

    def __call__(self, progress: Progress) -> None:
        now, done = monotonic(), progress.done + progress.part
        started, done_then = self._first = self._first or (now, done)
        if now - self._last_line >= _SECONDS_BETWEEN_LOG_LINES and done > done_then:
            self._last_line = now
            left = (now - started) / (done - done_then) * (progress.total - done)
            click.echo(
                f"{progress.done:,} of {progress.total:,} {progress.unit} "
                f"({done / progress.total:.0%}), "
                f"{progress.failing:,} failing, {timedelta(seconds=round(left))} left",
                err=True,
            )
