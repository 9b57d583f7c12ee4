"""How many of a system's transitions carry each input and output, as a CSV table."""

from statewalk.formats.files import PathLike
from statewalk.formats.text.numbers import parse_number, refuse_doubtful_points
from statewalk.formats.text.tables import read_table
from statewalk.model.errors import FileError, Location


def read_frequencies(path: PathLike) -> dict[tuple[str, str | None], float]:
    """Columns `input`, `output` and `count`. Rows with the same label add up."""
    aliases = {"frequency": "count", "transitions": "count"}
    table = read_table(path, required=["input", "output", "count"], aliases=aliases)
    columns = table.filled("input"), table.column("output"), table.filled("count")
    refuse_doubtful_points(columns[2].cells(), table.where)
    counts: dict[tuple[str, str | None], float] = {}
    for row, (symbol, output, text) in enumerate(zip(*(c.cells() for c in columns), strict=True)):
        count = parse_number(text, "count", table.where(row))
        if count < 1 or count % 1:
            raise FileError(
                f"count is {text!r}, but must be a whole number of transitions, 1 or more",
                where=table.where(row),
            )
        label = symbol, output or None
        counts[label] = counts.get(label, 0) + count
    if not counts:
        raise FileError("the table has no rows", where=Location(table.file))
    return counts
