"""The changes that are tried: cut steps out in one place, or in two and cross the ends over.

Shortest bridges close the gaps. So a move can drop a test or its tail, take a short cut, put one
input in place of another, or hand the rest of one test to another.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.rng import below, uniform
from statewalk.conformance.polishing.circuit import REMOVED, STEPS, WORK, Circuit, link, new_step
from statewalk.conformance.polishing.prover import RESET
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_NO_DETOUR = -1
_NO_GAIN = -1


class Bridges(NamedTuple):
    """The cheapest way from each state to each other, which may start with a reset."""

    cost: Longs
    first_symbol: Ints
    reset_cost: int

    @classmethod
    def of(cls, spec: Specification, reset_cost: int) -> "Bridges":
        machine, count = spec.machine, spec.state_count
        pairs = machine.source.astype(np.int64) * count + machine.target
        edges = np.unique(pairs, return_index=True)[1]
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


class Move(NamedTuple):
    """Each gap lies between two steps that stay. With one gap, both pairs are the same."""

    last: int
    resume: int
    other_last: int
    other_resume: int
    detour: int
    """An input to take before the bridge over a single gap."""


@lean_kernel
def random_move(circuit: Circuit, bridges: Bridges, rng: Longs) -> Move:
    last = _any_step(circuit, rng)
    resume = _after_gap(circuit, last, 0.7, rng)
    if uniform(rng) < 0.5:
        other = _step_leading_to(circuit, bridges, resume, int(uniform(rng) < 0.45), rng)
        if other != last:
            return Move(last, resume, other, _after_gap(circuit, other, 0.3, rng), _NO_DETOUR)
    detour = below(rng, circuit.target.shape[1]) if uniform(rng) < 0.25 else _NO_DETOUR
    return Move(last, resume, last, resume, detour)


@lean_kernel
def gain_of(circuit: Circuit, bridges: Bridges, move: Move) -> int:
    """What the move saves. It is negative too if the move cannot be made, or changes nothing."""
    last, resume, other_last, other_resume, detour = move
    state = int(circuit.after[last])
    if last != other_last:
        if circuit.symbol[resume] == RESET and circuit.symbol[other_resume] == RESET:
            return _NO_GAIN
        saved = _saved(circuit, bridges, last, resume, other_last)
        other_saved = _saved(circuit, bridges, other_last, other_resume, last)
        if saved < 0 or other_saved < 0:
            return _NO_GAIN
        saved -= _bridge_cost(circuit, bridges, state, other_resume)
        return (
            saved + other_saved - _bridge_cost(circuit, bridges, circuit.after[other_last], resume)
        )
    gain = _saved(circuit, bridges, last, resume, last)
    first = bridges.first_symbol[state, circuit.before[resume]]
    if detour != _NO_DETOUR:
        first, state, gain = detour, int(circuit.target[state, detour]), gain - 1
    if state == UNSPECIFIED or resume == circuit.following[last]:
        return _NO_GAIN
    gain -= _bridge_cost(circuit, bridges, state, resume)
    return gain if gain or first != circuit.symbol[circuit.following[last]] else _NO_GAIN


@lean_kernel
def make(circuit: Circuit, bridges: Bridges, move: Move) -> bool:
    """Relink the steps, and say whether each ring still has a reset."""
    last, resume, other_last, other_resume, detour = move
    _remove(circuit, last, resume)
    if last != other_last:
        _remove(circuit, other_last, other_resume)
        _bridge(circuit, bridges, other_last, resume)
    elif detour != _NO_DETOUR:
        last = _append(circuit, last, detour)
    _bridge(circuit, bridges, last, other_resume)
    return _meets_reset(circuit, resume) and _meets_reset(circuit, other_resume)


@lean_kernel
def _any_step(circuit: Circuit, rng: Longs) -> int:
    while True:
        step = below(rng, circuit.totals[STEPS])
        if circuit.following[step] != REMOVED:
            return step


@lean_kernel
def _step_leading_to(circuit: Circuit, bridges: Bridges, goal: int, cost: int, rng: Longs) -> int:
    """A step from which a bridge of at most that cost reaches the goal, if one is soon found."""
    first = _any_step(circuit, rng)
    for step in range(first, min(first + 8 * len(circuit.target), circuit.totals[STEPS])):
        if (
            _bridge_cost(circuit, bridges, circuit.after[step], goal) <= cost
            and circuit.following[step] != REMOVED
        ):
            circuit.totals[WORK] += step - first
            return step
    circuit.totals[WORK] += 8 * len(circuit.target)
    return first


@lean_kernel
def _after_gap(circuit: Circuit, last: int, chance_of_more: float, rng: Longs) -> int:
    step = int(circuit.following[last])
    while step != last and uniform(rng) < chance_of_more:
        step = int(circuit.following[step])
    return step


@lean_kernel
def _saved(circuit: Circuit, bridges: Bridges, last: int, resume: int, needed: int) -> int:
    """The cost of the steps in a gap, unless a needed one is among them."""
    saved, step = 0, int(circuit.following[last])
    while step != resume:
        if step == needed:
            return _NO_GAIN
        saved += bridges.reset_cost if circuit.symbol[step] == RESET else 1
        step = int(circuit.following[step])
    return saved


@lean_kernel
def _bridge_cost(circuit: Circuit, bridges: Bridges, state: int, goal: int) -> int:
    return 0 if circuit.symbol[goal] == RESET else int(bridges.cost[state, circuit.before[goal]])


@lean_kernel
def _remove(circuit: Circuit, last: int, resume: int) -> None:
    step = int(circuit.following[last])
    while step != resume:
        following = int(circuit.following[step])
        link(circuit, step, REMOVED)
        step = following


@lean_kernel
def _bridge(circuit: Circuit, bridges: Bridges, last: int, goal: int) -> None:
    while circuit.symbol[goal] != RESET and circuit.after[last] != circuit.before[goal]:
        symbol = bridges.first_symbol[circuit.after[last], circuit.before[goal]]
        last = _append(circuit, last, int(symbol))
    link(circuit, last, goal)


@lean_kernel
def _append(circuit: Circuit, last: int, symbol: int) -> int:
    step = new_step(circuit, int(circuit.after[last]), symbol)
    link(circuit, last, step)
    return step


@lean_kernel
def _meets_reset(circuit: Circuit, start: int) -> bool:
    step = start
    while circuit.symbol[step] != RESET:
        step = int(circuit.following[step])
        circuit.totals[WORK] += 1
        if step == start:
            return False
    return True
