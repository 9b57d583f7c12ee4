"""Failures that the user has listed as known, and that so do not fail a run."""

import os
from dataclasses import dataclass, field, replace

from statewalk.model.errors import Location
from statewalk.model.outputs import as_it_looks
from statewalk.running.failures import Failure


@dataclass(frozen=True)
class KnownFailure:
    """A failure on an input. An empty `state` stands for any."""

    state: str
    input: str
    observed: str = ""
    """The wrong output, or a kind of failure such as `timeout`. Empty for any wrong output."""
    later: bool = False
    """It also covers later failures of a test that took this step, as a wrong target causes."""
    where: Location = field(default=Location(), compare=False)
    reason: str = field(default="", compare=False)

    @property
    def excuse(self) -> str:
        place = replace(self.where, file=os.path.basename(self.where.file or ""))
        return f"{self.reason or 'No reason is given'} ({place})"

    def covers(self, failure: Failure) -> bool:
        answered = failure.kind in ("output", "state", "assertion")
        if self.observed not in (as_it_looks(failure.observed), failure.kind) and (
            self.observed or not answered
        ):
            return False
        first = 0 if self.later else len(failure.inputs) - 1
        return any(
            failure.inputs[step] == self.input
            and (not self.state or failure.states[step : step + 1] == (self.state,))
            for step in range(first, len(failure.inputs))
        )
