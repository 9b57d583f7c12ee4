"""Samples of products as CSV, and the ways of naming one product."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from statewalk.formats.files import PathLike, read_text, replacing
from statewalk.formats.text.numbers import flag_word
from statewalk.formats.text.tables import CsvTable, csv_text, read_table
from statewalk.formats.text.xml_tree import parse_xml
from statewalk.model.arrays import Flags
from statewalk.model.errors import FileError, Location, OptionError
from statewalk.model.product import Product
from statewalk.model.words import counted

_ON = {"1", "true", "yes", "y", "on", "x", "✓", "+"}
_OFF = {"0", "false", "no", "n", "off", "-"}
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
    """A sample can have half a billion cells, which are too many to format one by one."""
    line = np.frombuffer(csv_text([[0] * len(features)]).encode(), dtype=np.uint8).copy()
    with replacing(path) as stream:
        stream.write(csv_text([features]).encode())
        for row in rows:
            line[::2] = np.where(row, ord("1"), ord("0"))
            stream.write(line.tobytes())


def read_sample(path: PathLike, known: Sequence[str] = ()) -> SampleFile:
    """`known` features help to find the header, and are matched whatever their letter case."""
    table = read_table(path, optional=known)
    features = [name for name in table.header if name in known or not _is_remark(table, name)]
    # Among crosses an empty cell is off. Among zeros it may as well have been forgotten.
    has_zeros = any(_words(table, name) & _OFF for name in features)
    cells = np.zeros((len(table), len(features)), dtype=np.bool_)
    for place, name in enumerate(features):
        cells[:, place] = _flags(table, name, blank="" if has_zeros else "0")
    places = [table.where(row) for row in range(len(table))]
    return SampleFile(features, Location(table.file, table.header_line), cells, places)


def _words(table: CsvTable, name: str) -> set[str]:
    return set(map(flag_word, table.column(name).names))


def _is_remark(table: CsvTable, name: str) -> bool:
    """Whether a column holds text, or numbers the rows as FeatureIDE does."""
    words = _words(table, name)
    if name == table.header[0] and name.casefold() in _LABELS:
        return words != {"1"}  # a root of such a name is always on
    return bool(words) and words.isdisjoint(_ON | _OFF)


def _flags(table: CsvTable, name: str, blank: str) -> Flags:
    column = table.column(name)
    words = map(flag_word, column.names)
    meanings = [1 if word in _ON else 0 if word in _OFF else -1 for word in (*words, blank)]
    flags = np.array(meanings)[column.codes]
    for row in np.flatnonzero(flags < 0)[:1].tolist():
        cell = column.cells()[row]
        raise FileError(
            f"{name!r} must be 1 or 0, not {cell!r}" if cell else f"{name!r} is empty",
            where=table.where(row),
        )
    return flags > 0


class FeatureSelection(NamedTuple):
    on: list[tuple[str, Location]]
    decided: list[str] | None = None
    """Every feature that is said to be on or off, if those that are off were listed too."""


def read_selection(product: PathLike | Iterable[str], known: Sequence[str]) -> FeatureSelection:
    """A product given as names, as a mapping to on or off, or in text."""
    if isinstance(product, str | os.PathLike):
        return _from_text(os.fspath(product), known)
    if isinstance(product, Mapping):
        return FeatureSelection(
            [(name, Location()) for name in product if product[name]], list(product)
        )
    decided = list(product.known) if isinstance(product, Product) else None
    return FeatureSelection([(name, Location()) for name in product], decided)


def _from_text(text: str, known: Sequence[str]) -> FeatureSelection:
    """`A,B`, `sample.csv:3` or a configuration file."""
    if text in known:
        return FeatureSelection([(text, Location())])
    if match := _ROW_OF_SAMPLE.fullmatch(text):
        sample = read_sample(match[1], known)
        row = int(match[2] or len(sample.cells) == 1) - 1
        if not 0 <= row < len(sample.cells):
            raise OptionError(
                f"choose one of the sample's {counted(len(sample.cells), 'product')}",
                where=Location(match[1]),
                hint=f"Write {match[1]}:1 for the first.",
            )
        return FeatureSelection(
            [(name, sample.header) for name in sample.product(row)], sample.features
        )
    if text.casefold().endswith(".xml"):
        return FeatureSelection(selected_features(read_text(text), text))
    if text.casefold().endswith((".config", ".txt")):
        lines = enumerate((line.strip().strip('"') for line in read_text(text).split("\n")), 1)
        return FeatureSelection([(name, Location(text, line)) for line, name in lines if name])
    names = next(csv.reader([text.replace("\n", ",")], skipinitialspace=True))
    return FeatureSelection([(name.strip(), Location()) for name in names if name.strip()])


def selected_features(text: str, file: str) -> list[tuple[str, Location]]:
    """The features that a configuration file selects."""
    document = parse_xml(text, file)
    if document.tag != "configuration":
        raise FileError("this is not a FeatureIDE configuration", where=Location(file))
    return [
        (feature.attributes.get("name", ""), Location(file, feature.line))
        for feature in document.named("feature")
        if "selected" in (feature.attributes.get("manual"), feature.attributes.get("automatic"))
    ]
