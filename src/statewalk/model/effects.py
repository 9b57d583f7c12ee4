"""What a transition says about data, and what that comes to once it is checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from statewalk.model.errors import ModelError, did_you_mean
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.evaluate import defined, false_if_undefined, substituted
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.scope import Scope
from statewalk.model.expressions.text import text_of
from statewalk.model.expressions.tree import (
    TRUE,
    Assignment,
    Constant,
    Expression,
    Name,
    all_of,
)
from statewalk.model.replies import Capture, Field, Reply


class Variable(NamedTuple):
    domain: Domain
    initial: Value


@dataclass(frozen=True, slots=True)
class Rule:
    """A transition's `when` and `do`, as written."""

    guard: Expression = TRUE
    assignments: tuple[Assignment, ...] = ()
    otherwise: bool = False
    """It stands for `otherwise`: its guard is that no other for its state and input holds."""


@dataclass(frozen=True, slots=True)
class Effect:
    """A rule in terms of the parameters and of the variables' values before the step."""

    guard: Expression
    """The rule's guard, and false where that would divide by zero."""
    preconditions: tuple[tuple[Expression, str], ...]
    """What else must hold for the step to be defined, each with what happens if it does not."""
    updates: Mapping[str, Expression]
    """New values, all assigned at once."""
    replies: tuple[Reply, ...] | None
    """None accepts any output."""

    @property
    def condition(self) -> Expression:
        """When the transition is enabled, given arguments within their types."""
        return all_of([self.guard, *(each for each, _ in self.preconditions)])

    @property
    def shown(self) -> list[Expression]:
        """The values in its output that the model works out."""
        fields = (field for reply in self.replies or () for field in reply.fields)
        return [field for field in fields if not isinstance(field, Capture | None)]


def effect_of(
    rule: Rule,
    replies: tuple[Reply, ...] | None,
    variables: Mapping[str, Variable],
    scope: Scope,
) -> Effect:
    """Check a rule's names and types, and run its statements on symbols."""
    updates: dict[str, Expression] = {}
    preconditions: list[tuple[Expression, str]] = []

    def now(expression: Expression, domain: Domain | None = None) -> Expression:
        value = substituted(scope.resolved(expression, domain.kind if domain else None), updates)
        if (safe := defined(value)) != TRUE:
            preconditions.append((safe, f"`{text_of(expression)}` divides by zero"))
        return value

    def field_now(field: Field) -> Field:
        if isinstance(field, Capture):
            _declared(field.variable, variables)
            return field
        return None if field is None else now(field)

    guard = scope.resolved(rule.guard, bool)
    for variable, written in rule.assignments:
        domain = _declared(variable, variables)
        value = updates[variable] = now(written, domain)
        if isinstance(written, Constant) and written.value not in domain:
            raise ModelError(
                f"{variable!r} cannot hold {text_of(written)}: its type is {domain}",
                hint=did_you_mean(str(written.value), map(str, domain.choices), most_listed=0),
            )
        stays_inside = isinstance(value, Name) and _within(scope.domain(value.name), domain)
        if not stays_inside and (inside := domain.holds(value)) != TRUE:
            preconditions.append((inside, f"{variable!r} leaves its type, {domain}"))
    if replies is not None:
        replies = tuple(Reply(name, tuple(map(field_now, fields))) for name, fields in replies)
    return Effect(false_if_undefined(guard), tuple(preconditions), updates, replies)


def _declared(variable: str, variables: Mapping[str, Variable]) -> Domain:
    if variable not in variables:
        raise ModelError(
            f"{variable!r} is assigned, but is not a variable",
            hint=did_you_mean(variable, variables, most_listed=0)
            or "Declare it under `variables`.",
        )
    return variables[variable].domain


def _within(inner: Domain, outer: Domain) -> bool:
    if inner.choices:
        return all(choice in outer for choice in inner.choices)
    return inner == outer or (not outer.choices and inner.low in outer and inner.high in outer)
