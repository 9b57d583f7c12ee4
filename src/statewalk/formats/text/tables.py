"""CSV as people save it from a spreadsheet, and CSV that is safe to open in one."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from statewalk.formats.files import PathLike, read_text, replacing
from statewalk.model.arrays import Ints
from statewalk.model.columns import BLANK, Column, Numbering
from statewalk.model.errors import FileError, LimitError, Location, did_you_mean
from statewalk.model.words import listed

MAX_CELLS_LEFT_OUT = 10_000_000

_SEPARATORS = ",;\t|"
ROWS_SEARCHED_FOR_HEADER = 50
_ROWS_AT_A_TIME = 512
_NO_ROWS: tuple[list[str], ...] = [], ["```"]  # an empty line, or the end of a Markdown block
# A spreadsheet would run these as formulas. An apostrophe in front keeps them text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class CsvTable:
    """The rows under a header, without empty ones. Cells are trimmed; empty ones are blank."""

    file: str
    header: tuple[str, ...]
    """Names that were asked for, in the caller's spelling; others as they are written."""
    header_line: int
    columns: tuple[Column, ...]
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.header

    def column(self, name: str) -> Column:
        """A column by name; all blank if the table has none of that name."""
        if name in self.header:
            return self.columns[self.header.index(name)]
        return Column([], np.full(len(self), BLANK, np.int32))

    def filled(self, name: str) -> Column:
        """A column that must have a value in every row."""
        column = self.column(name)
        for row in np.flatnonzero(column.codes == BLANK)[:1]:
            raise FileError(f"the row has no {name!r}", where=self.where(int(row)))
        return column

    def take(self, rows: np.ndarray) -> "CsvTable":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(column.cells() for column in self.columns), strict=True)

    def where(self, row: int) -> Location:
        return Location(self.file, int(self.lines[row]))


def read_table(
    path: PathLike,
    *,
    required: Sequence[str] = (),
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> CsvTable:
    """Read a table with any usual separator, and perhaps titles above its header.

    The header is the row with most of the names asked for, whatever their letter case,
    spaces and underscores; with none asked for, it is the first full row. `aliases` maps
    other spellings to those names.
    """
    text, file = read_text(path), os.fspath(path)
    return parse_table(text, file, required=required, optional=optional, aliases=aliases)


def parse_table(
    text: str,
    file: str,
    *,
    required: Sequence[str] = (),
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> CsvTable:
    found, header = _named_header(text, (*required, *optional), aliases or {})
    _check_header(header, required, Location(file, found.line))
    columns, lines = _read_body(text, found, file)
    named = [index for index, name in enumerate(header) if name]
    # A first column with no heading numbers the rows, but cells in a later one have slipped.
    for index, column in enumerate(columns):
        if index and not header[index] and (column.codes != BLANK).any():
            raise FileError(
                f"the cell {column.names[0]!r} is under no heading",
                where=Location(file, int(lines[np.argmax(column.codes != BLANK)])),
                hint="Name the column, or put double quotes around a cell that has the separator.",
            )
    names, kept = tuple(header[i] for i in named), tuple(columns[i] for i in named)
    return CsvTable(file, names, found.line, kept, lines)


def read_headings(path: PathLike, names: Collection[str], aliases: Mapping[str, str]) -> list[str]:
    """The header that `read_table` would find, whatever is under it."""
    return _named_header(read_text(path), names, aliases)[1]


def _named_header(
    text: str, names: Collection[str], aliases: Mapping[str, str]
) -> tuple["_Header", list[str]]:
    spellings = {name: name for name in names}
    known = {heading_key(each): name for each, name in ({**aliases} | spellings).items()}
    known |= spellings  # exact spellings, for names that differ only in case
    found = _find_header(text, known)
    return found, [_known_as(cell, known) or _cell(cell) or "" for cell in found.cells]


class Row(NamedTuple):
    line: int
    cells: list[str]


def parse_rows(text: str, file: str) -> list[Row]:
    """For a table of no set form: the rows that are not empty, up to their last filled cells."""
    reader, rows = _reader(text, _find_header(text, {}).separator), []
    try:
        for written in reader:
            cells = [_cell(cell) or "" for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells not in _NO_ROWS:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise FileError(f"not valid CSV: {error}", where=Location(file, reader.line_num)) from None
    return rows


class _Header(NamedTuple):
    separator: str
    line: int
    cells: list[str]


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _find_header(text: str, known: Mapping[str, str]) -> _Header:
    best, best_score = _Header(",", 1, []), (0, 0)
    for separator in _SEPARATORS:
        reader = _reader(text[: 2**20], separator)
        try:
            rows = [(reader.line_num, row) for row in islice(reader, ROWS_SEARCHED_FOR_HEADER)]
        except csv.Error:
            continue
        for line, row in rows:
            matches = len({_known_as(cell, known) for cell in row} - {None})
            agreeing = sum(len(other) == len(row) for _, other in rows) if len(row) > 1 else 1
            score = matches, (len(row) if matches else sum(map(bool, row)) * agreeing)
            if score > best_score:
                best, best_score = _Header(separator, line, row), score
    return best


def _check_header(header: list[str], required: Sequence[str], where: Location) -> None:
    if missing := [name for name in required if name not in header]:
        others = [name for name in header if name and name not in required]
        close = did_you_mean(missing[0], others, most_listed=0)
        raise FileError(
            f"the header has no column {missing[0]!r}",
            where=where,
            hint=f"It needs the columns {listed(required)}."
            + close.replace("Did you mean", " Is it misspelt as"),
        )
    seen = set()
    for name in filter(None, header):
        if name in seen:
            raise FileError(f"the header has the column {name!r} twice", where=where)
        seen.add(name)


def _read_body(text: str, header: _Header, file: str) -> tuple[list[Column], Ints]:
    width = len(header.cells)
    numberings = [Numbering() for _ in range(width)]
    codes: list[list[int]] = [[] for _ in range(width)]
    lines: list[int] = []
    for rows in _batches(text, header, file, lines):
        for numbering, numbers, cells in zip(
            numberings, codes, zip(*rows, strict=True), strict=True
        ):
            numbers.extend(map(numbering.__getitem__, cells))
    columns = [
        Column(list(numbering), np.array(column, np.int32)).renamed(_cell)
        for numbering, column in zip(numberings, codes, strict=True)
    ]
    filled, headings = np.zeros(len(lines), np.bool_), np.ones(len(lines), np.bool_)
    for heading, column in zip(header.cells, columns, strict=True):
        filled |= column.codes != BLANK
        headings &= np.array([name == _cell(heading) for name in (*column.names, None)])[
            column.codes
        ]
    kept = filled & ~(headings & (width > 1))  # pasted-together tables repeat their header
    trimmed = [column.take(kept) for column in columns]
    return trimmed, np.array(lines, np.int32)[kept]


def _batches(text: str, header: _Header, file: str, lines: list[int]) -> Iterator[list[list[str]]]:
    """The rows under the header, all as wide as it is. Their line numbers go into `lines`."""
    # The mark at the end comes out as a row of its own unless a quote was left open.
    reader, width = _reader(text + "\n\0", header.separator), len(header.cells)
    rows: list[list[str]] = []
    line, short_lines, left_out = 1, [], 0
    try:
        for row in reader:
            if row and row[-1].endswith("\0"):
                if row != ["\0"]:
                    raise FileError("a quote is never closed", where=Location(file, line))
            elif line > header.line and row not in _NO_ROWS:
                if len(row) < width:
                    short_lines.append(line)
                    if (left_out := left_out + width - len(row)) > MAX_CELLS_LEFT_OUT:
                        raise _too_ragged(width, Location(file, line))
                if len(row) != width:
                    row = _fitted(row, width, file, line)
                rows.append(row)
                lines.append(line)
                if len(rows) == _ROWS_AT_A_TIME:
                    yield rows
                    rows = []
            line = reader.line_num + 1
    except csv.Error as error:
        hint = "Check for a quote that is never closed."
        raise FileError(f"not valid CSV: {error}", where=Location(file, line), hint=hint) from None
    if len(lines) > 1 and short_lines == lines[-1:] and not text.endswith("\n"):
        raise FileError(
            "the file ends in the middle of a row",
            where=Location(file, lines[-1]),
            hint="Check that it is whole. If it is, end the row with a line break.",
        )
    if rows:
        yield rows


def _too_ragged(width: int, where: Location) -> LimitError:
    return LimitError(
        f"the cells that short rows leave out are past the limit of {MAX_CELLS_LEFT_OUT:,}",
        where=where,
        hint=f"The header has {width:,} columns. Check that the rows have its separator.",
    )


def _fitted(row: list[str], width: int, file: str, line: int) -> list[str]:
    if any(cell.strip() for cell in row[width:]):
        raise FileError(
            f"the row has {len(row)} cells, but the header has {width}",
            where=Location(file, line),
            hint="Put double quotes around a cell that has the separator in it.",
        )
    return row[:width] + [""] * (width - len(row))


def _cell(written: str) -> str | None:
    text = written.strip()
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text or None


def _known_as(cell: str, known: Mapping[str, str]) -> str | None:
    text = _cell(cell) or ""
    return known.get(text) or known.get(heading_key(text))


def heading_key(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def uncorrected(name: str) -> str:
    """The same for names that differ only as a spreadsheet corrects text."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text in a spreadsheet. Numbers are written as they are."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_kept_as_text, row) for row in rows)
    return text.getvalue()


def _kept_as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Stream rows into a CSV file, which appears whole or not at all."""
    remaining = chain([header], rows)
    with replacing(path) as stream:
        while text := csv_text(islice(remaining, _ROWS_AT_A_TIME)):
            stream.write(text.encode())
