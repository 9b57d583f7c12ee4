"""The one table of what `generate` can be asked for: its options, methods and their names.

The command line reads it for its help and completion, so it imports nothing heavy.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, get_args

from statewalk.calls.options import flag_of
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, OptionError, check_choice, did_you_mean

if TYPE_CHECKING:
    from statewalk.formats.files import PathLike
    from statewalk.model.kinds import Model
    from statewalk.model.suite import Test

_Complete: TypeAlias = Literal["complete", "w", "wp", "hsi", "h", "spyh"]
_Covering: TypeAlias = Literal["tour", "states", "cover", "mbfs"]
_Budgeted: TypeAlias = Literal["greedy", "genetic", "random"]
_Usage: TypeAlias = Literal["usage", "sample", "usage-random", "usage-even"]
Method: TypeAlias = Literal[_Complete, _Covering, _Budgeted, _Usage]

GOALS = "transitions", "states", "pairs", "requirements", "def-use", "boundaries"
FAULT_MODELS = (
    *("explicit", "black-box", "chaos", "fault-function"),
    *("approximation", "approximation-universal", "local"),
)
FITNESS_NAMES = (
    "bmi",
    *(f"{part}-diameter" for part in ("input", "output", "io")),
    *(f"{kind}-{way}" for kind in ("states", "transitions", "labels", "inputs") for way in "123"),
    "mutation",
)
MAX_RESET_COST = 1_000_000_000

_LEAST = {"extra_states": 0, "reset_cost": 0, "budget": 1, "tests": 1, "strength": 1}


class GenerateOptions(TypedDict, total=False):
    """The options of `generate`, as keywords of that function and of `run`."""

    method: Method | None
    extra_states: int
    effort: Effort
    reset_cost: int
    reset: bool
    seed: int
    cover: str | Iterable[str]
    to: str | Iterable[str]
    conflict_check: bool
    feasibility_measure: bool
    penalties: "PathLike | None"
    budget: int | None
    fitness: "str | Callable[[Sequence[Test]], float] | None"
    crossover: str | None
    context: "Model | PathLike | Iterable[Model | PathLike]"
    fault_model: str | None
    wiring: Mapping[str, str] | None
    tests: int | None
    strength: int | None
    adjacent: bool


@dataclass(frozen=True, kw_only=True)
class Request:
    """`GenerateOptions` once they are checked, with their defaults."""

    method: str | None = None
    extra_states: int = 0
    effort: Effort = "normal"
    reset_cost: int = 0
    reset: bool = True
    seed: int = 0

    cover: Sequence[str] = ()
    to: Sequence[str] = ()
    conflict_check: bool = True
    feasibility_measure: bool = True
    penalties: "PathLike | None" = None

    budget: int | None = None
    fitness: "str | Callable[[Sequence[Test]], float] | None" = None
    crossover: str | None = None

    context: "Sequence[Model | PathLike]" = ()
    fault_model: str | None = None
    wiring: Mapping[str, str] | None = None

    tests: int | None = None
    strength: int | None = None
    adjacent: bool = True

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Request":
        """From a caller's keywords, in which one value may stand for a list, and None for none."""
        defaults = {each.name: each.default for each in fields(cls)}
        given = {}
        for name, value in options.items():
            if name not in defaults:
                raise OptionError(f"there is no option {name!r}", hint=did_you_mean(name, defaults))
            if value is None or value == {}:
                continue
            if name in _LEAST and not (hasattr(value, "__index__") and value >= _LEAST[name]):
                raise OptionError(
                    f"{flag_of(name)} must be a whole number from {_LEAST[name]}, not {value!r}"
                )
            if defaults[name] == ():
                several = isinstance(value, Iterable) and not isinstance(value, str)
                value = tuple(value) if several else (value,)
            given[name] = value.lower() if name == "method" else value
        request = cls(**given)
        check_choice("effort", request.effort, get_args(Effort))
        if request.reset_cost > MAX_RESET_COST:
            raise LimitError(
                f"--reset-cost is past the limit of {MAX_RESET_COST:,} steps",
                hint="For a system that cannot be reset at all, use --no-reset.",
            )
        return request

    @property
    def given(self) -> list[str]:
        """The options that differ from their defaults."""
        return [each.name for each in fields(self) if getattr(self, each.name) != each.default]


class Family(Enum):
    """Methods that one module implements, and the options that they take."""

    COMPLETE = (
        "a complete suite",
        get_args(_Complete),
        (),
        ("extra_states", "reset", "reset_cost"),
    )
    COVERING = (
        "a covering suite",
        get_args(_Covering),
        ("cover", "to", "conflict_check", "feasibility_measure", "penalties"),
        ("reset", "reset_cost"),
    )
    BUDGETED = (
        "a suite under a budget",
        get_args(_Budgeted),
        ("budget", "fitness", "crossover"),
        ("extra_states", "reset", "reset_cost"),
    )
    IN_CONTEXT = (
        "a suite in context",
        (),
        ("context", "fault_model", "wiring"),
        ("extra_states", "reset_cost"),
    )
    USAGE = (
        "a usage suite",
        get_args(_Usage),
        ("tests", "strength", "adjacent"),
        (),
    )

    def __init__(
        self, purpose: str, methods: Sequence[str], own: Sequence[str], shared: Sequence[str]
    ) -> None:
        self.purpose, self.methods = purpose, methods
        self.own_options = own
        """With no method named, giving one of these asks for this family."""
        self.options = {"method", "effort", "seed", *own, *shared}


METHODS = {method: family for family in Family for method in family.methods}
