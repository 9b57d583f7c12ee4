"""What each operator means: its types, its value in Python, and its term for a solver."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from statewalk.model.errors import LimitError

Value: TypeAlias = int | bool | str
Kind: TypeAlias = type[int] | type[bool] | type[str]

MAX_BITS = 4096
MAX_STRING_LENGTH = 1_000_000


class Operator(NamedTuple):
    """An operator on operands of known types."""

    operands: tuple[Kind, ...]
    result: Kind
    compute: Callable[..., Any]
    smt: str
    """An SMT-LIB term over the operands `a`, `b` and `c`."""


def _multiply(left: int, right: int) -> int:
    product = left * right
    if product.bit_length() > MAX_BITS:
        raise LimitError(f"a number grew past the limit of {MAX_BITS:,} bits")
    return product


def _concatenate(left: str, right: str) -> str:
    if len(left) + len(right) > MAX_STRING_LENGTH:
        raise LimitError(f"a string grew past the limit of {MAX_STRING_LENGTH:,} characters")
    return left + right


# SMT-LIB rounds so that the remainder is never negative; Python rounds down.
_FLOOR = "(ite (> b 0) (div a b) (div (- a) (- b)))"
_REMAINDER = "(ite (> b 0) (mod a b) (- (mod (- a) (- b))))"
# On long numerals z3 stops counting its work, so the solver lets those be any text at all.
_SHORT = f"(< (abs a) {10**20})"
_DIGITS = f"(str.from_int (ite {_SHORT} (abs a) 0))"
_DECIMAL = f'(ite {_SHORT} (ite (< a 0) (str.++ "-" {_DIGITS}) {_DIGITS}) (long-numeral a))'
SMT_DECLARATIONS = "(declare-fun long-numeral (Int) String)"

OPERATORS = {
    "negate": Operator((int,), int, operator.neg, "(- a)"),
    "+": Operator((int, int), int, operator.add, "(+ a b)"),
    "-": Operator((int, int), int, operator.sub, "(- a b)"),
    "*": Operator((int, int), int, _multiply, "(* a b)"),
    "//": Operator((int, int), int, operator.floordiv, _FLOOR),
    "%": Operator((int, int), int, operator.mod, _REMAINDER),
    "abs": Operator((int,), int, abs, "(abs a)"),
    "min": Operator((int, int), int, min, "(ite (< a b) a b)"),
    "max": Operator((int, int), int, max, "(ite (> a b) a b)"),
    "<": Operator((int, int), bool, operator.lt, "(< a b)"),
    "<=": Operator((int, int), bool, operator.le, "(<= a b)"),
    ">": Operator((int, int), bool, operator.gt, "(> a b)"),
    ">=": Operator((int, int), bool, operator.ge, "(>= a b)"),
    "not": Operator((bool,), bool, operator.not_, "(not a)"),
    "concatenate": Operator((str, str), str, _concatenate, "(str.++ a b)"),
    "len": Operator((str,), int, len, "(str.len a)"),
    "str": Operator((int,), str, str, _DECIMAL),
    "in": Operator((str, str), bool, lambda part, whole: part in whole, "(str.contains b a)"),
    "startswith": Operator((str, str), bool, str.startswith, "(str.prefixof b a)"),
    "endswith": Operator((str, str), bool, str.endswith, "(str.suffixof b a)"),
}

EQUALITIES = {"==": operator.eq, "!=": operator.ne}

SMT_BUILT_IN = {"==": "=", "!=": "distinct", "and": "and", "or": "or", "if": "ite"}
"""Operators for any type or any number of operands, which SMT-LIB has with the same meaning."""

OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
COMPARISONS = frozenset(OPPOSITE)

KIND_NAMES: dict[Kind, str] = {int: "an integer", bool: "a boolean", str: "a string"}
