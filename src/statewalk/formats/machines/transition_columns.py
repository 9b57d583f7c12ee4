"""Hands transitions that were read as columns, named by the model file's keys, to a builder."""

from collections.abc import Mapping

import numpy as np

from statewalk.formats.machines.labels import listed_names
from statewalk.formats.text.numbers import parse_number
from statewalk.model.arrays import Floats, Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location

DETAILS = ("id", "tags", "probability", "description")


def add_transitions(
    builder: ModelBuilder, columns: Mapping[str, Column], lines: Ints, file: str
) -> range:
    """A blank `from` is every state. Returns the transitions' numbers in the builder."""
    rules = builder.columns(
        columns["from"], columns["input"], columns["to"], columns["output"], lines
    )
    given = {key: columns[key].cells() for key in DETAILS if key in columns and columns[key].names}
    if (plain := _plain_probabilities(given.get("probability"))) is not None:
        builder.probability_column(rules, plain)
        del given["probability"]
    for rule, line, *cells in (
        zip(rules, lines.tolist(), *given.values(), strict=True) if given else ()
    ):
        add_details(builder, rule, dict(zip(given, cells, strict=True)), Location(file, line))
    return rules


def _plain_probabilities(cells: list[str] | None) -> Floats | None:
    """Unless some cell needs a closer look, being blank, wrong or written another way."""
    try:
        numbers = np.fromiter(map(float, cells or ()), np.float64)
    except ValueError:
        return None
    return numbers if cells and ((numbers >= 0) & (numbers <= 1)).all() else None


def add_details(
    builder: ModelBuilder, rule: int, cells: Mapping[str, str], where: Location
) -> None:
    """Give a transition the id, tags and probability that a file holds as text."""
    tags, probability = cells.get("tags"), cells.get("probability")
    builder.annotate(
        rule,
        id=cells.get("id"),
        tags=listed_names(tags) if tags else (),
        probability=parse_number(probability, "'probability'", where) if probability else None,
        description=cells.get("description", ""),
        line=where.line or 0,
    )
