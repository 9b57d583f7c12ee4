"""Hands transitions that were read as columns, named by the model file's keys, to a builder."""

from collections.abc import Mapping

from statewalk.formats.labels import names_in
from statewalk.formats.numbers import parse_number
from statewalk.model.arrays import Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location

DETAILS = ("id", "tags", "probability")


def add_transitions(
    builder: ModelBuilder, columns: Mapping[str, Column], lines: Ints, file: str
) -> None:
    """A blank `from` is every state."""
    rules = builder.columns(
        columns["from"], columns["input"], columns["to"], columns["output"], lines
    )
    given = {key: columns[key].cells() for key in DETAILS if key in columns and columns[key].names}
    for rule, line, *cells in (
        zip(rules, lines.tolist(), *given.values(), strict=True) if given else ()
    ):
        add_details(builder, rule, dict(zip(given, cells, strict=True)), Location(file, line))


def add_details(
    builder: ModelBuilder, rule: int, cells: Mapping[str, str], where: Location
) -> None:
    """Give a transition the id, tags and probability that a file holds as text."""
    tags, probability = cells.get("tags"), cells.get("probability")
    builder.annotate(
        rule,
        id=cells.get("id"),
        tags=names_in(tags) if tags else (),
        probability=parse_number(probability, "'probability'", where) if probability else None,
        line=where.line or 0,
    )
