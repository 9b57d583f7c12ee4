"""Numbers as people type them."""

import math

from statewalk.model.errors import FileError, Location


def parse_number(text: str, what: str, where: Location) -> float:
    """A finite number written like `0.25`, `0,25`, `1/4` or `25%`."""
    digits = text.strip().removesuffix("%")
    whole, comma, fraction = digits.strip().partition(",")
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
    return number / 100 if "%" in text else number
