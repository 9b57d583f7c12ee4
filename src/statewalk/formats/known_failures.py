"""The list of known failures: a CSV table of `state`, `input`, `observed` and `later`."""

from statewalk.formats.files import PathLike
from statewalk.formats.headings import is_expected_output, is_remark
from statewalk.formats.text.numbers import TICKED, UNTICKED, flag_word
from statewalk.formats.text.tables import CsvTable, read_table
from statewalk.model.errors import FileError, Location, did_you_mean
from statewalk.model.kinds import Model
from statewalk.running.known import KnownFailure
from statewalk.semantics.kinds import step_names

_COLUMNS = "state", "input", "observed", "later"
_ALIASES = {
    **dict.fromkeys(["from", "source", "source state", "from state", "current state"], "state"),
    **dict.fromkeys(["output", "actual", "actual output", "actual result"], "observed"),
    **dict.fromkeys(["observed output", "observed result"], "observed"),
}


def read_known_failures(path: PathLike, model: Model | None) -> tuple[KnownFailure, ...]:
    table = read_table(path, required=["input"], optional=_COLUMNS, aliases=_ALIASES)
    _check_other_columns(table)
    table.filled("input")
    entries = []
    remarks = [table.column(name).cells() for name in table.header if is_remark(name)]
    rows = zip(*(table.column(name).cells() for name in _COLUMNS), strict=True)
    for row, (state, symbol, observed, later) in enumerate(rows):
        where = table.where(row)
        if later and flag_word(later) not in TICKED | UNTICKED:
            raise FileError(f"'later' must be yes or no, not {later!r}", where=where)
        state = "" if state == "*" else state
        if model is None and state:
            raise FileError("a state needs the model", where=where, hint="Name it with --model.")
        if model is not None:
            for what, name, names in (
                ("state", state, model.states),
                ("input", symbol, step_names(model)),
            ):
                if name and name not in names:
                    hint = did_you_mean(name, names)
                    raise FileError(f"the model has no {what} {name!r}", where=where, hint=hint)
        reason = "; ".join(cells[row] for cells in remarks if cells[row])
        entries.append(
            KnownFailure(state, symbol, observed, flag_word(later) in TICKED, where, reason)
        )
    return tuple(entries)


def _check_other_columns(table: CsvTable) -> None:
    """A column that was meant to narrow the entries, and is not read, would excuse too much."""
    absent = [column for column in _COLUMNS if column not in table]
    narrowing = [repr(column) for column in absent if column != "later"]
    for name in (name for name in table.header if name not in _COLUMNS):
        hint = did_you_mean(name, absent, most_listed=0)
        if not hint and narrowing and not (is_remark(name) or is_expected_output(name)):
            hint = (
                f"Rename it {' or '.join(narrowing)}. If it is only for people to read, "
                f"add {' and '.join(narrowing)} with blank cells."
            )
        if hint:
            where = Location(table.file, table.header_line)
            raise FileError(f"unknown column {name!r}", where=where, hint=hint)
