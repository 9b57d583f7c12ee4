"""The syntax of the JavaScript in guards and actions. It is parsed, and never run.

The trees keep JavaScript's operators; `translation` gives them their meaning.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from statewalk.model.errors import LimitError, ModelError
from statewalk.model.expressions.parse import MAX_CHARACTERS
from statewalk.model.expressions.tree import (
    Apply,
    Assignment,
    Constant,
    Expression,
    Name,
    apply,
    too_deep,
)

STRING = r"""(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
GLOBAL = "global."

_TOKEN = re.compile(
    rf"""\s+|//[^\n]*|/\*.*?\*/
    |({STRING}|\d[\w.]*|[\w$]+(?:\.[\w$]+)*|[=!]==?|&&=?|\|\|=?|\+\+|--|[-+*/%<>]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(r"(?:global\.)?(?!\d)[\w$]+")
_WHOLE_NUMBER = re.compile(r"(0[xX][\da-fA-F]{1,16}|0|[1-9]\d{0,18})(?:\.0*)?")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = dict(zip("ntrbfv0", "\n\t\r\b\f\v\0", strict=True))
_LOOSEST_FIRST = "||", "&&", "== != === !==", "< <= > >=", "+ -", "* / %"
_BINDING = {symbol: level for level, row in enumerate(_LOOSEST_FIRST) for symbol in row.split()}
_UPDATES = {"+=", "-=", "*=", "%=", "&&=", "||="}
_STEPS = {"++": "+", "--": "-"}
_FUNCTIONS = {"Math.abs", "Math.floor", "Math.max", "Math.min"}
_RESERVED = {"null", "undefined", "NaN", "new", "function", "for", "while", "else", "typeof"}
_SUBSET = (
    "statewalk reads whole numbers, booleans, strings, variables, operators, assignments, `if`, "
    "`.length` and Math.abs, floor, max and min. It never runs a script."
)


class Conditional(NamedTuple):
    condition: Expression
    then: list["Statement"]
    otherwise: list["Statement"]


Statement: TypeAlias = Assignment | Conditional


def parse_guard(text: str) -> Expression:
    with _parsing(text) as parser:
        guard = parser.expression()
        while parser.accept(";"):
            pass
        return guard


def parse_script(text: str) -> list[Statement]:
    with _parsing(text) as parser:
        return parser.statements(until="")


@contextmanager
def _parsing(text: str) -> Iterator["_Parser"]:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the script is past the limit of {MAX_CHARACTERS:,} characters")
    parser = _Parser(text)
    try:
        yield parser
    except RecursionError:
        raise too_deep() from None
    parser.expect("")


class _Parser:
    def __init__(self, text: str) -> None:
        self._waiting = ["", *reversed([token for token in _TOKEN.findall(text) if token])]

    def accept(self, *tokens: str) -> str:
        return self._take() if self._waiting[-1] in tokens else ""

    def expect(self, token: str) -> None:
        if self._waiting[-1] != token:
            raise self._unexpected()
        self._take()

    def statements(self, *, until: str) -> list[Statement]:
        found: list[Statement] = []
        while self._waiting[-1] != until:
            found += self._statement()
        return found

    def expression(self) -> Expression:
        condition = self._binary(0)
        if not self.accept("?"):
            return condition
        then = self.expression()
        self.expect(":")
        return apply("?", condition, then, self.expression())

    def _statement(self) -> list[Statement]:
        found: list[Statement] = []
        if self.accept("{"):
            found = self.statements(until="}")
            self.expect("}")
        elif self.accept("if"):
            self.expect("(")
            condition = self.expression()
            self.expect(")")
            then = self._statement()
            found = [Conditional(condition, then, self._statement() if self.accept("else") else [])]
        elif not self.accept(";"):
            self.accept("var", "let", "const")
            found += self._assignments()
            while self.accept(","):
                found += self._assignments()
            self.accept(";")
        return found

    def _assignments(self) -> list[Assignment]:
        """One assignment, or a chain such as `a = b = 0` in the order of its effects."""
        step = self.accept(*_STEPS)
        name = self._variable()
        if step := step or self.accept(*_STEPS):
            return [Assignment(name, apply(_STEPS[step], Name(name), 1))]
        if update := self.accept(*_UPDATES):
            return [Assignment(name, apply(update[:-1], Name(name), self.expression()))]
        self.expect("=")
        if self._waiting[-2:-1] == ["="]:
            inner = self._assignments()
            return [*inner, Assignment(name, Name(inner[-1].variable))]
        return [Assignment(name, self.expression())]

    def _binary(self, loosest: int) -> Expression:
        left = self._operand()
        while (level := _BINDING.get(self._waiting[-1], -1)) >= loosest:
            left = apply(self._take(), left, self._binary(level + 1))
        return left

    def _operand(self) -> Expression:
        token = self._waiting[-1]
        if self.accept("!"):
            return apply("!", self._operand())
        if self.accept("-"):
            return apply("negate", self._operand())
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept(*_FUNCTIONS):
            self.expect("(")
            arguments = [self.expression()]
            while self.accept(","):
                arguments.append(self.expression())
            self.expect(")")
            return Apply(token, tuple(arguments))
        if self.accept("true", "false"):
            return Constant(token == "true")
        if number := _WHOLE_NUMBER.fullmatch(token):
            self._take()
            return Constant(int(number[1], 0))
        if len(token) > 1 and token[0] in "'\"":
            return Constant(_string(self._take()[1:-1]))
        if token.endswith(".length") and token != f"{GLOBAL}length":
            self._waiting[-1] = token.removesuffix(".length")
            return apply("length", Name(self._variable()))
        return Name(self._variable())

    def _variable(self) -> str:
        token = self._waiting[-1]
        if not _NAME.fullmatch(token) or token in _RESERVED or self._waiting[-2] == "(":
            raise self._unexpected()
        return self._take()

    def _take(self) -> str:
        return self._waiting.pop()

    def _unexpected(self) -> ModelError:
        token = self._waiting[-1]
        if token == "=":
            return ModelError("`=` is not understood here", hint="Compare with `==`.")
        cause = f"`{token}` is not understood here" if token else "it ends too early"
        return ModelError(cause, hint=_SUBSET)


def _string(written: str) -> str:
    """Escapes are units of UTF-16, so two of them may spell one character."""
    units = _ESCAPE.sub(_unescaped, written).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def _unescaped(found: re.Match[str]) -> str:
    code = found[1] or found[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(found[3], found[3])
