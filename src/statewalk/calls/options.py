"""Checking options, by the names of their flags."""

from typing import TYPE_CHECKING

from statewalk.model.errors import FileError, Location, OptionError

if TYPE_CHECKING:
    from fractions import Fraction

_FLAGS = {
    "wiring": "--wire",
    "columns": "--column",
    "weights": "--weight",
    "reset": "--no-reset",
    "adjacent": "--no-adjacent",
    "conflict_check": "--no-conflict-check",
    "feasibility_measure": "--no-feasibility-measure",
}


def flag_of(option: str) -> str:
    return _FLAGS.get(option, f"--{option.replace('_', '-')}")


def refuse_with(what: str, /, **options: object) -> None:
    """Refuse the first of the options that is set, since `what` would ignore it."""
    for option in filter(options.get, options):
        raise OptionError(f"{flag_of(option)} does not go with {what}", hint="Leave one out.")


def refuse_without(what: str, /, **options: object) -> None:
    """Refuse the first of the options that is set, since it needs `what`, which is missing."""
    for option in filter(options.get, options):
        raise OptionError(f"{flag_of(option)} goes only with {what}")


def least_share(option: str, given: float | str) -> "Fraction":
    """A gate's `90%`, `90`, `0.9` or `9/10`. A bare `1` is 100%.

    In floats, 0.55 * 100 is above 55, and a run at exactly 55% would miss its gate.
    """
    from fractions import Fraction

    from statewalk.formats.text.numbers import parse_number

    try:
        share = parse_number(text := str(given), flag_of(option), Location())
    except FileError as error:
        raise OptionError(error.message, hint=error.hint) from None
    if share > 1 and "%" not in text and "/" not in text:
        share /= 100
    if not 0 <= share <= 1:
        message = f"{flag_of(option)} must be from 0% to 100%, not {given}"
        raise OptionError(message, hint="Write a percentage, such as 90%.")
    return Fraction(share).limit_denominator(10**9)


def least_coverage(given: float | str | None) -> float | None:
    """As a percentage."""
    return None if given is None else float(100 * least_share("min_coverage", given))
