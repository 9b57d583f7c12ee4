"""Costs and probabilities, from a model's attributes and from a table beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal

from statewalk.analyses.products.costs import Cost, CostCase, Costs
from statewalk.analyses.products.feature_model import FeatureModel, Written
from statewalk.formats.files import PathLike
from statewalk.formats.text.numbers import parse_number, refuse_doubtful_points
from statewalk.formats.text.tables import read_table
from statewalk.model.errors import FileError, Location

_UNDEFINED = ("undefined", "⊥")
_CURRENCY = re.compile(r"[$€£¥]")
_AND = re.compile(r"\s*[&;+,]\s*")


def read_costs(
    model: FeatureModel, attribute: Mapping[int, Written], table: PathLike | None, column: str
) -> Costs:
    """The table's rows take the place of the attribute, feature by feature."""
    written = {(feature, frozenset[int]()): value for feature, value in attribute.items()}
    if table is not None:
        written |= dict(_rows(model, table, "cost", (column, "price")))
    plain: dict[int, Cost] = {}
    cases: dict[int, list[CostCase]] = defaultdict(list)
    ordered = any(after for _, after in written)
    for (feature, after), value in sorted(written.items(), key=lambda row: -len(row[0][1])):
        cost = _cost(value, model.name(feature))
        if ordered and cost and cost < 0:
            raise FileError("costs that depend on order cannot be negative", where=value.where)
        if after:
            cases[feature].append(CostCase(tuple(sorted(after)), cost))
        else:
            plain[feature] = cost
    return Costs(plain, dict(cases))


def read_probabilities(
    model: FeatureModel, attribute: Mapping[int, Written], table: PathLike | None, column: str
) -> dict[int, Decimal]:
    written = dict(attribute)
    if table is not None:
        for (feature, after), value in _rows(model, table, "probability", (column,)):
            if after:
                raise FileError("a probability cannot depend on order", where=value.where)
            written[feature] = value
    probabilities = {}
    for feature, (text, where) in written.items():
        what = f"the probability of {model.name(feature)!r}"
        probabilities[feature] = _number(text, what, where)
        if not 0 <= probabilities[feature] <= 1:
            raise FileError(f"{what} must be from 0 to 1, not {text}", where=where)
    return probabilities


def _cost(value: Written, feature: str) -> Cost:
    if value.text.casefold() in _UNDEFINED:
        return None
    return _number(_CURRENCY.sub("", value.text), f"the cost of {feature!r}", value.where)


def _number(text: str, what: str, where: Location) -> Decimal:
    return Decimal(f"{parse_number(text, what, where):.15g}")


def _rows(
    model: FeatureModel, path: PathLike, column: str, spellings: tuple[str, ...]
) -> Iterator[tuple[tuple[int, frozenset[int]], Written]]:
    aliases = {"name": "feature"} | dict.fromkeys(spellings, column)
    table = read_table(path, required=["feature", column], optional=["after"], aliases=aliases)
    if not any(table.column(column).cells()):
        raise FileError(f"the table gives no {column}", where=Location(table.file))
    if column == "cost":
        refuse_doubtful_points(table.column(column).cells(), table.where)
    cells = table.filled("feature").cells(), table.column("after").cells()
    lines: dict[object, int | None] = {}
    for row, (name, after, text) in enumerate(
        zip(*cells, table.column(column).cells(), strict=True)
    ):
        where = table.where(row)
        feature = model.number(name, where)
        key = feature, _conditions(model, after, where)
        if feature in map(abs, key[1]):
            raise FileError(f"{name!r} cannot come after itself", where=where)
        if not text:
            continue
        if lines.setdefault(key, where.line) != where.line:
            raise FileError(f"{name!r} has this {column} on line {lines[key]} too", where=where)
        yield key, Written(text, where)


def _conditions(model: FeatureModel, cell: str, where: Location) -> frozenset[int]:
    names = [cell] if cell.removeprefix("!") in model.numbers else filter(None, _AND.split(cell))
    return frozenset(
        -model.number(name[1:].strip(), where) if name[0] == "!" else model.number(name, where)
        for name in names
    )
