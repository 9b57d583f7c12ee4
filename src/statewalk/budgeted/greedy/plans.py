"""Short runs of inputs that expose many faulty machines at once."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED
from statewalk.mutation.faults import Grid
from statewalk.mutation.killable import exposing_word, shows

NONE = -1
_MOST_MEMOS = 1 << 24
_PLANS_TRIED = 3
_MOST_AIMS = 4
"""More plans, and more faulty states exposed by each, find better steps but slow every one."""
_HINTED, _HEAVIEST = -2, -1


class Mutants(NamedTuple):
    """Faulty machines by the state they are in: `weight[i]` of them are in `state[i]`."""

    state: Longs
    weight: Longs

    @classmethod
    def empty(cls, size: int) -> "Mutants":
        return cls(np.zeros(size, dtype=np.int64), np.zeros(size, dtype=np.int64))


class Planner(NamedTuple):
    model: Grid
    ranked: Ints
    """Each state's inputs: the cheapest first, then those that tell it from the most states."""
    penalty: Ints
    """Indexed `[state, input]`: see `penalties`."""
    memo_pair: Longs
    memo_input: Ints
    scratch: Mutants

    @classmethod
    def of(cls, model: Grid, penalties: Ints) -> "Planner":
        rows = len(model.target)
        alike = np.empty_like(model.output)
        for symbol, outputs in enumerate(model.output.T):
            alike[:, symbol] = np.bincount(outputs + 1)[outputs + 1]
        penalty = np.zeros_like(model.output)
        penalty[model.source, model.input] = penalties
        memos = min(rows * rows, _MOST_MEMOS)
        return cls(
            model,
            np.lexsort((alike, penalty)).astype(np.int32),
            penalty,
            np.zeros(memos, dtype=np.int64),  # the pair (0, 0) is never asked for
            np.zeros(memos, dtype=np.int32),
            Mutants.empty(rows),
        )


class ExposingPlan(NamedTuple):
    value: float
    """Faults caught, less the price of the steps."""
    caught: int
    length: int
    aim: int
    """The faulty state that the plan sets out to expose."""


@lean_kernel
def best_plan(
    planner: Planner, state: int, mutants: Mutants, size: int, hint: int, price: float, room: int
) -> ExposingPlan:
    """The best of a few plans. One aims at the state `hint`, one at the heaviest."""
    heaviest, hinted = 0, NONE
    for member in range(size):
        if mutants.weight[member] > mutants.weight[heaviest]:
            heaviest = member
        if mutants.state[member] == hint:
            hinted = member
    best = ExposingPlan(-np.inf, 0, 0, NONE)
    spread = min(_PLANS_TRIED, size) - 1
    for attempt in range(_HINTED, spread):
        member = hinted if attempt == _HINTED else heaviest
        if attempt > _HEAVIEST:
            member = (heaviest + (attempt + 1) * size // (spread + 1)) % size
        if member != NONE and (attempt == _HINTED or member != hinted):
            plan = _plan(planner, state, mutants, size, member, price, room)
            if plan.value > best.value:
                best = plan
    return best


@lean_kernel
def rest_of(
    plan: ExposingPlan,
    planner: Planner,
    state: int,
    symbol: int,
    mutants: Mutants,
    size: int,
    price: float,
) -> ExposingPlan:
    """What is left of a plan after its first step: no steps, if that catches its aim."""
    model, caught = planner.model, 0
    for member in range(size):
        if shows(model, model, state, int(mutants.state[member]), symbol):
            caught += int(mutants.weight[member])
    value = plan.value - caught + price * (1 + int(planner.penalty[state, symbol]))
    length = 0 if shows(model, model, state, plan.aim, symbol) else plan.length - 1
    return ExposingPlan(value, plan.caught - caught, length, int(model.target[plan.aim, symbol]))


@lean_kernel
def aimed_at(state: int) -> ExposingPlan:
    """No plan yet, but a hint for the next one."""
    return ExposingPlan(0.0, 0, 0, int(state))


@lean_kernel
def separating_input(planner: Planner, state: int, other: int) -> int:
    """The first input of a shortest word that exposes `other` in place of `state`, or `NONE`."""
    model = planner.model
    pair = state * len(model.target) + other
    slot = pair % len(planner.memo_pair)
    if planner.memo_pair[slot] == pair:
        return int(planner.memo_input[slot])
    found = NONE
    for rank in range(planner.ranked.shape[1]):
        symbol = int(planner.ranked[state, rank])
        if model.target[state, symbol] != UNSPECIFIED and shows(model, model, state, other, symbol):
            found = symbol
            break
    if found == NONE:
        found = _searched_input(planner, state, other)
    planner.memo_pair[slot], planner.memo_input[slot] = pair, found
    return found


@kernel
def _searched_input(planner: Planner, state: int, other: int) -> int:
    """The same by a search, which settles the pairs along the word too."""
    model = planner.model
    word = exposing_word(model, model, state, other)
    for symbol in word[:-1]:  # the last is better chosen by rank
        passed = state * len(model.target) + other
        place = passed % len(planner.memo_pair)
        planner.memo_pair[place], planner.memo_input[place] = passed, symbol
        state, other = int(model.target[state, symbol]), int(model.target[other, symbol])
    return word[0] if len(word) else NONE


@lean_kernel
def _plan(
    planner: Planner, state: int, mutants: Mutants, size: int, aim: int, price: float, room: int
) -> ExposingPlan:
    """Expose one member, then the heaviest left, and so on; stop where that pays best."""
    model, rest = planner.model, planner.scratch
    waiting = 0
    for member in range(size):
        rest.state[member], rest.weight[member] = mutants.state[member], mutants.weight[member]
        waiting += int(mutants.weight[member])
    best = ExposingPlan(-np.inf, 0, 0, int(mutants.state[aim]))
    caught = length = cost = aims = 0
    while size and aims < _MOST_AIMS and length < room:
        if caught + waiting - price * (cost + 1) <= best.value:
            break
        symbol = separating_input(planner, state, int(rest.state[aim]))
        if symbol == NONE:
            size, aims = size - 1, aims + 1
            rest.state[aim], rest.weight[aim] = rest.state[size], rest.weight[size]
            aim = 0
            continue
        ahead = int(model.target[state, symbol])
        kept = heaviest = waiting = 0
        followed = NONE
        for member in range(size):
            other, weight = int(rest.state[member]), int(rest.weight[member])
            if shows(model, model, state, other, symbol):
                caught += weight
            elif model.target[other, symbol] != ahead:
                rest.state[kept], rest.weight[kept] = model.target[other, symbol], weight
                followed = kept if member == aim else followed
                heaviest = kept if weight > rest.weight[heaviest] else heaviest
                kept, waiting = kept + 1, waiting + weight
        cost += 1 + int(planner.penalty[state, symbol])
        state, size, length = ahead, kept, length + 1
        aim, aims = (heaviest, aims + 1) if followed == NONE else (followed, aims)
        if caught and caught - price * cost > best.value:
            best = ExposingPlan(caught - price * cost, caught, length, best.aim)
    return best
