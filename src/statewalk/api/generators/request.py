"""What a caller asked `generate` for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.kinds import Model
from statewalk.model.suite import Test


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `generate`, which documents them."""

    method: str | None = None
    extra_states: int = 0
    effort: Effort = "normal"
    reset_cost: int = 0
    reset: bool = True
    seed: int = 0

    cover: str | None = None
    to: str | None = None
    conflict_check: bool = True
    feasibility_measure: bool = True
    penalties: PathLike | None = None

    budget: int | None = None
    fitness: str | Callable[[Sequence[Test]], float] | None = None
    crossover: str | None = None

    context: Sequence[Model | PathLike] = ()
    fault_model: str | None = None
    wiring: Mapping[str, str] | None = None

    tests: int | None = None
    strength: int | None = None
    adjacent: bool = True
