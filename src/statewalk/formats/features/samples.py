"""Samples of products as CSV, and the ways of naming one product."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statewalk.formats.features.featureide import selected_features
from statewalk.formats.files import PathLike, read_text
from statewalk.formats.tables import Table, read_table, write_table
from statewalk.model.arrays import Flags
from statewalk.model.errors import FileError, Location, OptionError
from statewalk.model.words import counted
from statewalk.products.feature_model import Product

_ON = ("1", "1.0", "true", "yes", "y", "on", "x", "+")
_OFF = ("0", "0.0", "false", "no", "n", "off", "-")
_LABELS = ("configuration", "product", "id", "row", "#")
_ROW_OF_SAMPLE = re.compile(r"(.+\.[ct]sv)(?::(\d{1,9}))?", re.IGNORECASE)


@dataclass(frozen=True)
class SampleFile:
    features: list[str]
    header: Location
    cells: Flags
    places: list[Location]

    def product(self, row: int) -> Product:
        on = (self.features[column] for column in np.flatnonzero(self.cells[row]))
        return Product.among(dict.fromkeys(self.features), on)


def write_sample(path: PathLike, features: Sequence[str], rows: Flags) -> None:
    write_table(path, features, (row.view(np.uint8).tolist() for row in rows))


def read_sample(path: PathLike, known: Sequence[str] = ()) -> SampleFile:
    """`known` features help to find the header, and are matched whatever their letter case."""
    table = read_table(path, optional=known)
    features = [name for name in table.header if name in known or not _is_label(table, name)]
    cells = np.zeros((len(table), len(features)), dtype=np.bool_)
    for place, name in enumerate(features):
        cells[:, place] = _flags(table, name)
    places = [table.where(row) for row in range(len(table))]
    return SampleFile(features, Location(table.file, table.header_line), cells, places)


def _is_label(table: Table, name: str) -> bool:
    """Whether this is a first column that numbers or names the rows, as FeatureIDE writes."""
    if name != table.header[0] or name.casefold() not in _LABELS:
        return False
    cells = table.column(name).cells()
    return cells != ["1"] * len(cells)  # a root of such a name is always on


def _flags(table: Table, name: str) -> Flags:
    column = table.column(name)
    words = [cell.casefold() for cell in column.names]
    # Beside crosses an empty cell is off. Beside zeros it may as well have been forgotten.
    blank = "" if set(words) & set(_OFF) else "0"
    meanings = [1 if word in _ON else 0 if word in _OFF else -1 for word in (*words, blank)]
    flags = np.array(meanings)[column.codes]
    for row in np.flatnonzero(flags < 0)[:1].tolist():
        raise FileError(
            f"{name!r} must be 1 or 0, not {column.cells()[row] or 'empty'!r}",
            where=table.where(row),
        )
    return flags > 0


def read_selection(
    text: PathLike, known: Sequence[str]
) -> tuple[list[tuple[str, Location]], list[str] | None]:
    """The features that `A,B`, `sample.csv:3` or a configuration file turns on.

    Second comes every feature that a sample has a column for.
    """
    text = os.fspath(text)
    if text in known:
        return [(text, Location())], None
    if match := _ROW_OF_SAMPLE.fullmatch(text):
        sample = read_sample(match[1], known)
        row = int(match[2] or len(sample.cells) == 1) - 1
        if not 0 <= row < len(sample.cells):
            raise OptionError(
                f"choose one of the sample's {counted(len(sample.cells), 'product')}",
                where=Location(match[1]),
                hint=f"Write {match[1]}:1 for the first.",
            )
        return [(name, sample.header) for name in sorted(sample.product(row))], sample.features
    if text.casefold().endswith(".xml"):
        return selected_features(read_text(text), text), None
    if text.casefold().endswith((".config", ".txt")):
        lines = enumerate((line.strip().strip('"') for line in read_text(text).split("\n")), 1)
        return [(name, Location(text, line)) for line, name in lines if name], None
    names = next(csv.reader([text.replace("\n", ",")], skipinitialspace=True))
    return [(name.strip(), Location()) for name in names if name.strip()], None
