"""Candidate suites: identifiers, an order of verification, and the plan that they give."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.rng import uniform
from statewalk.conformance.dedicated import with_dedicated_identifiers
from statewalk.conformance.harmonised import SplitWeights, harmonised_identifiers
from statewalk.conformance.identifiers.groups import Groups, room_for
from statewalk.conformance.identifiers.tuning import Tuner
from statewalk.conformance.obligations import FIRST, NO_OBLIGATIONS, Obligations
from statewalk.conformance.ordering import verification_times
from statewalk.conformance.plans import Plan
from statewalk.conformance.proofs import (
    IdentifierFamily,
    frontier_obligations,
    proof_obligations,
    without_convergence,
)
from statewalk.conformance.specification import Job, Specification
from statewalk.model.arrays import Ints, Longs

_MOST_TUNED_STATES = 4_000

_MOST_WORD_CELLS = 25_000_000
_PHASES = 3
_FEWEST_ROUNDS = 4
"""Each round draws its own prices, so a search tries this many before its patience ends."""
_WORK_PER_PAIR, _WORK_PER_PLACE_AND_CELL = 60, 20
"""The least work at which to split groups, and to split them fully. Finer groups can be cheaper,
but each gets fewer tries."""


class Candidate(NamedTuple):
    plan: Plan
    identifiers: Obligations
    verified_at: Ints
    family: IdentifierFamily | None
    """None when the transitions into one state have identifiers of their own."""
    dedicated: bool = False

    def cost(self) -> int:
        return self.plan.cost


def can_tune(identifiers: Obligations, spec: Specification) -> bool:
    words, length = room_for(identifiers)
    states = spec.state_count
    return states <= _MOST_TUNED_STATES and states * words * length <= _MOST_WORD_CELLS


class Search:
    """Tunes identifiers for the job, but builds and compares plans for `judged` extra states."""

    def __init__(self, job: Job, judged: int, rng: Longs, *, converges: bool = True) -> None:
        self._judged = judged
        self._job, self._spec, self._rng, self._converges = job, job.spec, rng, converges

    def tree(self) -> Obligations:
        """Harmonised identifiers under random weights, as no one choice suits every machine."""
        rng = self._rng
        weights = SplitWeights(
            block_size=0.5 + 8 * uniform(rng),
            merge=2 + 28 * uniform(rng) * uniform(rng),
            restart=self._job.reset_cost + 20 * uniform(rng) * uniform(rng),
        )
        bias = np.array([0.3 * uniform(rng) for _ in range(self._spec.input_count)])
        return harmonised_identifiers(self._spec, weights, bias)

    def harmonised(self, identifiers: Obligations) -> Candidate:
        return self.of(IdentifierFamily(identifiers, identifiers, identifiers))

    def untuned(self, identifiers: Obligations) -> Candidate:
        """From harmonised identifiers, of which the busiest states' may be replaced."""
        family = with_dedicated_identifiers(self._job, identifiers)
        return self.of(family)._replace(dedicated=True) if family else self.harmonised(identifiers)

    def of(self, family: IdentifierFamily) -> Candidate:
        times = self._times(family.last)
        obligations = proof_obligations(self._spec, family, self._judged, times)
        return Candidate(Plan.of(self._job, obligations, times), family.last, times, family)

    def tuned(self, start: Candidate, *, rounds: int, work: int) -> Candidate:
        """Tune ever finer groups. Prices are guesses, so only a cheaper plan keeps a round."""
        tuner = Tuner(self._job)
        groups = Groups.by_state(self._spec, start.identifiers, tuner.tested)
        stages = self._stages(groups, work)
        best, patience = start, self._spec.patience
        share = min(work // (len(stages) * rounds), patience // _FEWEST_ROUNDS)
        for phases in stages:
            if phases:
                groups = self._split(groups, best.verified_at, phases)
            in_vain = 0
            for _ in range(rounds):
                tried = tuner.tuned(groups, best.verified_at, work=share, rng=self._rng)
                candidate = self._of_groups(tried, best.verified_at if phases else None)
                in_vain = 0 if candidate.cost() < best.cost() else in_vain + share
                # The first round is always kept: it gives the groups their references.
                if best is start or candidate.cost() <= best.cost():
                    groups, best = tried, candidate
                if tuner.spent > 2 * work:  # long words make even one pass over the groups dear
                    return best
                if in_vain >= patience:
                    break
        return best

    def _stages(self, groups: Groups, work: int) -> list[int]:
        """Into how many phases to split each state's places; 0 keeps its place in the cover too."""
        if work < _WORK_PER_PAIR * self._spec.state_count**2:
            return [0]
        if self._job.extra_states:
            return [0, 1]
        places = len(groups.place_state)
        each_alone = work > _WORK_PER_PLACE_AND_CELL * places * self._spec.target.size
        if each_alone and places * groups.words[0].size <= _MOST_WORD_CELLS:
            return [0, _PHASES, places]
        return [0, _PHASES]

    def _split(self, groups: Groups, verified_at: Ints, phases: int) -> Groups:
        if self._job.extra_states:
            at_once = np.full_like(verified_at, FIRST)
            return groups.split(np.zeros_like(groups.group_of_place), at_once, pairs_once=False)
        rank = np.argsort(np.argsort(groups.due(verified_at), kind="stable"))
        return groups.split(rank * phases // len(rank), verified_at, pairs_once=True)

    def _of_groups(self, groups: Groups, verified_at: Ints | None) -> Candidate:
        last = groups.identifiers(in_cover=False)
        if self._job.extra_states or verified_at is None:
            inner = groups.identifiers(in_cover=True)
            cover = Obligations.joined(inner, groups.references(self._spec))
            return self.of(IdentifierFamily(last, inner, cover, harmonised=False))
        own = Obligations.joined(groups.at_places(verified_at), groups.references(self._spec))
        obligations = frontier_obligations(self._spec, own, NO_OBLIGATIONS, verified_at)
        return Candidate(Plan.of(self._job, obligations, verified_at), last, verified_at, None)

    def _times(self, identifiers: Obligations) -> Ints:
        if self._converges:
            return verification_times(self._spec, identifiers)
        return without_convergence(self._spec)
