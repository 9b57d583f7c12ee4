"""The suite being written, with every live fault that has left the model followed exactly.

Faulty machines that are in one state move as a group, so a step costs the number of groups.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.budgeted.greedy.plans import NONE, Mutants
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import Machine
from statewalk.model.suite import Walks
from statewalk.mutation.faults import Grid
from statewalk.mutation.killable import shows
from statewalk.mutation.live_faults import ALIVE, DEAD, DIVERGED, LiveFaults

STATE, ROOM, STEPS, TESTS, DIVERGENT, GROUPS, _ARRIVED, _UNUSED, _FREE = range(9)
"""What `SuiteDraft.now` holds: the model's state, the steps still open to this test, the steps and
tests written, the numbers of divergent faults, of their groups and of arrivals, the first row that
was never used, and a chain of rows to use again."""

_TRANSITION, _COLUMN, _NEXT = range(3)
_STATE, _SIZE, _FIRST, _LAST = range(4)


class SuiteDraft(NamedTuple):
    faults: LiveFaults
    now: Longs
    suite: Walks
    numbers: Ints
    """Indexed `[state, input]`: the transition."""
    rows: Ints
    """For each divergent fault: its transition, its column, and the next row of its group."""
    away: Ints
    """For each transition, how many of its faults are divergent."""
    mutants: Mutants
    """The groups of divergent faults."""
    first: Ints
    last: Ints
    """Each group's first and last row."""
    arrivals: Ints
    """During a step, the new groups: state, size, first and last row."""
    place: Ints
    """Where each state stands in `arrivals`, or `NONE`."""
    caught: Ints
    kept: Ints
    """For each input, how many divergent faults it would catch, and how many stay divergent."""

    @classmethod
    def of(cls, machine: Machine, live_faults: LiveFaults, room: int) -> "SuiteDraft":
        states = len(machine.states)
        now = np.zeros(_FREE + 1, dtype=np.int64)
        now[STATE], now[ROOM], now[_FREE] = machine.initial, room, NONE
        return cls(
            live_faults.copy(),
            now,
            Walks(np.zeros(room, dtype=np.int32), np.zeros(room + 2, dtype=np.int64)),
            machine.table.transition.copy(),
            np.zeros((live_faults.status.size, 3), dtype=np.int32),
            np.zeros(len(live_faults.alive), dtype=np.int32),
            Mutants.empty(states),
            np.zeros(states, dtype=np.int32),
            np.zeros(states, dtype=np.int32),
            np.zeros((states, 4), dtype=np.int32),
            np.full(states, NONE, dtype=np.int32),
            *np.zeros((2, len(machine.inputs)), dtype=np.int32),
        )

    def written(self) -> Walks:
        transitions, offsets = self.suite
        return Walks(transitions[: self.now[STEPS]].copy(), offsets[: self.now[TESTS] + 1].copy())


@lean_kernel
def take(model: Grid, draft: SuiteDraft, transition: int) -> None:
    """Add a step to the test."""
    now = draft.now
    state, symbol = int(model.source[transition]), int(model.input[transition])
    for group in range(now[GROUPS]):
        other, size = int(draft.mutants.state[group]), int(draft.mutants.weight[group])
        first, last = int(draft.first[group]), int(draft.last[group])
        moved, theirs = int(model.target[other, symbol]), int(draft.numbers[other, symbol])
        if shows(model, model, state, other, symbol):
            _settle(draft, first, last, True)
        elif draft.away[theirs]:
            _split(draft, first, size, theirs, moved)
        else:
            _arrive(draft, moved, size, first, last)
    if waiting_on(draft, transition):
        _diverge(draft, transition)
    draft.suite.transitions[now[STEPS]] = transition
    now[STATE], now[ROOM], now[STEPS] = model.target[state, symbol], now[ROOM] - 1, now[STEPS] + 1
    _regroup(draft)


@lean_kernel
def _split(draft: SuiteDraft, row: int, size: int, transition: int, target: int) -> None:
    """A group takes a transition that may be the faulty one for some of its members."""
    rows, first, last, kept = draft.rows, NONE, NONE, 0
    for _ in range(size):
        following = int(rows[row, _NEXT])
        if rows[row, _TRANSITION] == transition:
            _arrive(draft, int(draft.faults.wrong[rows[row, _COLUMN]]), 1, row, row)
        else:
            if kept:
                rows[last, _NEXT] = row
            else:
                first = row
            last, kept = row, kept + 1
        row = following
    if kept:
        _arrive(draft, target, kept, first, last)


@lean_kernel
def _diverge(draft: SuiteDraft, transition: int) -> None:
    now, rows = draft.now, draft.rows
    for column in range(len(draft.faults.wrong)):
        if draft.faults.status[transition, column] == ALIVE:
            draft.faults.status[transition, column] = DIVERGED
            row = int(now[_FREE])
            if row == NONE:
                row, now[_UNUSED] = int(now[_UNUSED]), now[_UNUSED] + 1
            else:
                now[_FREE] = rows[row, _NEXT]
            rows[row, _TRANSITION], rows[row, _COLUMN] = transition, column
            _arrive(draft, int(draft.faults.wrong[column]), 1, row, row)
    draft.away[transition] = draft.faults.alive[transition]


@lean_kernel
def _arrive(draft: SuiteDraft, state: int, size: int, first: int, last: int) -> None:
    """Put a chain of rows into the group that arrives in a state."""
    arrivals, group = draft.arrivals, draft.place[state]
    if group == NONE:
        group = draft.place[state] = draft.now[_ARRIVED]
        draft.now[_ARRIVED] += 1
        arrivals[group, _STATE], arrivals[group, _SIZE], arrivals[group, _FIRST] = state, 0, first
    else:
        draft.rows[arrivals[group, _LAST], _NEXT] = first
    arrivals[group, _SIZE] += size
    arrivals[group, _LAST] = last


@lean_kernel
def _regroup(draft: SuiteDraft) -> None:
    """The arrivals become the groups, but for those that are back in the model's state."""
    now, arrivals, kept, divergent = draft.now, draft.arrivals, 0, 0
    for group in range(now[_ARRIVED]):
        state, size = arrivals[group, _STATE], int(arrivals[group, _SIZE])
        first, last = int(arrivals[group, _FIRST]), int(arrivals[group, _LAST])
        draft.place[state] = NONE
        if state == now[STATE]:
            _settle(draft, first, last, False)
        else:
            draft.mutants.state[kept], draft.mutants.weight[kept] = state, size
            draft.first[kept], draft.last[kept] = first, last
            kept, divergent = kept + 1, divergent + size
    now[GROUPS], now[DIVERGENT], now[_ARRIVED] = kept, divergent, 0


@lean_kernel
def _settle(draft: SuiteDraft, first: int, last: int, caught: bool) -> None:
    """A group is no longer divergent."""
    rows, row = draft.rows, first
    while True:
        own = rows[row, _TRANSITION]
        draft.faults.status[own, rows[row, _COLUMN]] = DEAD if caught else ALIVE
        draft.faults.alive[own] -= caught
        draft.away[own] -= 1
        if row == last:
            break
        row = int(rows[row, _NEXT])
    rows[last, _NEXT], draft.now[_FREE] = draft.now[_FREE], first


@lean_kernel
def end_test(model: Grid, graph: WalkGraph, draft: SuiteDraft, restart: int) -> None:
    now = draft.now
    if now[STEPS] == draft.suite.offsets[now[TESTS]]:
        return
    while graph.to_end[now[STATE]]:
        take(model, draft, int(graph.way_out[now[STATE]]))
    for group in range(now[GROUPS]):
        _settle(draft, int(draft.first[group]), int(draft.last[group]), False)
    now[TESTS] += 1
    draft.suite.offsets[now[TESTS]] = now[STEPS]
    now[STATE], now[ROOM], now[DIVERGENT], now[GROUPS] = graph.initial, now[ROOM] - restart, 0, 0


@lean_kernel
def foresee(model: Grid, draft: SuiteDraft) -> None:
    """Fill in `caught` and `kept`. All inputs at once read the tables in order, which is fast."""
    state, caught, kept = int(draft.now[STATE]), draft.caught, draft.kept
    for symbol in range(len(caught)):
        caught[symbol] = kept[symbol] = 0
    for group in range(draft.now[GROUPS]):
        other, size = int(draft.mutants.state[group]), draft.mutants.weight[group]
        for symbol in range(len(caught)):
            shown = shows(model, model, state, other, symbol)
            apart = model.target[other, symbol] != model.target[state, symbol]
            caught[symbol] += size * shown
            kept[symbol] += size * (apart > shown)


@lean_kernel
def waiting_on(draft: SuiteDraft, transition: int) -> int:
    """The live faults of a transition that taking it would set off."""
    return int(draft.faults.alive[transition] - draft.away[transition])
