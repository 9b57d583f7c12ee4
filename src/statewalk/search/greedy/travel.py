"""Leaving for the transition that is most worth the journey, with a reset or without."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import lean_kernel
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.live_faults import LiveFaults
from statewalk.search.greedy.draft import ROOM, STATE, SuiteDraft, end_test, take, waiting_on
from statewalk.search.greedy.plans import NONE, Planner
from statewalk.search.greedy.prospects import Prospects, replanned, worth
from statewalk.search.walk_graph import WalkGraph


class Roads(NamedTuple):
    """State s leads to `neighbours[starts[s]:starts[s + 1]]`. The rest is room to search in."""

    neighbours: Ints
    forfeit: Ints
    starts: Longs
    depth: Ints
    restart: int
    bound: Floats
    """No transition of a state is worth more than this, at the present price."""
    forfeited: Floats
    queue: Ints
    distance: Ints
    previous: Ints
    route: Ints

    @classmethod
    def of(cls, space: FaultSpace, restart: int, forfeit: Ints) -> "Roads":
        machine, states = space.machine, len(space.machine.states)
        pairs, first = np.unique(
            machine.source.astype(np.int64) * states + machine.target, return_index=True
        )
        source, neighbours = (part.astype(np.int32) for part in np.divmod(pairs, states))
        starts = grouped_by(source, states)[1]
        room = (np.full(states, NONE, dtype=np.int32) for _ in range(4))
        return cls(
            neighbours,
            forfeit[first],
            starts,
            space.access[0],
            restart,
            *np.zeros((2, states)),
            *room,
        )


@lean_kernel
def travel(
    planner: Planner,
    graph: WalkGraph,
    roads: Roads,
    live_faults: LiveFaults,
    draft: SuiteDraft,
    prospects: Prospects,
    price: float,
    fare: float,
) -> int:
    """Walk up to a transition that is worth more than `fare` for each step there; return it."""
    now, queue, distance = draft.now, roads.queue, roads.distance
    reset_toll = roads.restart + int(graph.to_end[now[STATE]])
    goal, best, legs, needs_reset = NONE, 0.0, 0, False
    for resetting in range(2):
        queue[0] = graph.initial if resetting else now[STATE]
        distance[queue[0]], done, queued = reset_toll * resetting, 0, 1
        roads.forfeited[queue[0]] = 0.0
        while done < queued:
            state = int(queue[done])
            done, steps = done + 1, int(distance[state])
            floor, room = best + fare * steps, int(now[ROOM]) - steps
            if room <= 0 or len(live_faults.wrong) - 2 * price <= floor:
                break
            if steps > reset_toll + roads.depth[state]:
                continue
            floor += fare * roads.forfeited[state]
            if roads.bound[state] > floor:
                found = _richest(
                    planner, graph, roads, live_faults, prospects, state, price, floor, room
                )
                if found != NONE:
                    goal, best = found, best + float(roads.bound[state]) - floor
                    legs, needs_reset = _note_route(roads, state), resetting == 1
            for road in range(roads.starts[state], roads.starts[state + 1]):
                neighbour = roads.neighbours[road]
                if distance[neighbour] == NONE:
                    distance[neighbour], roads.previous[neighbour] = steps + 1, state
                    roads.forfeited[neighbour] = roads.forfeited[state] + roads.forfeit[road]
                    queue[queued], queued = neighbour, queued + 1
        for place in range(queued):
            distance[queue[place]] = NONE
    if needs_reset:
        end_test(planner.model, graph, live_faults, draft, roads.restart)
    for leg in range(legs - 1, -1, -1):
        take(
            planner.model,
            live_faults,
            draft,
            _step_to(graph, live_faults, draft, int(roads.route[leg])),
        )
    return goal


@lean_kernel
def _note_route(roads: Roads, state: int) -> int:
    """Write down the states on the way to this one, last first, and count them."""
    legs = 0
    while state != roads.queue[0]:
        roads.route[legs], state, legs = state, int(roads.previous[state]), legs + 1
    return legs


@lean_kernel
def _step_to(graph: WalkGraph, live_faults: LiveFaults, draft: SuiteDraft, neighbour: int) -> int:
    """Of the transitions to a neighbour, the one with the most faults waiting."""
    state, move, most = draft.now[STATE], NONE, -1
    for slot in range(graph.starts[state], graph.starts[state + 1]):
        road = int(graph.leaving[slot])
        if graph.target[road] == neighbour and waiting_on(live_faults, draft, road) > most:
            move, most = road, waiting_on(live_faults, draft, road)
    return move


@lean_kernel
def _richest(
    planner: Planner,
    graph: WalkGraph,
    roads: Roads,
    live_faults: LiveFaults,
    prospects: Prospects,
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
            value = worth(live_faults, prospects, move, price)
            if value > best and graph.to_end[graph.target[move]] < room:
                found, best = move, value
        roads.bound[state] = best
        if best <= floor:
            return NONE
        if not replanned(planner, live_faults, prospects, found):
            return found if prospects.length[found] < room else NONE
