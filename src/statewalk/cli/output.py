"""How every command prints: results on standard output, messages on standard error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

FINDING = 1
WRONG_INPUT = 2


def print_json(result: Mapping[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"{click.style('note:', fg='yellow')} {note}", err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns of plain text: the first aligned left, the rest right."""
    lines = [header, *rows]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    for label, *cells in lines:
        aligned = (cell.rjust(width) for cell, width in zip(cells, others, strict=True))
        click.echo("  ".join([label.ljust(first), *aligned]).rstrip())
