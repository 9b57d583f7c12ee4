"""Which single transfer faults are still alive, kept up to date while tests are chosen."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Bytes, Ints
from statewalk.model.suite import Walks
from statewalk.mutation.faults import MOST_FAULTS, FaultSpace, Grid
from statewalk.mutation.killing import shows

DEAD, ALIVE, DIVERGED = 0, 1, 2
_NEVER = 2**31 - 1


class LiveFaults(NamedTuple):
    """`status[t, c]` is that of the fault which sends transition `t` to `wrong[c]`."""

    wrong: Ints
    status: Bytes
    alive: Ints
    """For each transition, how many of its faults are not dead."""
    first_use: Ints
    """Room to note where a test first takes each transition."""

    @classmethod
    def of(cls, space: FaultSpace, seed: int, *, most_columns: int = MOST_FAULTS) -> "LiveFaults":
        machine = space.machine
        columns = max(8, min(most_columns, MOST_FAULTS // max(1, machine.transition_count)))
        wrong = np.arange(len(machine.states), dtype=np.int32)
        if columns < len(wrong):
            wrong = np.random.default_rng(abs(seed)).choice(wrong, columns, replace=False)
        status = space.classes[machine.target, None] != space.classes[wrong]
        status[space.transfers_of == 0] = False
        alive = status.sum(axis=1, dtype=np.int32)
        return cls(wrong, status.view(np.uint8), alive, np.full_like(alive, _NEVER))

    def copy(self) -> "LiveFaults":
        return self._replace(status=self.status.copy(), alive=self.alive.copy())

    def caught_by(self, space: FaultSpace, walks: Walks) -> Iterator[Ints]:
        """For each test in turn, the live faults that it catches, as places in `status.flat`."""
        find = sized(_caught_by, 5 * len(walks.transitions) * len(self.wrong))
        steps, found = np.array(walks.transitions), np.empty(self.status.size, dtype=np.int32)
        for start, end in pairwise(walks.offsets.tolist()):
            yield found[: find(space.grids[0], self, steps[start:end], found)].copy()

    def record(self, space: FaultSpace, walks: Walks) -> None:
        """Strike out the faults that these tests catch."""
        for faults in self.caught_by(space, walks):
            if len(faults):
                self.status.flat[faults] = DEAD
                np.subtract.at(self.alive, faults // len(self.wrong), np.int32(1))


@kernel
def _caught_by(model: Grid, live_faults: LiveFaults, test: Ints, found: Ints) -> int:
    first, following = live_faults.first_use, np.empty(len(test), dtype=np.int32)
    for step in range(len(test) - 1, -1, -1):
        following[step], first[test[step]] = first[test[step]], step
    count = 0
    for transition in test:
        start, first[transition] = int(first[transition]), _NEVER
        if start == _NEVER or live_faults.alive[transition] == 0:
            continue
        for column in range(len(live_faults.wrong)):
            wrong, live = (
                int(live_faults.wrong[column]),
                live_faults.status[transition, column] != DEAD,
            )
            if live and _catches(model, test, following, start, wrong):
                found[count] = int(transition) * len(live_faults.wrong) + column
                count += 1
    return count


@lean_kernel
def _catches(model: Grid, test: Ints, following: Ints, use: int, wrong: int) -> bool:
    """Whether a test catches its step `use` going to `wrong`, there and at each later use."""
    own_state, own_symbol = model.source[test[use]], model.input[test[use]]
    step, other = use + 1, wrong
    while step < len(test):
        state, symbol = int(model.source[test[step]]), int(model.input[test[step]])
        if other == state:
            while use < step:
                use = int(following[use])
            step, other = use + 1, wrong
        elif shows(model, model, state, other, symbol):
            return True
        else:
            at_fault = other == own_state and symbol == own_symbol
            step, other = step + 1, wrong if at_fault else int(model.target[other, symbol])
    return False
