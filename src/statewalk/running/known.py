"""Failures that the user has listed as known, and that so do not fail a run."""

from dataclasses import dataclass, field

from statewalk.model.errors import Location
from statewalk.running.results import Failure


@dataclass(frozen=True)
class KnownFailure:
    """A failure on an input. An empty `state` or `observed` stands for any."""

    state: str
    input: str
    observed: str = ""
    """The wrong output, or a kind of failure such as `timeout`."""
    later: bool = False
    """It also covers later failures of a test that took this step, as a wrong target causes."""
    where: Location = field(default=Location(), compare=False)

    def covers(self, failure: Failure) -> bool:
        if self.observed not in ("", failure.observed, failure.kind):
            return False
        first = 0 if self.later else len(failure.inputs) - 1
        return any(
            failure.inputs[step] == self.input
            and (not self.state or failure.states[step : step + 1] == (self.state,))
            for step in range(first, len(failure.inputs))
        )
