"""The behaviour of one product, from a model whose guards read features."""

import os
import re
from collections.abc import Iterable, Mapping

from statewalk.api.load import as_model
from statewalk.formats.features.samples import read_selection
from statewalk.formats.files import PathLike
from statewalk.model.data_model import DataModel
from statewalk.model.errors import Location, OptionError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.products.feature_model import Product


def for_product(model: Model | PathLike, product: PathLike | Iterable[str]) -> Model:
    """The model with its features fixed.

    `product` is one from a sample, the names of the features that are on, a mapping from names
    to on or off, `"A,B"`, `"sample.csv:3"` or a FeatureIDE configuration file.
    """
    model = as_model(model)
    if not isinstance(model, DataModel) or not model.features:
        raise OptionError(
            "this model reads no features, so it has no products",
            hint="List them in the model, like 'features: [Milk, Tea]'.",
        )
    on, known = _selection(product, model.features)
    for feature in model.features if known is not None else ():
        if feature not in map(_identifier, known or ()):
            raise OptionError(
                f"the model reads the feature {feature!r}, which the product says nothing about",
                hint=did_you_mean(feature, known or ()),
            )
    for name, where in on if known is None else ():
        # A file lists the whole product, but a typed name that no guard can read is a typo.
        if not where.file and _identifier(name) not in model.features:
            raise OptionError(
                f"the model reads no feature {name!r}", hint=did_you_mean(name, model.features)
            )
    return model.for_product({_identifier(name) for name, _ in on})


def _selection(
    product: PathLike | Iterable[str], features: tuple[str, ...]
) -> tuple[list[tuple[str, Location]], list[str] | None]:
    if isinstance(product, str | os.PathLike):
        return read_selection(product, features)
    if isinstance(product, Mapping):
        return [(name, Location()) for name, is_on in product.items() if is_on], list(product)
    known = list(product.known) if isinstance(product, Product) else None
    return [(name, Location()) for name in product], known


def _identifier(name: str) -> str:
    """How a guard spells a feature: `Hot_water` for "Hot water"."""
    return re.sub(r"\W|^(?=\d)", "_", name)
