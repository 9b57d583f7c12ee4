"""Working out expressions: on values, or in part, by putting expressions in place of names."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from statewalk.model.expressions.operators import EQUALITIES, OPERATORS
from statewalk.model.expressions.tree import (
    TRUE,
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    apply,
    negated,
)

Evaluator: TypeAlias = Callable[[Sequence[Any]], Any]

_COMPUTE: dict[str, Callable[..., Any]] = {
    operator: meaning.compute for operator, meaning in OPERATORS.items()
} | EQUALITIES
_DIVISIONS = ("//", "%")


def evaluator(expression: Expression, slots: Mapping[str, int]) -> Evaluator:
    """A function of a row of values, in which `slots` gives each name's place."""
    if isinstance(expression, Constant):
        value = expression.value
        return lambda _: value
    if isinstance(expression, Name):
        return itemgetter(slots[expression.name])
    operands = [evaluator(operand, slots) for operand in expression.operands]
    if expression.operator in ("and", "or"):
        return _short_circuit(operands, stop_at=expression.operator == "or")
    if expression.operator == "if":
        condition, then, otherwise = operands
        return lambda row: then(row) if condition(row) else otherwise(row)
    compute, first, last = _COMPUTE[expression.operator], operands[0], operands[-1]
    match expression.operands:
        case (_,):
            return lambda row: compute(first(row))
        case (Name(name), Constant(constant)):
            slot = slots[name]
            return lambda row: compute(row[slot], constant)
    return lambda row: compute(first(row), last(row))


def _short_circuit(operands: list[Evaluator], *, stop_at: bool) -> Evaluator:
    def evaluate(row: Sequence[Any]) -> Any:
        for operand in operands:
            if operand(row) is stop_at:
                return stop_at
        return not stop_at

    return evaluate


def substituted(expression: Expression, meanings: Mapping[str, Expression]) -> Expression:
    """The expression with names replaced, and with what is then constant worked out."""
    if isinstance(expression, Apply):
        operands = [substituted(operand, meanings) for operand in expression.operands]
        return simplified(expression.operator, *operands)
    return meanings.get(expression.name, expression) if isinstance(expression, Name) else expression


def simplified(operator: str, *operands: Expression) -> Expression:
    """An operator on well-typed operands, worked out as far as they are constant."""
    if operator in ("and", "or"):
        return all_of(operands) if operator == "and" else any_of(operands)
    if operator == "if":
        condition, then, otherwise = operands
        if isinstance(condition, Constant):
            return then if condition.value else otherwise
        return Apply(operator, operands)
    values = [operand.value for operand in operands if isinstance(operand, Constant)]
    if len(values) < len(operands) or (operator in _DIVISIONS and values[1] == 0):
        return Apply(operator, operands)
    return Constant(_COMPUTE[operator](*values))


def defined(expression: Expression) -> Expression:
    """The condition under which evaluating the expression divides by no zero."""
    if not isinstance(expression, Apply):
        return TRUE
    operator, operands = expression.operator, expression.operands
    safe = [defined(operand) for operand in operands]
    if operator in _DIVISIONS:
        return all_of([*safe, simplified("!=", operands[1], Constant(0))])
    if all(condition == TRUE for condition in safe):
        return TRUE
    if operator == "if":
        return all_of([safe[0], apply("if", operands[0], safe[1], safe[2])])
    if operator in ("and", "or"):
        rest: Expression = TRUE
        for operand, condition in reversed(list(zip(operands, safe, strict=True))):
            stops_here = negated(operand) if operator == "and" else operand
            rest = all_of([condition, any_of([stops_here, rest])])
        return rest
    return all_of(safe)


def false_if_undefined(condition: Expression) -> Expression:
    """The condition, and false where it would divide by zero."""
    return all_of([defined(condition), condition])
