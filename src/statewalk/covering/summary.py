"""The summary of a covering suite: each goal covered, unreachable or undecided."""

from collections.abc import Mapping
from dataclasses import replace

from statewalk.model.suite import Suite
from statewalk.model.words import counted

LIMIT = "a pass says nothing about other paths or other values"

_MOST_NOTES = 12


def pair_id(first: str, second: str) -> str:
    return f"{first} then {second}"


def with_summary(
    suite: Suite,
    noun: str,
    covered: list[str],
    unreachable: Mapping[str, str],
    undecided: Mapping[str, str],
) -> Suite:
    """Say how each goal ended. The suite's guarantee so far is what it claims about its length."""
    total = len(covered) + len(unreachable) + len(undecided)
    share = "all" if len(covered) == total > 1 else f"{len(covered):,} of"
    rest = {"proved unreachable": unreachable, "undecided": undecided}
    others = ", ".join(f"{len(ids):,} {verdict}" for verdict, ids in rest.items() if ids)
    notes = [
        *(f"{goal} is undecided: {why}." for goal, why in undecided.items()),
        *(f"{goal} is unreachable: {why}." for goal, why in unreachable.items()),
    ]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"--json gives the reasons for {len(notes) - _MOST_NOTES:,} more."]
    others = f" ({others})" if others else ""
    summary = {
        "covered": covered,
        "unreachable": list(unreachable),
        "undecided": list(undecided),
        "reasons": {**unreachable, **undecided},
    }
    return replace(
        suite,
        guarantee=f"Covers {share} {counted(total, noun)}{others}{suite.guarantee}; {LIMIT}.",
        details={**summary, **suite.details},
        notes=tuple(notes),
    )
