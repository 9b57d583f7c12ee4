"""Choosing each step of the greedy walk.

A step must catch a certain number of faults, its price, to be worth taking. The walk makes any
move that catches more than it costs, nearby if it can, and the price falls when none is left.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel
from statewalk.algorithms.rng import uniform
from statewalk.budgeted.greedy.draft import (
    DIVERGENT,
    GROUPS,
    ROOM,
    STATE,
    SuiteDraft,
    end_test,
    foresee,
    take,
    waiting_on,
)
from statewalk.budgeted.greedy.gains import Gains, replanned, worth
from statewalk.budgeted.greedy.plans import (
    NONE,
    ExposingPlan,
    Planner,
    aimed_at,
    best_plan,
    rest_of,
    separating_input,
)
from statewalk.budgeted.greedy.travel import TravelSearch, travel
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Longs
from statewalk.model.suite import Walks

_CONFIRMATIONS = 8
"""A plan whose aim has won at so many steps running is followed without being made again."""
_FIRST_PRICE, _LEAST_GAIN = 0.5, 0.1
"""The price starts at this share of a transition's faults, so that rich moves come first. The walk
ends once all the steps left are together priced below this many faults."""
_RETRY_DISCOUNT = 0.5
"""A move may catch less than its plan said, and must not be made for ever."""


class StepWeights(NamedTuple):
    """How one attempt weighs its moves."""

    decay: float = 0.8
    """What is left of the price each time it falls: more orders moves better, but travels more."""
    travel: float = 1.1
    """The share of the price paid for a step that only travels: more keeps the walk nearby."""
    carry: float = 1.2
    """What a fault that stays divergent counts: a later plan may catch many such at once."""
    lookahead: float = 2.0
    """How much the faults that wait in the next state count, against those caught now."""
    noise: float = 0.0


@kernel
def greedy_walk(
    planner: Planner,
    graph: WalkGraph,
    search: TravelSearch,
    draft: SuiteDraft,
    gains: Gains,
    weights: StepWeights,
    opening: Walks,
    rng: Longs,
) -> None:
    """Write tests that start as `opening` does, until the steps or the catchable faults run out."""
    model, now = planner.model, draft.now
    for test in range(len(opening.offsets) - 1):
        end_test(model, graph, draft, search.restart)
        for step in range(opening.offsets[test], opening.offsets[test + 1]):
            take(model, draft, int(opening.transitions[step]))
    price, plan = _FIRST_PRICE * len(draft.faults.wrong), aimed_at(NONE)
    while now[ROOM] > 0 and price * (now[ROOM] + search.restart) > _LEAST_GAIN:
        price *= weights.decay
        for state in range(len(search.bound)):
            search.bound[state] = np.inf
        plan, confirmed = aimed_at(plan.aim), 0
        while now[ROOM] > 0:
            if confirmed < _CONFIRMATIONS or not plan.length:
                state, size, room = int(now[STATE]), int(now[GROUPS]), int(now[ROOM])
                new = best_plan(planner, state, draft.mutants, size, plan.aim, price, room)
                confirmed = confirmed + 1 if plan.length and new.aim == plan.aim else 0
                plan = new
            move, plan = _nearby_move(planner, graph, draft, gains, plan, weights, price, rng)
            if move == NONE:
                hop_price = price * (weights.travel + weights.noise * uniform(rng))
                move = travel(planner, graph, search, draft, gains, price, hop_price)
                if move == NONE:
                    break
                plan = aimed_at(gains.aim[move])
            take(model, draft, move)
            gains.caught[move] *= _RETRY_DISCOUNT * (gains.caught[move] > 0.5)
    end_test(model, graph, draft, search.restart)


@lean_kernel
def _nearby_move(
    planner: Planner,
    graph: WalkGraph,
    draft: SuiteDraft,
    gains: Gains,
    held: ExposingPlan,
    weights: StepWeights,
    price: float,
    rng: Longs,
) -> tuple[int, ExposingPlan]:
    """A transition that adds to the divergent faults, or else the next step of the plan for them.

    With it comes what is left of the plan.
    """
    model, now = planner.model, draft.now
    state, room = int(now[STATE]), int(now[ROOM])
    onward = separating_input(planner, state, held.aim) if held.value > 0 else NONE
    # A fresh move puts the plan off, and must make up for the faults that it lets slip.
    plan_value = now[DIVERGENT] - price * held.length if held.value > 0 else 0.0
    planned, fresh, best, foreseen = NONE, NONE, -np.inf, False
    for slot in range(graph.starts[state], graph.starts[state + 1]):
        move = int(graph.leaving[slot])
        if graph.to_end[graph.target[move]] >= room:
            continue
        if model.input[move] == onward:
            planned = move
        waiting = waiting_on(draft, move)
        if waiting <= price or worth(draft.faults, gains, move, price) <= -price:
            continue
        replanned(planner, draft.faults, gains, move)
        if not gains.caught[move] or gains.length[move] >= room:
            continue
        if not foreseen:
            foresee(model, draft)
            foreseen = True
        caught, kept = int(draft.caught[model.input[move]]), int(draft.kept[model.input[move]])
        gain = worth(draft.faults, gains, move, price) + caught
        gain -= max(0.0, gains.caught[move] - waiting)
        if gain + kept * (held.value > 0) > plan_value:
            outlook = weights.lookahead * _outlook(graph, draft, move)
            score = gain + weights.carry * kept + price * (outlook + weights.noise * uniform(rng))
            if score > best:
                fresh, best = move, score
    if fresh != NONE:
        return fresh, aimed_at(gains.aim[fresh])
    if planned == NONE:
        return NONE, aimed_at(NONE)
    if waiting_on(draft, planned):
        return planned, aimed_at(model.target[held.aim, onward])
    return planned, rest_of(held, planner, state, onward, draft.mutants, int(now[GROUPS]), price)


@lean_kernel
def _outlook(graph: WalkGraph, draft: SuiteDraft, transition: int) -> float:
    """The share of faults that wait on the best other transition out of this one's target."""
    target, most = graph.target[transition], 0
    for slot in range(graph.starts[target], graph.starts[target + 1]):
        if graph.leaving[slot] != transition:
            most = max(most, waiting_on(draft, int(graph.leaving[slot])))
            if most >= len(draft.faults.wrong) - 1:
                break
    return most / len(draft.faults.wrong)
