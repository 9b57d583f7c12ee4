"""What JavaScript's operators mean, in statewalk's expressions, whose types never convert."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from statewalk.model.errors import ModelError
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import KIND_NAMES, Kind
from statewalk.model.expressions.tree import (
    Apply,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    negated,
)

_ZERO = Constant(0)


class Typed(NamedTuple):
    expression: Expression
    kind: Kind


class Translator:
    """Translates parsed JavaScript. `variable` gives each name's translation."""

    def __init__(self, variable: Callable[[str], Typed]) -> None:
        self._variable = variable

    def condition(self, tree: Expression) -> Expression:
        """Whether JavaScript takes the value for true."""
        match tree:
            case Apply("&&", operands):
                return all_of([self.condition(each) for each in operands])
            case Apply("||", operands):
                return any_of([self.condition(each) for each in operands])
        value, kind = self.value(tree)
        return value if kind is bool else simplified("!=", value, Constant(kind()))

    def value(self, tree: Expression) -> Typed:
        match tree:
            case Constant(value):
                return Typed(tree, type(value))
            case Name(name):
                return self._variable(name)
            case Apply("!", (operand,)):
                return Typed(negated(self.condition(operand)), bool)
            case Apply("?", (test, then, otherwise)):
                return _choice(self.condition(test), self.value(then), self.value(otherwise))
            case Apply("Math.floor", (Apply("/", operands),)):
                return Typed(simplified("//", *[_number(self.value(x)) for x in operands]), int)
        return _applied(tree.operator, [self.value(each) for each in tree.operands])


def _applied(operator: str, operands: list[Typed]) -> Typed:
    kinds = {operand.kind for operand in operands}
    first, last = operands[0], operands[-1]
    if operator in ("&&", "||"):
        if kinds == {bool}:
            joined = all_of if operator == "&&" else any_of
            return Typed(joined([first.expression, last.expression]), bool)
        test = simplified("!=", first.expression, Constant(first.kind()))
        return _choice(test, last, first) if operator == "&&" else _choice(test, first, last)
    if operator in ("==", "!=", "===", "!=="):
        if len(kinds) == 1:
            return Typed(simplified(operator[:2], first.expression, last.expression), bool)
        if len(operator) == 3:
            return Typed(Constant(operator == "!=="), bool)
    if operator == "+" and str in kinds:
        return Typed(simplified("concatenate", _text(first), _text(last)), str)
    if operator == "length" and kinds == {str}:
        return Typed(simplified("len", first.expression), int)
    return _arithmetic(operator.removeprefix("Math."), [_number(each) for each in operands])


def _arithmetic(operator: str, numbers: list[Expression]) -> Typed:
    match operator:
        case "==" | "!=" | "<" | "<=" | ">" | ">=":
            return Typed(simplified(operator, *numbers), bool)
        case "+" | "-" | "*" | "min" | "max":
            return Typed(reduce(lambda a, b: simplified(operator, a, b), numbers), int)
        case "negate" | "abs":
            return Typed(simplified(operator, numbers[0]), int)
        case "floor":
            return Typed(numbers[0], int)
        case "%":  # takes the sign of the dividend, where Python's takes the divisor's
            size = simplified("%", *[simplified("abs", each) for each in numbers])
            below_zero = simplified("<", numbers[0], _ZERO)
            return Typed(simplified("if", below_zero, simplified("negate", size), size), int)
        case "/":
            raise ModelError("`/` can give a fraction", hint="Write Math.floor(a / b).")
    raise ModelError("only a string has a length")


def _choice(test: Expression, then: Typed, otherwise: Typed) -> Typed:
    if then.kind is not otherwise.kind:
        raise ModelError(
            f"the value is either {KIND_NAMES[then.kind]} or {KIND_NAMES[otherwise.kind]}",
            hint="Give both sides one type.",
        )
    return Typed(simplified("if", test, then.expression, otherwise.expression), then.kind)


def _number(operand: Typed) -> Expression:
    if operand.kind is str:
        raise ModelError(
            "a string is used as a number",
            hint="Compare a string only with another string, by == or !=.",
        )
    if operand.kind is bool:
        return simplified("if", operand.expression, Constant(1), _ZERO)
    return operand.expression


def _text(operand: Typed) -> Expression:
    if operand.kind is bool:
        return simplified("if", operand.expression, Constant("true"), Constant("false"))
    return simplified("str", operand.expression) if operand.kind is int else operand.expression
