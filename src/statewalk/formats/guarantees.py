"""The typed guarantee behind the sentence and the details in a suite's or a run's header."""

from collections.abc import Mapping
from typing import Any

from statewalk.model.guarantees import (
    NO_GUARANTEE,
    Complete,
    Fair,
    Goals,
    Guarantee,
    NoGuarantee,
    OfUse,
)

_COUNTS = "extra_states", "state_bound", "repeats", "seed", "strength"


def stored_guarantee(method: str, sentence: str, details: Mapping[str, Any]) -> Guarantee:
    reasons = details.get("reasons", {})
    unreachable, undecided = (
        {name: reasons.get(name, "") for name in details.get(key, ())}
        for key in ("unreachable", "undecided")
    )
    goals = Goals(details.get("covered", ()), unreachable, undecided)
    if method in ("online", "killing") or sentence == NO_GUARANTEE.sentence:
        return NoGuarantee(sentence, goals=goals)
    match details:
        case {"extra_states": extra, "state_bound": bound, "repeats": repeats}:
            return Fair(sentence, extra, bound, repeats)
        case {"extra_states": extra, "state_bound": bound}:
            return Complete(sentence, extra, bound, goals=goals)
        case {"profile": profile}:
            seed = details.get("seed", 0) if method == "sample" else None
            return OfUse(sentence, profile, seed, details.get("strength"))
    return Guarantee(sentence, goals=goals)


def are_sound(details: Mapping[str, Any]) -> bool:
    """Whether the details that become typed values have the right types."""
    if type(reasons := details.get("reasons", {})) is not dict:
        return False
    lists = [details.get(key, []) for key in Goals._fields]
    return (
        all(map(all_text, [*lists, list(reasons.values())]))
        and all(type(details.get(key, 0)) is int for key in _COUNTS)
        and all(type(details.get(key, True)) is bool for key in ("reset", "context"))
    )


def all_text(value: object) -> bool:
    return type(value) is list and {str}.issuperset(map(type, value))
