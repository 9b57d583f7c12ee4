"""Reads a Mermaid state diagram, by itself or inside Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from statewalk.formats.machines.labels import LabelReader, Step, names_in, step_columns
from statewalk.formats.machines.transition_columns import DETAILS, add_details
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean
from statewalk.model.words import counted

ENDS = "[*]"
EXTRA = "%% statewalk"
"""Starts a comment that holds what Mermaid has no syntax for: `%% statewalk tags: a, b`."""

_HEADER = re.compile(r"(?im)^[ \t]*stateDiagram(?:-v2)?[ \t]*(?:%%.*)?$")
_FENCED = re.compile(r"(?ims)^[ \t]*(```+|~~~+|:::)[ \t]*\{?mermaid\b[^\n]*\n(.*?)(^[ \t]*\1|\Z)")
_STATE = r"(\[\*\]|(?:[^\s:{}-]|-(?!->))++)(?::::[\w-]+)?"
_ARROW = re.compile(rf"{_STATE}\s*-->\s*{_STATE}\s*(?::(.*))?")
_DECLARATION = re.compile(rf'(?i)(?:state\s+(?:"([^"]*)"\s+as\s+)?)?{_STATE}\s*(?::(.*))?')
_SKIPPED = re.compile(
    r"(?i)(?:direction|classDef|class|style|click|hide|scale|title|note)\s+[^\s:]"
    r"|acc(?:Title|Descr)\s*[:{]"
)
_BLOCKS = (
    (re.compile(r"(?i)note\s+(?:left|right)\s+of\s+[^:]*"), "end note"),
    (re.compile(r"(?i)accDescr\s*\{[^}]*"), "}"),
)
_ENTITY = re.compile(r"#(\w{1,32});")
_HIDDEN = re.compile("\0(\\w+)\0")


def read_mermaid_model(text: str, file: str) -> ModelBuilder:
    return _Reader(file).read(*_diagram_in(text, file))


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


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._ends: list[str] = []
        self._labels: list[str] = []
        self._lines: list[int] = []
        self._names: dict[str, str] = {}
        self._declared: dict[str, int] = {}
        self._outputs: dict[str, str] = {}
        self._initial: dict[str, int] = {}
        self._final: dict[str, int] = {}
        self._inputs: list[str] = []
        self._details: dict[int, dict[str, str]] = {}

    def read(self, diagram: str, first_line: int) -> ModelBuilder:
        header = _HEADER.search(diagram)
        assert header
        title = re.search(r"""(?m)^title:[ \t]*["']?(.+?)["']?[ \t]*$""", diagram[: header.start()])
        first_line += diagram.count("\n", 0, header.end())
        body = re.sub(r"%%(?! statewalk ).*", "", diagram[header.end() :])
        lines = enumerate(map(str.strip, body.split("\n")), first_line)
        for line, content in lines:
            if arrow := _ARROW.fullmatch(content):
                self._arrow(*arrow.groups(), line=line)
            elif content:
                self._other(content, line, lines)
        return self._built(_decoded(title[1]) if title else Path(self._file).stem)

    def _arrow(self, source: str, target: str, label: str | None, *, line: int) -> None:
        if source == ENDS:
            self._initial.setdefault(target, line)
        elif target == ENDS and not label:
            self._final[source] = line
        else:
            self._ends += source, target
            self._labels.append(label or "")
            self._lines.append(line)
            if target == ENDS:  # an input leads there, so the end is a state like any other
                self._final[ENDS] = line

    def _other(self, content: str, line: int, lines: Iterator[tuple[int, str]]) -> None:
        where = Location(self._file, line)
        for opening, closing in _BLOCKS:
            if opening.fullmatch(content):
                if not any(text.lower().endswith(closing) for _, text in lines):
                    raise FileError(f"{closing!r} never follows", where=where)
                return
        if content.startswith(f"{EXTRA} "):
            key, _, value = content.removeprefix(EXTRA).partition(":")
            self._extra(key.strip(), _decoded(value.strip()), where)
        elif _SKIPPED.match(content):
            return
        elif (
            content.endswith("{") or content == "--" or re.search(r"(<<|\[\[)\w+(>>|]])$", content)
        ):
            raise ModelError(
                "composite states, forks and choices are not read",
                where=where,
                hint="Draw every state at the top level, with an input on each arrow.",
            )
        elif declaration := _DECLARATION.fullmatch(content):
            name, state, description = declaration.groups()
            self._declared.setdefault(state, line)
            if name:
                self._names[state] = _decoded(name)
            if output := re.fullmatch(r"(?i)\s*(?:entry\s*)?/\s*(\S.*)", description or ""):
                self._outputs[state] = _decoded(output[1])
        else:
            raise FileError(
                f"not a line of a Mermaid state diagram: {content[:60]!r}",
                where=where,
                hint="Write 'from --> to : input / output', with no space in a state's name.",
            )

    def _extra(self, key: str, value: str, where: Location) -> None:
        if key == "inputs":
            self._inputs = names_in(value)
        elif key in DETAILS:
            self._details.setdefault(len(self._labels), {})[key] = value
        else:
            hint = did_you_mean(key, ["inputs", *DETAILS])
            raise FileError(f"unknown key {key!r} after {EXTRA}", where=where, hint=hint)

    def _built(self, title: str) -> ModelBuilder:
        builder = ModelBuilder(title, file=self._file)
        ends = Column.of(self._ends)
        names = {state: self._names.get(state, state) for state in (*self._declared, *ends.names)}
        if len(set(names.values())) < len(names):
            names = {state: state for state in names}
        for state, line in self._declared.items():
            builder.state(names[state], line=line)
        for state, output in self._outputs.items():
            builder.state(names[state], output=output)
        for state, line in self._final.items():
            builder.final(names.get(state, state), line=line)
        for index, (state, line) in enumerate(self._initial.items()):
            if index:
                raise ModelError(
                    f"a second arrow from [*] leads to {state!r}",
                    where=Location(self._file, line),
                    hint="A model has one initial state.",
                )
            builder.initial(names.get(state, state), line=line)
        for name in self._inputs:
            builder.input(name)
        self._add_transitions(builder, ends.renamed(names.__getitem__))
        return builder

    def _add_transitions(self, builder: ModelBuilder, ends: Column) -> None:
        labels, lines = Column.of(self._labels), np.array(self._lines, np.int32)
        steps = _steps_of(list(labels.names))
        for code in (code for code, each in enumerate(steps) if not each):
            arrow = int(np.argmax(labels.codes == code))
            raise ModelError(
                f"the arrow from {self._ends[2 * arrow]!r} to {self._ends[2 * arrow + 1]!r} "
                "has no input",
                where=Location(self._file, self._lines[arrow]),
                hint="Add ' : input / output' to it.",
            )
        arrows, symbol, output = step_columns(steps, labels.codes, Location(self._file))
        source, target = ends.take(2 * arrows), ends.take(2 * arrows + 1)
        rules = builder.columns(source, symbol, target, output, lines[arrows])
        for row in np.flatnonzero(np.isin(arrows, list(self._details))).tolist():
            where = Location(self._file, self._lines[arrows[row]])
            add_details(builder, rules[row], self._details[arrows[row]], where)
        if guarded := [name for name in symbol.names if re.search(r".\[.*\]$", name)]:
            builder.note(
                f"Guards are read as part of the name in {counted(len(guarded), 'input')}, "
                f"such as {guarded[0]!r}. A model with data is written as YAML."
            )


def _steps_of(labels: list[str]) -> list[list[Step]]:
    # Entity codes are set aside while a label is split, so that an escaped '/' stays text.
    texts = [re.sub(r"(?i)<br\s*/?>|\\n", "\n", _ENTITY.sub("\0\\1\0", each)) for each in labels]
    reader = LabelReader(texts)
    return [
        [Step(_restored(name), output and _restored(output)) for name, output in reader.steps(text)]
        for text in texts
    ]


def _restored(text: str) -> str:
    return _decoded(_HIDDEN.sub(r"#\1;", text)) if "\0" in text else text


def _decoded(text: str) -> str:
    """Text with Mermaid's entity codes, such as `#47;` and `#quot;`, as their characters."""

    def character(entity: re.Match[str]) -> str:
        if entity[1].isascii() and entity[1].isdigit():
            code = int(entity[1])
            return chr(code) if 0 < code < 0x110000 and not 0xD800 <= code < 0xE000 else entity[0]
        from html.entities import html5

        return html5.get(f"{entity[1]};", entity[0])

    return _ENTITY.sub(character, text)
