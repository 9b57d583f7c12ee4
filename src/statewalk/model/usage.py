"""What a usage model says beyond its probabilities: classes of data, and experts' constraints."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from statewalk.model.errors import Location, ModelError, did_you_mean
from statewalk.model.expressions.domains import Domain

REFERENCE = re.compile(r"(?<![A-Za-z_])[Pp]\s*\(\s*((?:[^()]|\([^()]*\))*+)\)")
"""`P(name)` in a constraint. The name may be any text, with one level of brackets."""


def unquoted(name: str) -> str:
    return re.sub(r"^(['\"])([^'\"]*)\1$", r"\2", name.strip())


def dotted(name: str) -> str:
    """`state, input` as `state.input`."""
    return ".".join(map(unquoted, name.split(",")))


class DataClass(NamedTuple):
    """A kind of data for an input. Within it, all values are equally likely."""

    name: str
    weight: float
    args: Mapping[str, Domain]
    where: Location = Location()

    def holds(self, args: Mapping[str, Any]) -> bool:
        return all(args.get(name) in domain for name, domain in self.args.items())

    @property
    def size(self) -> int:
        return math.prod(domain.size or 1 for domain in self.args.values())


class Statement(NamedTuple):
    """A constraint on probabilities, as it was written."""

    text: str
    where: Location = Location()


@dataclass(frozen=True)
class Usage:
    classes: Mapping[str, tuple[DataClass, ...]] = field(default_factory=dict)
    """By input."""
    experts: Mapping[str, tuple[Statement, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.classes or self.experts)

    def with_class(self, symbol: str, new: DataClass) -> "Usage":
        known = self.classes.get(symbol, ())
        if new.name in (each.name for each in known):
            raise ModelError(f"{symbol!r} already has a class {new.name!r}", where=new.where)
        if not 0 <= new.weight < math.inf:
            raise ModelError(f"the weight of {new.name!r} must be 0 or more", where=new.where)
        for name, domain in new.args.items():
            if domain.size is None:
                raise ModelError(
                    f"the class {new.name!r} gives {name!r} no end of values",
                    where=new.where,
                    hint="Give a value, a list of values, or a range with both ends such as 1..99.",
                )
        for each in known:
            if each.args.keys() == new.args.keys() and all(
                _overlap(domain, new.args[name]) for name, domain in each.args.items()
            ):
                raise ModelError(
                    f"the classes {each.name!r} and {new.name!r} share values",
                    where=new.where,
                    hint="Put each value in one class. A range includes both its ends.",
                )
        return Usage({**self.classes, symbol: (*known, new)}, self.experts)


def parameter_types(
    symbol: str, classes: tuple[DataClass, ...], declared: Mapping[str, Domain]
) -> dict[str, Domain]:
    """An input's parameters: those declared, or else the narrowest that hold all its classes."""
    types = dict(declared)
    for each in classes:
        for name, domain in each.args.items():
            if declared:
                _check_declared(symbol, each, name, declared)
            elif types.setdefault(name, domain).kind is not domain.kind:
                raise ModelError(
                    f"the class {each.name!r} gives {name!r} another type than earlier classes do",
                    where=each.where,
                    hint="A parameter has one type. To send numbers as text, put them in quotes.",
                )
            else:
                types[name] = _spanning(types[name], domain)
    for each in classes:
        for name in sorted(types.keys() - each.args.keys()):
            raise ModelError(f"the class {each.name!r} gives no {name!r}", where=each.where)
    return types


def _check_declared(
    symbol: str, each: DataClass, name: str, declared: Mapping[str, Domain]
) -> None:
    if name not in declared:
        raise ModelError(
            f"{symbol!r} has no parameter {name!r}",
            where=each.where,
            hint=did_you_mean(name, declared),
        )
    domain = each.args[name]
    listed = declared[name].choices and (domain.size or 0) <= len(declared[name].choices) + 1
    for value in domain.values if listed else _extremes(domain):
        if value not in declared[name]:
            raise ModelError(
                f"the class {each.name!r} has {name} = {value!r}, "
                f"which is outside its type, {declared[name]}",
                where=each.where,
                hint="Widen the type under `inputs`: it must hold invalid data too.",
            )


def _extremes(domain: Domain) -> tuple[Any, ...]:
    """Every listed value, or the ends of a range."""
    return domain.choices or (domain.values[0], domain.values[-1])


def _overlap(first: Domain, second: Domain) -> bool:
    pairs = (first, second), (second, first)
    return any(value in other for one, other in pairs for value in _extremes(one))


def _spanning(first: Domain, second: Domain) -> Domain:
    values = *_extremes(first), *_extremes(second)
    if first.kind is int and not (first.choices and second.choices):
        return Domain(int, min(values), max(values))
    return Domain(first.kind, choices=tuple(dict.fromkeys(values)))
