"""Small helpers for the words that statewalk reads and writes."""

import math
from collections.abc import Sequence

YES, NO = frozenset({"yes", "true", "1"}), frozenset({"no", "false", "0"})
"""As users write them, in lower case."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 test', '2,048 tests'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def roughly(amount: float) -> str:
    """'about 20,000', 'about 2.1e+10'."""
    return f"about {float(f'{amount:.2g}'):,.0f}" if amount < 1e9 else f"about {amount:.1e}"


def listed(names: Sequence[str], *, most: int = 6, word: str = "and") -> str:
    """'a, b and c', cut short with 'and 40 more' when long."""
    if len(names) > most:
        return f"{', '.join(names[:most])} {word} {len(names) - most:,} more"
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def one_line(text: str) -> str:
    """A user's code as a message quotes it."""
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:77]}..."


def percent(share: float) -> str:
    """'97.0%', which is never more than the share."""
    return f"{percent_down(share, places=1):.1f}%"


def percent_down(share: float, *, places: int) -> float:
    """A share as a percentage, rounded down so that 100 means all."""
    scale: int = 10**places
    return math.floor(round(100 * scale * share, 9)) / scale
