"""Candidate suites: identifiers, an order of verification, and the plan that they give."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.rng import uniform
from statewalk.conformance.dedicated import with_dedicated_identifiers
from statewalk.conformance.harmonised import SplitWeights, harmonised_identifiers
from statewalk.conformance.identifiers.groups import Groups, room_for
from statewalk.conformance.identifiers.tuning import Tuner
from statewalk.conformance.obligations import Obligations
from statewalk.conformance.ordering import verification_times
from statewalk.conformance.plans import Plan
from statewalk.conformance.proofs import (
    IdentifierFamily,
    proof_obligations,
    without_convergence,
)
from statewalk.conformance.specification import Job, Specification
from statewalk.model.arrays import Ints, Longs

_MOST_TUNED_STATES = 4_000

_MOST_WORD_CELLS = 25_000_000
_FEWEST_ROUNDS = 4
"""Each round draws its own prices, so a search tries this many before its patience ends."""
_WORK_PER_PAIR = 60
"""The least work at which the cover gets identifiers of its own. It gains 2% at 2 extra states."""


class Candidate(NamedTuple):
    plan: Plan
    verified_at: Ints
    family: IdentifierFamily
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
        return Candidate(Plan.of(self._job, obligations, times), times, family)

    def tuned(self, start: Candidate, *, rounds: int, work: int) -> Candidate:
        """Prices are guesses, so only a cheaper plan keeps a round."""
        tuner = Tuner(self._job)
        groups = Groups.by_state(self._spec, start.family.last, tuner.tested)
        parted = self._job.extra_states and work >= _WORK_PER_PAIR * self._spec.state_count**2
        stages, best, patience = 2 if parted else 1, start, self._spec.patience
        share = min(work // (stages * rounds), patience // _FEWEST_ROUNDS)
        for stage in range(stages):
            if stage:
                groups = groups.with_cover_apart()
            in_vain = 0
            for _ in range(rounds):
                tried = tuner.tuned(groups, best.verified_at, work=share, rng=self._rng)
                candidate = self._of_groups(tried)
                in_vain = 0 if candidate.cost() < best.cost() else in_vain + share
                # The first round is always kept: it gives the groups their references.
                if best is start or candidate.cost() <= best.cost():
                    groups, best = tried, candidate
                if tuner.spent > 2 * work:  # long words make even one pass over the groups dear
                    return best
                if in_vain >= patience:
                    break
        return best

    def _of_groups(self, groups: Groups) -> Candidate:
        last, inner = groups.identifiers(in_cover=False), groups.identifiers(in_cover=True)
        cover = Obligations.joined(inner, groups.references(self._spec))
        return self.of(IdentifierFamily(last, inner, cover, harmonised=False))

    def _times(self, identifiers: Obligations) -> Ints:
        if self._converges:
            return verification_times(self._spec, identifiers)
        return without_convergence(self._spec)
