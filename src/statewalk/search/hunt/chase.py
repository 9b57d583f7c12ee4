"""The suite being written, with every live fault that has left the model followed exactly."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.model.arrays import Ints, Longs
from statewalk.model.suite import Walks
from statewalk.mutation.faults import Grid
from statewalk.mutation.killing import shows
from statewalk.mutation.ledger import ALIVE, DEAD, DIVERGED, Ledger
from statewalk.search.hunt.plans import NONE, Crowd
from statewalk.search.terrain import Terrain

STATE, ROOM, STEPS, TESTS, DIVERGENT, AIM = range(6)
"""What `Chase.now` holds: the model's state, the steps still open to this test, the steps and
tests written, the number of divergent faults, and the faulty state that the plan is after."""


class Chase(NamedTuple):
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
    def of(cls, terrain: Terrain, ledger: Ledger, room: int) -> "Chase":
        return cls(
            np.array([terrain.initial, room, 0, 0, 0, NONE], dtype=np.int64),
            Walks(np.zeros(room, dtype=np.int32), np.zeros(room + 2, dtype=np.int64)),
            np.zeros((ledger.status.size, 3), dtype=np.int32),
            np.zeros(len(ledger.alive), dtype=np.int32),
            Crowd.empty(len(terrain.to_end)),
            np.full(len(terrain.to_end), NONE, dtype=np.int32),
        )

    def written(self) -> Walks:
        transitions, offsets = self.suite
        return Walks(transitions[: self.now[STEPS]].copy(), offsets[: self.now[TESTS] + 1].copy())


@lean_kernel
def take(model: Grid, ledger: Ledger, chase: Chase, transition: int) -> None:
    """Add a step to the test."""
    now, rows = chase.now, chase.divergent
    state, symbol = int(model.source[transition]), int(model.input[transition])
    ahead = model.target[state, symbol]
    size = before = int(now[DIVERGENT])
    if waiting_on(ledger, chase, transition):
        for column in range(len(ledger.wrong)):
            if ledger.status[transition, column] == ALIVE:
                ledger.status[transition, column] = DIVERGED
                rows[size, 0], rows[size, 1], rows[size, 2] = transition, column, state
                size += 1
        chase.away[transition] += size - before
    kept = 0
    for row in range(size):
        own, column, other = rows[row, 0], rows[row, 1], int(rows[row, 2])
        at_fault = other == model.source[own] and symbol == model.input[own]
        moved = ledger.wrong[column] if at_fault else model.target[other, symbol]
        if shows(model, model, state, other, symbol):
            ledger.status[own, column] = DEAD
            ledger.alive[own] -= 1
            chase.away[own] -= 1
        elif moved == ahead:
            ledger.status[own, column] = ALIVE
            chase.away[own] -= 1
        else:
            rows[kept, 0], rows[kept, 1], rows[kept, 2] = own, column, moved
            kept += 1
    chase.suite.transitions[now[STEPS]] = transition
    now[STATE], now[ROOM], now[STEPS], now[DIVERGENT] = ahead, now[ROOM] - 1, now[STEPS] + 1, kept


@lean_kernel
def end_test(model: Grid, terrain: Terrain, ledger: Ledger, chase: Chase, restart: int) -> None:
    now = chase.now
    if now[STEPS] == chase.suite.offsets[now[TESTS]]:
        return
    while terrain.to_end[now[STATE]]:
        take(model, ledger, chase, int(terrain.way_out[now[STATE]]))
    for row in range(now[DIVERGENT]):
        own = chase.divergent[row, 0]
        ledger.status[own, chase.divergent[row, 1]] = ALIVE
        chase.away[own] = 0
    now[TESTS] += 1
    chase.suite.offsets[now[TESTS]] = now[STEPS]
    now[STATE], now[ROOM], now[DIVERGENT], now[AIM] = terrain.initial, now[ROOM] - restart, 0, NONE


@lean_kernel
def gather(chase: Chase) -> int:
    """Group the divergent faults by their state, and return the number of groups."""
    crowd, size = chase.crowd, 0
    for row in range(chase.now[DIVERGENT]):
        state = chase.divergent[row, 2]
        if chase.place[state] == NONE:
            chase.place[state], crowd.state[size], crowd.weight[size] = size, state, 0
            size += 1
        crowd.weight[chase.place[state]] += 1
    for member in range(size):
        chase.place[crowd.state[member]] = NONE
    return size


@lean_kernel
def waiting_on(ledger: Ledger, chase: Chase, transition: int) -> int:
    """The live faults of a transition that taking it would set off."""
    return int(ledger.alive[transition] - chase.away[transition])
