"""A product line, as a feature diagram with constraints or as a term.

Features are numbered from 1, and a negative number means that the feature is off.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from statewalk.analyses.products.terms import Term
from statewalk.model.errors import Location, OptionError
from statewalk.model.product import unknown_feature


class Operation(NamedTuple):
    operator: Literal["!", "&", "|", "=>", "<=>"]
    operands: tuple["Condition", ...]


Condition: TypeAlias = int | Operation


class Constraint(NamedTuple):
    condition: Condition
    line: int


class Group(NamedTuple):
    """While the parent is on, between `least` and `most` of the children are."""

    parent: int
    children: list[int]
    least: int
    most: int
    line: int


class Written(NamedTuple):
    """An attribute's value, which is read as a number only if it is used."""

    text: str
    where: Location


@dataclass(frozen=True, eq=False, repr=False)
class FeatureModel:
    """Made by `load_features`. A model with a `term` has no groups or constraints."""

    file: str
    features: tuple[str, ...]
    root: int | None = None
    groups: tuple[Group, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    term: Term | None = None
    attributes: Mapping[str, Mapping[int, Written]] = field(default_factory=dict)
    """By the attribute's name in lower case, then by feature."""

    def __repr__(self) -> str:
        return f"<FeatureModel {self.file}: {len(self.features)} features>"

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.features, 1)}

    @cached_property
    def parents(self) -> dict[int, int]:
        return {child: group.parent for group in self.groups for child in group.children}

    def number(self, name: str, where: Location | None = None) -> int:
        if name not in self.numbers:
            raise unknown_feature(name, self.features, where or Location(self.file), OptionError)
        return self.numbers[name]

    def name(self, feature: int) -> str:
        return self.features[abs(feature) - 1]

    def names(self, literals: Iterable[int]) -> tuple[str, ...]:
        """The features that are on, in the model's order."""
        return tuple(self.name(each) for each in sorted(literals) if 0 < each <= len(self.features))

    def literals(self, product: Iterable[int]) -> list[int]:
        """Every feature, signed by whether the product has it."""
        on = set(product)
        return [each if each in on else -each for each in range(1, len(self.features) + 1)]

    def show(self, condition: Condition, *, bracketed: bool = False) -> str:
        """A condition as UVL writes it."""
        if isinstance(condition, int):
            name = self.name(condition)
            return "!" * (condition < 0) + (name if name.isidentifier() else f'"{name}"')
        shown = [self.show(operand, bracketed=True) for operand in condition.operands]
        if condition.operator == "!":
            return f"!{shown[0]}"
        text = f" {condition.operator} ".join(shown) or str(condition.operator == "&").lower()
        return f"({text})" if bracketed and len(shown) > 1 else text
