"""What is known of which test kills which mutant, and how more gets known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewalk.analyses.code_mutants.stopping import settled
from statewalk.model.arrays import Flags, Longs

Cells: TypeAlias = NDArray[np.int8]

SURVIVED, KILLED = 0, 1
UNKNOWN = 2
"""A report does not say, and there is no way to find out."""
UNTRIED = 3


@dataclass(frozen=True, eq=False)
class KillMatrix:
    mutants: Sequence[str]
    tests: Sequence[str]
    cells: Cells
    """Indexed `[mutant, test]`."""
    descriptions: Sequence[str] = ()
    detected: Flags | None = None
    """Mutants that some test killed, even if no cell says which."""
    lists_all_tests: bool = True
    notes: tuple[str, ...] = ()

    def count(self, state: int) -> Longs:
        """For each mutant, how many of its cells are in this state."""
        return np.asarray(np.count_nonzero(self.cells == state, axis=1))


class Trial(NamedTuple):
    """Tests to run on a mutant, in order."""

    mutant: int
    tests: Longs
    cap: int | None = None
    """If given, stop as soon as it is `settled` how the kills compare with it."""


Execute: TypeAlias = Callable[[Sequence[Trial]], Sequence[Cells]]
"""Runs trials, and gives for each the outcomes of the tests that ran."""


def from_record(recorded: Cells) -> Execute:
    """Trials answered from a record of their outcomes."""

    def outcomes(trial: Trial) -> Cells:
        row: Cells = recorded[trial.mutant][trial.tests]
        if trial.cap is None:
            return row
        done = settled(row.cumsum(), np.arange(len(row) - 1, -1, -1), trial.cap)
        return row[: done.argmax() + 1] if done[-1] else row

    return lambda trials: [outcomes(trial) for trial in trials]
