"""Phrases that tours and covering suites share in their guarantees and notes."""

from statewalk.algorithms.postman import NO_RESET
from statewalk.model.words import counted

NO_WAY_TO_END = "no final state can be reached afterwards"


def no_path_from(state: str) -> str:
    return f"no path leads there from {state!r}"


def fewest_steps(reset_cost: int) -> str:
    if reset_cost >= NO_RESET:
        return " in the fewest tests possible, and the fewest steps for that many"
    counting = f", counting a reset as {counted(reset_cost, 'step')}" if reset_cost else ""
    return f" in the fewest steps possible{counting}"
