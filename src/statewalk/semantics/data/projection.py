"""What a condition asks of the variables, given that its parameters can be chosen freely."""

from collections.abc import Mapping
from math import gcd

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.linear import Linear, combined, gap, kind_of, linear, weighted_sum
from statewalk.model.expressions.tree import (
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    apply,
    conjuncts,
    names_in,
)

_AT_LEAST_ZERO = {
    ">=": [(1, 0)],
    ">": [(1, -1)],
    "<=": [(-1, 0)],
    "<": [(-1, -1)],
    "==": [(1, 0), (-1, 0)],
}
"""For each comparison, the factors and offsets that turn its gap into sums of 0 or more."""
_MOST_BOUNDS = 24


def projected(
    condition: Expression, parameters: Mapping[str, Domain], domains: Mapping[str, Domain]
) -> Expression:
    """A condition without the parameters that follows from this one, by Fourier and Motzkin.

    It may ask too little, as it leaves out what is not a linear comparison.
    """
    if not parameters:
        return condition
    inside = (domain.holds(Name(name)) for name, domain in parameters.items())
    kept: list[Expression] = []
    bounds: list[Linear] = []
    for part in conjuncts(all_of([condition, *inside])):
        if parameters.keys().isdisjoint(names_in(part)):
            kept.append(part)
        elif (
            isinstance(part, Apply)
            and part.operator in _AT_LEAST_ZERO
            and kind_of(part.operands[0], domains) is int
        ):
            bounds += _bounds(part)
            kept += _divisible(part, parameters)
    for name in parameters:
        weighed = [(dict(bound.weights).get(name, 0), bound) for bound in bounds[:_MOST_BOUNDS]]
        bounds = [bound for weight, bound in weighed if not weight] + [
            combined((-down, lower), (up, upper))
            for up, lower in weighed
            for down, upper in weighed
            if up > 0 > down
        ]
    return all_of([*kept, *dict.fromkeys(map(_as_comparison, bounds))])


def _divisible(comparison: Apply, parameters: Mapping[str, Domain]) -> list[Expression]:
    """`level + 2 * x == 7` asks for an odd level."""
    if comparison.operator != "==" or not (form := linear(gap(comparison))):
        return []
    divisor = gcd(*(weight for name, weight in form.weights if name in parameters))
    if divisor < 2 or not (rest := tuple((n, w % divisor) for n, w in form.weights if w % divisor)):
        return []
    return [apply("==", apply("%", weighted_sum(rest), divisor), -form.constant % divisor)]


def _bounds(comparison: Apply) -> list[Linear]:
    if not (form := linear(gap(comparison))):
        return []
    ways = _AT_LEAST_ZERO[comparison.operator]
    return [combined((factor, form), (offset, Linear((), 1))) for factor, offset in ways]


def _as_comparison(bound: Linear) -> Expression:
    if not bound.weights:
        return Constant(bound.constant >= 0)
    (_, leading_weight), *_ = bound.weights
    if leading_weight > 0:
        return apply(">=", weighted_sum(bound.weights), -bound.constant)
    return apply("<=", weighted_sum(combined((-1, bound)).weights), bound.constant)
