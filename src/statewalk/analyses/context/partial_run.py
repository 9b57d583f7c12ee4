"""How far the tests get on a machine with open cells, kept so that each decision can be undone.

A decision fills a cell, or guesses the position and state in which the tests come to a node. A
guess lets the tests below that node run before those above it are through. It must come true.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.analyses.context.product_automaton import FAILED, STABLE, UNTESTED
from statewalk.analyses.context.simulation import OPEN, REPLY_BITS, REPLY_MASK
from statewalk.analyses.context.tree_product import Incompatibility, TreeProduct
from statewalk.model.arrays import Ints, Longs

VISITS, WAITING, WORK = range(3)
_NONE = -1
_POSITION, _STATE, _IN_GROUP, _CELL, _ON_CELL = range(5)
_WORK_OF_A_VISIT = 4
"""Against 1 for comparing it with an earlier visit."""


class PartialRun(NamedTuple):
    """A visit is a position with the state that the machine has there."""

    cells: Ints
    visits: Ints
    """Each also links to the visit before it in its group and state, and on the cell it awaits."""
    in_group: Ints
    """By group of positions and state, the last visit."""
    waiting: Ints
    """By cell, the last visit that had to wait for it."""
    weight: Longs
    """By cell, roughly how much is tested after those visits."""
    arrival: Ints
    """By node, the visit at which the machine is stable there."""
    running: Ints
    counters: Longs
    questions: int

    @classmethod
    def start(
        cls, tests: TreeProduct, incompatible: Incompatibility, states: int, questions: int
    ) -> "PartialRun":
        return cls(
            cells=np.full((1, states * questions), OPEN, dtype=np.int32),
            visits=np.empty((len(tests.asks) * states, _ON_CELL + 1), dtype=np.int32),
            in_group=np.full((incompatible.group.max() + 1, states), _NONE, dtype=np.int32),
            waiting=np.full(states * questions, _NONE, dtype=np.int32),
            weight=np.zeros(states * questions, dtype=np.int64),
            arrival=np.full(len(tests.sure), _NONE, dtype=np.int32),
            running=np.empty((len(tests.sure) + 1, _STATE + 1), dtype=np.int32),
            counters=np.zeros(WORK + 1, dtype=np.int64),
            questions=questions,
        )


@lean_kernel
def fill(
    tests: TreeProduct, incompatible: Incompatibility, partial: PartialRun, cell: int, value: int
) -> bool:
    """Fill a cell and let its tests go on. False if one fails."""
    partial.cells[0, cell] = value
    visit = partial.waiting[cell]
    while visit != _NONE:
        position = partial.visits[visit, _POSITION]
        partial.counters[WAITING] -= tests.weight[tests.node[position]]
        after = int(tests.moves[position, value & REPLY_MASK])
        if not run(tests, incompatible, partial, after, value >> REPLY_BITS):
            return False
        visit = partial.visits[visit, _ON_CELL]
    return True


@lean_kernel
def run(
    tests: TreeProduct,
    incompatible: Incompatibility,
    partial: PartialRun,
    position: int,
    state: int,
) -> bool:
    """Go on with the tests from a position until each ends or waits. False if one must fail."""
    visits, running, counters = partial.visits, partial.running, partial.counters
    running[0, _POSITION], running[0, _STATE], count = position, state, 1
    while count:
        count -= 1
        position, state = int(running[count, _POSITION]), int(running[count, _STATE])
        if position == FAILED:
            return False
        if position == UNTESTED:
            continue
        counters[WORK] += _WORK_OF_A_VISIT
        node, asks = tests.node[position], tests.asks[position]
        guess = partial.arrival[node]
        if asks == STABLE and guess != _NONE:
            if visits[guess, _POSITION] != position or visits[guess, _STATE] != state:
                return False
            continue

        group, row = incompatible.group[position], incompatible.row[position]
        visit = last = partial.in_group[group, state]
        while visit != _NONE:
            counters[WORK] += 1
            other = visits[visit, _POSITION]
            # The same one twice is a livelock.
            if other == position or incompatible.table[row + incompatible.column[other]]:
                return False
            visit = visits[visit, _IN_GROUP]
        visit = partial.in_group[group, state] = counters[VISITS]
        counters[VISITS] += 1
        visits[visit, _POSITION], visits[visit, _STATE] = position, state
        visits[visit, _IN_GROUP], visits[visit, _CELL] = last, _NONE

        cell = state * partial.questions + asks
        if asks == STABLE:
            partial.arrival[node] = visit
            for symbol in range(tests.moves.shape[1]):
                if tests.moves[position, symbol] != UNTESTED:
                    running[count, _POSITION], running[count, _STATE] = (
                        tests.moves[position, symbol],
                        state,
                    )
                    count += 1
        elif partial.cells[0, cell] != OPEN:
            value = partial.cells[0, cell]
            running[count, _POSITION] = tests.moves[position, value & REPLY_MASK]
            running[count, _STATE] = value >> REPLY_BITS
            count += 1
        else:
            visits[visit, _CELL], visits[visit, _ON_CELL] = cell, partial.waiting[cell]
            partial.waiting[cell] = visit
            partial.weight[cell] += tests.weight[node]
            counters[WAITING] += tests.weight[node]
    return True


@lean_kernel
def undo(tests: TreeProduct, incompatible: Incompatibility, partial: PartialRun, kept: int) -> None:
    """Forget all but this many visits."""
    visits = partial.visits
    for visit in range(partial.counters[VISITS] - 1, kept - 1, -1):
        position, cell = visits[visit, _POSITION], visits[visit, _CELL]
        partial.in_group[incompatible.group[position], visits[visit, _STATE]] = visits[
            visit, _IN_GROUP
        ]
        if cell != _NONE:
            partial.waiting[cell] = visits[visit, _ON_CELL]
            partial.weight[cell] -= tests.weight[tests.node[position]]
        elif tests.asks[position] == STABLE:
            partial.arrival[tests.node[position]] = _NONE
    partial.counters[VISITS] = kept
