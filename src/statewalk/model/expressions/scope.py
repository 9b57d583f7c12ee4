"""Checking names and types, which turns a parsed expression into one that can be evaluated."""

from collections.abc import Mapping
from functools import reduce

from statewalk.model.errors import LimitError, ModelError, did_you_mean
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import simplified
from statewalk.model.expressions.operators import EQUALITIES, KIND_NAMES, OPERATORS, Kind, Value
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import Apply, Constant, Expression, Name

MAX_EXPONENT = 4096
MAX_VARIABLE_EXPONENT = 16


class Scope:
    """The names that an expression may use: variables and parameters, constants, and choices."""

    def __init__(self, domains: Mapping[str, Domain], constants: Mapping[str, Value]) -> None:
        self._domains = domains
        self._constants = constants

    def domain(self, name: str) -> Domain:
        return self._domains[name]

    def resolved(self, expression: Expression, kind: Kind | None = None) -> Expression:
        """The expression with constants worked out. Raises `ModelError` for a name or a type."""
        resolved, found = self._typed(expression)
        if kind is not None and found is not kind:
            is_condition = kind is bool and found is int
            raise ModelError(
                f"`{text_of(expression)}` is {KIND_NAMES[found]}, "
                f"where {KIND_NAMES[kind]} is needed",
                hint=f"Compare it, as in `{text_of(expression)} != 0`." if is_condition else "",
            )
        return resolved

    def _typed(self, expression: Expression) -> tuple[Expression, Kind]:
        match expression:
            case Constant(value):
                return expression, type(value)
            case Name(name):
                return self._named(name)
            case Apply("and" | "or" as operator, operands):
                return simplified(operator, *[self.resolved(x, bool) for x in operands]), bool
            case Apply("if", (condition, then, otherwise)):
                first, kind = self._typed(then)
                choice = self.resolved(condition, bool), first, self.resolved(otherwise, kind)
                return simplified("if", *choice), kind
            case Apply("**", (base, exponent)):
                return _power(self.resolved(base, int), self.resolved(exponent, int)), int
        return self._applied(expression)

    def _named(self, name: str) -> tuple[Expression, Kind]:
        if name in self._domains:
            return Name(name), self._domains[name].kind
        if name in self._constants:
            return self._typed(Constant(self._constants[name]))
        choices = [c for each in self._domains.values() for c in each.choices if isinstance(c, str)]
        if name in choices:
            return Constant(name), str
        known = [*self._domains, *self._constants, *choices]
        raise ModelError(
            f"unknown name {name!r}",
            hint=did_you_mean(name, known, most_listed=0)
            or "Declare it under `variables`, or under `inputs` as a parameter of this input. "
            "Put quotes around a string.",
        )

    def _applied(self, expression: Apply) -> tuple[Expression, Kind]:
        operands, kinds = zip(*[self._typed(each) for each in expression.operands], strict=True)
        operator = (
            "concatenate" if expression.operator == "+" and kinds[0] is str else expression.operator
        )
        if operator in EQUALITIES and kinds[0] is kinds[1]:
            self._refuse_unlisted_choice(*operands)
            return simplified(operator, *operands), bool
        if operator in OPERATORS and OPERATORS[operator].operands == kinds:
            return simplified(operator, *operands), OPERATORS[operator].result
        symbol = "-" if operator == "negate" else expression.operator
        raise ModelError(
            f"`{text_of(expression)}` uses `{symbol}` on "
            f"{' and '.join(KIND_NAMES[kind] for kind in kinds)}",
            hint="Values never change type by themselves: write `1 if flag else 0`, "
            "`count != 0` or `str(count)`.",
        )

    def _refuse_unlisted_choice(self, left: Expression, right: Expression) -> None:
        match (left, right) if isinstance(left, Name) else (right, left):
            case Name(name), Constant(str(value)) if value not in self._domains[name]:
                raise ModelError(
                    f"{value!r} is not one of the choices of {name!r}",
                    hint=did_you_mean(value, map(str, self._domains[name].choices)),
                )


def _power(base: Expression, exponent: Expression) -> Expression:
    """A power as repeated multiplication, whose size is then limited like any other."""
    if not isinstance(exponent, Constant) or int(exponent.value) < 0:
        raise ModelError(f"the exponent `{text_of(exponent)}` is not a constant of 0 or more")
    limit = MAX_EXPONENT if isinstance(base, Constant) else MAX_VARIABLE_EXPONENT
    if int(exponent.value) > limit:
        raise LimitError(f"an exponent is past the limit of {limit:,}")
    factors = [base] * int(exponent.value) or [Constant(1)]
    return reduce(lambda product, factor: simplified("*", product, factor), factors)
