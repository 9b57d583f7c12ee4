"""Generating a suite: choosing the family of methods that a request asks for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from importlib import import_module
from typing import NamedTuple, get_args

from statewalk.api.generators.request import Request
from statewalk.api.load import model_for
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, OptionError, check_choice
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test


class _Family(NamedTuple):
    module: str
    purpose: str
    methods: tuple[str, ...]
    own_options: tuple[str, ...]
    """Giving one of these asks for this family."""
    shared_options: tuple[str, ...] = ()


_COMPLETE = _Family(
    "complete",
    "a complete suite or a tour",
    ("complete", "w", "wp", "hsi", "h", "spyh", "tour", "states"),
    (),
    ("extra_states", "reset"),
)
_COVERING = _Family(
    "covering",
    "a covering suite",
    ("cover", "mbfs"),
    ("cover", "to", "conflict_check", "feasibility_measure", "penalties"),
    ("reset",),
)
_FAMILIES = (
    _COMPLETE,
    _COVERING,
    _Family(
        "budgeted",
        "a suite under a budget",
        ("greedy", "genetic", "random"),
        ("budget", "fitness", "crossover"),
        ("extra_states", "reset"),
    ),
    _Family(
        "in_context",
        "a suite in context",
        (),
        ("context", "fault_model", "wiring"),
        ("extra_states",),
    ),
    _Family(
        "usage",
        "a usage suite",
        ("usage", "sample", "usage-random", "usage-even"),
        ("tests", "strength", "adjacent"),
    ),
)
_FOR_EVERY_FAMILY = "method", "effort", "reset_cost", "seed"
_LEAST = {"extra_states": 0, "reset_cost": 0, "budget": 1, "tests": 1, "strength": 1}
MAX_RESET_COST = 1_000_000_000


def generate(
    model: Model | PathLike | Sequence[PathLike],
    *,
    start: str | None = None,
    product: PathLike | Iterable[str] | None = None,
    method: str | None = None,
    extra_states: int = 0,
    effort: Effort = "normal",
    reset_cost: int = 0,
    reset: bool = True,
    seed: int = 0,
    cover: str | Iterable[str] | None = None,
    to: str | None = None,
    conflict_check: bool = True,
    feasibility_measure: bool = True,
    penalties: PathLike | None = None,
    budget: int | None = None,
    fitness: str | Callable[[Sequence[Test]], float] | None = None,
    crossover: str | None = None,
    context: Model | PathLike | Sequence[Model | PathLike] = (),
    fault_model: str | None = None,
    wiring: Mapping[str, str] | None = None,
    tests: int | None = None,
    strength: int | None = None,
    adjacent: bool = True,
) -> Suite:
    """Write the fewest tests that give a guarantee, which the suite states.

    With no `method`, that is a complete suite for a plain machine, a covering suite for a model
    with data, and the strongest suite that fits when there is a `budget`. The options are those
    of `statewalk generate --help`. The same model, options and seed give the same suite.
    """
    check_choice("effort", effort, get_args(Effort))
    request = Request(
        method=method and method.lower(),
        extra_states=extra_states,
        effort=effort,
        reset_cost=reset_cost,
        reset=reset,
        seed=seed,
        cover=cover if cover is None or isinstance(cover, str) else ",".join(cover),
        to=to,
        conflict_check=conflict_check,
        feasibility_measure=feasibility_measure,
        penalties=penalties,
        budget=budget,
        fitness=fitness,
        crossover=crossover,
        context=tuple(context) if isinstance(context, list | tuple) else (context,),  # type: ignore[arg-type]
        fault_model=fault_model,
        wiring=wiring or None,
        tests=tests,
        strength=strength,
        adjacent=adjacent,
    )
    for option, least in _LEAST.items():
        value = getattr(request, option)
        if value is not None and not (hasattr(value, "__index__") and value >= least):
            raise OptionError(f"{_flag(option)} must be a whole number from {least}, not {value!r}")
    if reset_cost > MAX_RESET_COST:
        raise LimitError(
            f"--reset-cost is past the limit of {MAX_RESET_COST:,} steps",
            hint="For a system that cannot be reset at all, use --no-reset.",
        )
    model = model_for(model, start=start, product=product)
    family = _family(model, request)
    suite: Suite = import_module(f"statewalk.api.generators.{family.module}").generate(
        model, request
    )
    if not request.reset:
        suite = replace(suite, details={**suite.details, "reset": False})
    return replace(suite, notes=tuple(dict.fromkeys([*model.origin.notes, *suite.notes])))


def _family(model: Model, request: Request) -> _Family:
    given = [each.name for each in fields(request) if getattr(request, each.name) != each.default]
    by_method = {method: family for family in _FAMILIES for method in family.methods}
    by_option = [family for family in _FAMILIES if set(family.own_options) & set(given)]
    has_data = not isinstance(model, Machine)
    if request.method is None:
        family = _COVERING if has_data and not request.extra_states else _COMPLETE
        family = by_option[0] if by_option else family
    elif has_data and request.method in ("tour", "states"):
        family = _COVERING
    else:
        check_choice("method", request.method, by_method)
        family = by_method[request.method]
    for option in given:
        if option not in (*_FOR_EVERY_FAMILY, *family.own_options, *family.shared_options):
            asked = f"--method {request.method}" if request.method else family.purpose
            raise OptionError(f"{_flag(option)} does not go with {asked}", hint="Leave one out.")
    return family


def _flag(option: str) -> str:
    switched_off = getattr(Request, option) is True
    return f"--{'no-' * switched_off}{'wire' if option == 'wiring' else option.replace('_', '-')}"
