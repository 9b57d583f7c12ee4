"""Expressions as immutable trees, and the ways to build and walk them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from statewalk.model.errors import LimitError
from statewalk.model.expressions.operators import OPPOSITE, Value

MAX_NODES = 20_000
MAX_DEPTH = 150


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value
    kind: type = field(init=False, repr=False)
    """Compared too, because `1 == True` in Python."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", type(self.value))


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator on operands: a key of `operators.OPERATORS` or `SMT_BUILT_IN`, or `**`.

    `and` and `or` take any number of operands, and `if` takes condition, then and else.
    """

    operator: str
    operands: tuple["Expression", ...]
    size: int = field(init=False, compare=False, repr=False)
    depth: int = field(init=False, compare=False, repr=False)
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        size, depth = 1 + len(self.operands), 1
        for operand in self.operands:
            if isinstance(operand, Apply):
                size += operand.size - 1
                depth = max(depth, operand.depth + 1)
        if depth > MAX_DEPTH:
            raise too_deep()
        if size > MAX_NODES:
            raise LimitError(f"the expression is past the limit of {MAX_NODES:,} parts")
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "depth", depth)

    def __hash__(self) -> int:
        try:
            return self._hash
        except AttributeError:
            object.__setattr__(self, "_hash", hash((self.operator, self.operands)))
            return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return Apply, (self.operator, self.operands)  # another process has other hashes


Expression: TypeAlias = Constant | Name | Apply

TRUE = Constant(True)
FALSE = Constant(False)


class Assignment(NamedTuple):
    variable: str
    value: Expression


def too_deep() -> LimitError:
    return LimitError(f"the expression is nested past the limit of {MAX_DEPTH} levels")


def apply(operator: str, *operands: Expression | Value) -> Apply:
    """`Apply`, with plain values standing for constants."""
    return Apply(
        operator,
        tuple(Constant(each) if isinstance(each, int | str) else each for each in operands),
    )


def all_of(conditions: Iterable[Expression]) -> Expression:
    return _joined("and", conditions, neutral=TRUE, decisive=FALSE)


def any_of(conditions: Iterable[Expression]) -> Expression:
    return _joined("or", conditions, neutral=FALSE, decisive=TRUE)


def _joined(
    operator: str, conditions: Iterable[Expression], neutral: Constant, decisive: Constant
) -> Expression:
    kept: list[Expression] = []
    for condition in conditions:
        if isinstance(condition, Apply) and condition.operator == operator:
            kept += condition.operands
        elif condition == decisive:
            return decisive
        elif condition != neutral:
            kept.append(condition)
    return Apply(operator, tuple(kept)) if len(kept) > 1 else kept[0] if kept else neutral


def negated(condition: Expression) -> Expression:
    match condition:
        case Constant(value):
            return Constant(not value)
        case Apply("not", (inner,)):
            return inner
        case Apply(operator, operands) if operator in OPPOSITE:
            return Apply(OPPOSITE[operator], operands)
    return Apply("not", (condition,))


def conjuncts(condition: Expression) -> tuple[Expression, ...]:
    """The parts that must all hold."""
    if isinstance(condition, Apply) and condition.operator == "and":
        return condition.operands
    return () if condition == TRUE else (condition,)


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and everything in it, outermost and leftmost first."""
    waiting = [expression]
    while waiting:
        part = waiting.pop()
        yield part
        if isinstance(part, Apply):
            waiting += reversed(part.operands)


def names_in(*expressions: Expression) -> list[str]:
    """The names read, once each, in order of appearance."""
    found = (part.name for each in expressions for part in parts(each) if isinstance(part, Name))
    return list(dict.fromkeys(found))
