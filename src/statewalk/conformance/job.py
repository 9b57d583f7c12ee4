"""What a complete method is asked to do."""

from typing import NamedTuple

from statewalk.conformance.specification import Specification
from statewalk.model.effort import Effort


class Job(NamedTuple):
    spec: Specification
    extra_states: int
    reset_cost: int
    effort: Effort
    seed: int
