"""What a run could see of the system, and how that changes what a pass shows."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from statewalk.model.guarantees import Complete, Guarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.semantics.coverage import Coverage

Observed: TypeAlias = Literal["crashes", "replies", "state"]
"""Nothing but crashes; expected outputs or an adapter's checks; or the state after every step."""

ONLY_CRASHES = (
    "Only the absence of crashes was tested, beyond any assertions in the adapter's methods: no "
    "step has an expected output, and the adapter does not report the system's state."
)
_STATE_CHECKED = "The system's state was checked after every step."


def coverage_for_states(model: Model | None) -> Coverage | None:
    """Where taking every transition, with the state in view, makes a run complete."""
    return Coverage(model) if isinstance(model, Machine) and model.deterministic else None


def as_observed(claim: Guarantee, seen: Collection[Observed], taken: Coverage | None) -> Guarantee:
    """The guarantee of tests that were watched in these ways, and that took these transitions."""
    if set(seen) != {"state"}:
        return claim
    if taken is not None and not isinstance(claim, Complete):
        # A system that has shown n names has n states, so with no more each name is one state.
        graph, passed = taken.model.control, taken.passes > 0
        visited = np.union1d(graph.target[passed], [graph.initial])
        if passed[np.isin(graph.source, visited)].all():
            complete = Complete.of(0, len(visited), partial=not graph.complete)
            sentence = (
                f"The tests take every transition, and check the state after each. {complete}"
            )
            return replace(complete, sentence=sentence, goals=claim.goals)
    return replace(claim, sentence=f"{claim} {_STATE_CHECKED}")
