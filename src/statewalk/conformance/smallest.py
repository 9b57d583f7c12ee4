"""The smallest complete suite: how much to search for it, and which find to keep."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import job_of
from statewalk.algorithms.rng import new_rng
from statewalk.conformance.candidates import MAX_TUNED_STATES, Candidate, Search, can_tune
from statewalk.conformance.demands import Demands
from statewalk.conformance.harmonised import FEW_WORDS, harmonised_identifiers
from statewalk.conformance.job import Job
from statewalk.conformance.plans import Plan
from statewalk.conformance.polishing.polish import polished
from statewalk.conformance.sizing import estimated_symbols
from statewalk.model.effort import by_effort
from statewalk.model.errors import LimitError

_LANES = 2
"""Independent searches. Their number never depends on the computer, so neither does the suite."""

_WORK = 15_000_000, 40_000_000
"""The least and most that a lane spends on identifiers at normal effort."""

_MOST_POLISH = 150_000_000
"""The most that it spends on the final pass."""

_SYMBOLS_PLANNED = 3_000_000
"""What all the plans that a lane builds may hold together, at normal effort."""

_MOST_SYMBOLS_JUDGED = 3_000_000
"""Identifiers for a larger suite are compared on the suite for fewer extra states."""


class _Allowance(NamedTuple):
    """What each lane may do."""

    trees: int
    rounds: int
    work: int
    polish: int
    """The work of the final pass."""
    tiny: bool = False
    """So little that it is done before compiled code would have loaded."""

    @classmethod
    def of(cls, job: Job, identifiers: Demands) -> "_Allowance":
        spec, scale = job.spec, by_effort(job.effort, low=0.1, normal=1.0, high=16.0)
        if spec.state_count <= 12 and spec.target.size <= 200 and scale <= 1:
            polish = int(scale * 5_000 * spec.state_count**2)
            return cls(trees=1, rounds=1, work=40_000, polish=polish, tiny=True)
        plans = scale * _SYMBOLS_PLANNED / max(estimated_symbols(job, identifiers), 1)
        repeats = int(np.clip(plans / 5, 1, 6 * scale**0.5))
        work = int(scale * np.clip(3_000 * spec.target.size, *_WORK))
        polish = int(scale * min(700_000 * spec.machine.transition_count, _MOST_POLISH))
        if not spec.fully_specified:
            return cls(
                trees=0, rounds=repeats, work=max(work, 10 * spec.state_count**2), polish=polish
            )
        visits_each_state = work > 30 * spec.state_count**2
        return cls(trees=repeats, rounds=repeats, work=work * visits_each_state, polish=polish)


def smallest_plan(job: Job) -> Plan:
    """The default: splitting trees of several tastes, tuned identifiers, and the final pass."""
    identifiers = harmonised_identifiers(job.spec, FEW_WORDS)
    judged = _judged(job, identifiers)
    allowance = _Allowance.of(job._replace(extra_states=judged), identifiers)

    def lane(number: int) -> Candidate:
        rng = new_rng(job.seed, number)
        search = Search(job, judged, rng, converges=True)
        given = not allowance.trees or number == 0
        starts = [identifiers] * given + [search.tree() for _ in range(allowance.trees - given)]
        best = min(map(search.harmonised, starts), key=Candidate.cost)
        if allowance.work and can_tune(best.identifiers, job.spec):
            tuned = search.tuned(best, rounds=allowance.rounds, work=allowance.work)
            best = min(best, tuned, key=Candidate.cost)
        if not job.extra_states:
            return best._replace(plan=polished(job, best.plan, allowance.polish, rng))
        return best

    if allowance.tiny:
        return _in_full(job, judged, lane(0), converges=True)
    from concurrent.futures import ThreadPoolExecutor

    with job_of(np.inf), ThreadPoolExecutor(_LANES) as threads:
        best = min(threads.map(lane, range(_LANES)), key=Candidate.cost)
        return _in_full(job, judged, best, converges=True)


def separated_in_tree(job: Job, *, converges: bool) -> Plan:
    """H and SPYH: shortest separators, replaced by ones that the other tests make cheaper."""
    identifiers = harmonised_identifiers(job.spec)
    if not can_tune(identifiers, job.spec):
        raise LimitError(
            "this method chooses a separator for every pair of states, and this model has too "
            f"many states (the limit is {MAX_TUNED_STATES:,}) or too long separators",
            hint="Leave out --method: the default has no such limit.",
        )
    judged = _judged(job, identifiers)
    allowance = _Allowance.of(job._replace(extra_states=judged), identifiers)
    work = max(allowance.work, 10 * job.spec.state_count**2)
    search = Search(job, judged, new_rng(job.seed), converges=converges)
    with job_of(work):
        start = search.harmonised(identifiers)
        best = min(
            start, search.tuned(start, rounds=allowance.rounds, work=work), key=Candidate.cost
        )
        return _in_full(job, judged, best, converges=converges)


def _judged(job: Job, identifiers: Demands) -> int:
    while estimated_symbols(job, identifiers) > _MOST_SYMBOLS_JUDGED and job.extra_states:
        job = job._replace(extra_states=job.extra_states // 2)
    return job.extra_states


def _in_full(job: Job, judged: int, best: Candidate, *, converges: bool) -> Plan:
    if best.family is None or judged == job.extra_states:
        return best.plan
    # Chaining a suite this large takes far more time and memory than streaming it.
    worthwhile = converges and best.plan.cost < 0.99 * best.plan.cost_unchained
    search = Search(job, job.extra_states, new_rng(job.seed), converges=worthwhile)
    return search.of(best.family).plan
