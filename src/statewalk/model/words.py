"""Small helpers for the sentences that statewalk writes."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 test', '2,048 tests'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], *, most: int = 6, word: str = "and") -> str:
    """'a, b and c', cut short with 'and 40 more' when long."""
    if len(names) > most:
        return f"{', '.join(names[:most])} {word} {len(names) - most:,} more"
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
