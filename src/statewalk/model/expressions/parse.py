"""Reading expressions and assignments. Python's parser finds the syntax; nothing is run."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise

from statewalk.model.errors import USE_A_CLASS, LimitError, ModelError, did_you_mean
from statewalk.model.expressions.operators import MAX_BITS
from statewalk.model.expressions.tree import (
    MAX_DEPTH,
    Apply,
    Assignment,
    Constant,
    Expression,
    Name,
    all_of,
    any_of,
    apply,
    too_deep,
)
from statewalk.model.words import one_line

MAX_CHARACTERS = 20_000

_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_FUNCTIONS = ("abs", "len", "max", "min", "str")
_METHODS = ("startswith", "endswith")
_TRUTHS = {"true": True, "false": False}
_FOREIGN_SPELLINGS = {
    "&&": "Write `and` in place of `&&`.",
    "||": "Write `or` in place of `||`.",
    "++": "Write `x += 1` in place of `x++`.",
    "--": "Write `x -= 1` in place of `x--`.",
    ":=": "Assign with `=`.",
    "<>": "Write `!=` in place of `<>`.",
    "===": "Write `==` in place of `===`.",
}


def parse_expression(text: str) -> Expression:
    with _reading(text):
        # The brackets let a guard run over several lines.
        return _expression(ast.parse(f"({text}\n)", mode="eval").body, 0)


def parse_assignments(text: str) -> tuple[Assignment, ...]:
    """Statements such as `tries = 0; total += amount`, split by semicolons or lines."""
    with _reading(text):
        return tuple(map(_assignment, ast.parse(text.strip()).body))


@contextmanager
def _reading(text: str) -> Iterator[None]:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the expression is past the limit of {MAX_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (RecursionError, MemoryError):
        raise too_deep() from None
    except (SyntaxError, ValueError) as error:
        cause = str(getattr(error, "msg", error)).split(". ")[0].split("; ")[0]
        if "too many nested" in cause:
            raise too_deep() from None
        raise ModelError(f"cannot read `{one_line(text)}`: {cause}", hint=_remedy(text)) from None


def _remedy(text: str) -> str:
    for spelling, remedy in _FOREIGN_SPELLINGS.items():
        if spelling in text:
            return remedy
    if "!" in text.replace("!=", ""):
        return "Write `not` in place of `!`."
    return "Expressions are written as in Python: compare with `==`, and assign with `=` in `do`."


def _assignment(node: ast.stmt) -> Assignment:
    match node:
        case ast.Assign([ast.Name(name)], value):
            return Assignment(name, _expression(value, 0))
        case ast.AugAssign(ast.Name(name), operator, value):
            return Assignment(name, _expression(ast.BinOp(ast.Name(name), operator, value), 0))
    is_item = any(isinstance(each, ast.Subscript | ast.Attribute) for each in ast.walk(node))
    raise ModelError(
        f"`{one_line(ast.unparse(node))}` is not an assignment to one variable",
        hint="Write statements such as `count = 0; total += amount`." + f" {USE_A_CLASS}" * is_item,
    )


def _expression(node: ast.expr, depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise too_deep()

    def read(*nodes: ast.expr) -> tuple[Expression, ...]:
        return tuple([_expression(each, depth + 1) for each in nodes])

    match node:
        case ast.Constant(int(number)) if number.bit_length() > MAX_BITS:
            raise LimitError(f"a number is past the limit of {MAX_BITS:,} bits")
        case ast.Constant(str(text)) if any("\ud800" <= each <= "\udfff" for each in text):
            raise ModelError(
                f"the string {text[:40]!a} holds half of a surrogate pair",
                hint=r"Write the character itself, or an escape such as \U0001F600.",
            )
        case ast.Constant(int() | str() as value):
            return Constant(value)
        case ast.Name(name):
            return Constant(_TRUTHS[name.lower()]) if name.lower() in _TRUTHS else Name(name)
        case ast.UnaryOp(ast.USub(), operand):
            (inner,) = read(operand)
            if isinstance(inner, Constant) and type(inner.value) is int:
                return Constant(-inner.value)
            return apply("negate", inner)
        case ast.UnaryOp(ast.Not(), operand):
            return Apply("not", read(operand))
        case ast.BinOp(left, operator, right) if type(operator) in _SYMBOLS:
            return Apply(_SYMBOLS[type(operator)], read(left, right))
        case ast.BoolOp(joiner, values):
            return Apply(_SYMBOLS[type(joiner)], read(*values))
        case ast.IfExp(test, body, orelse):
            return Apply("if", read(test, body, orelse))
        case ast.Compare(left, [ast.In() | ast.NotIn() as relation], [right]):
            if isinstance(right, ast.Tuple | ast.List | ast.Set):
                item, *choices = read(left, *right.elts)
                if isinstance(relation, ast.In):
                    return any_of(apply("==", item, choice) for choice in choices)
                return all_of(apply("!=", item, choice) for choice in choices)
            inside = Apply("in", read(left, right))
            return inside if isinstance(relation, ast.In) else apply("not", inside)
        case ast.Compare(left, relations, others) if all(type(r) in _SYMBOLS for r in relations):
            links = zip(relations, pairwise(read(left, *others)), strict=True)
            return all_of(Apply(_SYMBOLS[type(relation)], pair) for relation, pair in links)
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
            return reduce(lambda first, second: apply(name, first, second), read(*arguments))
        case ast.Call(ast.Name("abs" | "len" | "str" as name), [argument], []):
            return Apply(name, read(argument))
        case ast.Call(ast.Attribute(subject, method), [argument], []) if method in _METHODS:
            return Apply(method, read(subject, argument))
    raise ModelError(
        f"`{one_line(ast.unparse(node))}` is not allowed in a model", hint=_instead(node)
    )


def _instead(node: ast.expr) -> str:
    match node:
        case ast.BinOp(op=ast.Div()) | ast.Constant(float()):
            whole = "Numbers are whole: divide with `//`, and count in the smallest unit."
            return f"{whole} {USE_A_CLASS}"
        case ast.Call(ast.Attribute(attr=method)) if method in _METHODS:
            return f"{method} takes one string."
        case ast.List() | ast.Dict() | ast.Set() | ast.Tuple() | ast.Subscript():
            return f"Values are integers, booleans and strings. {USE_A_CLASS}"
        case ast.Call(ast.Attribute() | ast.Name("list" | "dict" | "set" | "float")):
            return f"Values are integers, booleans and strings. {USE_A_CLASS}"
        case ast.BinOp() | ast.UnaryOp():
            return "Join conditions with `and`, `or` and `not`; pick out bits with `//` and `%`."
        case ast.Call(ast.Name(name)) if name in _FUNCTIONS:
            return "min and max take two values or more; abs, len and str take one."
        case ast.Call(ast.Name(name)):
            return did_you_mean(name, _FUNCTIONS)
        case ast.Compare():
            return "Compare with ==, !=, <, <=, > or >=, or with one `in`."
    return "Values are integers, booleans and strings, and names are variables or parameters."
