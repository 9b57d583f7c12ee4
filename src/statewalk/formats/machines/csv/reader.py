"""Reads a transition table, as people save it from a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from statewalk.formats.headings import letters
from statewalk.formats.machines.csv.cells import DASHES, FINAL, REMARK, output_in
from statewalk.formats.machines.labels import listed_names
from statewalk.formats.machines.transition_columns import DETAILS, add_transitions
from statewalk.formats.text.numbers import UNTICKED, flag_word
from statewalk.formats.text.tables import (
    ROWS_SEARCHED_FOR_HEADER,
    CsvTable,
    Row,
    parse_rows,
    parse_table,
    uncorrected,
)
from statewalk.model.builder import ANY, ModelBuilder
from statewalk.model.columns import BLANK, Column, Numbering, interleaved, spread
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean

_REQUIRED = ("from", "input", "to")
_RULES = ("when", "do")
_OPTIONAL = ("output", *DETAILS, "final", *_RULES)
_DECLARATIONS = ("variables", "constants")
_KNOWN = (*_OPTIONAL, *_DECLARATIONS)
_SPELLINGS = {
    "from": ("source", "state", "from state", "source state", "current state", "present state"),
    "input": ("inputs", "event", "trigger", "stimulus"),
    "to": ("target", "next", "to state", "target state", "next state", "destination"),
    "output": (
        "outputs",
        "expected",
        "expected output",
        "expected result",
        "expected response",
        "response",
        "reply",
    ),
    "tags": ("tag",),
    "when": ("guard", "condition"),
    "do": ("update", "updates", "assignment", "assignments"),
    "variables": ("variable",),
}
_ALIASES = {alias: name for name, aliases in _SPELLINGS.items() for alias in aliases}
_WEAKER = {
    "from": r"(src|cur|curr|current|present|old|prev|previous|origin|start|starting|initial|source"
    r"|from)?(state|status|node)?(s|id|name)?",
    "to": r"(dst|dest|destination|new|next|nxt|end|ending|final|result|resulting|target|goto|to)"
    r"(state|status|node)?(s|id|name)?",
    "input": r"(input|event|trigger|transition|symbol|signal|command|message|label|action|on|char"
    r"|character|read)(s|name|symbol|event|id)?",
}
"""Headings that may mean something else, so they count only where the column is missing."""
_BEHAVIOUR = re.compile(
    r"(?i)(?<![a-z])(?:out|outputs?|outcomes?|results?|expect\w*|repl(?:y|ies)|responses?|answers?"
    r"|returns?|actions?|effects?|guards?|(?:pre|post)?conditions?|if|then|after|timeout|delay"
    r"|weight|prob|param(?:eter)?s?|arg(?:ument)?s?|initial|start|skip|enabled|disabled|blocked)"
    r"(?![a-z])"
)


def read_csv_model(text: str, file: str) -> ModelBuilder:
    builder = ModelBuilder(Path(file).stem, file=file)
    try:
        table = parse_table(text, file, required=_REQUIRED, optional=_KNOWN, aliases=_ALIASES)
    except FileError as error:
        from statewalk.formats.machines.csv.grid import read_grid

        rows = parse_rows(text, file)
        if other := _with_other_headings(text, file, rows, builder):
            table = other
        elif read_grid(rows, builder, file):
            return builder
        elif other := _with_no_header(rows, file, builder):
            table = other
        else:
            if error.message.startswith("the header has no"):
                error.hint += " Or it has a row for each state, and a column for each input."
            raise
    _check_columns(table, builder)
    transitions = _without_otherwise(_transition_rows(table, builder), builder)
    if not len(transitions):
        return builder
    columns, lines, initial = _columns(transitions, builder)
    _read_final(transitions, builder)
    _check_states(columns, lines, file)
    if "variables" in table or "constants" in table or any(columns[key].names for key in _RULES):
        from statewalk.formats.machines.csv.data import TableData

        data = TableData(builder, file)
        data.declare(table)
        columns["input"] = data.inputs(columns["input"], lines)
        data.add_rules(columns, lines, add_transitions(builder, columns, lines, file))
    else:
        add_transitions(builder, columns, lines, file)
    return builder.initial(initial)


def _with_other_headings(
    text: str, file: str, rows: Sequence[Row], builder: ModelBuilder
) -> CsvTable | None:
    """A list of transitions under headings such as `Old state`, or with no inputs at all."""
    for _, cells in rows[:ROWS_SEARCHED_FOR_HEADER]:
        headings, aliases = {letters(cell): cell for cell in cells if letters(cell)}, {}
        for name, pattern in _WEAKER.items():
            usual = {letters(each) for each in (name, *_SPELLINGS[name])}
            found = [x for x in headings if x in usual] or [
                x for x in headings if re.fullmatch(pattern, x)
            ]
            if len(found) == 1:
                aliases[headings.pop(found[0])] = name
        if len(aliases) == len(_REQUIRED):
            known = _ALIASES | aliases
            table = parse_table(text, file, required=_REQUIRED, optional=_KNOWN, aliases=known)
            # The inputs of a table with a row for each state may be called `read` and `next`.
            return (
                None
                if set(table.column("input").names) <= set(table.column("from").names)
                else table
            )
        if list(aliases.values()) == ["from", "to"] and not headings:
            table = parse_table(text, file, required=("from", "to"), aliases=aliases)
            builder.note("The table has no inputs, so each is named after its row's target.")
            columns = *table.columns, table.column("to")
            return replace(table, header=(*table.header, "input"), columns=columns)
    return None


def _with_no_header(rows: Sequence[Row], file: str, builder: ModelBuilder) -> CsvTable | None:
    """Rows of three cells, of which the first and one other are plainly states."""
    if len(rows) < 3 or not all(len(cells) == 3 and all(cells) for _, cells in rows):
        return None
    columns = tuple(map(Column.of, zip(*(cells for _, cells in rows), strict=True)))
    states, first = set(columns[0].names), rows[0].cells
    shares = [sum(cell in states for cell in each.cells()) / len(rows) for each in columns[1:]]
    to = 1 + (shares[1] > shares[0])
    is_heading = not any(first[0] in cells for _, cells in rows[1:])
    if min(shares) or max(shares) <= 0.5 or (is_heading and first[to] not in states):
        return None
    header = ("from", "input", "to") if to == 2 else ("from", "to", "input")
    builder.note(f"The table has no header, so its columns are taken as {', '.join(header)}.")
    return CsvTable(file, header, 0, columns, np.array([row.line for row in rows], np.int32))


def _transition_rows(table: CsvTable, builder: ModelBuilder) -> CsvTable:
    """Without the rows that hold nothing but declarations, or a description of the model."""
    keys = (key for key in (*_REQUIRED, *_OPTIONAL) if key != "description")
    filled = np.any([table.column(key).codes != BLANK for key in keys], axis=0)
    for text in table.column("description").take(~filled).cells():
        builder.describe(text)
    return table.take(filled)


def _without_otherwise(table: CsvTable, builder: ModelBuilder) -> CsvTable:
    """A row from * on * is the model's `otherwise`."""
    source, symbol = (table.column(key).holds("*") for key in ("from", "input"))
    for index, row in enumerate(np.flatnonzero(source & symbol).tolist()):
        cells = dict(zip(table.header, next(table.take(np.array([row])).rows()), strict=True))
        builder.describe(cells.pop("description", ""))
        if index or any(cells.get(key) for key in (*_RULES, *DETAILS)):
            raise ModelError(
                "a row from * on * says what all other inputs do, by its 'output' and 'to' alone",
                where=table.where(row),
                hint="A table has one such row, with no other cells.",
            )
        output = output_in(cells.get("output", "")) or ANY
        builder.otherwise(output=output, to=cells["to"] or None, line=int(table.lines[row]))
    return table.take(~(source & symbol))


def _columns(table: CsvTable, builder: ModelBuilder) -> tuple[dict[str, Column], np.ndarray, str]:
    """The columns and lines of the transitions, one for each source, and the initial state."""
    columns = {name: table.column(name) for name in ("to", *DETAILS)}
    columns |= {"from": _filled_down(table, builder), "input": table.filled("input")}
    columns |= {name: table.column(name).renamed(_unless_dash) for name in _RULES}
    columns["output"] = table.column("output").renamed(output_in)
    lines, sources = table.lines, _sources(columns["from"], columns["to"])
    several = np.array([each == [""] or len(each) > 1 for each in sources])
    table.take(~several[columns["from"].codes]).filled("to")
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
    return columns, lines, first[0]


def _unless_dash(cell: str) -> str | None:
    return None if cell in DASHES else cell


def _filled_down(table: CsvTable, builder: ModelBuilder) -> Column:
    """A spreadsheet saves a merged cell in its first row, and leaves the others empty."""
    table.take(np.array([0])).filled("from")
    column = table.column("from")
    given = column.codes != BLANK
    if given.all():
        return column
    line = table.lines[np.argmin(given)]
    builder.note(f"A row with no 'from', as on line {line}, takes that of the row above.")
    return column.take(np.maximum.accumulate(np.where(given, np.arange(len(given)), 0)))


def _check_states(columns: dict[str, Column], lines: np.ndarray, file: str) -> None:
    source, target = columns["from"], columns["to"]
    for row, odd, usual in respelt_states(source, target):
        raise ModelError(
            f"the state {odd!r} is used only here, and is spelt {usual!r} elsewhere",
            where=Location(file, int(lines[row])),
            hint="Spell them alike, or give them names that differ more.",
        )
    for dash in DASHES:
        if target.holds(dash).any() and not source.holds(dash).any():
            raise ModelError(
                f"'to' is {dash!r}, which could mean several things",
                where=Location(file, int(lines[np.argmax(target.holds(dash))])),
                hint="Name the next state, or remove the row to leave the input untested there.",
            )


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


def _check_columns(table: CsvTable, builder: ModelBuilder) -> None:
    """Refuse a column that may say how the system behaves, as leaving it out would test less."""
    absent = [name for name in _OPTIONAL if name not in table and len(name) > 4]
    for name in table.header:
        if name in _REQUIRED or name in _KNOWN:
            continue
        hint = did_you_mean(name, absent, most_listed=0)
        doubtful = "output" not in table or _BEHAVIOUR.search(name)
        if not REMARK.match(name) and (hint or (doubtful and table.column(name).names)):
            if not hint and "output" not in table:
                hint = "If it is what the system must answer, call it 'output'."
            hint = hint or f"The columns of a model are {', '.join((*_REQUIRED, *_KNOWN))}."
            raise FileError(
                f"unknown column {name!r}",
                where=Location(table.file, table.header_line),
                hint=f"{hint} To leave it out, start its heading with #.",
            )
        builder.note(f"The column {name!r} is not part of a model, and is left out.")


def _read_final(table: CsvTable, builder: ModelBuilder) -> None:
    """A mark in the column `final` makes that row's `to` a final state."""
    marks = table.column("final")
    for code, mark in enumerate(marks.names):
        rows = np.flatnonzero(marks.codes == code)
        if flag_word(mark) in FINAL:
            builder.final(*table.take(rows).filled("to").cells())
        elif flag_word(mark) not in UNTICKED and len(rows):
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
        parts = [] if cell in entered else listed_names(cell)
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
