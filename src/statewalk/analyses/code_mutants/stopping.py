"""When a trial may stop. It imports no numpy, which would slow every fork of a test process."""

from typing import Any


def settled(kills: Any, left: Any, cap: int) -> Any:
    """Whether a mutant is sure to be easy, or sure to be hard. Takes numbers or arrays."""
    return (kills > cap) | ((kills > 0) & (kills + left <= cap))
