"""Finding a Mermaid state diagram in a file, which may be Markdown with several."""

import re
from typing import NamedTuple

from statewalk.formats.machines.charts.choosing import Place, chosen
from statewalk.model.errors import FileError, Location

HEADER = re.compile(r"(?im)^[ \t]*stateDiagram(?:-v2)?[ \t]*(?:;|%%.*$|$)")

_FENCED = re.compile(r"(?ims)^[ \t]*(```+|~~~+|:::)[ \t]*\{?mermaid\b[^\n]*\n(.*?)(^[ \t]*\1|\Z)")
_CODE = re.compile(r"(?ms)^[ \t]*(```+|~~~+).*?(?:^[ \t]*\1|\Z)")
_HEADING = re.compile(r"(?m)^ {0,3}#{1,6}[ \t]+(\S.*)$|^(\S.*)\n(?:===+|---+)[ \t]*$")


class _Block(NamedTuple):
    text: str
    line: int
    heading: str
    closed: bool


def diagram_in(text: str, file: str, which: str) -> tuple[str, int]:
    """A diagram, front matter included, and the line on which it starts."""
    fenced = list(_FENCED.finditer(text)) if re.search(r"(?i)[`~:]{3}.{0,3}mermaid", text) else []
    blocks, heading, read, line = [], "", 0, 1
    for found in fenced:
        for headings in _HEADING.findall(_CODE.sub("", text[read : found.start()]))[-1:]:
            heading = "".join(headings).strip(" \t#")
        line += text.count("\n", read, found.start(2))
        if HEADER.search(found[2]):
            blocks.append(_Block(found[2], line, heading, bool(found[3])))
        read, line = found.end(), line + found[2].count("\n")
    if not fenced and HEADER.search(text):
        blocks.append(_Block(text, 1, "", True))
    if not blocks:
        raise FileError(
            "there is no Mermaid state diagram in this file",
            where=Location(file),
            hint="It starts with a line 'stateDiagram-v2'; in Markdown, in a ```mermaid block.",
        )
    block = blocks[chosen([Place(each.heading, each.line) for each in blocks], file, which)]
    if not block.closed:
        raise FileError(
            "the ```mermaid block is never closed", where=Location(file, block.line - 1)
        )
    return block.text, block.line
