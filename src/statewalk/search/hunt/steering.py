"""Choosing each step of the hunt.

A step has a price, in faults. The walk makes any move that catches more than it costs, nearby
if it can, and the price falls when no such move is left.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel
from statewalk.algorithms.rng import uniform
from statewalk.model.arrays import Longs
from statewalk.model.suite import Walks
from statewalk.mutation.faults import Grid
from statewalk.mutation.killing import shows
from statewalk.mutation.ledger import Ledger
from statewalk.search.hunt.chase import (
    AIM,
    DIVERGENT,
    ROOM,
    STATE,
    Chase,
    end_test,
    gather,
    take,
    waiting_on,
)
from statewalk.search.hunt.plans import NONE, Crowd, Planner, best_plan, separating_input
from statewalk.search.hunt.prospects import Prospects, replanned, worth
from statewalk.search.hunt.travel import Roads, travel
from statewalk.search.terrain import Terrain


class Style(NamedTuple):
    """How one attempt weighs its moves."""

    decay: float = 0.8
    """What is left of the price each time it falls."""
    fare: float = 1.1
    """The share of the price paid for a step that only travels."""
    carry: float = 1.2
    """What a fault that stays divergent counts: a later plan may catch many such at once."""
    foresight: float = 2.0
    """How much the faults that wait in the next state count."""
    noise: float = 0.0


@kernel
def hunt(
    planner: Planner,
    terrain: Terrain,
    roads: Roads,
    ledger: Ledger,
    chase: Chase,
    prospects: Prospects,
    style: Style,
    opening: Walks,
    rng: Longs,
) -> None:
    """Write tests that start as `opening` does, until the steps or the catchable faults run out."""
    model, now = planner.model, chase.now
    for test in range(len(opening.offsets) - 1):
        end_test(model, terrain, ledger, chase, roads.restart)
        for step in range(opening.offsets[test], opening.offsets[test + 1]):
            take(model, ledger, chase, int(opening.transitions[step]))
    price = 0.5 * len(ledger.wrong)
    while now[ROOM] > 0 and price * (now[ROOM] + roads.restart) > 0.1:
        price *= style.decay
        for state in range(len(roads.bound)):
            roads.bound[state] = np.inf
        while now[ROOM] > 0:
            move = _nearby_move(planner, terrain, ledger, chase, prospects, style, price, rng)
            if move == NONE:
                fare = price * (style.fare + style.noise * uniform(rng))
                move = travel(planner, terrain, roads, ledger, chase, prospects, price, fare)
                if move == NONE:
                    break
                now[AIM] = prospects.aim[move]
            take(model, ledger, chase, move)
            # Should the move catch nothing after all, it must not be made for ever.
            prospects.caught[move] *= 0.5 * (prospects.caught[move] > 0.5)
    end_test(model, terrain, ledger, chase, roads.restart)


@kernel
def _nearby_move(
    planner: Planner,
    terrain: Terrain,
    ledger: Ledger,
    chase: Chase,
    prospects: Prospects,
    style: Style,
    price: float,
    rng: Longs,
) -> int:
    """A transition that adds to the divergent faults, or else the next step of a plan for them."""
    model, now, crowd = planner.model, chase.now, chase.crowd
    state, room, size = int(now[STATE]), int(now[ROOM]), gather(chase)
    held = best_plan(planner, state, crowd, size, int(now[AIM]), price, room)
    onward = separating_input(planner, state, held.aim) if held.value > 0 else NONE
    # A fresh move puts the plan off, and must make up for the faults that it lets slip.
    stake = now[DIVERGENT] - price * held.length if held.value > 0 else 0.0
    planned, fresh, best = NONE, NONE, -np.inf
    for slot in range(terrain.starts[state], terrain.starts[state + 1]):
        move = int(terrain.leaving[slot])
        if terrain.to_end[terrain.target[move]] >= room:
            continue
        if model.input[move] == onward:
            planned = move
        waiting = waiting_on(ledger, chase, move)
        if waiting <= price or worth(ledger, prospects, move, price) <= -price:
            continue
        replanned(planner, ledger, prospects, move)
        if not prospects.caught[move] or prospects.length[move] >= room:
            continue
        caught, kept = _effect(model, crowd, size, move)
        gain = worth(ledger, prospects, move, price) + caught
        gain -= max(0.0, prospects.caught[move] - waiting)
        if gain + kept * (held.value > 0) > stake:
            outlook = style.foresight * _outlook(terrain, ledger, chase, move)
            score = gain + style.carry * kept + price * (outlook + style.noise * uniform(rng))
            if score > best:
                fresh, best = move, score
    if fresh != NONE:
        now[AIM] = prospects.aim[fresh]
        return fresh
    now[AIM] = NONE if planned == NONE else model.target[held.aim, onward]
    return planned


@lean_kernel
def _effect(model: Grid, crowd: Crowd, size: int, transition: int) -> tuple[int, int]:
    """How many of a crowd a transition catches, and how many stay divergent."""
    state, symbol = int(model.source[transition]), int(model.input[transition])
    caught = kept = 0
    for member in range(size):
        other = int(crowd.state[member])
        if shows(model, model, state, other, symbol):
            caught += int(crowd.weight[member])
        elif model.target[other, symbol] != model.target[state, symbol]:
            kept += int(crowd.weight[member])
    return caught, kept


@lean_kernel
def _outlook(terrain: Terrain, ledger: Ledger, chase: Chase, transition: int) -> float:
    """The share of faults that wait on the richest other transition out of this one's target."""
    target, richest = terrain.target[transition], 0
    for slot in range(terrain.starts[target], terrain.starts[target + 1]):
        if terrain.leaving[slot] != transition:
            richest = max(richest, waiting_on(ledger, chase, int(terrain.leaving[slot])))
            if richest >= len(ledger.wrong) - 1:
                break
    return richest / len(ledger.wrong)
