"""A figure together with how well it is known."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Literal


@dataclass(frozen=True, slots=True)
class Estimate:
    """A number and how it is known: exactly, with a 95% interval, or between proven bounds."""

    value: float
    low: float
    high: float
    method: Literal["exact", "bounded", "sampled"]

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, value, value, "exact")

    @property
    def exact(self) -> bool:
        return self.method == "exact"


def monotone(function: Callable[..., float], *arguments: Estimate) -> Estimate:
    """A function of estimates, which only rises or only falls with each of them."""
    value = function(*(each.value for each in arguments))
    methods = {each.method for each in arguments}
    if methods == {"exact"}:
        return Estimate.exactly(value)
    corners = [function(*ends) for ends in product(*((each.low, each.high) for each in arguments))]
    method: Literal["sampled", "bounded"] = "sampled" if "sampled" in methods else "bounded"
    return Estimate(value, min(corners), max(corners), method)
