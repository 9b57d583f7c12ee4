"""What each transition is worth going to: the faults that it and a plan would catch."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.budgeted.greedy.plans import NONE, Mutants, Planner, best_plan
from statewalk.model.arrays import Floats, Ints
from statewalk.mutation.live_faults import DEAD, LiveFaults


class Gains(NamedTuple):
    """Each transition's best plan, as of when it had `basis` live faults."""

    basis: Ints
    caught: Floats
    length: Ints
    aim: Ints
    depth: Ints
    """Steps from the start to the transition."""
    penalty: Ints
    """Steps that the transition will cost later, because there is no way back from it."""
    mutants: Mutants

    @classmethod
    def unknown(cls, states: int, depth: Ints, penalty: Ints) -> "Gains":
        basis, length, aim = (np.zeros_like(depth) for _ in range(3))
        return cls(basis, np.zeros(len(depth)), length, aim, depth, penalty, Mutants.empty(states))


@lean_kernel
def worth(live_faults: LiveFaults, gains: Gains, transition: int, price: float) -> float:
    """Faults caught, less the price of the steps. Only a bound, if the plan is out of date."""
    caught, length = float(live_faults.alive[transition]), 1
    if gains.basis[transition] == live_faults.alive[transition]:
        caught, length = float(gains.caught[transition]), int(gains.length[transition])
    return caught - price * (1 + length + int(gains.penalty[transition]))


@lean_kernel
def replanned(planner: Planner, live_faults: LiveFaults, gains: Gains, transition: int) -> bool:
    """Bring a transition's plan up to date, and say whether it needed that."""
    alive, model, mutants = int(live_faults.alive[transition]), planner.model, gains.mutants
    if gains.basis[transition] == alive:
        return False
    size = 0
    for column in range(len(live_faults.wrong)):
        if live_faults.status[transition, column] != DEAD:
            mutants.state[size], mutants.weight[size] = live_faults.wrong[column], 1
            size += 1
    # Half the price at which the transition is just worth a test of its own.
    price = 0.5 * alive / (int(gains.depth[transition]) + 2)
    target = int(model.target[model.source[transition], model.input[transition]])
    plan = best_plan(planner, target, mutants, size, int(NONE), price, len(model.target) ** 2)
    gains.basis[transition], gains.aim[transition] = alive, plan.aim
    gains.caught[transition], gains.length[transition] = plan.caught, plan.length
    return True
