"""The list of known failures: a CSV table of `state`, `input`, `observed` and `later`."""

from statewalk.formats.files import PathLike
from statewalk.formats.text.tables import read_table
from statewalk.model.errors import FileError, Location, did_you_mean
from statewalk.model.kinds import Model
from statewalk.running.known import KnownFailure

_COLUMNS = "state", "input", "observed", "later"
_YES, _NO = ("yes", "y", "true", "x", "1"), ("no", "n", "false", "", "0")


def read_known_failures(path: PathLike, model: Model | None) -> tuple[KnownFailure, ...]:
    aliases = {"from": "state", "output": "observed"}
    table = read_table(path, required=["input"], optional=_COLUMNS, aliases=aliases)
    heading = Location(table.file, table.header_line)
    for name in set(table.header) - set(_COLUMNS):
        absent = [column for column in _COLUMNS if column not in table]
        if hint := did_you_mean(name, absent, most_listed=0):  # it would excuse too much
            raise FileError(f"unknown column {name!r}", where=heading, hint=hint)
    table.filled("input")
    entries = []
    rows = zip(*(table.column(name).cells() for name in _COLUMNS), strict=True)
    for row, (state, symbol, observed, later) in enumerate(rows):
        where = table.where(row)
        if later.casefold() not in _YES + _NO:
            raise FileError(f"'later' must be yes or no, not {later!r}", where=where)
        state = "" if state == "*" else state
        if model is None and state:
            raise FileError("a state needs the model", where=where, hint="Name it with --model.")
        if model is not None:
            for what, name, names in (
                ("state", state, model.states),
                ("input", symbol, model.inputs),
            ):
                if name and name not in names:
                    hint = did_you_mean(name, names)
                    raise FileError(f"the model has no {what} {name!r}", where=where, hint=hint)
        entries.append(KnownFailure(state, symbol, observed, later.casefold() in _YES, where))
    return tuple(entries)
