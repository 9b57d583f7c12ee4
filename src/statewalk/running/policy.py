"""How the tests of one run are repeated, judged and shrunk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from statewalk.model.kinds import Model
from statewalk.model.suite import Suite
from statewalk.running.failures import Failure
from statewalk.running.known import KnownFailure

DEFAULT_REPEATS = 10


@dataclass(frozen=True, kw_only=True)
class Policy:
    model: Model | None = None
    repeats: int = DEFAULT_REPEATS
    """Runs of a test in which the model lets the system choose."""
    repeats_all: bool = False
    """Of every other test too: a faulty system may choose where the model does not."""
    can_reset: bool = True
    in_context: bool = False
    known: Sequence[KnownFailure] = ()
    fail_fast: bool = False
    max_reruns: int | None = None
    """To shrink failures, or None for the default."""
    debugging: bool = False
    """A failure leaves the system as it is, and so is neither confirmed nor shrunk."""
    file: str | None = None

    @classmethod
    def of(cls, suite: Suite) -> "Policy":
        return cls(
            model=suite.model,
            repeats=DEFAULT_REPEATS if suite.repeats is None else suite.repeats,
            repeats_all=suite.repeats is not None,
            can_reset=suite.reset,
            in_context=suite.in_context,
            file=getattr(suite.tests, "file", None),
        )

    def marked(self, failure: Failure) -> Failure:
        """The failure, with whether it is known and why."""
        excuse = next((entry.excuse for entry in self.known if entry.covers(failure.unshrunk)), "")
        return replace(failure, known=bool(excuse), excuse=excuse)
