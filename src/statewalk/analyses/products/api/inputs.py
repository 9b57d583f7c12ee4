"""What the product commands share: the model, its costs and probabilities, and numbers."""

import numbers
import os
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TypeAlias

from statewalk.analyses.products.costs import Cost, Costs, Integrated
from statewalk.analyses.products.diagram_chances.draws import Draws
from statewalk.analyses.products.diagram_chances.picks import groups_of, is_free
from statewalk.analyses.products.feature_model import FeatureModel, Written
from statewalk.analyses.products.formats.attributes import read_costs, read_probabilities
from statewalk.analyses.products.formats.models import read_feature_model
from statewalk.analyses.products.terms import Term
from statewalk.calls.options import refuse_with
from statewalk.formats.files import PathLike
from statewalk.model.errors import (
    AdapterError,
    Location,
    OptionError,
    StatewalkError,
    did_you_mean,
)
from statewalk.model.words import counted, listed
from statewalk.running.specs import load_object
from statewalk.running.tracebacks import describe, place_of

CostFunction: TypeAlias = Callable[[Integrated, str], float | Decimal | None]
CostSource: TypeAlias = PathLike | CostFunction

METHODS = ("exact", "ants", "random", "exhaustive")


def load_features(path: PathLike) -> FeatureModel:
    """Read a feature model: UVL, FeatureIDE XML, DIMACS or an SPLA term."""
    return read_feature_model(path)


def as_feature_model(model: FeatureModel | PathLike) -> FeatureModel:
    return model if isinstance(model, FeatureModel) else load_features(model)


def costs_of(
    model: FeatureModel, source: CostSource | None, attribute: str | None, notes: list[str]
) -> Costs:
    if isinstance(source, str) and not os.path.exists(source) and _names_an_object(source):
        source = load_object(source)
    if callable(source):
        refuse_with("a cost function", cost_attribute=attribute)
        return Costs(function=_checked(source))
    if attribute is None and "cost" not in model.attributes and "price" in model.attributes:
        attribute = "price"
        notes.append("No feature has a cost, so their prices are used.")
    written = _attribute(model, attribute, "cost", source)
    if not written and source is None:
        others = f" The model has {listed(list(model.attributes))}." * bool(model.attributes)
        notes.append(f"No feature has a cost: give --costs or --cost-attribute.{others}")
    return read_costs(model, written, source, attribute or "cost")


def probabilities_of(
    model: FeatureModel, table: PathLike | None, attribute: str | None, notes: list[str]
) -> Term | Draws:
    if model.term and (table or attribute):
        raise OptionError("a term holds its probabilities itself", where=Location(model.file))
    if model.term:
        return model.term
    written = _attribute(model, attribute, "probability", table)
    given = read_probabilities(model, written, table, attribute or "probability")
    optional = {child for group in groups_of(model) if is_free(group) for child in group.children}
    if unknown := optional - given.keys():
        notes.append(
            f"The probability 0.5 is assumed for {counted(len(unknown), 'optional feature')}: "
            f"{listed(model.names(unknown))}."
        )
    mandatory = [c for g in model.groups if g.least == len(g.children) for c in g.children]
    if unused := model.names(child for child in mandatory if given.get(child, 1) < 1):
        notes.append(f"Mandatory features are certain, whatever is given: {listed(unused)}.")
    return Draws.of(model, given)


def plain(number: Decimal | None) -> float | None:
    return None if number is None else float(number)


def _attribute(
    model: FeatureModel, name: str | None, default: str, table: PathLike | None
) -> Mapping[int, Written]:
    if name is not None and table is None and name.casefold() not in model.attributes:
        raise OptionError(
            f"no feature has the attribute {name!r}",
            where=Location(model.file),
            hint=did_you_mean(name, model.attributes),
        )
    return model.attributes.get((name or default).casefold(), {})


def _names_an_object(source: str) -> bool:
    return source.endswith(".py") or (":" in source and source.rpartition(":")[2].isidentifier())


def _checked(function: CostFunction) -> Callable[[Integrated, str], Cost]:
    def cost_of(before: Integrated, feature: str) -> Cost:
        try:
            cost: object = function(before, feature)
        except Exception as error:
            cause = str(error) if isinstance(error, StatewalkError) else describe(error)
            raise AdapterError(
                f"the cost function failed on {feature!r}: {cause}", where=place_of(error)
            ) from error
        if cost is None or cost == float("inf"):
            return None
        if not isinstance(cost, numbers.Real | Decimal) or not float(cost) >= 0:
            raise AdapterError(
                f"the cost function gave {cost!r} for {feature!r}",
                hint="Return a number from 0 up, or None where the cost is undefined.",
            )
        return Decimal(f"{float(cost):.15g}")

    return cost_of
