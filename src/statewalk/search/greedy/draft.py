"""The suite being written, with every live fault that has left the model followed exactly."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.model.arrays import Ints, Longs
from statewalk.model.suite import Walks
from statewalk.mutation.faults import Grid
from statewalk.mutation.killing import shows
from statewalk.mutation.live_faults import ALIVE, DEAD, DIVERGED, LiveFaults
from statewalk.search.greedy.plans import NONE, Crowd
from statewalk.search.walk_graph import WalkGraph

STATE, ROOM, STEPS, TESTS, DIVERGENT, AIM = range(6)
"""What `SuiteDraft.now` holds: the model's state, the steps still open to this test, the steps and
tests written, the number of divergent faults, and the faulty state that the plan is after."""


class SuiteDraft(NamedTuple):
    now: Longs
    suite: Walks
    divergent: Ints
    """A row for each fault that is not in the model's state: transition, column, its state."""
    away: Ints
    """For each transition, how many of its faults are divergent."""
    crowd: Crowd
    place: Ints
    """Where each state stands in `crowd` while that is being gathered, or `NONE`."""

    @classmethod
    def of(cls, graph: WalkGraph, live_faults: LiveFaults, room: int) -> "SuiteDraft":
        return cls(
            np.array([graph.initial, room, 0, 0, 0, NONE], dtype=np.int64),
            Walks(np.zeros(room, dtype=np.int32), np.zeros(room + 2, dtype=np.int64)),
            np.zeros((live_faults.status.size, 3), dtype=np.int32),
            np.zeros(len(live_faults.alive), dtype=np.int32),
            Crowd.empty(len(graph.to_end)),
            np.full(len(graph.to_end), NONE, dtype=np.int32),
        )

    def written(self) -> Walks:
        transitions, offsets = self.suite
        return Walks(transitions[: self.now[STEPS]].copy(), offsets[: self.now[TESTS] + 1].copy())


@lean_kernel
def take(model: Grid, live_faults: LiveFaults, draft: SuiteDraft, transition: int) -> None:
    """Add a step to the test."""
    now, rows = draft.now, draft.divergent
    state, symbol = int(model.source[transition]), int(model.input[transition])
    ahead = model.target[state, symbol]
    size = before = int(now[DIVERGENT])
    if waiting_on(live_faults, draft, transition):
        for column in range(len(live_faults.wrong)):
            if live_faults.status[transition, column] == ALIVE:
                live_faults.status[transition, column] = DIVERGED
                rows[size, 0], rows[size, 1], rows[size, 2] = transition, column, state
                size += 1
        draft.away[transition] += size - before
    kept = 0
    for row in range(size):
        own, column, other = rows[row, 0], rows[row, 1], int(rows[row, 2])
        at_fault = other == model.source[own] and symbol == model.input[own]
        moved = live_faults.wrong[column] if at_fault else model.target[other, symbol]
        if shows(model, model, state, other, symbol):
            live_faults.status[own, column] = DEAD
            live_faults.alive[own] -= 1
            draft.away[own] -= 1
        elif moved == ahead:
            live_faults.status[own, column] = ALIVE
            draft.away[own] -= 1
        else:
            rows[kept, 0], rows[kept, 1], rows[kept, 2] = own, column, moved
            kept += 1
    draft.suite.transitions[now[STEPS]] = transition
    now[STATE], now[ROOM], now[STEPS], now[DIVERGENT] = ahead, now[ROOM] - 1, now[STEPS] + 1, kept


@lean_kernel
def end_test(
    model: Grid, graph: WalkGraph, live_faults: LiveFaults, draft: SuiteDraft, restart: int
) -> None:
    now = draft.now
    if now[STEPS] == draft.suite.offsets[now[TESTS]]:
        return
    while graph.to_end[now[STATE]]:
        take(model, live_faults, draft, int(graph.way_out[now[STATE]]))
    for row in range(now[DIVERGENT]):
        own = draft.divergent[row, 0]
        live_faults.status[own, draft.divergent[row, 1]] = ALIVE
        draft.away[own] = 0
    now[TESTS] += 1
    draft.suite.offsets[now[TESTS]] = now[STEPS]
    now[STATE], now[ROOM], now[DIVERGENT], now[AIM] = graph.initial, now[ROOM] - restart, 0, NONE


@lean_kernel
def gather(draft: SuiteDraft) -> int:
    """Group the divergent faults by their state, and return the number of groups."""
    crowd, size = draft.crowd, 0
    for row in range(draft.now[DIVERGENT]):
        state = draft.divergent[row, 2]
        if draft.place[state] == NONE:
            draft.place[state], crowd.state[size], crowd.weight[size] = size, state, 0
            size += 1
        crowd.weight[draft.place[state]] += 1
    for member in range(size):
        draft.place[crowd.state[member]] = NONE
    return size


@lean_kernel
def waiting_on(live_faults: LiveFaults, draft: SuiteDraft, transition: int) -> int:
    """The live faults of a transition that taking it would set off."""
    return int(live_faults.alive[transition] - draft.away[transition])
