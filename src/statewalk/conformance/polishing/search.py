"""Local search over complete suites: a move is kept only if the suite is then proved anew."""

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.rng import uniform
from statewalk.conformance.polishing.circuit import (
    CAUGHT,
    CHANGES,
    STEPS,
    WORK,
    Circuit,
    fill,
    recount,
    spell,
    unlink,
)
from statewalk.conformance.polishing.moves import Bridges, gain_of, make, random_move
from statewalk.conformance.polishing.prover import Proof, proves
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs

_WORK_OF_A_PROPOSAL = 60
_WORK_PER_LOOP_STEP = 4
"""Work is counted more finely here than `sized` counts it."""


def shortened(spec: Specification, inputs: Ints, bridges: Bridges, work: int, rng: Longs) -> Ints:
    """Complete tests that cost no more than these complete ones. Each starts with `RESET`."""
    search = sized(_search, work / _WORK_PER_LOOP_STEP)
    while work > 0:  # removed steps keep their room, so a long search starts afresh at times
        room = 2 * len(inputs) + 8 * spec.state_count
        circuit, proof = Circuit.with_room(spec, room), Proof.with_room(spec, room)
        failures, spelled = np.zeros((2, room), dtype=np.int32)
        length = search(inputs, circuit, proof, bridges, failures, spelled, work, rng)
        inputs = spelled[:length]
        work -= int(circuit.totals[WORK] + proof.work[0])
    return inputs


@lean_kernel
def _search(
    inputs: Ints,
    circuit: Circuit,
    proof: Proof,
    bridges: Bridges,
    failures: Ints,
    spelled: Ints,
    work: int,
    rng: Longs,
) -> int:
    totals = circuit.totals
    fill(circuit, inputs)
    most_steps = len(spelled) - 4 * len(circuit.target) - 2
    proofs = 0
    while totals[WORK] + proof.work[0] < work and totals[STEPS] < most_steps:
        totals[WORK] += _WORK_OF_A_PROPOSAL
        move = random_move(circuit, bridges, rng)
        gain = gain_of(circuit, bridges, move)
        # The more that proofs outweigh the rest of the work, the more a move must gain for one.
        if gain < 0 or 5 * gain * proof.work[0] < proofs * (proof.work[0] - 2 * totals[WORK]):
            continue
        caught, steps, totals[CHANGES] = totals[CAUGHT], totals[STEPS], 0
        counted = make(circuit, bridges, move) and _seems_worth_a_try(circuit, failures, rng)
        if counted:
            recount(circuit)
            if totals[CAUGHT] >= caught:
                proofs += 1
                if proves(proof, spelled, spell(circuit, spelled)):
                    continue
                for change in range(totals[CHANGES]):
                    failures[circuit.changed_step[change]] += circuit.changed_step[change] < steps
        unlink(circuit)
        if counted:
            recount(circuit)
        totals[STEPS] = steps
    return spell(circuit, spelled)


@lean_kernel
def _seems_worth_a_try(circuit: Circuit, failures: Ints, rng: Longs) -> bool:
    """Steps that proofs have missed before are changed ever more rarely."""
    most = 0
    for change in range(circuit.totals[CHANGES]):
        most = max(most, int(failures[circuit.changed_step[change]]))
    return uniform(rng) * (1 + most) ** 2 < 1
