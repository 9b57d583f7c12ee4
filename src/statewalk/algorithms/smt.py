"""Deciding conditions with z3. They go as SMT-LIB text, far faster than its Python objects."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from functools import cached_property
from itertools import starmap
from typing import Any

from statewalk.model.errors import LimitError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import MEANINGS, SMT_BUILT_IN, Meaning, Value
from statewalk.model.expressions.tree import Constant, Expression, Name

SORTS = {int: "Int", bool: "Bool", str: "String"}

_LAST_RESORT_MS = 20_000
"""Work is limited in z3's own steps, but a few of its procedures do not count theirs."""

_VALUE = re.compile(r'\(\|?[^\s|()]+\|?\s+(?:"((?:[^"]|"")*)"|\(- (\d+)\)|(\w+))\)')
_UNUSUAL = re.compile(r"[^A-Za-z0-9_]")
_LAST_CHARACTER = "\U0002ffff"
_ESCAPE = re.compile(r"\\u\{([0-9a-f]+)\}")


class Answer(Enum):
    POSSIBLE = "sat"
    IMPOSSIBLE = "unsat"
    UNKNOWN = "unknown"


def symbol(name: str, tag: object = "") -> str:
    """The solver's name for a variable. Tags tell its copies apart, such as one for each step."""
    return f"|{_UNUSUAL.sub(lambda found: f'~{ord(found[0]):x}~', name)}@{tag}|"


def term(expression: Expression, tag: object = "") -> str:
    if isinstance(expression, Name):
        return symbol(expression.name, tag)
    if isinstance(expression, Constant):
        return _literal(expression.value)
    function = SMT_BUILT_IN.get(expression.operator) or f"|py{expression.operator}|"
    return f"({function} {' '.join([term(operand, tag) for operand in expression.operands])})"


def both(terms: Iterable[str]) -> str:
    return f"(and true {' '.join(terms)})"


def either(terms: Iterable[str]) -> str:
    return f"(or false {' '.join(terms)})"


def _definition(operator: str, meaning: Meaning) -> str:
    operands = zip("ab", meaning.operands, strict=False)
    declared = " ".join(f"({name} {SORTS[kind]})" for name, kind in operands)
    return f"(define-fun |py{operator}| ({declared}) {SORTS[meaning.result]} {meaning.smt})"


def _literal(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value) if value >= 0 else f"(- {-value})"
    if (last := max(value, default="")) > _LAST_CHARACTER:
        raise LimitError(f"the solver has no character U+{ord(last):X}: its last is U+2FFFF")
    plain = (c if c.isascii() and c.isalnum() else f"\\u{{{ord(c):x}}}" for c in value)
    return f'"{"".join(plain)}"'


class Solver:
    """A stack of declarations and requirements. z3 is loaded at the first question."""

    def __init__(self, limit: int, *, horn: bool = False) -> None:
        """`limit` is for each question, in z3's steps: roughly a million a second, or more."""
        self.limit = limit
        self.questions = 0
        self._steps = 0
        self._characters = 0
        self._overwhelmed = False
        self._pending = ["(set-logic HORN)" if horn else ""]
        self._pending += starmap(_definition, MEANINGS.items())

    def declare(self, domains: Mapping[str, Domain], tag: object = "") -> None:
        """Unknowns, each within its domain."""
        for name, domain in domains.items():
            self._pending.append(f"(declare-const {symbol(name, tag)} {SORTS[domain.kind]})")
            self.require(term(domain.holds(Name(name)), tag))

    def declare_relation(self, name: str, domains: Iterable[Domain]) -> None:
        sorts = " ".join(SORTS[domain.kind] for domain in domains)
        self._pending.append(f"(declare-fun {name} ({sorts}) Bool)")

    def require(self, *terms: str) -> None:
        self._pending += [f"(assert {each})" for each in terms]

    @contextmanager
    def assuming(self, *terms: str) -> Iterator[None]:
        """Forget these terms, and all that the block declares and requires, at its end."""
        self._pending.append("(push)")
        self.require(*terms)
        try:
            yield
        finally:
            self._pending.append("(pop)")

    def check(self) -> Answer:
        self.questions += 1
        options = f"(set-option :rlimit {self.limit})(set-option :timeout {_LAST_RESORT_MS})"
        z3, _ = self._z3
        globally = {name: z3.get_param(name) for name in ("rlimit", "timeout")}
        reply = self._run(f"{options}(check-sat)")
        for name, value in globally.items():  # z3 takes the options as its defaults too
            z3.set_param(name, value)
        return Answer(reply.split()[-1]) if reply else Answer.UNKNOWN

    def possible(self, *terms: str) -> Answer:
        with self.assuming(*terms):
            return self.check()

    def values(self, names: Iterable[str], tag: object = "") -> tuple[Value, ...]:
        """After a check that found it possible: the values that make it so."""
        symbols = " ".join(symbol(name, tag) for name in names)
        reply = self._run(f"(get-value ({symbols}))") if symbols else ""
        return tuple(_value(*found.groups()) for found in _VALUE.finditer(reply))

    @property
    def work(self) -> int:
        """z3's steps so far, and some for all the text that it had to read."""
        if self.questions and (reply := self._run("(get-info :rlimit)")):
            self._steps = int(reply.split()[-1][:-1])
        return self._steps + self._characters

    @cached_property
    def _z3(self) -> tuple[Any, Any]:
        import z3

        return z3, z3.Context()

    def _run(self, command: str) -> str:
        z3, context = self._z3
        script, self._pending = "".join([*self._pending, command]), []
        self._characters += len(script)
        try:
            return (
                "" if self._overwhelmed else str(z3.Z3_eval_smtlib2_string(context.ref(), script))
            )
        except z3.Z3Exception as error:
            # The limit was hit while taking in requirements, so its stack is no longer ours.
            self._overwhelmed = any(word in str(error) for word in ("canceled", "limit"))
            if not self._overwhelmed:
                raise
            return ""


def _value(text: str | None, negative: str | None, word: str | None) -> Value:
    if text is not None:
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text.replace('""', '"'))
    if word in ("true", "false"):
        return word == "true"
    return int(Decimal(word or f"-{negative}"))  # int() alone refuses thousands of digits
