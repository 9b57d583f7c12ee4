"""Reads a long list of plain YAML transitions in bulk, some twenty times faster than node by node.

It takes the list only if every item is laid out like the first and holds simple values.
Anything else, every mistake included, is left to the YAML parser.
"""

import re
from typing import NamedTuple

import numpy as np

from statewalk.formats.text.spans import Spans
from statewalk.formats.text.yaml_tree import parse_yaml
from statewalk.model.arrays import Ints
from statewalk.model.columns import Column, Numbering
from statewalk.model.errors import StatewalkError

_REQUIRED = ("from", "input", "to")
_KEYS = (*_REQUIRED, "output", "id", "probability")
_CHUNK = 2**16

_QUOTED = r""""(?:[^"\\\n]|\\.)++"|'(?:[^'\n]|'')++'"""
_FIRST = r"""[^\s\-?:,\[\]{}#&*!|>'"%@`]"""
_IN_FLOW = rf"({_FIRST}[^\n\t:#?,\[\]{{}}]*+|{_QUOTED}) *+"
_IN_BLOCK = rf"({_FIRST}[^\n\t:#]*+(?!#)|{_QUOTED}) *+"
_IDLE = r"(?: *+(?:#.*+)?\n)*+"
_START = re.compile(rf"^transitions: *\n{_IDLE}(?=( *)- (\{{?))", re.MULTILINE)


class PlainTransitions(NamedTuple):
    columns: dict[str, Column]
    lines: Ints
    key_line: int
    """The line of the `transitions` key."""
    rest: str
    """The text with blank lines in place of the list."""


def plain_transitions(text: str) -> PlainTransitions | None:
    text += "\n"
    if not (start := _START.search(text)):
        return None
    indent, in_flow = start[1], bool(start[2])
    end = re.compile(r"\n(?=[^\s#-])|\Z").search(text, start.end())
    assert end
    block = text[start.end() : end.end()]
    keys = _keys_in_order(block, indent)
    pattern = re.compile(rf"(?:{_item(keys, indent, in_flow)}\n{_IDLE}|(.+|\n))")
    columns = _columns(block, indent, pattern, keys)
    if not columns:
        return None
    spans = Spans(block)
    firsts = spans.bytes.take(spans.line_starts + len(indent), mode="clip")
    key_line, first_line = (text.count("\n", 0, offset) + 1 for offset in start.span())
    lines = np.flatnonzero(firsts == ord("-")).astype(np.int32) + np.int32(first_line)
    if len(lines) != len(columns["from"].codes):
        return None
    rest = text[: start.end()] + "\n" * (len(spans.line_ends) - 1) + text[end.end() :]
    if "*" in columns["from"].names:
        columns["from"] = columns["from"].renamed(lambda name: None if name == "*" else name)
    return PlainTransitions(columns, lines, key_line, rest)


def _keys_in_order(block: str, indent: str) -> list[str]:
    first = block[:_CHUNK].partition(f"\n{indent}- ")[0]
    written = [key for key in re.findall(r"\b(\w++): ", first) if key in _KEYS]
    return list(dict.fromkeys([*written, *_KEYS]))


def _item(keys: list[str], indent: str, in_flow: bool) -> str:
    value, between = (_IN_FLOW, ", *+") if in_flow else (_IN_BLOCK, rf"\n{indent}  ")
    pairs = f"{keys[0]}: ++{value}" + "".join(
        f"(?:{between}{key}: ++{value}){'' if key in _REQUIRED else '?'}" for key in keys[1:]
    )
    return rf"{indent}- \{{ *+{pairs}\}}(?: ++#.*+| *+)" if in_flow else f"{indent}- {pairs}"


def _columns(
    block: str, indent: str, pattern: re.Pattern[str], keys: list[str]
) -> dict[str, Column] | None:
    numberings = [Numbering() for _ in keys]
    codes: list[list[int]] = [[] for _ in keys]
    start = 0
    while start < len(block):
        stop = block.find(f"\n{indent}- ", start + _CHUNK) + 1 or len(block)
        *values, strays = zip(*pattern.findall(block, start, stop), strict=True)
        if any(strays):
            return None
        for numbering, column, cells in zip(numberings, codes, values, strict=True):
            column.extend(map(numbering.__getitem__, cells))
        start = stop
    try:
        columns = dict(zip(keys, map(_column, numberings, codes), strict=True))
    except StatewalkError:
        return None
    return columns if all("".join(each).isprintable() for each in numberings) else None


def _column(numbering: Numbering, codes: list[int]) -> Column:
    column = Column(list(numbering), np.array(codes, np.int32))
    # Probabilities are nearly all distinct, and one search spares reading each as a name.
    written = "\n".join(["", *numbering, ""])
    unusual = any(mark in written for mark in ("\n\n", '\n"', "\n'", " \n"))
    return column.renamed(_value) if unusual else column


def _value(written: str) -> str | None:
    if written.startswith(('"', "'")):
        return parse_yaml(written, "").text("a value")
    return written.rstrip(" ") or None
