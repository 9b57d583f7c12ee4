"""The one count of coverage, for the terminal and for the page."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from statewalk.model.errors import SuiteError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Test
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.monitor import Monitor
from statewalk.semantics.walks import walks_of

# Below this, making arrays for the fast path takes longer than the monitor does.
_FEWEST_STEPS_AT_ONCE = 100


class Coverage:
    """A step counts for a transition only where it can have taken no other."""

    def __init__(self, model: Model) -> None:
        self.model, self.monitor = model, Monitor(semantics_of(model))
        self.passes = np.zeros(model.transition_count, dtype=np.int64)
        self.unreachable: Mapping[int, str] = {}
        """The transitions that no test can take, each with the reason. It is given, not proved."""

    def add(self, tests: Sequence[Test]) -> None:
        model = self.model
        if (
            isinstance(model, Machine)
            and model.deterministic
            and sum(len(test.inputs) for test in tests) >= _FEWEST_STEPS_AT_ONCE
        ):
            with suppress(SuiteError):  # a user's own test may leave the model
                np.add.at(self.passes, walks_of(model, tests).transitions, 1)
                return
        taken = [each for test in tests for step in self.taken(test) for each in step]
        np.add.at(self.passes, taken, 1)

    def taken(self, test: Test) -> list[list[int]]:
        """For each step, as far as the test keeps to the model, what it surely took."""
        self.monitor.replay(test)
        return [self.model.transition_numbers(step.surely_fired) for step in self.monitor.trace()]

    @property
    def covered(self) -> list[int]:
        return np.flatnonzero(self.passes).tolist()

    @property
    def uncovered(self) -> list[int]:
        """Those that no passing step took, though one might have."""
        return [t for t in np.flatnonzero(self.passes == 0).tolist() if t not in self.unreachable]

    @property
    def percent(self) -> float:
        covered = len(self.covered)
        return 100 * covered / (covered + len(self.uncovered) or 1)
