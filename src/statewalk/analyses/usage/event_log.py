"""An event log as CSV or JSON Lines: a case, an event, and perhaps a time and a class of data."""

import os
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from statewalk.analyses.usage.events import Event, EventLog
from statewalk.analyses.usage.times import DAY, seconds_of
from statewalk.formats.files import PathLike, suffix_of
from statewalk.formats.text.json_lines import json_lines
from statewalk.formats.text.tables import CsvTable, heading_key, read_table
from statewalk.model.arrays import Ints, Longs, offsets_of
from statewalk.model.columns import BLANK, Column, Numbering
from statewalk.model.errors import FileError, Location, OptionError, did_you_mean
from statewalk.model.outputs import as_it_looks
from statewalk.model.words import listed

DateOrder: TypeAlias = Literal["dmy", "mdy"]

_SPELLINGS = {
    "case": ("case id", "case:concept:name", "session id", "session", "trace id", "trace"),
    "event": ("activity", "concept:name", "event name", "action", "input", "event type"),
    "time": ("timestamp", "time:timestamp", "@timestamp", "datetime", "event time", "ts"),
    "date": (),
    "class": ("data class",),
}
_REQUIRED = ("case", "event")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_event_log(
    path: PathLike, *, columns: Mapping[str, str] | None = None, dates: DateOrder | None = None
) -> EventLog:
    """`columns` gives the log's own heading for `case`, `event`, `time`, `date` or `class`."""
    for role in (columns or {}).keys() - _SPELLINGS.keys():
        raise OptionError(f"a log has no column {role!r}", hint=did_you_mean(role, _SPELLINGS))
    if dates not in (None, "dmy", "mdy"):
        raise OptionError(f"dates must be 'dmy' or 'mdy', not {dates!r}")
    headings = {role: (role, *others) for role, others in _SPELLINGS.items()}
    headings |= {role: (heading,) for role, heading in (columns or {}).items()}
    if suffix_of(path) in _JSON_SUFFIXES:
        table = _json_table(path, [name for names in headings.values() for name in names])
    else:
        table = read_table(path, optional=[name for names in headings.values() for name in names])
    if not len(table):
        raise FileError("the log has no events", where=Location(table.file))
    found = _found(table, headings, required=[*_REQUIRED, *(columns or {})])
    cases = table.filled(found["case"]).numbered_by(Numbering())
    events, codes = _events(table, found)
    times = [found[role] for role in ("date", "time") if role in found]
    order = _in_time(table, times, cases, dates) if times else np.argsort(cases, kind="stable")
    notes = []
    if not times and (others := [name for name in table.header if name not in found.values()]):
        notes.append(
            "The log has no time column, so events are taken in the order of the file. "
            f"If one of its other columns ({listed(others)}) is, add --column time=HEADING."
        )
    offsets = offsets_of(np.bincount(cases))
    return EventLog(table.file, events, codes[order], table.lines[order], offsets, tuple(notes))


def _found(
    table: CsvTable, headings: Mapping[str, tuple[str, ...]], required: list[str]
) -> dict[str, str]:
    found = {}
    for role, names in headings.items():
        if present := [name for name in names if name in table]:
            found[role] = present[0]
        elif role in required:
            raise FileError(
                f"the log has no column {names[0]!r}, only {listed(table.header)}",
                where=Location(table.file, table.header_line),
                hint=f"Say which it is with --column {role}=HEADING.",
            )
    return found


def _events(table: CsvTable, found: Mapping[str, str]) -> tuple[list[Event], Ints]:
    names = table.filled(found["event"]).renamed(as_it_looks)
    classes = table.column(found.get("class", "")).renamed(as_it_looks)
    labels = [None, *classes.names]
    keys = names.codes.astype(np.int64) * len(labels) + classes.codes + 1
    distinct, codes = np.unique(keys, return_inverse=True)
    pairs = (divmod(key, len(labels)) for key in distinct.tolist())
    return [Event(names.names[name], labels[label]) for name, label in pairs], codes.astype(
        np.int32
    )


def _in_time(table: CsvTable, headings: list[str], cases: Ints, dates: DateOrder | None) -> Longs:
    """The rows by case, then by time, then as they stand in the file."""
    column = table.filled(headings[0])
    if len(headings) > 1:
        pairs = zip(column.cells(), table.filled(headings[1]).cells(), strict=True)
        column = Column.of([time if day in time else f"{day} {time}" for day, time in pairs])
    used = np.unique(column.codes)
    seconds = seconds_of([column.names[code] for code in used.tolist()])
    seconds = seconds[np.searchsorted(used, column.codes)]
    readings = [0, 1] if dates is None else [dates == "mdy"]
    unread = ~np.isfinite(seconds)
    if not (possible := [int(each) for each in readings if not unread[:, int(each)].any()]):
        row = int(max(np.argmax(unread[:, int(each)]) for each in readings))
        mixed = not unread[row].all()
        raise FileError(
            f"cannot read the time {column.names[column.codes[row]]!r}"
            + (" with day and month in the order that the others have" if mixed else ""),
            where=table.where(row),
            hint="Write times like 2024-03-31 14:05:09, or as numbers.",
        )
    order = np.lexsort((seconds[:, possible[0]], cases))
    if ":" in column.names[used[0]] and 0 <= seconds.min() <= seconds.max() <= DAY:
        gaps = (np.diff(seconds[order, 0]) > DAY / 2) & (np.diff(cases[order]) == 0)
        for row in order[:-1][gaps][:1].tolist():
            raise FileError(
                "this case seems to run past midnight, but the times have no date",
                where=table.where(row),
                hint="Add the date, to the time or as a column 'date'.",
            )
    if len(possible) > 1 and (seconds[:, 0] != seconds[:, 1]).any():
        for row in order[order != np.lexsort((seconds[:, 1], cases))][:1].tolist():
            raise FileError(
                f"in {column.names[column.codes[row]]!r}, the day or the month could come first, "
                "and that changes the order of events",
                where=table.where(row),
                hint="Add --dates dmy or --dates mdy.",
            )
    return order


def _json_table(path: PathLike, headings: list[str]) -> CsvTable:
    known = {heading_key(name): name for name in headings}
    file, lines = os.fspath(path), []
    cells: dict[str, tuple[Numbering, list[int], list[int]]] = {}
    by_key: dict[str, tuple[Numbering, list[int], list[int]] | None] = {}
    for row, (line, entry) in enumerate(json_lines(path)):
        if not isinstance(entry, dict):
            raise FileError(
                "each line of a log must be one JSON object",
                where=Location(file, line),
                hint='Write lines like {"case": 17, "event": "login"}.',
            )
        lines.append(line)
        for key, value in entry.items():
            if key not in by_key:
                name = known.get(heading_key(key))
                by_key[key] = cells.setdefault(name, (Numbering(), [], [])) if name else None
            if (column := by_key[key]) and value is not None:
                column[1].append(row)
                column[2].append(
                    column[0][value if type(value) is str else _text(value, file, line)]
                )
    columns = dict.fromkeys(
        (key for key, column in by_key.items() if not column),
        Column([], np.full(len(lines), BLANK, np.int32)),
    )
    for name, (numbering, rows, numbers) in cells.items():
        codes = np.full(len(lines), BLANK, np.int32)
        codes[rows] = numbers
        columns[name] = Column(list(numbering), codes).renamed(lambda text: text.strip() or None)
    return CsvTable(file, tuple(columns), 1, tuple(columns.values()), np.array(lines, np.int32))


def _text(value: Any, file: str, line: int) -> str:
    if isinstance(value, list | dict):
        raise FileError(
            "a case, event, time or class must be text or a number", where=Location(file, line)
        )
    return str(value)
