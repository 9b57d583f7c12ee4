"""Which products will users most probably ask for?"""

import sys
from dataclasses import asdict, dataclass
from typing import Any

from statewalk.algorithms.sat import OutOfEffortError
from statewalk.analyses.products.api.inputs import (
    METHODS,
    as_feature_model,
    plain,
    probabilities_of,
)
from statewalk.analyses.products.explaining import require_product
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.likeliest import Chances, Likeliest
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, Location, OptionError, check_choice
from statewalk.model.progress import stage


@dataclass(frozen=True)
class LikelyProduct:
    features: tuple[str, ...]
    probability: float
    log10_probability: float
    """Still exact where the probability is too small for a float."""


@dataclass(frozen=True, kw_only=True)
class LikeliestProducts:
    """The most probable products, and each feature's probability."""

    products: tuple[LikelyProduct, ...]
    """The most probable first."""
    optimal: bool
    """True only when it is proved that no other product is more probable than one of these."""
    bound: float | None
    """No product is more probable. None where the method gives no bound."""
    log10_bound: float | None
    total_probability: float | None
    """Of all products together; constraints lose the rest. None if undecided."""
    feature_probabilities: dict[str, float] | None
    """Of all the products that have each feature. None if undecided."""
    method: str
    notes: tuple[str, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return self.products[0].features

    @property
    def probability(self) -> float:
        return self.products[0].probability

    def as_json(self) -> dict[str, Any]:
        return asdict(self.products[0]) | asdict(self)


@stage("Finding the likeliest products")
def likeliest_products(
    model: FeatureModel | PathLike,
    *,
    top: int = 1,
    probabilities: PathLike | None = None,
    probability_attribute: str | None = None,
    method: str = "exact",
    effort: Effort = "normal",
    seed: int = 0,
) -> LikeliestProducts:
    """The `top` most probable products, and each feature's probability.

    `probabilities` is a CSV file. Otherwise they are the model's `probability` attributes.
    """
    check_choice("method", method, METHODS)
    if top < 1:
        raise OptionError(f"top must be at least 1, not {top}")
    model, notes = as_feature_model(model), list[str]()
    meaning = probabilities_of(model, probabilities, probability_attribute, notes)
    chances = Chances(model, meaning, effort, seed)
    require_product(model, chances.valid)
    require_product(model, chances.runs)
    try:
        found = chances.likeliest(method, top)
    except OutOfEffortError:
        found = Likeliest([])
    if not found.ranking:
        raise LimitError(
            f"--method {method} came to no answer within the effort",
            where=Location(model.file),
            hint="Raise --effort." if method == "exact" else "Use --method exact.",
        )
    total, shares = chances.of_features() or (None, None)
    if total and total < sys.float_info.min:
        notes.append(f"All products add up to {total:.3e}, too little for a float, so it reads 0.")
    return LikeliestProducts(
        products=tuple(
            LikelyProduct(model.names(product), float(chance), float(chance.log10()))
            for chance, product in found.ranking
        ),
        optimal=found.optimal,
        bound=plain(found.bound),
        log10_bound=plain(found.bound and found.bound.log10()),
        total_probability=plain(total),
        feature_probabilities=(
            dict(zip(model.features, map(float, shares), strict=True)) if shares else None
        ),
        method=method,
        notes=tuple(notes),
    )
