"""The order in which the proof verifies transitions."""

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.conformance.obligations import FIRST, Obligations
from statewalk.conformance.proofs import without_convergence
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Floats, Ints, Longs

_ROUNDS = 8
_ON_IDENTIFIERS, _OTHER, _INTO_SINK = range(3)


def verification_times(spec: Specification, identifiers: Obligations) -> Ints:
    """Transitions that identifiers pass through come first, since tests can go on after those.

    Every state's transitions are spread over rounds, so that tests end and start all
    over the machine at all times. Transitions into a sink come last: nothing goes on from there.
    """
    traffic = np.zeros(spec.target.shape)
    sized(_count_traffic, len(identifiers.symbols))(
        identifiers, spec.target, spec.arrivals, traffic
    )
    # Traffic counts double, so that leaving the state only breaks ties.
    urgency = np.where(spec.frontier, 2 * traffic + ~spec.stays, -1)
    rank = np.argsort(np.argsort(-urgency, axis=1, kind="stable"), axis=1)
    per_state = np.maximum(spec.frontier.sum(axis=1, keepdims=True), 1)
    turn = rank * _ROUNDS // per_state
    state, symbol = np.nonzero(spec.frontier)
    kind = np.where(spec.sinks[spec.target], _INTO_SINK, np.where(traffic, _ON_IDENTIFIERS, _OTHER))
    order = np.lexsort((state, turn[state, symbol], kind[state, symbol]))
    times = without_convergence(spec)
    times[state[order], symbol[order]] = np.arange(len(order)) + FIRST + 1
    return times


@lean_kernel
def _count_traffic(
    identifiers: Obligations, target: Ints, arrivals: Longs, traffic: Floats
) -> None:
    for row in range(len(identifiers.state)):
        state = identifiers.state[row]
        tests = arrivals[state]
        for index in range(identifiers.begin[row], identifiers.end[row]):
            traffic[state, identifiers.symbols[index]] += tests
            state = target[state, identifiers.symbols[index]]
