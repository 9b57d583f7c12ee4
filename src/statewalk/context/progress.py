"""How far the tests get on a machine with open cells, kept so that each decision can be undone.

A decision fills a cell, or guesses the place and state in which the tests come to a node. A guess
lets the tests below that node run before those above it are through, and must then come true.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.context.arena import FAILED, RESTING, UNTESTED
from statewalk.context.play import OPEN, REPLY_BITS, REPLY_MASK
from statewalk.context.unfolding import Clashes, Unfolding
from statewalk.model.arrays import Ints, Longs

VISITS, WAITING, WORK = range(3)
_NONE = -1
_PLACE, _STATE, _IN_GROUP, _CELL, _ON_CELL = range(5)


class Progress(NamedTuple):
    """A visit is a place with the state that the machine has there."""

    cells: Ints
    visits: Ints
    """Each also links to the visit before it in its group and state, and on the cell it awaits."""
    in_group: Ints
    """By group of places and state, the last visit."""
    waiting: Ints
    """By cell, the last visit that had to wait for it."""
    weight: Longs
    """By cell, roughly how much is tested after those visits."""
    arrival: Ints
    """By node, the visit at which the machine rests there."""
    running: Ints
    counters: Longs
    questions: int

    @classmethod
    def start(cls, tests: Unfolding, clashes: Clashes, states: int, questions: int) -> "Progress":
        return cls(
            cells=np.full((1, states * questions), OPEN, dtype=np.int32),
            visits=np.empty((len(tests.asks) * states, _ON_CELL + 1), dtype=np.int32),
            in_group=np.full((clashes.group.max() + 1, states), _NONE, dtype=np.int32),
            waiting=np.full(states * questions, _NONE, dtype=np.int32),
            weight=np.zeros(states * questions, dtype=np.int64),
            arrival=np.full(len(tests.sure), _NONE, dtype=np.int32),
            running=np.empty((len(tests.sure) + 1, 2), dtype=np.int32),
            counters=np.zeros(WORK + 1, dtype=np.int64),
            questions=questions,
        )


@lean_kernel
def fill(tests: Unfolding, clashes: Clashes, progress: Progress, cell: int, value: int) -> bool:
    """Fill a cell and let its tests go on. False if one fails."""
    progress.cells[0, cell] = value
    visit = progress.waiting[cell]
    while visit != _NONE:
        place = progress.visits[visit, _PLACE]
        progress.counters[WAITING] -= tests.weight[tests.node[place]]
        after = int(tests.moves[place, value & REPLY_MASK])
        if not run(tests, clashes, progress, after, value >> REPLY_BITS):
            return False
        visit = progress.visits[visit, _ON_CELL]
    return True


@lean_kernel
def run(tests: Unfolding, clashes: Clashes, progress: Progress, place: int, state: int) -> bool:
    """Go on with the tests from a place until each ends or waits. False if one must fail."""
    visits, running, counters = progress.visits, progress.running, progress.counters
    running[0, 0], running[0, 1], count = place, state, 1
    while count:
        count -= 1
        place, state = int(running[count, 0]), int(running[count, 1])
        if place == FAILED:
            return False
        if place == UNTESTED:
            continue
        counters[WORK] += 4
        node, asks = tests.node[place], tests.asks[place]
        guess = progress.arrival[node]
        if asks == RESTING and guess != _NONE:
            if visits[guess, _PLACE] != place or visits[guess, _STATE] != state:
                return False
            continue

        group, row = clashes.group[place], clashes.row[place]
        visit = last = progress.in_group[group, state]
        while visit != _NONE:
            counters[WORK] += 1
            other = visits[visit, _PLACE]
            if other == place or clashes.table[row + clashes.column[other]]:  # livelock or clash
                return False
            visit = visits[visit, _IN_GROUP]
        visit = progress.in_group[group, state] = counters[VISITS]
        counters[VISITS] += 1
        visits[visit, _PLACE], visits[visit, _STATE] = place, state
        visits[visit, _IN_GROUP], visits[visit, _CELL] = last, _NONE

        cell = state * progress.questions + asks
        if asks == RESTING:
            progress.arrival[node] = visit
            for symbol in range(tests.moves.shape[1]):
                if tests.moves[place, symbol] != UNTESTED:
                    running[count, 0], running[count, 1] = tests.moves[place, symbol], state
                    count += 1
        elif progress.cells[0, cell] != OPEN:
            value = progress.cells[0, cell]
            running[count, 0] = tests.moves[place, value & REPLY_MASK]
            running[count, 1] = value >> REPLY_BITS
            count += 1
        else:
            visits[visit, _CELL], visits[visit, _ON_CELL] = cell, progress.waiting[cell]
            progress.waiting[cell] = visit
            progress.weight[cell] += tests.weight[node]
            counters[WAITING] += tests.weight[node]
    return True


@lean_kernel
def undo(tests: Unfolding, clashes: Clashes, progress: Progress, kept: int) -> None:
    """Forget all but this many visits."""
    visits = progress.visits
    for visit in range(progress.counters[VISITS] - 1, kept - 1, -1):
        place, cell = visits[visit, _PLACE], visits[visit, _CELL]
        progress.in_group[clashes.group[place], visits[visit, _STATE]] = visits[visit, _IN_GROUP]
        if cell != _NONE:
            progress.waiting[cell] = visits[visit, _ON_CELL]
            progress.weight[cell] -= tests.weight[tests.node[place]]
        elif tests.asks[place] == RESTING:
            progress.arrival[tests.node[place]] = _NONE
    progress.counters[VISITS] = kept
