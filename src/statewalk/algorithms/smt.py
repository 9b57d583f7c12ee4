"""Deciding conditions with z3. They go as SMT-LIB text, far faster than its Python objects."""

import re
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache, partial, reduce
from itertools import starmap, takewhile
from time import monotonic
from typing import Any

from statewalk.algorithms.threads import interruptibly
from statewalk.model.errors import LimitError, ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import (
    MAX_STRING_LENGTH,
    OPERATORS,
    SMT_BUILT_IN,
    SMT_DECLARATIONS,
    Operator,
    Value,
)
from statewalk.model.expressions.tree import Constant, Expression, Name

SORTS = {int: "Int", bool: "Bool", str: "String"}

_WATCHDOG_SECONDS = 120
"""Work is limited in z3's own steps. The clock never settles a question: it only stops the run."""

_TOKEN = re.compile(r'"(?:[^"]|"")*"|[()]|[^\s()"]+')
_UNUSUAL = re.compile(r"[^A-Za-z0-9_]")
_LAST_CHARACTER = "\U0002ffff"
_ESCAPE = re.compile(r"\\u\{([0-9a-f]+)\}")

_unused_contexts: list[Any] = []
"""Freed off the main thread, by the next solver. That is slow, and a finaliser loses Ctrl-C."""


class Answer(Enum):
    POSSIBLE = "sat"
    IMPOSSIBLE = "unsat"
    UNKNOWN = "unknown"


@lru_cache(maxsize=4096)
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


def _definition(operator: str, meaning: Operator) -> str:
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
        self._pending = ["(set-logic HORN)" if horn else "", SMT_DECLARATIONS]
        self._pending += starmap(_definition, OPERATORS.items())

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
        steps = max(1, self.limit)  # to z3, 0 is no limit
        deadline = monotonic() + _WATCHDOG_SECONDS
        # With `ctrl_c`, z3 would take the signal for itself, and answer "unknown".
        reply = self._run(
            "(check-sat)", rlimit=steps, timeout=1000 * _WATCHDOG_SECONDS, ctrl_c="false"
        )
        if monotonic() >= deadline:
            raise ModelError(
                f"the solver spent {_WATCHDOG_SECONDS} seconds on one question, and was stopped",
                hint="Try --effort low, or give ranges to the variables that are multiplied.",
            )
        return Answer(reply.split()[-1]) if reply else Answer.UNKNOWN

    def possible(self, *terms: str) -> Answer:
        with self.assuming(*terms):
            return self.check()

    def may_hold(self, condition: Expression, domains: Mapping[str, Domain]) -> bool:
        """False only if it is proved that no values of these unknowns meet the condition."""
        with self.assuming():
            self.declare(domains)
            return self.possible(term(condition)) is not Answer.IMPOSSIBLE

    def values(self, names: Iterable[str], tag: object = "") -> tuple[Value, ...] | None:
        """After a check that found it possible: values that make it so, unless one is too long."""
        if not (symbols := " ".join(symbol(name, tag) for name in names)):
            return ()
        tokens = iter(_TOKEN.findall(self._run(f"(get-value ({symbols}))")))
        try:
            return tuple(_value(value) for _, value in _nested(tokens)[0])
        except LimitError:
            return None

    @property
    def work(self) -> int:
        """z3's steps so far, and some for all the text that it had to read."""
        if self.questions and (reply := self._run("(get-info :rlimit)")):
            self._steps = int(reply.split()[-1][:-1])
        return self._steps + self._characters

    @cached_property
    def _z3(self) -> tuple[Any, Any]:
        import z3

        _unused_contexts.clear()
        weakref.finalize(self, _unused_contexts.append, context := z3.Context())
        return z3, context

    def _run(self, command: str, **options: object) -> str:
        settings = [f"(set-option :{name} {value})" for name, value in options.items()]
        script, self._pending = "".join([*self._pending, *settings, command]), []
        self._characters += len(script)
        if self._overwhelmed:
            return ""
        return interruptibly(partial(self._evaluate, script, options), stop=self._interrupt)

    def _evaluate(self, script: str, options: Iterable[str]) -> str:
        z3, context = self._z3
        globally = {name: z3.get_param(name) for name in options}
        try:
            return str(z3.Z3_eval_smtlib2_string(context.ref(), script))
        except z3.Z3Exception as error:
            # The limit was hit while taking in requirements, so its stack is no longer ours.
            if not any(word in str(error) for word in ("canceled", "limit")):
                raise
            self._overwhelmed = True
            return ""
        finally:
            for name, value in globally.items():  # z3 takes the options as its defaults too
                z3.set_param(name, value)

    def _interrupt(self) -> None:
        self._overwhelmed = True  # its thread may still be using it
        if "_z3" in vars(self):
            z3, context = self._z3
            with suppress(z3.Z3Exception):  # it reports the cancellation, if that thread is quick
                context.interrupt()


def _nested(tokens: Iterator[str]) -> list[Any]:
    return [_nested(tokens) if token == "(" else token for token in takewhile(")".__ne__, tokens)]


def _value(written: Any) -> Any:
    match written:
        case ["-", number]:
            return -_value(number)
        case ["str.++", *pieces]:
            return reduce(OPERATORS["concatenate"].compute, map(_value, pieces))
        case ["str.power", piece, times] if len(_value(piece)) * _value(times) <= MAX_STRING_LENGTH:
            return _value(piece) * _value(times)
        case "true" | "false":
            return written == "true"
        case str() if written.startswith('"'):
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), written[1:-1].replace('""', '"'))
        case str() if written.isdigit():
            return int(Decimal(written))  # int() alone refuses thousands of digits
    raise LimitError("the solver's value cannot be written out")
