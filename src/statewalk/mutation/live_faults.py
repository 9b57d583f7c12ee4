"""Which single transfer faults are still alive, kept up to date while tests are chosen."""

from math import inf
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.packed_sets import WORD, PackedSets
from statewalk.model.arrays import Bytes, Ints
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.suite import Walks
from statewalk.mutation.faults import MOST_FAULTS, FaultSpace, Grid
from statewalk.mutation.killing import SURVIVED, Trials, run_trials

DEAD, ALIVE, DIVERGED = 0, 1, 2
_NEVER = 2**31 - 1
_FEWEST_COLUMNS = 8


class LiveFaults(NamedTuple):
    """`status[t, c]` is that of the fault which sends transition `t` to `wrong[c]`."""

    wrong: Ints
    status: Bytes
    alive: Ints
    """For each transition, how many of its faults are not dead."""
    first_use: Ints
    """Room to note where a test first takes each transition."""

    @classmethod
    def of(cls, space: FaultSpace, seed: int, *, most_columns: float = inf) -> "LiveFaults":
        """Where there is room for too few columns, only some transitions have faults."""
        machine, rng = space.machine, np.random.default_rng(abs(seed))
        fitting = min(most_columns, MOST_FAULTS // max(1, machine.transition_count))
        columns = max(_FEWEST_COLUMNS, int(fitting))
        wrong = np.arange(len(machine.states), dtype=np.int32)
        if columns < len(wrong):
            wrong = rng.choice(wrong, columns, replace=False)
        status = space.classes[machine.target, None] != space.classes[wrong]
        status[space.transfers_of == 0] = False
        if most_columns < min(len(wrong), _FEWEST_COLUMNS):
            status[rng.random(len(status)) * len(wrong) > most_columns] = False
        alive = status.sum(axis=1, dtype=np.int32)
        return cls(wrong, status.view(np.uint8), alive, np.full_like(alive, _NEVER))

    def copy(self) -> "LiveFaults":
        return self._replace(status=self.status.copy(), alive=self.alive.copy())

    def caught_by(self, space: FaultSpace, walks: Walks) -> PackedSets:
        """The live faults that each test catches, and the output faults, as one more column."""
        return self._follow(space, walks, len(self.wrong) // WORD + 1)

    def record(self, space: FaultSpace, walks: Walks) -> None:
        """Strike out the faults that these tests catch."""
        self._follow(space, walks, 0)

    def _follow(self, space: FaultSpace, walks: Walks, words: int) -> PackedSets:
        steps, offsets = map(np.array, walks)
        word, bits = np.zeros(words * len(steps), np.int32), np.zeros(words * len(steps), np.uint32)
        caught = PackedSets(np.zeros_like(offsets), word, bits)
        follow = sized(_follow_tests, 5 * len(steps) * len(self.wrong))
        following, trials = np.empty_like(steps), Trials.of(len(self.wrong))
        follow(space.grid, self, Walks(steps, offsets), following, trials, words, caught)
        return caught._replace(word=word[: caught.offsets[-1]], bits=bits[: caught.offsets[-1]])


@lean_kernel
def _follow_tests(
    model: Grid,
    live_faults: LiveFaults,
    walks: Walks,
    following: Ints,
    trials: Trials,
    words: int,
    caught: PackedSets,
) -> None:
    """Note what each test catches in so many words a transition; with none, strike it out."""
    steps, first, count = walks.transitions, live_faults.first_use, 0
    for test in range(len(walks.offsets) - 1):
        start, end = int(walks.offsets[test]), int(walks.offsets[test + 1])
        for step in range(end - 1, start - 1, -1):
            following[step], first[steps[step]] = first[steps[step]], step
        for step in range(start, end):
            transition = int(steps[step])
            if first[transition] != step:
                continue
            first[transition] = _NEVER
            columns, fault = len(live_faults.wrong) if live_faults.alive[transition] else 0, 0
            for column in range(columns):
                trials.wrong[fault] = live_faults.wrong[column]
                fault += live_faults.status[transition, column] != DEAD
            run_trials(model, steps, following, step, end, trials, fault)
            for column in range(columns - 1, -1, -1):
                live = live_faults.status[transition, column] != DEAD
                fault -= live
                if not live or trials.kill[fault] == SURVIVED:
                    continue
                if words:
                    caught.bits[count + column // WORD] |= 1 << column % WORD
                else:
                    live_faults.status[transition, column] = DEAD
                    live_faults.alive[transition] -= 1
            if (
                words
                and model.output[model.source[transition], model.input[transition]] != ANY_OUTPUT
            ):
                caught.bits[count + words - 1] |= 1 << len(live_faults.wrong) % WORD
            for place in range(words):
                caught.word[count + place] = transition * words + place
            count += words
        caught.offsets[test + 1] = count
