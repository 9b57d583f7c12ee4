"""Reads a transition table, as people save it from a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from statewalk.formats.machines.labels import names_in
from statewalk.formats.machines.transition_columns import DETAILS, add_transitions
from statewalk.formats.text.tables import Table, parse_table, uncorrected
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import BLANK, Column, Numbering, interleaved, spread
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean

_REQUIRED = ("from", "input", "to")
_NEEDING_DATA = ("when", "do")
_OPTIONAL = ("output", *DETAILS, "final", *_NEEDING_DATA)
_SPELLINGS = {
    "from": ("source", "state", "from state", "source state", "current state", "present state"),
    "input": ("inputs", "event", "trigger", "stimulus"),
    "to": ("target", "next", "to state", "target state", "next state", "destination"),
    "output": ("outputs", "expected", "expected output", "response"),
    "tags": ("tag",),
    "when": ("guard", "condition"),
}
_ALIASES = {alias: name for name, aliases in _SPELLINGS.items() for alias in aliases}
_FINAL = {"yes", "y", "true", "x", "1", "final"}
_NOT_FINAL = {"no", "n", "false", "0", "-"}


def read_csv_model(text: str, file: str) -> ModelBuilder:
    table = parse_table(text, file, required=_REQUIRED, optional=_OPTIONAL, aliases=_ALIASES)
    builder = ModelBuilder(Path(file).stem, file=file)
    _check_columns(table, builder)
    columns = {name: table.filled(name) for name in _REQUIRED}
    columns |= {name: table.column(name) for name in ("output", *DETAILS)}
    if not len(table):
        return builder
    _read_final(table, builder)
    lines, sources = table.lines, _sources(columns["from"], columns["to"])
    first = sources[columns["from"].codes[0]]
    if first == [""]:
        raise ModelError(
            "the first row's 'from' is the initial state, so it cannot be *",
            where=table.where(0),
            hint="Move a row that leaves the initial state to the top.",
        )
    if any(each != [name] for each, name in zip(sources, columns["from"].names, strict=True)):
        columns, rows = _one_row_per_source(columns, sources)
        lines = lines[rows]
    for row, odd, usual in respelt_states(columns["from"], columns["to"]):
        raise ModelError(
            f"the state {odd!r} is used only here, and is spelt {usual!r} elsewhere",
            where=Location(file, int(lines[row])),
            hint="Spell them alike, or give them names that differ more.",
        )
    add_transitions(builder, columns, lines, file)
    return builder.initial(first[0])


def respelt_states(source: Column, target: Column) -> Iterator[tuple[int, str, str]]:
    """States that stand once and differ from another only as a spreadsheet corrects text.

    Each comes as its row, its name and the other's name.
    """
    states = Numbering()
    codes = interleaved(source, target).numbered_by(states)
    uses, names = np.bincount(codes[codes != BLANK]), list(states)
    if uses.min() > 1:
        return
    usual: dict[str, str] = {}
    for state in np.argsort(-uses, kind="stable").tolist():
        name = names[state]
        key = uncorrected(name)
        if usual.setdefault(key, name) != name and uses[state] == 1 and len(key) > 2:
            yield int(np.argmax(codes == state)) // 2, name, usual[key]


def _check_columns(table: Table, builder: ModelBuilder) -> None:
    for name in _NEEDING_DATA:
        for row in np.flatnonzero(table.column(name).codes != BLANK)[:1]:
            raise ModelError(
                f"{name!r} needs variables, which a table cannot declare",
                where=table.where(int(row)),
                hint="Write a model with data as YAML.",
            )
    absent = [name for name in _OPTIONAL if name not in table and len(name) > 4]
    for name in table.header:
        if name in _REQUIRED or name in _OPTIONAL:
            continue
        if hint := did_you_mean(name, absent, most_listed=0):
            where = Location(table.file, table.header_line)
            raise FileError(f"unknown column {name!r}", where=where, hint=hint)
        builder.note(f"The column {name!r} is not part of a model, and is left out.")


def _read_final(table: Table, builder: ModelBuilder) -> None:
    """A mark in the column `final` makes that row's `to` a final state."""
    marks, targets = table.column("final"), table.column("to")
    for code, mark in enumerate(marks.names):
        rows = np.flatnonzero(marks.codes == code)
        if mark.lower() in _FINAL:
            builder.final(*targets.take(rows).cells())
        elif mark.lower() not in _NOT_FINAL and len(rows):
            raise FileError(
                f"'final' must be yes or no, not {mark!r}",
                where=table.where(int(rows[0])),
                hint="It says whether a test may end in the row's 'to' state.",
            )


def _sources(cells: Column, targets: Column) -> list[list[str]]:
    """The states in each distinct `from` cell, with an empty name for `*`.

    `a, b` is one name if a row leads to it, or if none of its parts is a state elsewhere.
    """
    entered = set(targets.names)
    elsewhere = entered.union(cells.names)

    def states(cell: str) -> list[str]:
        if cell == "*":
            return [""]
        parts = [] if cell in entered else names_in(cell)
        is_list = cell.startswith("[") or not elsewhere.isdisjoint(parts)
        return parts if parts and is_list else [cell]

    return list(map(states, cells.names))


def _one_row_per_source(
    columns: dict[str, Column], sources: list[list[str]]
) -> tuple[dict[str, Column], np.ndarray]:
    sizes, codes = np.array(list(map(len, sources))), columns["from"].codes
    rows, entries = spread(sizes, codes)
    spread_out = {name: column.take(rows) for name, column in columns.items()}
    states = Column.of([name for each in sources for name in each])
    spread_out["from"] = states.renamed(lambda name: name or None).take(entries)
    named = zip(
        spread_out["id"].cells(), spread_out["from"].cells(), sizes[codes][rows], strict=True
    )
    spread_out["id"] = Column.of(
        [f"{id}@{state}" if id and size > 1 else id for id, state, size in named]
    )
    return spread_out, rows
