"""Integer expressions as weighted sums of names, and the comparisons in a condition."""

from collections.abc import Hashable, Mapping
from functools import reduce
from math import gcd
from typing import NamedTuple, TypeAlias

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import COMPARISONS, OPERATORS, Kind
from statewalk.model.expressions.tree import (
    Apply,
    Constant,
    Expression,
    Name,
    apply,
    names_in,
    parts,
)

Weights: TypeAlias = tuple[tuple[str, int], ...]
"""Names in sorted order, each with a factor that is not zero."""


class Linear(NamedTuple):
    weights: Weights
    constant: int


def kind_of(expression: Expression, domains: Mapping[str, Domain]) -> Kind:
    """The type of an expression that has been checked."""
    if isinstance(expression, Constant):
        return type(expression.value)
    if isinstance(expression, Name):
        return domains[expression.name].kind
    if expression.operator == "if":
        return kind_of(expression.operands[1], domains)
    return OPERATORS[expression.operator].result if expression.operator in OPERATORS else bool


def comparisons(*conditions: Expression) -> list[Apply]:
    """Every comparison in the conditions, once each."""
    found = (part for each in conditions for part in parts(each) if isinstance(part, Apply))
    return list(dict.fromkeys(part for part in found if part.operator in COMPARISONS))


def gap(comparison: Apply) -> Apply:
    """A comparison's left side minus its right."""
    return Apply("-", comparison.operands)


def linear(expression: Expression) -> Linear | None:
    """An integer expression as a weighted sum, if it is one."""
    if isinstance(expression, Constant):
        return Linear((), int(expression.value))
    if isinstance(expression, Name):
        return Linear(((expression.name, 1),), 0)
    if expression.operator not in ("+", "-", "*", "negate"):
        return None
    match expression.operator, [linear(operand) for operand in expression.operands]:
        case "negate", [Linear() as only]:
            return combined((-1, only))
        case "+" | "-" as sign, [Linear() as left, Linear() as right]:
            return combined((1, left), (1 if sign == "+" else -1, right))
        case "*", [Linear((), factor), Linear() as other] | [Linear() as other, Linear((), factor)]:
            return combined((factor, other))
    return None


def combined(*scaled: tuple[int, Linear]) -> Linear:
    """The sum of these forms, each times its factor."""
    weights: dict[str, int] = {}
    for factor, form in scaled:
        for name, weight in form.weights:
            weights[name] = weights.get(name, 0) + factor * weight
    constant = sum(factor * form.constant for factor, form in scaled)
    return Linear(tuple(sorted(each for each in weights.items() if each[1])), constant)


def normal_form(expression: Expression, domains: Mapping[str, Domain]) -> Hashable:
    """The same for ways to write one sum or comparison: `x < 3`, `x <= 2` and `x + 1 <= 3`."""
    if kind_of(expression, domains) is int and (form := linear(expression)):
        return form
    if not isinstance(expression, Apply):
        return expression
    operator, operands = expression.operator, expression.operands
    on_numbers = operator in COMPARISONS and kind_of(operands[0], domains) is int
    if not (on_numbers and (form := linear(gap(expression)))):
        return operator, tuple(normal_form(operand, domains) for operand in operands)
    if operator in ("==", "!="):
        return operator, frozenset([form, combined((-1, form))])
    sign, strict = 1 if ">" in operator else -1, "=" not in operator
    return ">=", combined((sign, form), (-1, Linear((), int(strict))))


def is_linear_in(expression: Expression, name: str) -> bool:
    """Whether it is a multiple of this name plus something, whatever the other names hold."""
    if not isinstance(expression, Apply):
        return True
    reading = [operand for operand in expression.operands if name in names_in(operand)]
    adds = expression.operator in ("+", "-", "negate")
    scales = expression.operator == "*" and len(reading) == 1
    return not reading or ((adds or scales) and all(is_linear_in(each, name) for each in reading))


def degree(expression: Expression, of_names: Mapping[str, int]) -> int:
    """How many unknowns are at most multiplied, or joined as strings. By default a name is one."""
    if not isinstance(expression, Apply):
        return of_names.get(expression.name, 1) if isinstance(expression, Name) else 0
    degrees = [degree(operand, of_names) for operand in expression.operands]
    return sum(degrees) if expression.operator in ("*", "concatenate") else max(degrees)


def in_lowest_terms(weights: Weights) -> tuple[Weights, int]:
    """Weights divided so that they share no factor and the first is positive, and the divisor."""
    divisor = gcd(*(weight for _, weight in weights)) * (1 if weights[0][1] > 0 else -1)
    return tuple((name, weight // divisor) for name, weight in weights), divisor


def weighted_sum(weights: Weights) -> Expression:
    """The sum as an expression. The first weight must be positive."""

    def scaled(name: str, weight: int) -> Expression:
        return Name(name) if abs(weight) == 1 else apply("*", abs(weight), Name(name))

    return reduce(
        lambda total, each: apply("+" if each[1] > 0 else "-", total, scaled(*each)),
        weights[1:],
        scaled(*weights[0]),
    )
