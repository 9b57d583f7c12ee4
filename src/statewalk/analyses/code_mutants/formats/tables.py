"""Kill matrices as tables: a header of tests, then a mutant and its cells in each row."""

import re
from collections.abc import Sequence

import numpy as np

from statewalk.analyses.code_mutants.kills import KILLED, SURVIVED, UNKNOWN, KillMatrix
from statewalk.formats.files import PathLike
from statewalk.formats.text.numbers import flag_word
from statewalk.formats.text.tables import parse_table, write_table
from statewalk.model.columns import BLANK
from statewalk.model.errors import FileError, Location
from statewalk.model.words import NO, YES, counted

_CELLS = {
    **dict.fromkeys((*YES, "killed"), KILLED),
    **dict.fromkeys((*NO, "survived"), SURVIVED),
    **dict.fromkeys(("", "?", "na", "nan", "n/a", "unknown"), UNKNOWN),
}
_BLANK_CORNER = re.compile(r'\A\s*?(?:"")?(?=[,;\t][^,;\s])')  # as pandas and R write it
_WRONG = -1


def read_spaced(text: str, file: str) -> KillMatrix:
    """Cells between blanks. The header may start with a label for the mutants' column."""
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    (first, header), *body = [each for each in lines if not each[1].startswith("#")] or lines
    tests, mutants = header.split(), []
    if body and len(body[0][1].split()) != len(tests) + 1:
        del tests[0]
    _check_header(len(body), tests, Location(file, first))
    rows = []  # not one array at once, as a wide header may stand over many short rows
    for number, line in body:
        mutant, *words = line.split()
        mutants.append(mutant)
        if len(words) != len(tests):
            raise FileError(
                f"mutant {mutant!r} has {counted(len(words), 'cell')}, not {len(tests)}",
                where=Location(file, number),
                hint="Give a mutant's id and one cell for each test. Save a table with commas "
                "or with blanks in its names as .csv.",
            )
        states = {word: _cell(word, Location(file, number)) for word in dict.fromkeys(words)}
        rows.append(np.fromiter(map(states.__getitem__, words), np.int8))
    _check_distinct(mutants, [number for number, _ in body], file)
    return KillMatrix(mutants, tests, np.array(rows))


def read_separated(text: str, file: str) -> KillMatrix:
    table = parse_table(_BLANK_CORNER.sub("mutant", text), file)
    _check_header(len(table), table.header[1:], Location(file, table.header_line))
    mutants = table.filled(table.header[0]).cells()
    cells = np.empty((len(mutants), len(table.header) - 1), dtype=np.int8)
    for test, column in enumerate(table.columns[1:]):
        states = [_CELLS.get(flag_word(name), _WRONG) for name in (*column.names, "")]
        cells[:, test] = np.array(states, dtype=np.int8)[column.codes]
    for row, test in np.argwhere(cells == _WRONG)[:1].tolist():
        _cell(table.columns[test + 1].cells()[row], table.where(row))
    blank = np.all([column.codes == BLANK for column in table.columns[1:]], axis=0)
    for row in np.flatnonzero(blank)[:1].tolist():
        hint = "Remove the row, or write ? where a cell is unknown."
        raise FileError(f"{mutants[row]!r} has no cells", where=table.where(row), hint=hint)
    _check_distinct(mutants, table.lines.tolist(), file)
    return KillMatrix(mutants, table.header[1:], cells)


def write_matrix(matrix: KillMatrix, path: PathLike) -> None:
    """CSV, with `?` for what is not known."""
    marks = np.array(["0", "1", "?", "?"], dtype=object)
    rows = ([name, *marks[row]] for name, row in zip(matrix.mutants, matrix.cells, strict=True))
    write_table(path, ["mutant", *matrix.tests], rows)


def _cell(written: str, where: Location) -> int:
    if (state := _CELLS.get(flag_word(written))) is None:
        hint = "After the mutant's id, write 1 for killed, 0 for survived and ? for unknown."
        raise FileError(f"{written!r} is not a cell of a kill matrix", where=where, hint=hint)
    return state


def _check_header(mutants: int, tests: Sequence[str], where: Location) -> None:
    all_cells = all(flag_word(name) in _CELLS for name in tests)
    if not mutants or all_cells:
        raise FileError(
            f"the kill matrix has no {'header of test names' if all_cells else 'mutants'}",
            where=where,
            hint="It needs a header of test names, then a mutant's id and its cells in each row.",
        )


def _check_distinct(mutants: Sequence[str], lines: Sequence[int], file: str) -> None:
    first: dict[str, int] = {}
    for mutant, line in zip(mutants, lines, strict=True):
        if first.setdefault(mutant, line) != line:
            raise FileError(
                f"mutant {mutant!r} is also on line {first[mutant]}",
                where=Location(file, line),
                hint="Give each mutant one row.",
            )
