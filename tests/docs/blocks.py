"""Finds the runnable blocks of a Markdown page, and compares output with what a page shows.

- A `console` block holds commands after `$ `, each followed by what it prints. A command must
  exit with status 0, unless it ends in a comment such as `# exit status 1`.
- In shown output, `...` stands for any text, and times and rates may differ.
- A `python` block is run; one with `>>>` prompts is run as a doctest.
- A block of any language whose fence has `title="NAME"` is saved under that name.
"""

import re
import textwrap
from typing import NamedTuple

_FENCED = re.compile(r"(?ms)^( *)(```+)(\w*)([^\n]*)\n(.*?)^\1\2 *$")
_TIME = re.compile(
    r"\d[\d,.]* ?(?:(?:[nµum]?s|seconds?|min|steps/s)\b|steps a second)|A reset takes .*"
)


class Block(NamedTuple):
    language: str
    title: str | None
    text: str
    line: int


class Command(NamedTuple):
    text: str
    status: int
    shown: str


def blocks_in(page):
    for fence in _FENCED.finditer(page):
        title = re.search(r'title="([^"]+)"', fence[4])
        line = page.count("\n", 0, fence.start()) + 1
        yield Block(fence[3], title and title[1], textwrap.dedent(fence[5]), line)


def commands_in(console):
    for part in re.split(r"(?m)^\$ ", console)[1:]:
        text, _, shown = part.replace("\\\n", " ").partition("\n")
        status = re.search(r"# exits?(?: with)?(?: status)? (\d+)", text)
        yield Command(text, int(status[1]) if status else 0, shown)


def matches(shown, printed):
    """Whether the output is what the page shows. A page that shows nothing allows anything."""
    first, *pieces = (piece.strip() for piece in _steady(shown or "...").split("..."))
    rest = _steady(printed)
    if not pieces:
        return rest == first
    if not rest.startswith(first):
        return False
    rest = rest[len(first) :]
    for piece in pieces[:-1]:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(pieces[-1])


def _steady(text):
    lines = (" ".join(line.split()) for line in _TIME.sub("TIME", text).split("\n"))
    return "\n".join(filter(None, lines))
