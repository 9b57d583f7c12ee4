"""Seeded random machines, for experiments, benchmarks and tests."""

import numpy as np

from statewalk.model.machine import UNSPECIFIED, Machine


def random_machine(
    states: int,
    inputs: int,
    outputs: int,
    *,
    seed: int,
    transitions_per_state: tuple[int, int] | None = None,
    sink: bool = False,
) -> Machine:
    """A deterministic machine with uniform targets and outputs, and every state reachable.

    It is complete unless `transitions_per_state` gives a range. With `sink`, the last state
    has no transitions.
    """
    rng = np.random.default_rng(seed)
    target = rng.integers(states, size=(states, inputs), dtype=np.int32)
    output = rng.integers(outputs, size=(states, inputs), dtype=np.int32)
    fewest, most = transitions_per_state or (inputs, inputs)
    degree = rng.integers(fewest, min(most, inputs) + 1, size=states)
    if sink:
        degree[-1] = 0
    specified = rng.random((states, inputs)).argsort(axis=1) < degree[:, None]
    target[~specified] = UNSPECIFIED

    # Each state is entered by a distinct transition of an earlier one.
    cells = np.flatnonzero(specified).tolist()
    earlier = np.cumsum(degree).tolist()
    for state, draw in enumerate(rng.random(states - 1).tolist()):
        pick = state + int(draw * (earlier[state] - state))
        cells[state], cells[pick] = cells[pick], cells[state]
    target.reshape(-1)[cells[: states - 1]] = np.arange(1, states)
    return Machine.from_table(target, output, name=f"random_{states}")
