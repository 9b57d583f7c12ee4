"""Constraints as formulas over real numbers. Python's parser finds the syntax; nothing is run."""

import ast
import cmath
import operator
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from statewalk.model.errors import LimitError, ModelError
from statewalk.model.expressions.parse import MAX_CHARACTERS
from statewalk.model.expressions.tree import too_deep
from statewalk.model.usage import REFERENCE, unquoted

CONSTANT = -1
"""In a linear form, the key of the constant term."""

Function = Callable[[Sequence[complex]], complex]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_FUNCTIONS = {"exp": cmath.exp, "log": cmath.log, "ln": cmath.log, "sqrt": cmath.sqrt}
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "^": "**", "×": "*", "−": "-"})
_SLOT = re.compile(r"_p(\d+)_")
_HINT = (
    "Compare with ==, <= or >=, as in `0.1 <= P(a) <= 2 * P(b)`. "
    "A formula may use + - * / **, exp, log and sqrt."
)


class Term(NamedTuple):
    value: Function
    """Takes complex numbers, which gives derivatives without subtraction."""
    linear: dict[int, float] | None
    """Each reference's coefficient, unless the term is not linear."""


class Comparison(NamedTuple):
    """`term == 0`, or else `term <= 0`."""

    term: Term
    equal: bool


def parse_constraint(text: str) -> tuple[list[str], tuple[Comparison, ...]]:
    """The names inside each `P()`, and the comparisons, which refer to them by position."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the constraint is past the limit of {MAX_CHARACTERS:,} characters")
    names: list[str] = []

    def slot(match: re.Match[str]) -> str:
        names.append(unquoted(match[1]))
        return f" _p{len(names) - 1}_ "

    try:
        comparisons = _comparisons(REFERENCE.sub(slot, text))
    except (RecursionError, MemoryError):
        raise too_deep() from None
    except (SyntaxError, ValueError, ArithmeticError):
        comparisons = ()
    if not names or not comparisons or _SLOT.search(text):
        raise ModelError(f"cannot read the constraint `{text[:80]}`", hint=_HINT)
    return names, comparisons


@lru_cache(4096)
def _comparisons(text: str) -> tuple[Comparison, ...]:
    text = re.sub(r"(?<![<>=!])=(?!=)", "==", text.translate(_SPELLINGS))
    text = re.sub(r"(?<=\b0),(?=\d)", ".", text)
    text = re.sub(r"([\d.]+) *%", r"(\1 / 100)", text)
    text = re.sub(r"(?<=\d) +(?=_p)", " * ", text)
    node = ast.parse(f"({text}\n)", mode="eval").body
    if not isinstance(node, ast.Compare):
        raise ValueError
    comparisons = []
    for relation, sides in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
        if not isinstance(relation, ast.Eq | ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            raise ValueError
        small, large = sides[::-1] if isinstance(relation, ast.Gt | ast.GtE) else sides
        term = _combined(ast.Sub, _term(small), _term(large))
        if _is_constant(term):  # two numbers in a chain, as in `0.1 <= 0.2 <= P(a)`
            raise ValueError
        comparisons.append(Comparison(term, isinstance(relation, ast.Eq)))
    return tuple(comparisons)


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Constant(int() | float() as number):
            return _constant(number)
        case ast.Name("e"):
            return _constant(cmath.e)
        case ast.Name(name) if found := _SLOT.fullmatch(name):
            return Term(operator.itemgetter(int(found[1])), {int(found[1]): 1})
        case ast.UnaryOp(ast.USub(), operand):
            return _combined(ast.Sub, _constant(0), _term(operand))
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            return _combined(type(symbol), _term(left), _term(right))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            function, inner = _FUNCTIONS[name], _term(argument)
            if _is_constant(inner):
                return _constant(function(inner.value(())))
            return Term(lambda values: function(inner.value(values)), None)
    raise ValueError


def _constant(number: complex) -> Term:
    if not abs(number) < 1e15 or number.imag:
        raise ValueError
    value = float(number.real)
    return Term(lambda _: value, {CONSTANT: value})


def _is_constant(term: Term) -> bool:
    return term.linear is not None and term.linear.keys() == {CONSTANT}


def _combined(symbol: type, left: Term, right: Term) -> Term:
    apply = _OPERATORS[symbol]
    if _is_constant(left) and _is_constant(right):
        return _constant(apply(left.value(()), right.value(())))
    if symbol is ast.Mult and _is_constant(left):
        left, right = right, left
    linear: dict[int, float] | None = None
    if left.linear is not None and right.linear is not None:
        if symbol in (ast.Add, ast.Sub):
            keys = left.linear | right.linear
            linear = {key: apply(left.linear.get(key, 0), right.linear.get(key, 0)) for key in keys}
        elif symbol in (ast.Mult, ast.Div) and _is_constant(right):
            linear = {key: apply(each, right.linear[CONSTANT]) for key, each in left.linear.items()}
    return Term(lambda values: apply(left.value(values), right.value(values)), linear)
