"""The tokens of Graphviz's DOT language."""

import re
from typing import NamedTuple

from statewalk.model.errors import FileError, Location

KEYWORDS = frozenset({"strict", "graph", "digraph", "subgraph", "node", "edge"})

# Written as exclusions, because wide ranges of allowed characters are slow to compile.
_NOT_LETTER = r"\x00-/:-@\[-^`{-\x7f"
BARE = rf"[^{_NOT_LETTER}]++(?!\.)|-?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?![^{_NOT_LETTER}]|\.)"
QUOTED = r'"(?:[^"\\]++|\\[\s\S])*+"'

_TOKEN = re.compile(
    r"(?:[ \t\n\r\f\v\ufeff]++|(?://|#).*+|/\*[\s\S]*?\*/)*+"
    rf"(?:(?P<mark>->|--|[][{{}}=;,:+<])|(?P<bare>{BARE})|(?P<quoted>{QUOTED})|(?P<other>\S*))"
)
_ESCAPE = re.compile(r"\\([\s\S])")
_ANGLE = re.compile("[<>]")

ID = "a name"
END = "the end of the file"


class Html(str):
    """A value written between `<` and `>`."""

    __slots__ = ()


class Token(NamedTuple):
    kind: str
    """`ID`, `END`, a keyword in lower case, or the punctuation itself."""
    text: str
    line: int
    start: int


def unquoted(written: str) -> str:
    """The value of a bare or quoted name. As in Graphviz, backslashes stay, except before `"`."""
    if written[0] != '"':
        return written
    if "\\" not in written:
        return written[1:-1]
    return _ESCAPE.sub(lambda pair: {'"': '"', "\n": ""}.get(pair[1], pair[0]), written[1:-1])


class Tokens:
    """A cursor over a text's tokens, with the `next` one in view."""

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self.jump(0, 1)

    def jump(self, offset: int, line: int) -> None:
        self._offset = offset
        self.next = Token(END, "", line, offset)
        self.take()

    def take(self) -> Token:
        taken = self.next
        match = _TOKEN.match(self._text, self._offset)
        assert match and match.lastgroup
        group = match.lastgroup
        text, start, self._offset = match[group], match.start(group), match.end()
        line = taken.line + self._text.count("\n", taken.start, start)
        if group == "bare":
            kind = text.lower() if text.lower() in KEYWORDS else ID
        elif group == "quoted":
            kind, text = ID, unquoted(text)
        elif text == "<":
            kind, text = ID, self._html(line)
        elif group == "other" and text:
            raise self._stray(text, line)
        else:
            kind = text or END
        self.next = Token(kind, text, line, start)
        return taken

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def expect(self, kind: str, hint: str = "") -> Token:
        if self.next.kind == kind:
            return self.take()
        wanted = kind if kind in (ID, END) else repr(kind)
        if self.next.kind == END:
            message = f"the file ends where {wanted} should follow"
            raise self.error(message, "Close every bracket, or check that the file is whole.")
        if self.next.kind in KEYWORDS and kind == ID:
            hint = f'{self.next.text} is a keyword. As a name, write it "{self.next.text}".'
        raise self.error(f"expected {wanted}, not {self.next.text[:40]!r}", hint)

    @property
    def at_line_start(self) -> bool:
        start = self.next.start
        return not self._text[self._text.rfind("\n", 0, start) + 1 : start].strip(" \t")

    def error(self, cause: str, hint: str = "", line: int = 0) -> FileError:
        where = Location(self._file, line or self.next.line)
        return FileError(f"not valid DOT: {cause}", where=where, hint=hint)

    def _html(self, line: int) -> Html:
        depth, start = 1, self._offset
        for angle in _ANGLE.finditer(self._text, start):
            depth += 1 if angle[0] == "<" else -1
            if not depth:
                self._offset = angle.end()
                return Html(self._text[start : angle.start()])
        raise self.error("the '<' of an HTML label is never closed", line=line)

    def _stray(self, text: str, line: int) -> FileError:
        if text.startswith(('"', "/*")):
            what = "quote" if text[0] == '"' else "comment"
            return self.error(f"a {what} is never closed", "Check that the file is whole.", line)
        hint = 'Put "double quotes" around a name or label that has punctuation.'
        return self.error(f"unexpected {text[:40]!r}", hint, line)
