"""Is a feature model sound, and is a configuration one of its products?"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from statewalk.algorithms.backbone import backbone
from statewalk.analyses.products.api.inputs import as_feature_model
from statewalk.analyses.products.counting import count_products, has_counter
from statewalk.analyses.products.explaining import Reason, broken_rules, conflict
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.runs import rules_of
from statewalk.formats.files import PathLike
from statewalk.formats.samples import read_selection
from statewalk.model.effort import Effort
from statewalk.model.progress import stage

_MOST_DIGITS = 4000  # Python's JSON stops at 4,300


@dataclass(frozen=True, kw_only=True)
class ProductCheck:
    """Whether a feature model has products, and what holds for them all."""

    features: int
    constraints: int
    conflict: tuple[Reason, ...] = ()
    """Rules that together leave no product."""
    core: tuple[str, ...] = ()
    dead: tuple[str, ...] = ()
    products: int | None = 0
    """None if undecided."""
    broken: tuple[Reason, ...] | None = None
    """The rules that the given configuration breaks, if one was given."""
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        """Whether the model has a product, and the configuration, if given, is one."""
        return self.satisfiable and not self.broken

    @property
    def satisfiable(self) -> bool:
        return not self.conflict

    @property
    def valid(self) -> bool | None:
        return None if self.broken is None else not self.broken

    def as_json(self) -> dict[str, Any]:
        result = {"satisfiable": self.satisfiable, "valid": self.valid, **asdict(self)}
        if self.products is None:
            result["products"] = "undecided"
        elif self.products >= 10**_MOST_DIGITS:
            result["products"] = str(Decimal(self.products))
        return result


@stage("Checking the feature model")
def check_products(
    model: FeatureModel | PathLike,
    *,
    product: PathLike | Iterable[str] | None = None,
    effort: Effort = "normal",
) -> ProductCheck:
    """Find a feature model's conflict, or its core and dead features and its number of products.

    `product` is a configuration to judge: the names of the features that are on, `"A,B"`,
    `"sample.csv:3"` or a FeatureIDE configuration file.
    """
    model = as_feature_model(model)
    rules, size = rules_of(model), len(model.features)
    broken = None
    if product is not None:
        broken = broken_rules(model, rules, _literals(model, product))
    if reasons := conflict(model, rules):
        return ProductCheck(
            features=size, constraints=len(model.constraints), conflict=reasons, broken=broken
        )
    fixed = backbone(rules.cnf)
    count = count_products(rules, fixed, size, effort)
    advice = "Try a higher --effort" if has_counter() else 'Run: pip install ".[count]"'
    return ProductCheck(
        features=size,
        constraints=len(model.constraints),
        core=model.names(fixed),
        dead=model.names(-literal for literal in fixed),
        products=count,
        broken=broken,
        notes=(f"Counting the products takes more work. {advice}.",) * (count is None),
    )


def _literals(model: FeatureModel, product: PathLike | Iterable[str]) -> list[int]:
    on, decided = read_selection(product, model.features)
    literals = model.literals(model.number(name, at if at.file else None) for name, at in on)
    return literals if decided is None else [literals[model.number(name) - 1] for name in decided]
