"""Numbers as people type them."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from statewalk.model.errors import FileError, LimitError, Location
from statewalk.model.words import NO, YES

MAX_NUMBER = 1e100
"""So that sums and products of a few stay finite."""

TICKED, UNTICKED = YES | {"y", "x", "✓", "+"}, NO | {"n", "-"}
"""What `flag_word` gives for a cell that says yes, or no."""

# Full-width marks, the minus sign and typographic spaces. `float` reads any script's digits.
_AS_ASCII = str.maketrans("\uff0e\uff0c\uff0f\uff05\uff0d\u2212\u00a0\u202f\u2019", ".,/%--  '")
# Thousands, where the marks leave no doubt: a space, two marks, or a decimal mark after them.
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?=[ ']|[.,]\d{3}[.,])([ '.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
)


def parse_number(text: str, what: str, where: Location) -> float:
    """A finite number written like `0.25`, `0,25`, `1/4`, `25%` or `1,200.5`."""
    plain = text.translate(_AS_ASCII)
    digits = plain.strip().removesuffix("%").strip()
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "").replace(",", ".")
    whole, comma, fraction = digits.partition(",")
    if comma and len(fraction) == 3 and fraction.isdigit() and whole.lstrip("+-0"):
        raise FileError(
            f"{what} is {text!r}, where the comma could mark thousands or decimals",
            where=where,
            hint=f"Write {whole}{fraction} or {whole}.{fraction}.",
        )
    above, slash, below = digits.replace(",", ".").partition("/")
    try:
        number = float(above) / float(below) if slash else float(above)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise FileError(
            f"{what} must be a number, not {text!r}",
            where=where,
            hint="Write it like 0.25, 1/4 or 25%.",
        )
    if abs(number) > MAX_NUMBER:
        raise LimitError(f"{what} is past the limit of {MAX_NUMBER:g}", where=where)
    return number / 100 if "%" in plain else number


def refuse_doubtful_points(cells: Sequence[str], where: Callable[[int], Location]) -> None:
    """In a table's column, `1.200` is 1.2 only if another cell has a point that must be decimal."""
    digits = [re.sub(r"[^\d.,]", "", cell) for cell in cells]
    doubtful = [
        row for row, text in enumerate(digits) if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)
    ]
    if doubtful and len(doubtful) == sum(bool(re.fullmatch(r"[\d,]*\.\d+", t)) for t in digits):
        text = digits[doubtful[0]]
        raise FileError(
            f"in {cells[doubtful[0]]!r}, the point could mark thousands or decimals",
            where=where(doubtful[0]),
            hint=f"Write {text.replace('.', '')} or {text}0.",
        )


@lru_cache(256)
def flag_word(cell: str) -> str:
    """A yes-or-no cell in lower case, with a spreadsheet's `1.00` or `0E+00` as `1` or `0`."""
    word = unicodedata.normalize("NFKC", cell).casefold()
    return word[0] if re.fullmatch(r"[01](?:[.,]0{1,2})?(?:e\+?0+)?", word) else word
