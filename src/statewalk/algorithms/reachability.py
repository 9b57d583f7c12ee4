"""Where a test can go in a machine, between the initial state and one where it may end."""

import numpy as np

from statewalk.algorithms.graphs import (
    UNREACHED,
    ShortestPaths,
    nodes_on_walks,
    reached,
    shortest_paths,
)
from statewalk.model.arrays import Flags
from statewalk.model.machine import Machine


def ways_in(machine: Machine) -> ShortestPaths:
    """By state: the steps from the initial state, and the last transition on the way."""
    return shortest_paths(len(machine.states), machine.source, machine.target, [machine.initial])


def ways_out(machine: Machine) -> ShortestPaths:
    """By state: the steps to the nearest where a test may end, and the first transition there."""
    count = len(machine.states)
    if not machine.final:
        return ShortestPaths(np.zeros(count, np.int32), np.full(count, UNREACHED, np.int32))
    return shortest_paths(count, machine.target, machine.source, list(machine.final))


def reachable_states(machine: Machine) -> Flags:
    if machine.outline:
        return np.ones(len(machine.states), np.bool_)
    return reached(len(machine.states), machine.source, machine.target, [machine.initial])


def states_that_reach(machine: Machine, goals: list[int]) -> Flags:
    if machine.outline:
        return np.ones(len(machine.states), np.bool_)
    return reached(len(machine.states), machine.target, machine.source, goals)


def end_states(machine: Machine) -> Flags:
    """Where a test may end."""
    ends = np.full(len(machine.states), not machine.final)
    ends[list(machine.final)] = True
    return ends


def out_of_reach(machine: Machine) -> Flags:
    """The transitions that no test can come to, or after which none can end."""
    if machine.outline:
        return np.zeros(machine.transition_count, np.bool_)
    usable = nodes_on_walks(
        len(machine.states), machine.source, machine.target, machine.initial, end_states(machine)
    )
    cut_off: Flags = ~(usable[machine.source] & usable[machine.target])
    return cut_off
