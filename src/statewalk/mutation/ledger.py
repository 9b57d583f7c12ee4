"""Which single transfer faults are still alive, kept up to date while tests are chosen."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Bytes, Ints
from statewalk.model.suite import Walks
from statewalk.mutation.faults import MOST_FAULTS, FaultSpace, Grid
from statewalk.mutation.killing import shows

DEAD, ALIVE, DIVERGED = 0, 1, 2


class Ledger(NamedTuple):
    """`status[t, c]` is that of the fault which sends transition `t` to `wrong[c]`."""

    wrong: Ints
    status: Bytes
    alive: Ints
    """For each transition, how many of its faults are not dead."""

    @classmethod
    def of(cls, space: FaultSpace, seed: int) -> "Ledger":
        machine = space.machine
        columns = max(8, MOST_FAULTS // max(1, machine.transition_count))
        wrong = np.arange(len(machine.states), dtype=np.int32)
        if columns < len(wrong):
            wrong = np.random.default_rng(abs(seed)).choice(wrong, columns, replace=False)
        status = space.classes[machine.target, None] != space.classes[wrong]
        status[space.transfers_of == 0] = False
        return cls(wrong, status.view(np.uint8), status.sum(axis=1, dtype=np.int32))

    def copy(self) -> "Ledger":
        return Ledger(self.wrong, self.status.copy(), self.alive.copy())

    def record(self, space: FaultSpace, walks: Walks) -> None:
        """Strike out the faults that these tests catch."""
        work = len(walks.transitions) * len(self.wrong)
        sized(_record, work)(space.grids[0], self, walks)


@kernel
def newly_caught(model: Grid, ledger: Ledger, test: Ints, strike: bool) -> int:
    """How many live faults one test catches; with `strike`, they are live no more."""
    caught = 0
    seen = {-1}
    for start in range(len(test)):
        transition = int(test[start])
        if ledger.alive[transition] == 0 or transition in seen:
            continue
        seen.add(transition)
        own_state, own_symbol = model.source[transition], model.input[transition]
        for column in range(len(ledger.wrong)):
            if ledger.status[transition, column] == DEAD:
                continue
            other = ledger.wrong[column]
            for step in range(start + 1, len(test)):
                state, symbol = model.source[test[step]], model.input[test[step]]
                if shows(model, model, state, other, symbol):
                    caught += 1
                    if strike:
                        ledger.status[transition, column] = DEAD
                        ledger.alive[transition] -= 1
                    break
                own = other == own_state and symbol == own_symbol
                other = ledger.wrong[column] if own else model.target[other, symbol]
    return caught


@kernel
def _record(model: Grid, ledger: Ledger, walks: Walks) -> None:
    for test in range(len(walks.offsets) - 1):
        steps = walks.transitions[walks.offsets[test] : walks.offsets[test + 1]]
        newly_caught(model, ledger, steps, True)
