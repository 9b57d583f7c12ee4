"""What each transition is worth going to: the faults that it and a plan would catch."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.model.arrays import Floats, Ints
from statewalk.mutation.live_faults import DEAD, LiveFaults
from statewalk.search.greedy.plans import NONE, Crowd, Planner, best_plan


class Prospects(NamedTuple):
    """Each transition's best plan, as of when it had `basis` live faults."""

    basis: Ints
    caught: Floats
    length: Ints
    aim: Ints
    depth: Ints
    """Steps from the start to the transition."""
    forfeit: Ints
    """Steps that the transition will cost later, because there is no way back from it."""
    crowd: Crowd

    @classmethod
    def unknown(cls, states: int, depth: Ints, forfeit: Ints) -> "Prospects":
        basis, length, aim = (np.zeros_like(depth) for _ in range(3))
        return cls(basis, np.zeros(len(depth)), length, aim, depth, forfeit, Crowd.empty(states))


@lean_kernel
def worth(live_faults: LiveFaults, prospects: Prospects, transition: int, price: float) -> float:
    """Faults caught, less the price of the steps. Only a bound, if the plan is out of date."""
    caught, length = float(live_faults.alive[transition]), 1
    if prospects.basis[transition] == live_faults.alive[transition]:
        caught, length = float(prospects.caught[transition]), int(prospects.length[transition])
    return caught - price * (1 + length + int(prospects.forfeit[transition]))


@lean_kernel
def replanned(
    planner: Planner, live_faults: LiveFaults, prospects: Prospects, transition: int
) -> bool:
    """Bring a transition's plan up to date, and say whether it needed that."""
    alive, model, crowd = int(live_faults.alive[transition]), planner.model, prospects.crowd
    if prospects.basis[transition] == alive:
        return False
    size = 0
    for column in range(len(live_faults.wrong)):
        if live_faults.status[transition, column] != DEAD:
            crowd.state[size], crowd.weight[size] = live_faults.wrong[column], 1
            size += 1
    # Half the price at which the transition is just worth a test of its own.
    price = 0.5 * alive / (int(prospects.depth[transition]) + 2)
    target = int(model.target[model.source[transition], model.input[transition]])
    plan = best_plan(planner, target, crowd, size, int(NONE), price, len(model.target) ** 2)
    prospects.basis[transition], prospects.aim[transition] = alive, plan.aim
    prospects.caught[transition], prospects.length[transition] = plan.caught, plan.length
    return True
