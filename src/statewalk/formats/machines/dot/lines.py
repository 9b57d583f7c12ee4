"""Reads, all at once, the lines of a large DOT file that hold one plain statement each.

Every line is cut at its first `->` and its first `[`, and each distinct piece is parsed once.
A line is plain when all its pieces are. The grammar in `graph` reads the rest, and decides
where a run of plain lines may be used, so comments and long strings cannot mislead this.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewalk.formats.machines.dot.tokens import BARE, KEYWORDS, QUOTED, Html, unquoted
from statewalk.formats.text.spans import Spans
from statewalk.model.arrays import Ints
from statewalk.model.columns import BLANK, Column

_MOST_RUNS = 64

_NAMES = re.compile(rf'^(?:({BARE})|"([^"\\\n]+)"|.*)$', re.MULTILINE)
_VALUE = rf"(?!(?i:{'|'.join(KEYWORDS)})\b)(?:{BARE})|{QUOTED}|<(?:[^<>]++|<[^<>]*+>)*+>"
_PAIR = re.compile(rf"({BARE})[ \t]*=[ \t]*({_VALUE})[ \t]*[,;]?[ \t]*")
_TAIL = re.compile(rf"(?:\[[ \t]*(?:{_PAIR.pattern})*+\])?[ \t]*;?[ \t]*(?://.*)?")
_ONLY_LABEL = re.compile(r'\[label="([^"\\]*)"\];?')


class Run(NamedTuple):
    """Consecutive plain statements. One with a blank `head` declares the node `tail`."""

    tail: Column
    head: Column
    attributes: Column
    """Attribute lists as written, for `attributes_in`."""
    lines: Ints
    next_offset: int
    next_line: int


class PlainLines:
    def __init__(self, text: str) -> None:
        spans = self._spans = Spans(text)
        points = spans.positions(">")
        arrow = spans.first_in_lines(points[spans.bytes[points - 1] == ord("-")] - 1)
        bracket = spans.first_in_lines(spans.positions("["))
        bracket -= (bracket == spans.line_ends) & (spans.bytes[bracket - 1] == ord(";"))
        is_edge = arrow < bracket
        self._attributes = spans.column(bracket, spans.line_ends)
        starts = np.append(spans.line_starts, np.where(is_edge, arrow + 2, bracket))
        starts, ends = spans.trimmed(starts, np.append(np.minimum(arrow, bracket), bracket))
        nodes, count = _node_names(spans.column(starts, ends)), len(is_edge)
        self._tail, self._head = (Column(nodes.names, half) for half in np.split(nodes.codes, 2))

        closes = np.array([bool(_TAIL.fullmatch(each)) for each in self._attributes.names])
        plain = closes[self._attributes.codes] & (self._tail.codes != BLANK)
        plain &= (self._head.codes != BLANK) == is_edge
        first, second = spans.bytes[starts[:count]], spans.bytes[starts[:count] + 1]
        idle = (first == ord("\n")) | ((first == ord("/")) & (second == ord("/")))
        self._plain = np.flatnonzero(plain).astype(np.int32)
        self._others = np.append(np.flatnonzero(~plain & ~idle), len(plain)).astype(np.int32)

    def run_from(self, line: int) -> Run | None:
        """The run that starts on this line, if it is long enough to be worth taking.

        Its last statement is left out, because the line after it might continue it.
        """
        start = np.int32(line - 1)
        stop = self._others[self._others.searchsorted(start)]
        run = self._plain[self._plain.searchsorted(start) : self._plain.searchsorted(stop)]
        if len(run) < 2 + len(self._plain) // _MOST_RUNS:
            return None
        rows, last = run[:-1], int(run[-1])
        tail, head, attributes = (
            column.take(rows) for column in (self._tail, self._head, self._attributes)
        )
        return Run(tail, head, attributes, rows + 1, self._spans.text_offset(last), last + 1)


def _node_names(pieces: Column) -> Column:
    """The name in each piece; blank where it holds none, or more than a name."""
    found: Sequence[tuple[str, str]] = _NAMES.findall("\n".join(pieces.names))
    names = ["" if bare.lower() in KEYWORDS else bare or quoted for bare, quoted in found]
    named = np.array(list(map(bool, names)))
    return Column(names, np.where(named[pieces.codes], pieces.codes, np.int32(BLANK)))


def attributes_in(written: str) -> dict[str, str]:
    """The attributes at the end of a plain line."""
    if only_label := _ONLY_LABEL.fullmatch(written):
        return {"label": only_label[1]}
    attributes, offset = {}, len(written) - len(written.lstrip("[ \t"))
    while pair := _PAIR.match(written, offset):
        key, value = pair.groups()
        attributes[key] = Html(value[1:-1]) if value[0] == "<" else unquoted(value)
        offset = pair.end()
    return attributes
