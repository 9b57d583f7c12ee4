"""Reads a table from an Excel workbook, as if its sheet had been saved as CSV."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any
from zipfile import ZipFile

from statewalk.formats.machines.csv.reader import read_csv_model
from statewalk.formats.text.tables import csv_text
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import (
    FileError,
    LimitError,
    Location,
    StatewalkError,
    did_you_mean,
    import_extra,
)
from statewalk.model.outputs import as_it_looks
from statewalk.model.words import listed

MAX_UNPACKED_BYTES = 32 * 2**20
MAX_CELLS = 1_000_000

_MERGED = re.compile(rb"<(?:\w+:)?(?:mergeCell|hyperlink)\s[^<>]*?\bref\s*=\s*[\"']([^\"']*)")


def read_workbook_model(file: str, which: str = "") -> ModelBuilder:
    """From the sheet named `which`, or else the only visible one that holds a table of states."""
    values, formulas = _opened(file)
    names = [each.title for each in values.worksheets if which or each.sheet_state == "visible"]
    if which:
        if not (named := [name for name in names if name.casefold() == which.casefold()]):
            hint = did_you_mean(which, names)
            raise FileError(f"there is no sheet {which!r}", where=Location(file), hint=hint)
        names = named
    if sum(values[name].max_row * values[name].max_column for name in names) > MAX_CELLS:
        raise _too_large(file)
    texts = {name: _as_csv(values[name], formulas[name], file) for name in names}
    texts = {name: text for name, text in texts.items() if text.strip(',"\n')}
    if not texts:
        raise FileError("the workbook is empty", where=Location(file))
    if len(texts) == 1:
        return read_csv_model(next(iter(texts.values())), file)
    models = {}
    for name, text in texts.items():
        with suppress(StatewalkError):
            models[name] = read_csv_model(text, file)
    if len(models) != 1:
        raise FileError(
            f"{len(models) or 'none'} of the sheets can be read as a model, and one must be chosen",
            where=Location(file),
            hint=f"Name it, as in {listed([f'{file}#{name}' for name in models or texts])}.",
        )
    ((name, builder),) = models.items()
    builder.note(f"The model is the sheet {name!r}. For another, put #NAME after the file's name.")
    return builder


def _opened(file: str) -> tuple[Any, Any]:
    """The workbook with the values that its formulas last had, and with the formulas."""
    openpyxl = import_extra("openpyxl", extra="excel")
    try:
        with ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                message = (
                    f"unpacked, the workbook is past the limit of {MAX_UNPACKED_BYTES >> 20} MB"
                )
                raise LimitError(message, where=Location(file), hint="Save the sheet as CSV.")
            # The library makes an object for each cell of these ranges.
            ranges = [x for part in archive.infolist() for x in _MERGED.findall(archive.read(part))]
        corners = (openpyxl.utils.range_boundaries(each.decode()) for each in ranges)
        if sum((x2 - x1 + 1) * (y2 - y1 + 1) for x1, y1, x2, y2 in corners) > MAX_CELLS:
            raise _too_large(file)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            return openpyxl.load_workbook(file, data_only=True), openpyxl.load_workbook(file)
    except StatewalkError:
        raise
    except Exception as error:  # a damaged file can make the library raise anything
        raise FileError(
            f"this is not a readable Excel workbook: {error}",
            where=Location(file),
            hint="Save it again as .xlsx, with no password, or as .csv.",
        ) from None


def _too_large(file: str) -> LimitError:
    message = f"the workbook is past the limit of {MAX_CELLS:,} cells"
    return LimitError(message, where=Location(file), hint="Save the sheet as CSV.")


def _as_csv(sheet: Any, formulas: Any, file: str) -> str:
    rows = [[_text(cell, formulas, file) for cell in row] for row in sheet.iter_rows()]
    for row, column, text in list(_merged_cells(sheet, rows)):
        rows[row][column] = text
    used = [column for column, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    return as_it_looks(csv_text([row[column] for column in used] for row in rows))


def _merged_cells(sheet: Any, rows: list[list[str]]) -> Iterator[tuple[int, int, str]]:
    """Each holds the text that is shown over it, unless that is a title alone in its row."""
    for merged in sheet.merged_cells.ranges:
        first = rows[merged.min_row - 1]
        if merged.min_row < merged.max_row or sum(map(bool, first)) > 1:
            for row, column in merged.cells:
                yield row - 1, column - 1, first[merged.min_col - 1]


def _text(cell: Any, formulas: Any, file: str) -> str:
    value, problem = cell.value, None
    if isinstance(value, date | time | timedelta):
        return str(value).removesuffix(" 00:00:00")
    if cell.data_type == "e":
        problem = f"holds the error {value}", ""
    elif value is None and cell.data_type == "n" and formulas[cell.coordinate].data_type == "f":
        problem = "holds a formula that has no value yet", "Open the workbook and save it."
    if problem:
        message = f"the cell {cell.coordinate} of the sheet {formulas.title!r} {problem[0]}"
        raise FileError(message, where=Location(file, cell.row), hint=problem[1])
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    # On one line, so that a message's line is the sheet's row.
    return "" if value is None else " ".join(str(value).replace("\0", "").splitlines())
