"""The words of UVL, which the text form of SPLA shares, and attributes in braces."""

import re
from collections.abc import Callable
from typing import NamedTuple

from statewalk.analyses.products.feature_model import Written
from statewalk.analyses.products.terms import check_nesting
from statewalk.model.errors import FileError, Location

_TOKEN = r"""[^\S\n]*(?:
      (?P<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)|-?\.\d+)
    | (?P<word>\w[\w\#§%SIGNS]*(?:-\w+)*)
    | (?P<newline>\n[^\S\n]*)
    | (?P<quoted>"[^"\n]*"|'[^'\n]*')
    | (?P<comment>//[^\n]*|\#[^\n]*|/\*.*?\*/)
    | (?P<symbol><=>|=>|\.\.|/\*|\S)
    )"""
_TAB_WIDTH = 4


class FeatureToken(NamedTuple):
    kind: str
    text: str
    """As written, so a quoted name never equals a keyword. For a new line, the indentation."""
    line: int

    @property
    def value(self) -> str:
        return self.text[1:-1] if self.kind == "quoted" else self.text


class FeatureTokens:
    """Line breaks are tokens only if `by_lines`, and never inside brackets.

    `name_signs` are further signs that a name may have in it without quotes.
    """

    def __init__(self, text: str, file: str, *, by_lines: bool, name_signs: str = "") -> None:
        self.file = file
        self._pattern = re.compile(_TOKEN.replace("SIGNS", re.escape(name_signs)), re.X | re.S)
        self._tokens = self._split("\n" + text.rstrip(), by_lines)[::-1]
        self.next = self._taken = self._tokens.pop()

    def _split(self, text: str, by_lines: bool) -> list[FeatureToken]:
        tokens: list[FeatureToken] = []
        opened: list[FeatureToken] = []
        line = 0
        for match in self._pattern.finditer(text):
            kind = match.lastgroup or ""
            token = FeatureToken(kind, match[kind], line)
            if kind == "newline":
                line += 1
                if by_lines and not opened:
                    if tokens and tokens[-1].kind == "newline":
                        tokens.pop()
                    tokens.append(FeatureToken(kind, token.text[1:].expandtabs(_TAB_WIDTH), line))
                continue
            if kind == "comment":
                line += token.text.count("\n")
                continue
            tokens.append(token)
            if kind != "symbol":
                continue
            if token.text in "([{":
                opened.append(token)
                check_nesting(len(opened), Location(self.file, line))
            elif token.text in ")]}" and opened:
                opened.pop()
            elif token.text in ("/*", '"', "'"):
                opened = [token]
                break
        if opened:
            where = Location(self.file, opened[-1].line)
            raise FileError(f"this {opened[-1].text} is never closed", where=where)
        if tokens and tokens[-1].kind == "newline":
            tokens.pop()
        return [*tokens, FeatureToken("end", "", line)]

    @property
    def where(self) -> Location:
        return Location(self.file, self.next.line)

    @property
    def second(self) -> str:
        """The text of the token after the next."""
        return self._tokens[-1].text if self._tokens else ""

    def take(self) -> FeatureToken:
        self._taken = self.next
        if self._tokens:
            self.next = self._tokens.pop()
        return self._taken

    def accept(self, text: str) -> bool:
        return self.next.text == text and bool(self.take())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(repr(text))

    def name(self) -> str:
        if self.next.kind not in ("word", "quoted") or not self.next.value:
            raise self.unexpected("a name")
        return self.take().value

    def unexpected(self, expected: str, hint: str = "") -> FileError:
        ends = {"end": "the end of the file", "newline": "the end of the line"}
        found = ends.get(self.next.kind, repr(self.next.text))
        line = self._taken.line if self.next.kind == "newline" else self.next.line
        return FileError(
            f"expected {expected}, but found {found}", where=Location(self.file, line), hint=hint
        )

    def attributes(self, special: Callable[[str], bool] = lambda _: False) -> dict[str, Written]:
        """`{name value, ...}`, if that comes next. `special` may read a value itself."""
        found: dict[str, Written] = {}
        if not self.accept("{"):
            return found
        while not self.accept("}"):
            where, name = self.where, self.name().casefold()
            if name in found:
                raise FileError(f"the attribute {name!r} is given twice", where=where)
            if not special(name):
                found[name] = Written(self._value(), where)
            if self.next.text != "}":
                self.expect(",")
        return found

    def _value(self) -> str:
        if self.next.text in (",", "}"):
            return "true"
        if self.next.text == "{":
            self.attributes()
            return "{...}"
        if self.accept("["):
            while not self.accept("]"):
                self._value()
                if self.next.text != "]":
                    self.expect(",")
            return "[...]"
        if self.next.kind not in ("word", "quoted", "number"):
            raise self.unexpected("a value", "Write attributes like {cost 2.5, abstract}.")
        return self.take().value
