"""Reads a table that has a row for each state and a column for each input, or the reverse."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from statewalk.formats.headings import letters
from statewalk.formats.machines.csv.cells import DASHES, FINAL, REMARK, output_in
from statewalk.formats.machines.labels import Label, LabelReader, listed_names
from statewalk.formats.text.numbers import UNTICKED, flag_word
from statewalk.formats.text.tables import Row, uncorrected
from statewalk.model.builder import ANY, ModelBuilder
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean
from statewalk.model.outputs import QUIET
from statewalk.model.words import listed

_MOST_TITLES = 10
_STATES = re.compile(r"(current|present|from)?states?(id)?")
_NO_INPUT = re.compile(r"(?i)[\d.,%]+|[x✓✔]|yes|no|true|false")
_MARKED = re.compile(r"(?s)((?:(?:-*>|→|\*|[-+](?=[^\W\d]))\s*){0,2})(.+?)(\s*\*)?")
_UNSPECIFIED = frozenset(
    {"", *DASHES, "--", "∅", "ø", "{}", "[]", "x", "n/a", "na", "can't happen"}
)
_STAYS = frozenset({"ignore", "ignored", "stay", "same", "no change"})
_EPSILON = frozenset({"ε", "ϵ", "λ", "eps", "epsilon", "lambda"})
_ABOUT_THE_STATE = {
    "final": r"(is)?(final|accept|accepting|accepted)(state)?",
    "initial": r"(is)?(initial|start|starting)(state)?",
    "output": r"outputs?",
    "description": r"(state)?(name|description|meaning)",
}


class _Cell(NamedTuple):
    line: int
    state: str
    text: str


def read_grid(rows: Sequence[Row], builder: ModelBuilder, file: str) -> bool:
    """False if most cells name no state that heads a row, nor one that heads a column."""
    for titles in range(min(_MOST_TITLES, len(rows) - 1)):
        header, *body = (_with_sets_whole(row) for row in rows[titles:])
        if len(header.cells) < 2 or 2 * len(header.cells) <= max(len(x.cells) for x in body):
            continue
        if any(sum(map(bool, x.cells)) >= sum(map(bool, header.cells)) for x in rows[:titles]):
            continue
        body = [row for row in body if row.cells != header.cells]
        margin = min(next(n for n, x in enumerate(row.cells) if x) for row in (header, *body))
        header, *body = (Row(row.line, row.cells[margin:]) for row in (header, *body))
        headings = [letters(cell) for cell in header.cells]
        if first := next((n for n, x in enumerate(headings) if _STATES.fullmatch(x)), 0):
            header, *body = (_with_column_first(row, first) for row in (header, *body))
        if _read_state_matrix(header, body, builder):
            return True
        for by_rows in True, False:
            grid = _Grid(header, body, file, by_rows=by_rows)
            if (
                by_rows or len({row.cells[0] for row in body}) == len(body)
            ) and grid.is_plausible():
                grid.add_to(builder)
                return True
    return False


def _with_column_first(row: Row, column: int) -> Row:
    cells = row.cells
    return Row(
        row.line, [*(cells[column : column + 1] or [""]), *cells[:column], *cells[column + 1 :]]
    )


def _with_sets_whole(row: Row) -> Row:
    """`{a,b}` is often typed without the quotes that would keep it in one cell."""
    groups: list[list[str]] = []
    is_open = False
    for cell in row.cells:
        groups += [] if is_open else [[]]
        groups[-1].append(cell)
        is_open = bool(is_open or re.match(r"[{[]\w", cell)) and not re.search(r"[]}]", cell)
    return Row(row.line, list(map(",".join, groups)))


def _read_state_matrix(header: Row, body: Sequence[Row], builder: ModelBuilder) -> bool:
    """States down the side and along the top, and in a cell the inputs from one to the other."""
    targets, sources = header.cells[1:], [row.cells[0] for row in body]
    cells = [
        (line, source, target, text)
        for line, (source, *texts) in body
        for target, text in zip(targets, texts, strict=False)
        if text and text not in DASHES
    ]
    texts = {text for *_, text in cells}
    if not (texts and set(sources) <= set(targets) and all(targets)) or texts & set(targets):
        return False
    if any(row.cells[len(header.cells) :] for row in body) or all(map(_NO_INPUT.fullmatch, texts)):
        return False
    labels = LabelReader(texts)
    for line, source, target, text in cells:
        for name, output in labels.steps(text) or [Label(target, text.lstrip("/ "))]:
            builder.transition(source, name, target, output=output or ANY, line=line)
    for note in "Each cell is taken to lead from its row's state to its column's.", *labels.notes():
        builder.note(note)
    builder.initial(sources[0])
    return True


class _Grid:
    def __init__(self, header: Row, body: Sequence[Row], file: str, *, by_rows: bool) -> None:
        self._file, self._header, self._body = file, header, body
        across = [(header.line, cell) for cell in header.cells[1:]]
        down = [(line, cells[0]) for line, cells in body]
        self._headed, self._inputs = (down, across) if by_rows else (across, down)
        self._states = {_unmarked(text): line for line, text in self._headed}
        self._cells: list[list[_Cell]] = [[] for _ in self._inputs]
        """The filled ones, for each input."""
        self._passed_over: dict[str, None] = {}
        for row, (line, cells) in enumerate(body):
            for column, text in enumerate(cells[1 : len(header.cells)]):
                state, symbol = (row, column) if by_rows else (column, row)
                if text:
                    self._cells[symbol].append(_Cell(line, _unmarked(self._headed[state][1]), text))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {uncorrected(state): state for state in self._states}

    def is_plausible(self) -> bool:
        if len(self._states) < len(self._headed) or not all(self._states):
            return False
        if any(" / " in state or state in DASHES for state in self._states):
            return False
        columns = [
            [name for cell in cells for name in self._move(cell)[0]]
            for (_, heading), cells in zip(self._inputs, self._cells, strict=True)
            if not self._role(heading, cells)
        ]
        known = [sum(name in self._states for name in names) for names in columns]
        return 2 * sum(known) > sum(map(len, columns)) or 2 * sum(map(bool, known)) > len(columns)

    def add_to(self, builder: ModelBuilder) -> None:
        names = [name for _, name in self._inputs]
        corner = letters(self._header.cells[0])
        if (
            all(x in self._states and not x.isdigit() for x in names)
            and corner
            and "state" not in corner
        ):
            raise FileError(
                "the first row names states, so the table seems to have no header",
                where=Location(self._file, self._header.line),
                hint="Add a first row with 'State', and then the name of each column's input.",
            )
        for line, texts in self._body:
            if extra := texts[len(self._header.cells) :]:
                hint = "Name the column, or put double quotes around a cell that has the separator."
                message = f"the cell {extra[-1]!r} is under no heading"
                raise FileError(message, where=Location(self._file, line), hint=hint)
        initial, inputs, undeclared = dict[str, int](), set[str](), dict[str, None]()
        for line, text in self._headed:
            builder.state(state := _unmarked(text), line=line)
            marks = text.replace(state, "", 1)
            initial |= {state: line} if re.search("[->→]", marks) else {}
            builder.final(*[state] * ("*" in marks or "+" in marks), line=line)
        for (line, heading), cells in zip(self._inputs, self._cells, strict=True):
            if role := self._role(heading, cells):
                initial |= self._describe_states(builder, role, heading, cells)
            elif heading or cells:
                self._check_input(heading, line, cells, inputs)
                builder.input(heading, line=line)
                for cell, target, output in self._moves(cells):
                    builder.transition(cell.state, heading, target, output=output, line=cell.line)
                    undeclared |= {} if target in self._states else {target: None}
        if len(initial) > 1:
            message = f"{listed(list(map(repr, initial)))} are each marked as the initial state"
            raise ModelError(message, where=Location(self._file, max(initial.values())))
        builder.initial(next(iter(initial or self._states)))
        for text in self._passed_over:
            builder.note(f"A cell {text!r} leaves its input untested in that state.")
        if undeclared:
            ends = listed(list(map(repr, undeclared)))
            builder.note(f"Taken as states with no transitions, as only cells name them: {ends}.")

    def _role(self, heading: str, cells: Sequence[_Cell]) -> str:
        """What a column says about its states. Empty for an input, which may have any name."""
        texts = {cell.text for cell in cells}
        are_states = bool(texts) and any(x in self._states for c in cells for x in self._move(c)[0])
        for role, pattern in _ABOUT_THE_STATE.items():
            if re.fullmatch(pattern, letters(heading)):
                are_marks = bool(texts) and {flag_word(text) for text in texts} <= FINAL | UNTICKED
                if role in ("final", "initial"):
                    is_named = not are_states or letters(heading) not in ("start", "accept")
                    return role if are_marks and is_named else ""
                return role if role == "output" or not are_states else ""
        is_remark = REMARK.match(heading) and (not are_states or re.match(r"#\s*\w", heading))
        return "remark" if is_remark and texts else ""

    def _describe_states(
        self, builder: ModelBuilder, role: str, heading: str, cells: Sequence[_Cell]
    ) -> dict[str, int]:
        """Returns the states that the column marks as initial."""
        marked = {state: line for line, state, text in cells if flag_word(text) in FINAL}
        if role == "remark":
            builder.note(f"The column {heading!r} is not part of a model, and is left out.")
        elif role == "final":
            builder.final(*marked)
        for _, state, text in cells:
            if role == "output":
                builder.state(state, output=output_in(text))
            elif role == "description":
                builder.describe(text, state=state)
        return marked if role == "initial" else {}

    def _check_input(self, name: str, line: int, cells: Sequence[_Cell], seen: set[str]) -> None:
        where, targets = Location(self._file, line), {x for c in cells for x in self._move(c)[0]}
        if not name:
            message = f"the cell {cells[0].text!r} is under no heading"
            raise FileError(message, where=Location(self._file, cells[0].line))
        if name in seen:
            raise FileError(f"the table has the input {name!r} twice", where=where)
        if name.casefold() in _EPSILON and targets:
            raise ModelError(
                f"the moves under {name!r} take no input, and a test can only send inputs",
                where=where,
                hint="Remove the automaton's empty moves first, or rename the column.",
            )
        is_one_end = len(targets) < 2 and not any(map(str.isdigit, targets))
        if targets.isdisjoint(self._states) and len(cells) > 1 and not is_one_end:
            raise FileError(
                f"no cell under {name!r} names one of the table's states",
                where=where,
                hint="A cell is 'next state' or 'next state / output'. "
                "To leave the column out, start its heading with #.",
            )
        seen.add(name)

    def _moves(self, cells: Sequence[_Cell]) -> Iterator[tuple[_Cell, str, object]]:
        for cell in cells:
            targets, output = self._move(cell)
            if not targets and cell.text.isalpha():
                self._passed_over[cell.text] = None
            for target in targets:
                if target not in self._states and (
                    meant := self._spellings.get(uncorrected(target))
                ):
                    raise ModelError(
                        f"{target!r} is not among the table's states",
                        where=Location(self._file, cell.line),
                        hint=did_you_mean(meant, [meant]),
                    )
                yield cell, target, output

    def _move(self, cell: _Cell) -> tuple[list[str], object]:
        """The states that a cell leads to, and its output: `b`, `b / ok` or `{b, c}`."""
        if cell.text in self._states:
            return [cell.text], ANY
        if cell.text.casefold() in _UNSPECIFIED:
            return [], ANY
        first, slash, second = map(str.strip, cell.text.partition("/"))
        if not slash and "," in first and first[0] not in "{[":
            first, slash, second = map(str.strip, first.partition(","))
            if second.partition(",")[0].strip() in self._states and not second.isdigit():
                first, slash, second = cell.text, "", ""
        if second in self._states and not (
            first in self._states or first in DASHES or second.isdigit()
        ):
            first, second = second, first  # `action / next state`
        output = ANY if not slash or second in DASHES else output_in(second) or QUIET
        if first in self._states:
            return [first], output
        if first.casefold() in _STAYS or (first in ("", *DASHES) and output is not ANY):
            return [cell.state], output
        names = [] if first in DASHES else listed_names(first.strip("{}"))
        return [name.lstrip("->→* ") or name for name in names], output


def _unmarked(heading: str) -> str:
    """Textbooks mark the initial state with an arrow or -, and a final one with * or +."""
    found = _MARKED.fullmatch(heading)
    return found[2] if found else ""
