"""The default method: how much to search, and which find to keep. See docs/completeness.md."""

import random
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import job_of
from statewalk.algorithms.rng import new_rng
from statewalk.algorithms.threads import map_in_threads
from statewalk.conformance.candidates import Candidate, Search, can_tune
from statewalk.conformance.chaining import Chains
from statewalk.conformance.harmonised import FEW_WORDS, cheaper_harmonised, harmonised_identifiers
from statewalk.conformance.obligations import Obligations
from statewalk.conformance.pairs.walk import pair_tests
from statewalk.conformance.plans import Plan
from statewalk.conformance.shortening.search import FinalPass
from statewalk.conformance.sizing import estimated_symbols
from statewalk.conformance.specification import Job
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError, ModelError

_SEARCHES = 2
"""Independent searches. Their number never depends on the computer, so neither does the suite."""

_WORK = 15_000_000, 40_000_000
"""The least and most that a search spends on identifiers at normal effort."""

_TINY_SHORTENING, _MOST_SHORTENING = 720_000, 400_000_000
"""What it spends on the final pass without compiled code, and the most that it spends with it."""

_SYMBOLS_PLANNED = 3_000_000
"""What all the plans that a search builds may hold together, at normal effort."""

_MOST_SYMBOLS_JUDGED = 3_000_000
"""Identifiers for a larger suite are compared on the suite for fewer extra states."""

_MOST_DEDICATED_TUNED = 100_000
"""A larger suite with dedicated identifiers is mostly references. Tuning those takes gigabytes."""

_WORTH_CHAINING = 0.99
"""Chaining a larger suite takes far more time and memory than streaming it, so it must save 1%."""

_MOST_PAIR_STEPS, _MOST_PAIR_WORK = 20_000_000, 4_000_000_000
"""Pairs are covered only for a suite of so many steps. The work is about steps times states."""


class _Allowance(NamedTuple):
    """What each search may do."""

    trees: int
    rounds: int
    work: int
    shortening: int
    """The work of the final pass."""
    tiny: bool = False
    """So little that it is done before compiled code would have loaded."""

    @classmethod
    def of(cls, job: Job, identifiers: Obligations) -> "_Allowance":
        spec, scale = job.spec, by_effort(job.effort, low=0.1, normal=1.0, high=12.0)
        most_states, most_cells = by_effort(
            job.effort, low=(100, 2_000), normal=(12, 200), high=(0, 0)
        )
        if spec.state_count <= most_states and spec.target.size <= most_cells:
            shortening = int(scale * _TINY_SHORTENING)
            return cls(trees=1, rounds=1, work=40_000, shortening=shortening, tiny=True)
        plans = scale * _SYMBOLS_PLANNED / max(estimated_symbols(job, identifiers), 1)
        repeats = int(np.clip(plans / 5, 1, 6 * scale**0.5))
        work = int(scale * np.clip(3_000 * spec.target.size, *_WORK))
        shortening = int(scale * min(1_500_000 * spec.machine.transition_count, _MOST_SHORTENING))
        if not spec.fully_specified:
            return cls(
                trees=0,
                rounds=repeats,
                work=max(work, 10 * spec.state_count**2),
                shortening=shortening,
            )
        visits_each_state = work > 30 * spec.state_count**2
        return cls(
            trees=repeats, rounds=repeats, work=work * visits_each_state, shortening=shortening
        )


def smallest_plan(job: Job) -> Plan:
    """The default: splitting trees of several weightings, tuned identifiers, and the final pass."""
    identifiers = harmonised_identifiers(job.spec, FEW_WORDS)
    judged = _judged(job, identifiers)
    allowance = _Allowance.of(job._replace(extra_states=judged), identifiers)
    final_pass = FinalPass(job, allowance.shortening)

    def searched(number: int) -> Candidate:
        rng = new_rng(job.seed, number)
        search = Search(job, judged, rng)
        given = not allowance.trees or number == 0
        starts = [identifiers] * given + [search.tree() for _ in range(allowance.trees - given)]
        best = min(map(search.untuned, starts), key=Candidate.cost)
        settled = best.dedicated and best.cost() > _MOST_DEDICATED_TUNED
        if allowance.work and not settled and can_tune(best.identifiers, job.spec):
            tuned = search.tuned(best, rounds=allowance.rounds, work=allowance.work)
            best = min(best, tuned, key=Candidate.cost)
        return best._replace(plan=final_pass(best.plan, rng))

    if allowance.tiny:
        return _in_full(job, judged, searched(0))
    with job_of(np.inf):
        found = map_in_threads(searched, range(_SEARCHES), threads=_SEARCHES)
        return _in_full(job, judged, min(found, key=Candidate.cost))


def or_checking_sequence(job: Job, plan: Plan) -> Plan:
    """The cheaper of the two. The search is slow, so it runs at high effort or for dear resets."""
    spec = job.spec
    most_cells = by_effort(job.effort, low=0, normal=3_000 * (job.reset_cost > 1), high=20_000)
    if job.extra_states or not 0 < spec.target.size <= most_cells:
        return plan
    from statewalk.conformance.resetless.shortest import only_start_passes, shortest_found

    effort: Effort = "high" if job.effort == "high" else "low"
    try:
        inputs = shortest_found(spec.machine, effort, random.Random(job.seed), most_steps=plan.cost)
    except (ModelError, LimitError):  # the machine has none, or none as short
        return plan
    start = np.array([spec.machine.initial])
    tests = Obligations.packed(np.array(inputs, np.int32), np.array([0, len(inputs)]), start)
    if not only_start_passes(spec.machine, inputs):
        # The system is then the model, but a reset might lead to any of its states.
        identifiers = harmonised_identifiers(spec, FEW_WORDS)
        tests = Obligations.joined(tests, identifiers.only(identifiers.state == start))
    return plan.or_tests(job, tests.only(tests.lengths > 0))


def _judged(job: Job, identifiers: Obligations) -> int:
    while estimated_symbols(job, identifiers) > _MOST_SYMBOLS_JUDGED and job.extra_states:
        job = job._replace(extra_states=job.extra_states // 2)
    return job.extra_states


def _in_full(job: Job, judged: int, best: Candidate) -> Plan:
    plan = best.plan
    if best.family is not None and judged != job.extra_states:
        worthwhile = plan.cost < _WORTH_CHAINING * plan.cost_unchained
        search = Search(job, job.extra_states, new_rng(job.seed), converges=worthwhile)
        plan = search.of(best.family).plan
    return _or_pairs(job, plan, best.identifiers) if job.extra_states == 1 else plan


def _or_pairs(job: Job, plan: Plan, identifiers: Obligations) -> Plan:
    """The cheaper of the plan and tests that cover pairs. Tests that have passed cost nothing."""
    spec, most_work = job.spec, by_effort(job.effort, low=0.1, normal=1, high=4) * _MOST_PAIR_WORK
    steps = plan.steps(job)
    if spec.state_count < 2 or steps > min(_MOST_PAIR_STEPS, most_work / spec.state_count):
        return plan
    paid = Chains.unlinked(job.passed).cost(spec, job.reset_cost)
    tests = pair_tests(
        job,
        cheaper_harmonised(spec),
        identifiers,
        most_steps=min(plan.cost, 2 * steps) + paid,
        most_work=int(most_work),
    )
    return plan.or_tests(job, tests, paid=paid) if tests else plan
