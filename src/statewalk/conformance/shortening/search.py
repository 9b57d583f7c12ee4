"""Local search over complete suites: a splice is kept only if the suite is then proved anew."""

from dataclasses import replace
from threading import Lock

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.rng import uniform
from statewalk.conformance.obligations import Obligations, without_prefixes
from statewalk.conformance.plans import Plan
from statewalk.conformance.shortening.linked_suite import (
    CAUGHT,
    CHANGES,
    STEPS,
    WORK,
    LinkedSuite,
    fill,
    recount,
    unlink,
    write_out,
)
from statewalk.conformance.shortening.prover import RESET, Proof, proves
from statewalk.conformance.shortening.splices import TransferTable, gain_of, make, random_splice
from statewalk.conformance.specification import Job, Specification
from statewalk.conformance.walks import chain_walks
from statewalk.model.arrays import Ints, Longs
from statewalk.model.suite import Walks

_FEWEST_PROOFS = 50
"""Each change needs a proof of the whole suite, so a large one would hardly gain."""

_MOST_CELLS = 20_000_000
"""Steps times states: the search holds two bytes for each."""

_PROOF_SHARE, _PROOFS_PER_STEP_SAVED = 2, 5
"""Once proofs take twice the other work, a splice must save steps to get one: up to a step for
every five proofs made so far."""

_TIMES_AS_PATIENT = 5
"""Than the tuning of identifiers: most splices fail their proof, so gains come more rarely."""

_WORK_PER_FAULT = 5
_WORK_OF_A_PROPOSAL = 60
_WORK_PER_LOOP_STEP = 4
"""Work is counted more finely here than `sized` counts it."""


class FinalPass:
    """Shortens plans for no extra states. Searches on several threads share one."""

    def __init__(self, job: Job, work: int) -> None:
        self._job, self._work, self._lock = job, work, Lock()
        self._transfers: TransferTable | None = None

    def __call__(self, plan: Plan, rng: Longs) -> Plan:
        job, spec = self._job, self._job.spec
        work_of_a_proof = _WORK_PER_FAULT * spec.machine.transition_count * spec.state_count
        if job.extra_states or not 0 < _FEWEST_PROOFS * work_of_a_proof <= self._work:
            return plan
        if plan.steps(job) * spec.state_count > _MOST_CELLS:
            return plan
        with self._lock:
            self._transfers = self._transfers or TransferTable.of(spec, job.reset_cost)
        machine = replace(spec.machine, final=())
        walks = [chain_walks(machine, spec, chains) for chains in plan.parts()]
        transitions, offsets = Walks.joined(walks)
        inputs = np.insert(spec.machine.input[transitions], offsets[:-1], RESET)
        inputs = shortened(spec, inputs, self._transfers, self._work, rng)
        return plan.or_tests(job, _tests_in(spec, inputs))


def _tests_in(spec: Specification, inputs: Ints) -> Obligations:
    starts = np.flatnonzero(inputs == RESET)
    offsets = np.append(starts, len(inputs)) - np.arange(len(starts) + 1)
    initial = np.full(len(starts), spec.machine.initial)
    return without_prefixes(
        Obligations.packed(inputs[inputs != RESET], offsets, initial), spec.target
    )


def shortened(
    spec: Specification, inputs: Ints, transfers: TransferTable, work: int, rng: Longs
) -> Ints:
    """Complete tests that cost no more than these complete ones. Each starts with `RESET`."""
    search = sized(_search, work / _WORK_PER_LOOP_STEP)
    left = patience = _TIMES_AS_PATIENT * spec.patience
    # Removed steps keep their room, so a long search starts afresh at times.
    while (allowed := min(work, left)) > 0:
        room = 2 * len(inputs) + 8 * spec.state_count
        suite, proof = LinkedSuite.with_room(spec, room), Proof.with_room(spec, room)
        failures, written = np.zeros((2, room), dtype=np.int32)
        length = search(inputs, suite, proof, transfers, failures, written, allowed, rng)
        spent = int(suite.totals[WORK] + proof.work[0])
        gained = _cost(written[:length], transfers) < _cost(inputs, transfers)
        inputs, work, left = written[:length], work - spent, patience if gained else left - spent
    return inputs


def _cost(inputs: Ints, transfers: TransferTable) -> int:
    return len(inputs) + (transfers.reset_cost - 1) * int(np.count_nonzero(inputs == RESET))


@lean_kernel
def _search(
    inputs: Ints,
    suite: LinkedSuite,
    proof: Proof,
    transfers: TransferTable,
    failures: Ints,
    written: Ints,
    work: int,
    rng: Longs,
) -> int:
    totals = suite.totals
    fill(suite, inputs)
    most_steps = len(written) - 4 * len(suite.target) - 2
    proofs = 0
    while totals[WORK] + proof.work[0] < work and totals[STEPS] < most_steps:
        totals[WORK] += _WORK_OF_A_PROPOSAL
        splice = random_splice(suite, transfers, rng)
        gain = gain_of(suite, transfers, splice)
        excess = proof.work[0] - _PROOF_SHARE * totals[WORK]
        if gain < 0 or _PROOFS_PER_STEP_SAVED * gain * proof.work[0] < proofs * excess:
            continue
        caught, steps, totals[CHANGES] = totals[CAUGHT], totals[STEPS], 0
        counted = make(suite, transfers, splice) and _seems_worth_a_try(suite, failures, rng)
        if counted:
            recount(suite)
            if totals[CAUGHT] >= caught:
                proofs += 1
                if proves(proof, written, write_out(suite, written)):
                    continue
                for change in range(totals[CHANGES]):
                    failures[suite.changed_step[change]] += suite.changed_step[change] < steps
        unlink(suite)
        if counted:
            recount(suite)
        totals[STEPS] = steps
    return write_out(suite, written)


@lean_kernel
def _seems_worth_a_try(suite: LinkedSuite, failures: Ints, rng: Longs) -> bool:
    """Steps that proofs have missed before are changed ever more rarely."""
    most = 0
    for change in range(suite.totals[CHANGES]):
        most = max(most, int(failures[suite.changed_step[change]]))
    return uniform(rng) * (1 + most) ** 2 < 1
