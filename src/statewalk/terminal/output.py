"""How every command prints: results on standard output, messages on standard error."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from textwrap import indent
from typing import Any, Protocol, TypeVar

import click

from statewalk.model.json_values import json_encoder

FINDING = 1
WRONG_INPUT = 2
INTERRUPTED = 130


class _HasJson(Protocol):
    def as_json(self) -> Mapping[str, Any]: ...


_Result = TypeVar("_Result", bound=_HasJson)


def print_json(result: Mapping[str, Any]) -> None:
    click.echo(json_encoder(indent=2)(result))


def print_result(result: _Result, view: Callable[[_Result], None], *, as_json: bool) -> None:
    if as_json:
        print_json(result.as_json())
    else:
        view(result)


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


def print_list(title: str, entries: Sequence[object], *, most: int = 10) -> None:
    """A paragraph of indented entries, or nothing if there are none."""
    if entries:
        click.echo(f"\n{title} ({len(entries):,}):")
    for entry in entries[:most]:
        click.echo(indent(str(entry), "  "))
    print_left_out(len(entries) - most)


def print_left_out(count: int) -> None:
    if count > 0:
        click.echo(f"  ... and {count:,} more; --json lists them all.")
