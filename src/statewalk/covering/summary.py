"""The summary of a covering suite: each goal covered, unreachable or undecided."""

from collections.abc import Mapping
from typing import Any

from statewalk.model.guarantees import Goals, Guarantee
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite, Tests

LIMIT = "a pass says nothing about other paths or other values"


def pair_id(first: str, second: str) -> str:
    return f"{first} then {second}"


def covering(
    model: Model,
    tests: Tests,
    goals: Goals,
    noun: str,
    length: str,
    more: Mapping[str, Any],
    method: str = "cover",
) -> Suite:
    """`length` is what the suite claims about its length, and `more` adds to its details."""
    claim = Guarantee(f"Covers {goals.share(noun)}{length}; {LIMIT}.", goals=goals)
    details = {**goals.as_json(), "reasons": goals.unmet, **more}
    return Suite(tests, method, claim, model, details=details, notes=goals.notes())
