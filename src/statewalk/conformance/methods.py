"""The complete methods, each a choice of identifiers and of whether tests converge."""

from collections.abc import Callable

from statewalk.conformance.characterising import characterising_set
from statewalk.conformance.harmonised import cheaper_harmonised
from statewalk.conformance.on_the_fly.constructions import h_plan, spyh_plan
from statewalk.conformance.plans import Plan
from statewalk.conformance.proofs import IdentifierFamily, proof_obligations, without_convergence
from statewalk.conformance.sizing import estimated_symbols
from statewalk.conformance.smallest import or_checking_sequence, smallest_plan
from statewalk.conformance.specification import Job


def _w(job: Job) -> Plan:
    """Vasilevskii (1973) and Chow (1978): one characterising set everywhere."""
    whole, _ = characterising_set(job.spec)
    return _from_resets(job, IdentifierFamily(whole, whole, whole))


def _wp(job: Job) -> Plan:
    """Fujiwara et al. (1991): the last point of a test needs only its own part of that set."""
    whole, identifiers = characterising_set(job.spec)
    return _from_resets(job, IdentifierFamily(identifiers, whole, whole))


def _hsi(job: Job) -> Plan:
    """Luo, Petrenko and von Bochmann (1995): harmonised identifiers everywhere."""
    identifiers = cheaper_harmonised(job.spec)
    return _from_resets(job, IdentifierFamily(identifiers, identifiers, identifiers))


def _from_resets(job: Job, family: IdentifierFamily) -> Plan:
    estimated_symbols(job, family.last)
    times = without_convergence(job.spec)
    return Plan.of(job, proof_obligations(job.spec, family, job.extra_states, times), times)


METHODS: dict[str, Callable[[Job], Plan]] = {
    "complete": lambda job: or_checking_sequence(job, smallest_plan(job)),
    "w": _w,
    "wp": _wp,
    "hsi": _hsi,
    "h": lambda job: h_plan(job, cheaper_harmonised(job.spec)),
    "spyh": lambda job: spyh_plan(job, cheaper_harmonised(job.spec)),
}
