"""What a cell or a heading means in a table of any layout."""

import re

from statewalk.formats.text.numbers import TICKED

DASHES = ("-", "–", "—")
TRUTH_CELL = re.compile("'*(?:TRUE|FALSE)")
"""What a spreadsheet makes of `true` and `false`. An apostrophe in front keeps the capitals."""
REMARK = re.compile(r"(?i)#|(?:notes?|comments?|remarks?|owner|author|priority|row|n[or])\b")
FINAL = TICKED | {"final"}


def output_in(cell: str) -> str:
    if not TRUTH_CELL.fullmatch(cell):
        return cell
    return cell[1:] if cell.startswith("'") else cell.lower()
