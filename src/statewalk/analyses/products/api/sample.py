"""Which few products show every interaction of features, and how many do mine show?"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from statewalk.algorithms.covering_arrays.arrays import Covering
from statewalk.algorithms.covering_arrays.columns import covered_count
from statewalk.analyses.products.api.inputs import (
    CostSource,
    as_feature_model,
    costs_of,
    probabilities_of,
)
from statewalk.analyses.products.cheapest import CostProblem
from statewalk.analyses.products.explaining import Reason, broken_rules, indented, require_product
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.likeliest import Chances
from statewalk.analyses.products.rules import FeatureRules
from statewalk.analyses.products.runs import rules_of
from statewalk.analyses.products.sampling import Configurations, completed, sample
from statewalk.calls.overwriting import SAMPLE, check_outputs
from statewalk.formats.files import PathLike
from statewalk.formats.samples import read_sample, write_sample
from statewalk.model.arrays import Flags, frozen
from statewalk.model.effort import Effort
from statewalk.model.errors import FileError, Location, OptionError, check_choice
from statewalk.model.product import Product
from statewalk.model.progress import stage

_MOST_EXPLAINED = 20


@dataclass(frozen=True)
class InvalidRow:
    line: int | None
    broken: tuple[Reason, ...]
    """Given for the first few invalid rows."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ProductSample:
    """Some products, and the share of feature interactions that they show."""

    model: FeatureModel
    cells: Flags = field(repr=False)
    """`[row, feature]`, every row a valid product."""
    strength: int
    covered: int
    interactions: int
    """How many interactions some valid product shows."""
    tested: int
    """How many of the rows, the first ones, were given."""
    lower_bound: int
    """No sample with fewer rows shows them all. `sample_products` counts the rows that it keeps."""
    exclusive: tuple[dict[str, bool], ...] = field(repr=False)
    """The proof: valid interactions no two of which fit in one product, nor any in a kept one."""
    invalid: tuple[InvalidRow, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def products(self) -> list[Product]:
        names = np.array(self.model.features, dtype=object)
        return [Product.among(self.model.numbers, names[row]) for row in self.cells]

    @property
    def coverage(self) -> float:
        return self.covered / self.interactions

    def save(self, path: PathLike) -> None:
        check_outputs({SAMPLE: path})
        write_sample(path, self.model.features, self.cells)

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": len(self.cells),
            "features": len(self.model.features),
            "strength": self.strength,
            "covered": self.covered,
            "interactions": self.interactions,
            "coverage": self.coverage,
            "tested": self.tested,
            "lower_bound": self.lower_bound,
            "exclusive": self.exclusive,
            "invalid": list(map(asdict, self.invalid)),
            "notes": self.notes,
        }


@stage("Sampling products")
def sample_products(
    model: FeatureModel | PathLike,
    *,
    strength: int = 2,
    tested: PathLike | None = None,
    max_products: int | None = None,
    budget: int | None = None,
    order: str | None = None,
    costs: CostSource | None = None,
    cost_attribute: str | None = None,
    probabilities: PathLike | None = None,
    probability_attribute: str | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> ProductSample:
    """Few valid products that show every valid way of setting any `strength` features.

    The sample begins with the products in the file `tested`, and has at most `max_products` in
    all; `budget` is another name for that. `order` sorts the new ones by "cost" or "probability".
    """
    if max_products is not None and budget is not None:
        raise OptionError("budget is another name for max_products", hint="Leave one out.")
    most = budget if max_products is None else max_products
    model, rules = _sampled(model, strength)
    notes: list[str] = []
    if order != "cost" and (costs or cost_attribute):
        raise OptionError("costs only order a sample", hint="Add --order cost.")
    if order != "probability" and (probabilities or probability_attribute):
        raise OptionError("probabilities only order a sample", hint="Add --order probability.")
    rank: Callable[[list[int]], Decimal] | None = None
    if order is not None:
        check_choice("order", order, ("cost", "probability"))
    if order == "cost":
        prices = costs_of(model, costs, cost_attribute, notes)
        rank = CostProblem(model, rules, prices, effort=effort, seed=seed).cost_of
    elif order == "probability":
        meaning = probabilities_of(model, probabilities, probability_attribute, notes)
        rank = Chances(model, meaning, effort).improbability

    given, invalid = _brought(model, rules, tested) if tested else (None, ())
    for row in invalid:
        raise FileError(
            "this row is not a valid product",
            where=Location(str(tested), row.line),
            hint=f"Correct or remove it. It breaks:\n{indented(row.broken)}",
        )
    kept = 0 if given is None else len(given)
    if most is not None and most < max(kept, 1):
        raise OptionError(
            f"--max-products must be at least {max(kept, 1)}, not {most}",
            hint="It counts all the rows, with the tested ones.",
        )
    most_new = None if most is None else most - kept
    covering = sample(
        model, rules.cnf, strength, given=given, most_new=most_new, effort=effort, seed=seed
    )
    rows = list(covering.rows)
    if rank:
        rows[kept:] = sorted(rows[kept:], key=lambda row: rank((row.nonzero()[0] + 1).tolist()))
    cells, possible = np.array(rows), _interactions(covering.complete, strength)
    whole = len(cells) == len(covering.complete)
    return ProductSample(
        model=model,
        cells=frozen(cells),
        strength=strength,
        covered=possible if whole else _interactions(cells, strength),
        interactions=possible,
        lower_bound=kept + len(covering.exclusive),
        exclusive=_exclusive(model, covering),
        tested=kept,
        notes=tuple(notes),
    )


@stage("Measuring the sample")
def measure_sample(
    model: FeatureModel | PathLike, path: PathLike, *, strength: int = 2
) -> ProductSample:
    """How many valid interactions the valid rows of a sample file show."""
    model, rules = _sampled(model, strength)
    given, invalid = _brought(model, rules, path)
    covering = sample(model, rules.cnf, strength, given=None, most_new=0, effort="normal", seed=0)
    cells = given[:, : len(model.features)]
    return ProductSample(
        model=model,
        cells=frozen(cells),
        strength=strength,
        covered=_interactions(cells, strength),
        interactions=_interactions(covering.complete, strength),
        lower_bound=len(covering.exclusive),
        exclusive=_exclusive(model, covering),
        tested=len(given),
        invalid=invalid,
    )


@stage("Counting interactions")
def _interactions(rows: Flags, strength: int) -> int:
    return covered_count(rows, min(strength, rows.shape[1]))


def _exclusive(model: FeatureModel, covering: Covering) -> tuple[dict[str, bool], ...]:
    interactions = (sorted(each, key=abs) for each in covering.exclusive.tolist())
    return tuple({model.name(feature): feature > 0 for feature in each} for each in interactions)


def _sampled(model: FeatureModel | PathLike, strength: int) -> tuple[FeatureModel, FeatureRules]:
    if strength not in (1, 2, 3):
        raise OptionError(f"the strength must be 1, 2 or 3, not {strength!r}")
    model = as_feature_model(model)
    rules = rules_of(model)
    require_product(model, rules)
    return model, rules


def _brought(
    model: FeatureModel, rules: FeatureRules, path: PathLike
) -> tuple[Flags, tuple[InvalidRow, ...]]:
    file = read_sample(path, model.features)
    features = [model.number(name, file.header) for name in file.features]
    rows = Configurations(features, file.cells, file.places)
    valid, invalid = completed(model, rules.cnf, rows)
    return valid, tuple(
        InvalidRow(
            rows.places[row].line,
            broken_rules(model, rules, rows.literals(row)) if count < _MOST_EXPLAINED else (),
        )
        for count, row in enumerate(invalid)
    )
