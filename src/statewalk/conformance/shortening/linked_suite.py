"""A suite as rings of linked steps, which can be cut, joined and restored in place.

A reset is a step like any other, and every ring has one. The suite also counts the single
transfer faults that its tests seem to catch. That is far cheaper than a proof, and a change that
loses one would hardly ever get a proof.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.separation import differ
from statewalk.conformance.shortening.prover import RESET
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

REMOVED = -1

STEPS, CHANGES, CAUGHT, WORK = range(4)
"""The places in `LinkedSuite.totals`: steps ever made, changes logged, faults caught, work done."""


class LinkedSuite(NamedTuple):
    target: Ints
    output: Ints
    initial: int
    detects: Flags
    """By step and state: the rest of the test would show it, had the step gone there instead."""
    detections: Ints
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
    def with_room(cls, spec: Specification, steps: int) -> "LinkedSuite":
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
def fill(suite: LinkedSuite, inputs: Ints) -> None:
    """Make one ring of tests that each start with `RESET`."""
    state = suite.initial
    for index in range(len(inputs)):
        step = new_step(suite, state, int(inputs[index]))
        link(suite, step, (step + 1) % len(inputs))
        state = int(suite.after[step])
    recount(suite)


@lean_kernel
def write_out(suite: LinkedSuite, inputs: Ints) -> int:
    """Write out the tests as `fill` takes them, and count the symbols."""
    length = 0
    for start in range(suite.totals[STEPS]):
        if suite.symbol[start] == RESET and suite.following[start] != REMOVED:
            inputs[length] = RESET
            length, step = length + 1, int(suite.following[start])
            while suite.symbol[step] != RESET:
                inputs[length] = suite.symbol[step]
                length, step = length + 1, int(suite.following[step])
    return length


@lean_kernel
def new_step(suite: LinkedSuite, state: int, symbol: int) -> int:
    step = int(suite.totals[STEPS])
    suite.totals[STEPS] += 1
    suite.symbol[step], suite.before[step] = symbol, state
    suite.after[step] = suite.initial if symbol == RESET else suite.target[state, symbol]
    return step


@lean_kernel
def link(suite: LinkedSuite, step: int, following: int) -> None:
    change = suite.totals[CHANGES]
    suite.changed_step[change], suite.changed_from[change] = step, suite.following[step]
    suite.totals[CHANGES] += 1
    suite.following[step] = following
    if following != REMOVED:
        suite.previous[following] = step


@lean_kernel
def unlink(suite: LinkedSuite) -> None:
    """Take back the logged changes. The log stays, for `recount`."""
    for change in range(suite.totals[CHANGES] - 1, -1, -1):
        step, following = suite.changed_step[change], suite.changed_from[change]
        suite.following[step] = following
        if following != REMOVED:
            suite.previous[following] = step


@lean_kernel
def recount(suite: LinkedSuite) -> None:
    """Bring the faults caught up to date with the logged changes."""
    for change in range(suite.totals[CHANGES] - 1, -1, -1):
        step = int(suite.changed_step[change])
        while _update_detects(suite, step) and suite.following[step] != REMOVED:
            step = int(suite.previous[step])


@lean_kernel
def _update_detects(suite: LinkedSuite, step: int) -> bool:
    """Derive what a step detects from the next one, and say whether that changed."""
    symbol, following = suite.symbol[step], suite.following[step]
    if symbol == RESET:
        return False
    ahead = RESET if following == REMOVED else suite.symbol[following]
    state, expected = suite.before[step], suite.output[suite.after[step], ahead]
    changed, caught = False, 0
    for wrong in range(len(suite.target)):
        detects = False
        if ahead != RESET:
            moved = suite.target[wrong, ahead]
            detects = differ(suite.output[wrong, ahead], expected) or (
                moved != UNSPECIFIED and suite.detects[following, moved]
            )
        if detects != suite.detects[step, wrong]:
            suite.detects[step, wrong], changed = detects, True
            were = int(suite.detections[state, symbol, wrong])
            suite.detections[state, symbol, wrong] = are = were + (1 if detects else -1)
            caught += min(are, 1) - min(were, 1)
    suite.totals[CAUGHT] += caught
    suite.totals[WORK] += 10 + 2 * len(suite.target)
    return changed
