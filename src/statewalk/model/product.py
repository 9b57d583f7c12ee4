"""One product of a product line."""

from collections.abc import Iterable, Mapping
from typing import Self

from statewalk.model.errors import Location, OptionError, StatewalkError, did_you_mean

CHOICE_OF_PRODUCT = "a choice of product"
"""The state, and the input, with which a model of all products begins."""


class Product(frozenset[str]):
    """The features that are on. Asking for one that the line does not have is an error."""

    known: Mapping[str, object]

    @classmethod
    def among(cls, known: Mapping[str, object], on: Iterable[str]) -> Self:
        product = cls(on)
        product.known = known
        return product

    def __contains__(self, name: object) -> bool:
        if name not in self.known:
            raise unknown_feature(str(name), self.known, Location(), OptionError)
        return super().__contains__(name)

    def __repr__(self) -> str:
        return f"Product({', '.join(name for name in self.known if name in self)})"


def unknown_feature(
    name: str, known: Iterable[str], where: Location, error: type[StatewalkError]
) -> StatewalkError:
    return error(f"there is no feature {name!r}", where=where, hint=did_you_mean(name, known))
