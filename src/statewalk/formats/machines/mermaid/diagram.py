"""The syntax of a Mermaid state diagram, by itself or inside Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from statewalk.formats.machines.labels import names_in
from statewalk.formats.machines.mermaid.labels import decoded
from statewalk.formats.machines.transition_columns import DETAILS
from statewalk.model.errors import FileError, LimitError, Location, ModelError, did_you_mean

ENDS = "[*]"
EXTRA = "%% statewalk"
"""Starts a comment that holds what Mermaid has no syntax for: `%% statewalk tags: a, b`."""

MAX_DEPTH = 100

_HEADER = re.compile(r"(?im)^[ \t]*stateDiagram(?:-v2)?[ \t;]*(?:%%.*)?$")
_FENCED = re.compile(r"(?ims)^[ \t]*(```+|~~~+|:::)[ \t]*\{?mermaid\b[^\n]*\n(.*?)(^[ \t]*\1|\Z)")
_STATE = r"(\[\*\]|(?:[^\s:{}-]|-(?!->))++)(?::::[\w-]+)?"
_NAMED = rf'(?:"([^"]*)"\s+as\s+)?{_STATE}'
_ARROW = re.compile(rf"{_STATE}\s*-->\s*{_STATE}\s*(?::(.*))?")
_DECLARATION = re.compile(rf'(?i)(?:state\s+(?:"([^"]*)"\s+as\s+)?)?{_STATE}\s*(?::(.*))?')
_OPENING = re.compile(rf"(?i)state\s+{_NAMED}\s*\{{\s*(.*)")
_PSEUDOSTATE = re.compile(r"(?i)state\s+([^\s<\[]+)\s*(?:<<|\[\[)(\w+)(?:>>|]])")
_SKIPPED = re.compile(
    r"(?i)(?:direction|classDef|class|style|click|hide|scale|title|note)\s+[^\s:]"
    r"|acc(?:Title|Descr)\s*[:{]|#"
)
_BLOCKS = (
    (re.compile(r"(?i)note\s+(?:left|right)\s+of\s+[^:]*"), "end note"),
    (re.compile(r"(?i)accDescr\s*\{[^}]*"), "}"),
)
_ENDS_IN_AN_ENTITY = re.compile(r"[#&]\w{1,32};$")


class Mention(NamedTuple):
    """A state's name inside a composite state."""

    inside: tuple[str, ...]
    """The blocks that are open there, from the outermost."""
    as_target: bool
    line: int


@dataclass
class StateDiagram:
    """States go by their ids, and each is listed with a line."""

    file: str
    title: str
    ends: list[str] = field(default_factory=list)
    """Each arrow's source and target in turn."""
    labels: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    details: dict[int, dict[str, str]] = field(default_factory=dict)
    starts: dict[str | None, tuple[str, int]] = field(default_factory=dict)
    """The initial state of each composite state, and under None that of the diagram."""
    final: dict[str, int] = field(default_factory=dict)
    declared: dict[str, int] = field(default_factory=dict)
    choices: dict[str, int] = field(default_factory=dict)
    mentions: dict[str, list[Mention]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    descriptions: list[tuple[str | None, str]] = field(default_factory=list)
    """Each with its state, or None for the diagram's own."""
    inputs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def error(self, line: int, message: str, hint: str = "") -> ModelError:
        return ModelError(message, where=Location(self.file, line), hint=hint)


def end_of(composite: str) -> str:
    """The state that `--> [*]` leads to inside a composite state."""
    return f"{composite}.{ENDS}"


def parse_diagram(text: str, file: str) -> StateDiagram:
    text, first_line = _diagram_in(text, file)
    header = _HEADER.search(text)
    assert header
    title = re.search(r"""(?m)^title:[ \t]*["']?(.+?)["']?[ \t]*$""", text[: header.start()])
    diagram = StateDiagram(file, decoded(title[1]) if title else Path(file).stem)
    body = re.sub(r"%%(?! statewalk ).*", "", text[header.end() :])
    body = re.sub(r"\n[ \t]*\{(?=[ \t]*\n)", " {\n", body)
    first_line += text.count("\n", 0, header.end())
    _Parser(diagram, enumerate(map(str.strip, body.split("\n")), first_line)).read()
    return diagram


def _diagram_in(text: str, file: str) -> tuple[str, int]:
    """The first state diagram, front matter included, and the line on which it starts."""
    blocks = list(_FENCED.finditer(text)) if re.search(r"(?i)[`~:]{3}.{0,3}mermaid", text) else []
    diagrams = [block for block in blocks if _HEADER.search(block[2])]
    if not diagrams and (blocks or not _HEADER.search(text)):
        raise FileError(
            "there is no Mermaid state diagram in this file",
            where=Location(file),
            hint="It starts with a line 'stateDiagram-v2'; in Markdown, in a ```mermaid block.",
        )
    if not diagrams:
        return text, 1
    first, *others = (text.count("\n", 0, block.start(2)) + 1 for block in diagrams[:2])
    if others:
        raise FileError(
            f"the file has {len(diagrams)} state diagrams, and it is not clear which is the model",
            where=Location(file, others[0]),
            hint="Put the model in a file of its own.",
        )
    if not diagrams[0][3]:
        raise FileError("the ```mermaid block is never closed", where=Location(file, first - 1))
    return diagrams[0][2], first


class _Parser:
    def __init__(self, diagram: StateDiagram, lines: Iterator[tuple[int, str]]) -> None:
        self._diagram = diagram
        self._lines = lines
        self._open: list[str] = []

    def read(self) -> None:
        for line, content in self._lines:
            self._statement(content, line)
        for state in self._open[-1:]:
            line = self._diagram.declared[state]
            raise self._diagram.error(line, f"the '{{' of the state {state!r} is never closed")

    def _statement(self, content: str, line: int) -> None:
        if content.endswith(";") and not _ENDS_IN_AN_ENTITY.search(content):
            content = content.rstrip("; ")
        if arrow := _ARROW.fullmatch(content):
            self._arrow(*arrow.groups(), line=line)
        elif content and not self._passed_over(content, line):
            self._other(content, line)

    def _arrow(self, source: str, target: str, label: str | None, *, line: int) -> None:
        diagram = self._diagram
        if source == ENDS:
            self._start(target, label, line)
            return
        if self._open:
            target = end_of(self._open[-1]) if target == ENDS else target
            self._mention(source, line)
            self._mention(target, line, as_target=True)
        if target == ENDS:  # if an input leads there, the end is a state like any other
            diagram.final[ENDS if label else source] = line
        if target != ENDS or label:
            diagram.ends += source, target
            diagram.labels.append(label or "")
            diagram.lines.append(line)

    def _start(self, state: str, label: str | None, line: int) -> None:
        diagram, composite = self._diagram, self._open[-1] if self._open else None
        if diagram.starts.setdefault(composite, (state, line))[0] != state:
            whole = "A composite state" if composite else "A model"
            message = f"a second arrow from [*] leads to {state!r}"
            raise diagram.error(line, message, f"{whole} has one initial state.")
        self._mention(state, line)
        if label and label.strip():
            diagram.notes.append(
                f"The arrow from [*] to {state!r} is no step, so its label "
                f"{decoded(label.strip())!r} is left out."
            )

    def _mention(self, state: str, line: int, *, as_target: bool = False) -> None:
        if self._open and state not in self._open:
            mention = Mention(tuple(self._open), as_target, line)
            self._diagram.mentions.setdefault(state, []).append(mention)

    def _passed_over(self, content: str, line: int) -> bool:
        for opening, closing in _BLOCKS:
            if opening.fullmatch(content):
                if not any(text.lower().endswith(closing) for _, text in self._lines):
                    raise self._diagram.error(line, f"{closing!r} never follows")
                return True
        if about := re.fullmatch(r"(?i)accDescr\s*:(.*)", content):
            self._diagram.descriptions.append((None, decoded(about[1].strip())))
        return bool(_SKIPPED.match(content))

    def _other(self, content: str, line: int) -> None:
        if content.startswith(f"{EXTRA} "):
            key, _, value = content.removeprefix(EXTRA).partition(":")
            self._extra(key.strip(), decoded(value.strip()), line)
        elif content == "}" and self._open:
            self._open.pop()
        elif opening := _OPENING.fullmatch(content):
            self._block(*opening.groups(), line=line)
        elif pseudostate := _PSEUDOSTATE.fullmatch(content):
            self._pseudostate(*pseudostate.groups(), line=line)
        elif re.fullmatch("--+", content):
            raise self._diagram.error(
                line,
                "concurrent regions, which '--' divides, are not read",
                "Give each region a diagram of its own, or draw their combinations as states.",
            )
        elif declaration := _DECLARATION.fullmatch(content):
            self._declare(*declaration.groups(), line=line)
        else:
            raise self._diagram.error(
                line,
                f"not a line of a Mermaid state diagram: {content[:60]!r}",
                "Write 'from --> to : input / output', with no space in a state's name.",
            )

    def _block(self, name: str | None, state: str, rest: str, *, line: int) -> None:
        self._declare(name, state, None, line=line)
        self._open.append(state)
        if len(self._open) > MAX_DEPTH:
            raise too_deep(Location(self._diagram.file, line))
        self._statement(rest.removesuffix("}").strip(), line)
        if rest.endswith("}"):
            self._other("}", line)

    def _pseudostate(self, state: str, kind: str, *, line: int) -> None:
        if kind.lower() != "choice":
            concurrent = kind.lower() in ("fork", "join")
            raise self._diagram.error(
                line,
                f"{state!r} is a <<{kind}>>, which is not read",
                "A model is in one state at a time: draw the combinations as states."
                if concurrent
                else "Of Mermaid's special states, only <<choice>> is.",
            )
        self._diagram.choices[state] = line

    def _declare(self, name: str | None, state: str, description: str | None, *, line: int) -> None:
        self._diagram.declared.setdefault(state, line)
        self._mention(state, line)
        if name:
            self._diagram.names[state] = decoded(name)
        if output := re.fullmatch(r"(?i)\s*(?:entry\s*)?/\s*(\S.*)", description or ""):
            self._diagram.outputs[state] = decoded(output[1])
            return
        self._diagram.descriptions.append((state, decoded((description or "").strip())))
        if description and re.search(r"(?i) / |^\s*(?:exit|do)\s*/", description):
            self._diagram.notes.append(
                f"{description.strip()!r} on line {line} is read as a description of {state!r}, "
                "and left out. If it is a transition, draw it as an arrow."
            )

    def _extra(self, key: str, value: str, line: int) -> None:
        diagram = self._diagram
        if key == "inputs":
            diagram.inputs = names_in(value)
        elif key in DETAILS:
            diagram.details.setdefault(len(diagram.labels), {})[key] = value
        else:
            hint = did_you_mean(key, ["inputs", *DETAILS])
            raise diagram.error(line, f"unknown key {key!r} after {EXTRA}", hint)


def too_deep(where: Location) -> LimitError:
    return LimitError(
        f"composite states and choices are nested past the limit of {MAX_DEPTH} levels", where=where
    )
