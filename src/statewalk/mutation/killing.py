"""Which tests of a suite catch which faults of a plain machine."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import UNSPECIFIED
from statewalk.model.suite import Walks
from statewalk.mutation.faults import NO_COPY, Faults, FaultSpace, Grid
from statewalk.mutation.killable import edit_grid, shows

SURVIVED = -1

_TRIALS_TIMED, _LONGEST_TIMED = 200, 3_000
_FEW_FAULTS = 2_000
"""So many are run in about the time that it takes to estimate their work."""


class _Uses(NamedTuple):
    """Where a suite takes each transition. A step number past the last means never."""

    first: Ints
    following: Ints
    test: Ints
    """The test of each step."""
    offsets: Longs


class Trials(NamedTuple):
    """Room to run the transfer faults of one transition on one test, all at once."""

    wrong: Ints
    """Each fault's target."""
    kill: Ints
    """The step that catches each fault, or `SURVIVED`."""
    diverged: Ints
    other: Ints
    """The state of each fault that is `diverged`."""
    in_step: Ints

    @classmethod
    def of(cls, most: int) -> "Trials":
        return cls(*np.empty((len(cls._fields), most), dtype=np.int32))


class Simulator:
    """Runs a suite on faulty machines, skipping the steps on which one cannot differ."""

    def __init__(self, space: FaultSpace, walks: Walks) -> None:
        self._space, self._model, self._faulty = space, space.grid, space.faulty_grid
        self._steps = np.array(walks.transitions, dtype=np.int32)
        first, following = sized(_uses, len(self._steps))(self._steps, len(self._model.source))
        lengths = np.diff(walks.offsets)
        test = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        self._uses = _Uses(first, following, test, np.array(walks.offsets))

    @property
    def steps(self) -> int:
        return len(self._steps)

    @cached_property
    def steps_per_trial(self) -> float:
        """About how long a test runs on in a wrong state before that shows or ceases to matter.

        It is a step or two in most machines, and hundreds in a counter.
        """
        if not self.steps:
            return 1.0
        model, classes, rng = self._model, self._space.classes, np.random.default_rng(0)
        step, other = (rng.integers(n, size=_TRIALS_TIMED) for n in (self.steps, len(classes)))
        end, lengths = self._uses.offsets[self._uses.test[step] + 1], list[int]()
        while len(step) and len(lengths) < _LONGEST_TIMED:
            lengths.append(len(step))
            state, symbol = model.source[self._steps[step]], model.input[self._steps[step]]
            hidden = model.output[state, symbol] == model.output[other, symbol]
            hidden &= classes[state] != classes[other]
            step, other = step + 1, model.target[other, symbol].astype(np.int64)
            goes_on = hidden & (other != UNSPECIFIED) & (step < end)
            step, end, other = step[goes_on], end[goes_on], other[goes_on]
        return sum(lengths) / _TRIALS_TIMED

    @property
    def steps_per_fault(self) -> float:
        """About how many it takes to find all the tests that catch one fault."""
        return self.steps_per_trial * self.steps / max(1, len(self._model.source))

    def takes(self, transition: int) -> bool:
        return bool(self._uses.first[transition] < self.steps)

    def first_kills(self, faults: Faults) -> Longs:
        """The step of the suite, from 0, that first catches each fault, or `SURVIVED`."""
        return self._run(faults, np.zeros((0, 0), dtype=np.bool_))

    def killers(self, faults: Faults) -> Flags:
        """Indexed `[fault, test]`."""
        killers = np.zeros((faults.size, len(self._uses.offsets) - 1), dtype=np.bool_)
        self._run(faults, killers)
        return killers

    def surviving_transfers(self, transitions: Longs, kills_at: Longs) -> Flags:
        """Indexed `[place in transitions, wrong target]`. Counts the others at their first kill."""
        classes = self._space.classes
        alive: Flags = classes[self._space.machine.target[transitions], None] != classes
        strike, room = sized(_strike_transfers, self._work(alive.size)), Trials.of(len(classes))
        strike(self._model, self._steps, self._uses, transitions, alive, kills_at, room)
        return alive

    def _run(self, faults: Faults, killers: Flags) -> Longs:
        copying = np.count_nonzero(faults.copied != NO_COPY) * self._model.target.shape[1]
        run = sized(_kills, self._work(faults.size) * (10 if killers.size else 1) + copying)
        return run(self._model, self._faulty, faults, self._steps, self._uses, killers)

    def _work(self, faults: int) -> int:
        trial = int(self.steps_per_trial) if faults > _FEW_FAULTS else 1
        return faults * (19 + trial + self.steps // max(1, len(self._model.source)))


@kernel
def _uses(steps: Ints, transition_count: int) -> tuple[Ints, Ints]:
    first = np.full(transition_count, len(steps), dtype=np.int32)
    following = np.full(len(steps), len(steps), dtype=np.int32)
    for step in range(len(steps) - 1, -1, -1):
        following[step] = first[steps[step]]
        first[steps[step]] = step
    return first, following


@lean_kernel
def run_trials(
    model: Grid, steps: Ints, following: Ints, use: int, end: int, trials: Trials, count: int
) -> None:
    """Run steps `use` to `end`, with the first step's transition going to each wrong target.

    The faults advance together, so the processor need not wait for one lookup to begin the next.
    """
    own_state, own_symbol = model.source[steps[use]], model.input[steps[use]]
    for fault in range(count):
        trials.in_step[fault], trials.kill[fault] = fault, SURVIVED
    step, diverged, in_step = use, 0, count
    while step < end and diverged + in_step:
        state, symbol = int(model.source[steps[step]]), int(model.input[steps[step]])
        ahead, kept, in_step_before = model.target[state, symbol], 0, in_step
        at_fault = own_state if symbol == own_symbol else UNSPECIFIED
        expected = model.output[state, symbol]
        for place in range(diverged):
            fault, other = trials.diverged[place], int(trials.other[place])
            after = trials.wrong[fault] if other == at_fault else model.target[other, symbol]
            alike = model.output[other, symbol] == expected and after != UNSPECIFIED
            if not alike and shows(model, model, state, other, symbol):
                trials.kill[fault] = step
            elif after == ahead:
                trials.in_step[in_step], in_step = fault, in_step + 1
            else:
                trials.diverged[kept], trials.other[kept], kept = fault, after, kept + 1
        if step == use:
            for place in range(in_step_before):
                fault = trials.in_step[place]
                trials.diverged[kept], trials.other[kept] = fault, trials.wrong[fault]
                kept += 1
            in_step, use = in_step - in_step_before, int(following[use])
            for place in range(in_step):
                trials.in_step[place] = trials.in_step[in_step_before + place]
        step, diverged = step + 1 if kept else use, kept


@lean_kernel
def _strike_transfers(
    model: Grid,
    steps: Ints,
    uses: _Uses,
    transitions: Longs,
    alive: Flags,
    kills_at: Longs,
    trials: Trials,
) -> None:
    for row in range(len(transitions)):
        use, count = int(uses.first[transitions[row]]), 0
        for wrong in range(len(trials.wrong) if use < len(steps) else 0):
            trials.wrong[count] = wrong
            count += alive[row, wrong]
        while count and use < len(steps):
            end, left = int(uses.offsets[uses.test[use] + 1]), 0
            run_trials(model, steps, uses.following, use, end, trials, count)
            for fault in range(count):
                if trials.kill[fault] == SURVIVED:
                    trials.wrong[left], left = trials.wrong[fault], left + 1
                else:
                    alive[row, trials.wrong[fault]] = False
                    kills_at[trials.kill[fault]] += 1
            count = left
            while use < end:
                use = int(uses.following[use])


@kernel
def _kills(
    model: Grid, faulty: Grid, faults: Faults, steps: Ints, uses: _Uses, killers: Flags
) -> Longs:
    """Each fault's first kill, or with room in `killers`, all tests that kill it."""
    kills = np.full(len(faults.copied), SURVIVED, dtype=np.int64)
    upcoming = np.full(faults.transition.shape[1], 0, dtype=np.int64)
    for fault in range(len(kills)):
        for edit in range(len(upcoming)):
            transition = faults.transition[fault, edit]
            upcoming[edit] = uses.first[transition] if transition < len(uses.first) else len(steps)
        edit_grid(model, faulty, faults, fault, False)
        step = 0
        while kills[fault] == SURVIVED or len(killers):
            # The two machines are in one state here, and stay so until an edit is next used.
            resume = len(steps)
            for edit in range(len(upcoming)):
                while upcoming[edit] < step:
                    upcoming[edit] = uses.following[upcoming[edit]]
                resume = min(resume, upcoming[edit])
            if resume == len(steps):
                break
            step, other = resume, model.source[steps[resume]]
            test = uses.test[resume]
            while step < uses.offsets[test + 1]:
                state, symbol = model.source[steps[step]], model.input[steps[step]]
                if shows(model, faulty, state, other, symbol):
                    kills[fault], step = step, uses.offsets[test + 1]
                    if len(killers):
                        killers[fault, test] = True
                    break
                other = faulty.target[other, symbol]
                step += 1
                if other == model.target[state, symbol]:
                    break
        edit_grid(model, faulty, faults, fault, True)
    return kills
