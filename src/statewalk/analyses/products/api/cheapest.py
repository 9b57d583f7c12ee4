"""Which product is cheapest to test?"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from statewalk.analyses.products.api.inputs import (
    METHODS,
    CostSource,
    as_feature_model,
    costs_of,
    plain,
)
from statewalk.analyses.products.cheapest import CostProblem
from statewalk.analyses.products.costs import Pricing
from statewalk.analyses.products.explaining import require_product
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.runs import rules_of
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, Location, ModelError, check_choice
from statewalk.model.progress import stage
from statewalk.model.words import listed


@dataclass(frozen=True, kw_only=True)
class CheapestProduct:
    """A product, its cost, and whether none is proved to cost less."""

    features: tuple[str, ...]
    cost: float
    optimal: bool
    """True only when proved."""
    bound: float | None
    """No product costs less. None where the method gives no bound."""
    order: tuple[str, ...] | None
    """The order of integration, where the cost depends on it."""
    costs: dict[str, float]
    """What each feature adds, free ones left out."""
    method: str
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@stage("Finding the cheapest product")
def cheapest_product(
    model: FeatureModel | PathLike,
    *,
    including: str | Iterable[str] = (),
    costs: CostSource | None = None,
    cost_attribute: str | None = None,
    method: str = "exact",
    effort: Effort = "normal",
    seed: int = 0,
) -> CheapestProduct:
    """The cheapest product, or the cheapest of those `including` some features.

    `costs` is a CSV file or a function `(before, feature)` that returns a cost, or None where
    it is undefined. Otherwise costs are the model's `cost` attributes.
    """
    check_choice("method", method, METHODS)
    model, notes = as_feature_model(model), list[str]()
    texts = [including] if isinstance(including, str) else including
    names = [name for text in texts for name in _names_in(text, model)]
    wanted, rules = [model.number(name) for name in names], rules_of(model)
    prices = costs_of(model, costs, cost_attribute, notes)
    require_product(model, rules, wanted)
    found = CostProblem(model, rules, prices, wanted, effort, seed).solve(method)
    if found.cost is None:
        where, having = Location(model.file), f" with {listed(names)}" * bool(names)
        if found.settled:
            raise ModelError(f"every product{having} has an undefined cost", where=where)
        raise LimitError(
            f"--method {method} reached no product{having} within the effort",
            where=where,
            hint="Raise --effort. Costs from a table with --method exact go furthest.",
        )
    trace = found.trace if prices.depend_on_order else sorted(found.trace)
    steps = zip(trace, Pricing(model, prices).along(trace), strict=True)
    return CheapestProduct(
        features=model.names(trace),
        cost=float(found.cost),
        optimal=found.settled,
        bound=plain(found.bound),
        order=tuple(map(model.name, trace)) if prices.depend_on_order else None,
        costs={model.name(feature): float(cost) for feature, cost in steps if cost},
        method=method,
        notes=tuple(notes),
    )


def _names_in(text: str, model: FeatureModel) -> list[str]:
    return [text] if text in model.numbers else [name.strip() for name in text.split(",")]
