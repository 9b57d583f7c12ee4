"""The behaviour of one product, from a model whose guards read features."""

import re
from collections.abc import Iterable
from dataclasses import replace

from statewalk.formats.files import PathLike
from statewalk.formats.samples import read_selection
from statewalk.model.data_model import DataModel
from statewalk.model.errors import OptionError, did_you_mean
from statewalk.model.kinds import Model, with_origin
from statewalk.model.timed_model import TimedModel


def with_features_fixed(model: Model, product: PathLike | Iterable[str]) -> Model:
    if isinstance(model, TimedModel):
        return replace(model, untimed=with_features_fixed(model.untimed, product))  # type: ignore[arg-type]
    if not isinstance(model, DataModel) or not model.features:
        raise OptionError(
            "this model reads no features, so it has no products",
            hint="List them in the model, like 'features: [Milk, Tea]'.",
        )
    on, decided = read_selection(product, model.features)
    if decided is None:
        # A file lists the whole product, but a typed name that no guard can read is a typo.
        for name in (name for name, where in on if not where.file):
            if _identifier(name) not in model.features:
                hint = did_you_mean(name, model.features)
                raise OptionError(f"the model reads no feature {name!r}", hint=hint)
    elif unknown := sorted(set(model.features).difference(map(_identifier, decided))):
        raise OptionError(
            f"the model reads the feature {unknown[0]!r}, which the product says nothing about",
            hint=did_you_mean(unknown[0], decided),
        )
    selected = sorted({_identifier(name) for name, _ in on}.intersection(model.features))
    return with_origin(model.for_product(selected), product=tuple(selected))


def _identifier(name: str) -> str:
    """How a guard spells a feature: `Hot_water` for "Hot water"."""
    return re.sub(r"\W|^(?=\d)", "_", name)
