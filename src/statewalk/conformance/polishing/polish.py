"""From a plan to a cheaper one: when the final pass pays, and the way in and out of it."""

from dataclasses import replace

import numpy as np

from statewalk.conformance.chaining import Chains
from statewalk.conformance.demands import Demands, thinned
from statewalk.conformance.job import Job
from statewalk.conformance.plans import Plan
from statewalk.conformance.polishing.moves import Bridges
from statewalk.conformance.polishing.prover import RESET
from statewalk.conformance.polishing.search import shortened
from statewalk.conformance.specification import Specification
from statewalk.conformance.spelling import walked_tests
from statewalk.model.arrays import Ints, Longs
from statewalk.model.suite import Walks

_FEWEST_PROOFS = 50
"""Each change needs a proof of the whole suite, so a large one would hardly gain."""

_MOST_CELLS = 20_000_000
"""Steps times states: the search holds two bytes for each."""


def polished(job: Job, plan: Plan, work: int, rng: Longs) -> Plan:
    """A plan for no extra states that costs no more."""
    spec = job.spec
    work_of_a_proof = 5 * spec.machine.transition_count * spec.state_count
    if not 0 < _FEWEST_PROOFS * work_of_a_proof <= work:
        return plan
    tests = walked_tests(replace(spec.machine, final=()), spec, plan.parts)
    if tests.steps * spec.state_count > _MOST_CELLS:
        return plan
    transitions, offsets = Walks.joined(list(tests.batches()))
    inputs = np.insert(spec.machine.input[transitions], offsets[:-1], RESET)
    inputs = shortened(spec, inputs, Bridges.of(spec, job.reset_cost), work, rng)
    chains = Chains.unlinked(_tests_in(spec, inputs))
    cost = chains.cost(spec, job.reset_cost)
    return Plan(lambda: [chains], cost, cost) if cost < plan.cost else plan


def _tests_in(spec: Specification, inputs: Ints) -> Demands:
    starts = np.flatnonzero(inputs == RESET)
    offsets = np.append(starts, len(inputs)) - np.arange(len(starts) + 1)
    initial = np.full(len(starts), spec.machine.initial)
    return thinned(Demands.packed(inputs[inputs != RESET], offsets, initial), spec.target)
