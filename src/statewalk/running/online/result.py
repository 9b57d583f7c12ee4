"""What a live walk found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from statewalk.model.suite import Suite
from statewalk.running.results import RunResult


@dataclass(frozen=True, kw_only=True, repr=False)
class OnlineResult(RunResult):
    """A run's result, in which each walk from a reset counts as a test."""

    reruns: int
    """How many variants were run to confirm and shrink failures."""
    failing_suite: Suite | None
    """The shrunk failures, to run again."""
    saved_to: str | None
    replay_numbers: Mapping[int, int]
    """For each failure's `test`, its number in `failing_suite`."""

    def _replay(self, test: int) -> str:
        return f"run(result.failing_suite, ..., only=[{self.replay_numbers[test]}])"

    def as_json(self) -> dict[str, Any]:
        extra = {"reruns": self.reruns, "saved_to": self.saved_to}
        return super().as_json() | dict(self.suite.details) | extra
