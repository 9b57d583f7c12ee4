"""The complete methods, each a choice of identifiers and of whether tests converge."""

from collections.abc import Callable
from typing import NamedTuple

from statewalk.conformance.characterising import characterising_set
from statewalk.conformance.harmonised import Taste, harmonised_identifiers
from statewalk.conformance.ordering import verification_times
from statewalk.conformance.plans import Plan
from statewalk.conformance.proofs import Family, proof_demands, without_convergence
from statewalk.conformance.specification import Specification
from statewalk.model.effort import Effort


class Job(NamedTuple):
    spec: Specification
    extra_states: int
    reset_cost: int
    effort: Effort
    seed: int


def _from_resets(job: Job, family: Family) -> Plan:
    times = without_convergence(job.spec)
    return Plan.of(
        job.spec, proof_demands(job.spec, family, job.extra_states, times), times, job.reset_cost
    )


def _w(job: Job) -> Plan:
    whole, _ = characterising_set(job.spec)
    return _from_resets(job, Family(whole, whole, whole))


def _wp(job: Job) -> Plan:
    whole, identifiers = characterising_set(job.spec)
    return _from_resets(job, Family(identifiers, whole, whole))


def _hsi(job: Job) -> Plan:
    identifiers = harmonised_identifiers(job.spec, Taste(3.0, 10.0, 5.0))
    return _from_resets(job, Family(identifiers, identifiers, identifiers))


def _smallest(job: Job) -> Plan:
    identifiers = harmonised_identifiers(job.spec, Taste(3.0, 10.0, 5.0))
    times = verification_times(job.spec, identifiers, 8)
    family = Family(identifiers, identifiers, identifiers)
    return Plan.of(
        job.spec, proof_demands(job.spec, family, job.extra_states, times), times, job.reset_cost
    )


METHODS: dict[str, Callable[[Job], Plan]] = {"complete": _smallest, "w": _w, "wp": _wp, "hsi": _hsi}
