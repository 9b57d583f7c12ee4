"""How much work a search may do. Effort is counted in work, never in seconds."""

from typing import Literal, TypeAlias, TypeVar

from statewalk.model.errors import check_choice

Effort: TypeAlias = Literal["low", "normal", "high"]

_Amount = TypeVar("_Amount")


def by_effort(effort: Effort, *, low: _Amount, normal: _Amount, high: _Amount) -> _Amount:
    amounts = {"low": low, "normal": normal, "high": high}
    check_choice("effort", effort, amounts)
    return amounts[effort]
