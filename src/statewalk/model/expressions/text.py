"""Writing expressions as text that reads back the same."""

from collections.abc import Iterable

from statewalk.model.expressions.operators import COMPARISONS, Value
from statewalk.model.expressions.tree import Apply, Assignment, Constant, Expression, Name

_LOOSEST_FIRST = (
    ["if"],
    ["or"],
    ["and"],
    ["not"],
    [*COMPARISONS, "in"],
    ["+", "-", "concatenate"],
    ["*", "//", "%"],
    ["negate"],
    ["**"],
)
_BINDING = {operator: level for level, group in enumerate(_LOOSEST_FIRST) for operator in group}
_ATOM = len(_LOOSEST_FIRST)


def text_of(expression: Expression) -> str:
    return _text(expression, 0)


def value_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)


def assignments_text(assignments: Iterable[Assignment]) -> str:
    return "; ".join(map(_assignment_text, assignments))


def _assignment_text(assignment: Assignment) -> str:
    variable, value = assignment
    match value:
        case Apply("+" | "-" | "*" as operator, (Name(name), amount)) if name == variable:
            return f"{variable} {operator}= {text_of(amount)}"
    return f"{variable} = {text_of(value)}"


def _text(expression: Expression, context: int) -> str:
    """The text, in brackets if it binds more loosely than its context needs."""
    if isinstance(expression, Name):
        return expression.name
    if isinstance(expression, Constant):
        text = value_text(expression.value)
        level = _BINDING["negate"] if text.startswith("-") else _ATOM
    else:
        level = _BINDING.get(expression.operator, _ATOM)
        text = _applied(expression.operator, expression.operands, level)
    return f"({text})" if level < context else text


def _applied(operator: str, operands: tuple[Expression, ...], level: int) -> str:
    first, *others = operands
    if operator == "if":
        return f"{_text(others[0], 1)} if {_text(first, 1)} else {_text(others[1], 0)}"
    if operator == "not":
        return f"not {_text(first, _BINDING['+'])}"
    if operator == "negate":
        return f"-{_text(first, level + 1)}"
    if operator in ("startswith", "endswith"):
        return f"{_text(first, _ATOM)}.{operator}({_text(others[0], 0)})"
    if level == _ATOM:
        return f"{operator}({', '.join([_text(each, 0) for each in operands])})"
    groups_left = level in (_BINDING["+"], _BINDING["*"])
    texts = [_text(first, level if groups_left else level + 1)]
    texts += [_text(each, level + 1) for each in others]
    return f" {'+' if operator == 'concatenate' else operator} ".join(texts)
