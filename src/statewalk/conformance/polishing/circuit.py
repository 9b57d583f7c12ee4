"""A suite as rings of linked steps, which can be cut, joined and restored in place.

A reset is a step like any other, and every ring has one. The circuit also counts the single
transfer faults that its tests seem to catch. That is far cheaper than a proof, and a change that
loses one would hardly ever get a proof.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.separation import differ
from statewalk.conformance.polishing.prover import RESET
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

REMOVED = -1

STEPS, CHANGES, CAUGHT, WORK = range(4)
"""The places in `Circuit.totals`: steps ever made, changes logged, faults caught, work done."""


class Circuit(NamedTuple):
    target: Ints
    output: Ints
    initial: int
    tells: Flags
    """By step and state: the rest of the test would show it, had the step gone there instead."""
    tellers: Ints
    """By state, input and wrong target: how many steps tell."""
    totals: Longs
    symbol: Ints
    before: Ints
    after: Ints
    """The states in which a step starts and ends."""
    following: Ints
    """The next step, or `REMOVED`."""
    previous: Ints
    changed_step: Ints
    changed_from: Ints
    """The log of changes to `following`."""

    @classmethod
    def with_room(cls, spec: Specification, steps: int) -> "Circuit":
        return cls(
            spec.target,
            spec.output,
            int(spec.machine.initial),
            np.zeros((steps, spec.state_count), dtype=bool),
            np.zeros((*spec.target.shape, spec.state_count), dtype=np.int32),
            np.zeros(4, dtype=np.int64),
            *np.full((7, steps), REMOVED, dtype=np.int32),
        )


@lean_kernel
def fill(circuit: Circuit, inputs: Ints) -> None:
    """Make one ring of tests that each start with `RESET`."""
    state = circuit.initial
    for index in range(len(inputs)):
        step = new_step(circuit, state, int(inputs[index]))
        link(circuit, step, (step + 1) % len(inputs))
        state = int(circuit.after[step])
    recount(circuit)


@lean_kernel
def spell(circuit: Circuit, inputs: Ints) -> int:
    """Write out the tests as `fill` takes them, and count the symbols."""
    length = 0
    for start in range(circuit.totals[STEPS]):
        if circuit.symbol[start] == RESET and circuit.following[start] != REMOVED:
            inputs[length] = RESET
            length, step = length + 1, int(circuit.following[start])
            while circuit.symbol[step] != RESET:
                inputs[length] = circuit.symbol[step]
                length, step = length + 1, int(circuit.following[step])
    return length


@lean_kernel
def new_step(circuit: Circuit, state: int, symbol: int) -> int:
    step = int(circuit.totals[STEPS])
    circuit.totals[STEPS] += 1
    circuit.symbol[step], circuit.before[step] = symbol, state
    circuit.after[step] = circuit.initial if symbol == RESET else circuit.target[state, symbol]
    return step


@lean_kernel
def link(circuit: Circuit, step: int, following: int) -> None:
    change = circuit.totals[CHANGES]
    circuit.changed_step[change], circuit.changed_from[change] = step, circuit.following[step]
    circuit.totals[CHANGES] += 1
    circuit.following[step] = following
    if following != REMOVED:
        circuit.previous[following] = step


@lean_kernel
def unlink(circuit: Circuit) -> None:
    """Take back the logged changes. The log stays, for `recount`."""
    for change in range(circuit.totals[CHANGES] - 1, -1, -1):
        step, following = circuit.changed_step[change], circuit.changed_from[change]
        circuit.following[step] = following
        if following != REMOVED:
            circuit.previous[following] = step


@lean_kernel
def recount(circuit: Circuit) -> None:
    """Bring the faults caught up to date with the logged changes."""
    for change in range(circuit.totals[CHANGES] - 1, -1, -1):
        step = int(circuit.changed_step[change])
        while _retell(circuit, step) and circuit.following[step] != REMOVED:
            step = int(circuit.previous[step])


@lean_kernel
def _retell(circuit: Circuit, step: int) -> bool:
    """Derive what a step tells from the next one, and say whether that changed."""
    symbol, following = circuit.symbol[step], circuit.following[step]
    if symbol == RESET:
        return False
    ahead = RESET if following == REMOVED else circuit.symbol[following]
    state, expected = circuit.before[step], circuit.output[circuit.after[step], ahead]
    changed, caught = False, 0
    for wrong in range(len(circuit.target)):
        tells = False
        if ahead != RESET:
            moved = circuit.target[wrong, ahead]
            tells = differ(circuit.output[wrong, ahead], expected) or (
                moved != UNSPECIFIED and circuit.tells[following, moved]
            )
        if tells != circuit.tells[step, wrong]:
            circuit.tells[step, wrong], changed = tells, True
            were = int(circuit.tellers[state, symbol, wrong])
            circuit.tellers[state, symbol, wrong] = are = were + (1 if tells else -1)
            caught += min(are, 1) - min(were, 1)
    circuit.totals[CAUGHT] += caught
    circuit.totals[WORK] += 10 + 2 * len(circuit.target)
    return changed
