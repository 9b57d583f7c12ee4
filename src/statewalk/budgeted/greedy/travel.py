"""Leaving for the transition that is most worth the journey, with a reset or without."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import distinct_edges
from statewalk.algorithms.jit import lean_kernel
from statewalk.budgeted.greedy.draft import ROOM, STATE, SuiteDraft, end_test, take, waiting_on
from statewalk.budgeted.greedy.gains import Gains, replanned, worth
from statewalk.budgeted.greedy.plans import NONE, Planner
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.live_faults import LiveFaults


class TravelSearch(NamedTuple):
    """State s leads to `neighbours[starts[s]:starts[s + 1]]`. The rest is room to search in."""

    neighbours: Ints
    penalty: Ints
    starts: Longs
    depth: Ints
    restart: int
    bound: Floats
    """No transition of a state is worth more than this, at the present price."""
    penalty_so_far: Floats
    queue: Ints
    distance: Ints
    previous: Ints
    route: Ints

    @classmethod
    def of(cls, space: FaultSpace, restart: int, penalty: Ints) -> "TravelSearch":
        machine, states = space.machine, len(space.machine.states)
        first = distinct_edges(machine.source, machine.target)
        starts = offsets_of(np.bincount(machine.source[first], minlength=states))
        room = (np.full(states, NONE, dtype=np.int32) for _ in range(4))
        depth, bounds = space.access.distance, np.zeros((2, states))
        return cls(machine.target[first], penalty[first], starts, depth, restart, *bounds, *room)


@lean_kernel
def travel(
    planner: Planner,
    graph: WalkGraph,
    search: TravelSearch,
    draft: SuiteDraft,
    gains: Gains,
    price: float,
    hop_price: float,
) -> int:
    """Walk up to a transition worth more than `hop_price` for each step there; return it."""
    now, queue, distance, penalty = draft.now, search.queue, search.distance, search.penalty_so_far
    reset_steps = search.restart + int(graph.to_end[now[STATE]])
    goal, best, hops, needs_reset = NONE, 0.0, 0, False
    for resetting in range(2):
        queue[0] = graph.initial if resetting else now[STATE]
        distance[queue[0]], done, queued = reset_steps * resetting, 0, 1
        penalty[queue[0]] = 0.0
        while done < queued:
            state = int(queue[done])
            done, steps = done + 1, int(distance[state])
            floor, room = best + hop_price * steps, int(now[ROOM]) - steps
            if room <= 0 or len(draft.faults.wrong) - 2 * price <= floor:
                break
            if steps > reset_steps + search.depth[state]:
                continue
            floor += hop_price * penalty[state]
            if search.bound[state] > floor:
                found = _best_transition(
                    planner, graph, search, draft.faults, gains, state, price, floor, room
                )
                if found != NONE:
                    goal, best = found, best + float(search.bound[state]) - floor
                    hops, needs_reset = _note_route(search, state), resetting == 1
            for edge in range(search.starts[state], search.starts[state + 1]):
                neighbour = search.neighbours[edge]
                if distance[neighbour] == NONE:
                    distance[neighbour], search.previous[neighbour] = steps + 1, state
                    penalty[neighbour] = penalty[state] + search.penalty[edge]
                    queue[queued], queued = neighbour, queued + 1
        for place in range(queued):
            distance[queue[place]] = NONE
    if needs_reset:
        end_test(planner.model, graph, draft, search.restart)
    for hop in range(hops - 1, -1, -1):
        take(planner.model, draft, _step_to(graph, draft, int(search.route[hop])))
    return goal


@lean_kernel
def _note_route(search: TravelSearch, state: int) -> int:
    """Write down the states on the way to this one, last first, and count them."""
    hops = 0
    while state != search.queue[0]:
        search.route[hops], state, hops = state, int(search.previous[state]), hops + 1
    return hops


@lean_kernel
def _step_to(graph: WalkGraph, draft: SuiteDraft, neighbour: int) -> int:
    """Of the transitions to a neighbour, the one with the most faults waiting."""
    state, move, most = draft.now[STATE], NONE, -1
    for slot in range(graph.starts[state], graph.starts[state + 1]):
        edge = int(graph.leaving[slot])
        if graph.target[edge] == neighbour and waiting_on(draft, edge) > most:
            move, most = edge, waiting_on(draft, edge)
    return move


@lean_kernel
def _best_transition(
    planner: Planner,
    graph: WalkGraph,
    search: TravelSearch,
    live_faults: LiveFaults,
    gains: Gains,
    state: int,
    price: float,
    floor: float,
    room: int,
) -> int:
    """The state's transition of most worth, if that is above `floor`. Renews its bound."""
    while True:
        found, best = NONE, -np.inf
        for slot in range(graph.starts[state], graph.starts[state + 1]):
            move = int(graph.leaving[slot])
            value = worth(live_faults, gains, move, price)
            if value > best and graph.to_end[graph.target[move]] < room:
                found, best = move, value
        search.bound[state] = best
        if best <= floor:
            return NONE
        if not replanned(planner, live_faults, gains, found):
            return found if gains.length[found] < room else NONE
