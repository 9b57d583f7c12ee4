"""Showing a run: its faults and its verdict."""

import click

from statewalk.running.results import Replay, RunResult, fault_paragraphs, verdict_lines
from statewalk.terminal.output import print_json, print_notes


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
