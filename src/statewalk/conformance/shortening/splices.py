"""The changes that are tried: cut steps out in one place, or in two and cross the ends over.

Transfer sequences close the gaps. So a splice can drop a test or its tail, take a short cut, put
one input in place of another, or hand the rest of one test to another.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, distinct_edges, shortest_paths
from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.rng import below, uniform
from statewalk.conformance.shortening.linked_suite import (
    REMOVED,
    STEPS,
    WORK,
    LinkedSuite,
    link,
    new_step,
)
from statewalk.conformance.shortening.prover import RESET
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_NO_DETOUR = -1
_NO_GAIN = -1

_LONGER_GAP, _LONGER_OTHER_GAP = 0.7, 0.3
"""The chance that a gap takes one more step: a long one saves more, and loses more of the proof."""
_CROSSOVER, _CROSSOVER_WITH_STEP, _DETOUR = 0.5, 0.45, 0.25
"""The mix of splices. Those that add a step save less, but reach suites that cuts alone cannot."""
_STEPS_SCANNED_PER_STATE = 8


class TransferTable(NamedTuple):
    """The cheapest way from each state to each other, which may start with a reset."""

    cost: Longs
    first_symbol: Ints
    reset_cost: int

    @classmethod
    def of(cls, spec: Specification, reset_cost: int) -> "TransferTable":
        machine, count = spec.machine, spec.state_count
        edges = distinct_edges(machine.source, machine.target)
        source, target = machine.source[edges], machine.target[edges]
        backwards = [shortest_paths(count, target, source, [goal]) for goal in range(count)]
        steps, edge = np.array(backwards).transpose(1, 2, 0)
        restart = reset_cost + spec.depth.astype(np.int64)
        resets = (steps == UNREACHED) | (restart < steps)
        return cls(
            np.ascontiguousarray(np.where(resets, restart, steps)),
            np.ascontiguousarray(np.where(resets, RESET, machine.input[edges[edge]]), np.int32),
            reset_cost,
        )


class Splice(NamedTuple):
    """Each gap lies between two steps that stay. With one gap, both pairs are the same."""

    last: int
    resume: int
    other_last: int
    other_resume: int
    detour: int
    """An input to take before the transfer over a single gap."""


@lean_kernel
def random_splice(suite: LinkedSuite, transfers: TransferTable, rng: Longs) -> Splice:
    last = _any_step(suite, rng)
    resume = _after_gap(suite, last, _LONGER_GAP, rng)
    if uniform(rng) < _CROSSOVER:
        cost = int(uniform(rng) < _CROSSOVER_WITH_STEP)
        other = _step_leading_to(suite, transfers, resume, cost, rng)
        if other != last:
            other_resume = _after_gap(suite, other, _LONGER_OTHER_GAP, rng)
            return Splice(last, resume, other, other_resume, _NO_DETOUR)
    detour = below(rng, suite.target.shape[1]) if uniform(rng) < _DETOUR else _NO_DETOUR
    return Splice(last, resume, last, resume, detour)


@lean_kernel
def gain_of(suite: LinkedSuite, transfers: TransferTable, splice: Splice) -> int:
    """What the splice saves. It is negative too if it cannot be made, or changes nothing."""
    last, resume, other_last, other_resume, detour = splice
    state = int(suite.after[last])
    if last != other_last:
        if suite.symbol[resume] == RESET and suite.symbol[other_resume] == RESET:
            return _NO_GAIN
        saved = _saved(suite, transfers, last, resume, other_last)
        other_saved = _saved(suite, transfers, other_last, other_resume, last)
        if saved < 0 or other_saved < 0:
            return _NO_GAIN
        saved -= _transfer_cost(suite, transfers, state, other_resume)
        other_saved -= _transfer_cost(suite, transfers, suite.after[other_last], resume)
        return saved + other_saved
    gain = _saved(suite, transfers, last, resume, last)
    first = transfers.first_symbol[state, suite.before[resume]]
    if detour != _NO_DETOUR:
        first, state, gain = detour, int(suite.target[state, detour]), gain - 1
    if state == UNSPECIFIED or resume == suite.following[last]:
        return _NO_GAIN
    gain -= _transfer_cost(suite, transfers, state, resume)
    return gain if gain or first != suite.symbol[suite.following[last]] else _NO_GAIN


@lean_kernel
def make(suite: LinkedSuite, transfers: TransferTable, splice: Splice) -> bool:
    """Relink the steps, and say whether each ring still has a reset."""
    last, resume, other_last, other_resume, detour = splice
    _remove(suite, last, resume)
    if last != other_last:
        _remove(suite, other_last, other_resume)
        _transfer(suite, transfers, other_last, resume)
    elif detour != _NO_DETOUR:
        last = _append(suite, last, detour)
    _transfer(suite, transfers, last, other_resume)
    return _meets_reset(suite, resume) and _meets_reset(suite, other_resume)


@lean_kernel
def _any_step(suite: LinkedSuite, rng: Longs) -> int:
    while True:
        step = below(rng, suite.totals[STEPS])
        if suite.following[step] != REMOVED:
            return step


@lean_kernel
def _step_leading_to(
    suite: LinkedSuite, transfers: TransferTable, goal: int, cost: int, rng: Longs
) -> int:
    """A step from which a transfer of at most that cost reaches the goal, if one is soon found."""
    first, most = _any_step(suite, rng), _STEPS_SCANNED_PER_STATE * len(suite.target)
    for step in range(first, min(first + most, suite.totals[STEPS])):
        near = _transfer_cost(suite, transfers, suite.after[step], goal) <= cost
        if near and suite.following[step] != REMOVED:
            suite.totals[WORK] += step - first
            return step
    suite.totals[WORK] += most
    return first


@lean_kernel
def _after_gap(suite: LinkedSuite, last: int, chance_of_more: float, rng: Longs) -> int:
    step = int(suite.following[last])
    while step != last and uniform(rng) < chance_of_more:
        step = int(suite.following[step])
    return step


@lean_kernel
def _saved(
    suite: LinkedSuite, transfers: TransferTable, last: int, resume: int, needed: int
) -> int:
    """The cost of the steps in a gap, unless a needed one is among them."""
    saved, step = 0, int(suite.following[last])
    while step != resume:
        if step == needed:
            return _NO_GAIN
        saved += transfers.reset_cost if suite.symbol[step] == RESET else 1
        step = int(suite.following[step])
    return saved


@lean_kernel
def _transfer_cost(suite: LinkedSuite, transfers: TransferTable, state: int, goal: int) -> int:
    return 0 if suite.symbol[goal] == RESET else int(transfers.cost[state, suite.before[goal]])


@lean_kernel
def _remove(suite: LinkedSuite, last: int, resume: int) -> None:
    step = int(suite.following[last])
    while step != resume:
        following = int(suite.following[step])
        link(suite, step, REMOVED)
        step = following


@lean_kernel
def _transfer(suite: LinkedSuite, transfers: TransferTable, last: int, goal: int) -> None:
    while suite.symbol[goal] != RESET and suite.after[last] != suite.before[goal]:
        symbol = transfers.first_symbol[suite.after[last], suite.before[goal]]
        last = _append(suite, last, int(symbol))
    link(suite, last, goal)


@lean_kernel
def _append(suite: LinkedSuite, last: int, symbol: int) -> int:
    step = new_step(suite, int(suite.after[last]), symbol)
    link(suite, last, step)
    return step


@lean_kernel
def _meets_reset(suite: LinkedSuite, start: int) -> bool:
    step = start
    while suite.symbol[step] != RESET:
        step = int(suite.following[step])
        suite.totals[WORK] += 1
        if step == start:
            return False
    return True
