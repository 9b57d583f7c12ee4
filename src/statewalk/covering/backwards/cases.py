"""Splitting a condition into cases, each a list of atoms that must all hold."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified, substituted
from statewalk.model.expressions.linear import kind_of
from statewalk.model.expressions.operators import COMPARISONS, EQUALITIES
from statewalk.model.expressions.tree import (
    TRUE,
    Apply,
    Constant,
    Expression,
    all_of,
    any_of,
    apply,
    names_in,
    negated,
    parts,
)
from statewalk.semantics.data.arguments import FEW_VALUES
from statewalk.semantics.data.projection import projected

MOST_CASES = 64
_LARGEST_SPLIT_ATOM = 40


def cases_before(
    conditions: Sequence[Expression],
    parameters: Mapping[str, Domain],
    domains: Mapping[str, Domain],
) -> list[Expression]:
    """Conjunctions without the parameters. One holds if any arguments meet all the conditions."""
    try:
        return [*_without_parameters(all_of(conditions), parameters, domains)]
    except LimitError:
        return [TRUE]


def _without_parameters(
    condition: Expression, parameters: Mapping[str, Domain], domains: Mapping[str, Domain]
) -> Iterator[Expression]:
    read = {name: parameters[name] for name in names_in(condition) if name in parameters}
    listed: dict[str, list[Constant]] = {}
    count = 1
    for name, domain in read.items():
        if domain.size and domain.size <= FEW_VALUES and count * domain.size <= MOST_CASES:
            listed[name] = [*map(Constant, domain.values)]
            count *= domain.size
    others = {name: domain for name, domain in read.items() if name not in listed}
    for values in product(*listed.values()):
        given = substituted(condition, dict(zip(listed, values, strict=True)))
        for atoms in _cases(given, domains):
            yield projected(all_of(atoms), others, domains)


def _cases(condition: Expression, domains: Mapping[str, Domain]) -> list[list[Expression]]:
    """Past `MOST_CASES`, a part of the condition stays whole, as one atom."""
    match _opened(condition, domains):
        case Constant(value):
            return [[]] if value else []
        case Apply("or", operands):
            found = [case for operand in operands for case in _cases(operand, domains)]
            return found if len(found) <= MOST_CASES else [[condition]]
        case Apply("and", operands):
            found = [[]]
            for operand in operands:
                more = _cases(operand, domains)
                more = more if len(found) * len(more) <= MOST_CASES else [[operand]]
                found = [case + each for case in found for each in more]
            return found
        case atom:
            return [[atom]]


def _opened(condition: Expression, domains: Mapping[str, Domain]) -> Expression:
    """The same condition with `and` or `or` outermost, if it has any choice inside."""
    match condition:
        case Apply("not", (Apply("and" | "or" as joiner, operands),)):
            return (any_of if joiner == "and" else all_of)(map(negated, operands))
        case Apply("not", (Apply("if", (guard, then, otherwise)),)):
            return _either(guard, negated(then), negated(otherwise))
        case Apply("not", (Constant() | Apply() as inner,)) if negated(inner) != condition:
            return _opened(negated(inner), domains)
        case Apply("if", operands):
            return _either(*operands)
        case Apply(operator, (left, right)) if operator in COMPARISONS:
            kind = kind_of(left, domains)
            if condition.size > _LARGEST_SPLIT_ATOM:
                return condition
            if kind is bool and operator in EQUALITIES:
                same = right if operator == "==" else negated(right)
                return _either(left, same, negated(same))
            for part in parts(condition):
                if choice := _choice(part):
                    guard, *branches = choice
                    return _either(guard, *(_with(condition, part, each) for each in branches))
            if kind is int and operator == "!=":
                return any_of([apply("<", left, right), apply(">", left, right)])
    return condition


def _either(guard: Expression, then: Expression, otherwise: Expression) -> Expression:
    return any_of([all_of([guard, then]), all_of([negated(guard), otherwise])])


def _choice(value: Expression) -> tuple[Expression, ...] | None:
    """A condition, and what the value is with and without it."""
    match value:
        case Apply("if", operands):
            return operands
        case Apply("min" | "max" as which, (left, right)):
            return apply("<=" if which == "min" else ">=", left, right), left, right
        case Apply("abs", (inner,)):
            return apply(">=", inner, 0), inner, apply("negate", inner)
    return None


def _with(whole: Expression, part: Expression, other: Expression) -> Expression:
    if whole == part or not isinstance(whole, Apply):
        return other if whole == part else whole
    return simplified(whole.operator, *(_with(each, part, other) for each in whole.operands))
