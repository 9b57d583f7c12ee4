"""A checking sequence as a rival plan: its words overlap, and it needs hardly any reset."""

import random

import numpy as np

from statewalk.conformance.harmonised import FEW_WORDS, harmonised_identifiers
from statewalk.conformance.job import Job
from statewalk.conformance.obligations import Obligations
from statewalk.conformance.plans import Plan
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError, ModelError


def or_one_long_test(job: Job, plan: Plan) -> Plan:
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
