"""The syntax of a Mermaid state diagram."""

import re
from pathlib import Path

from statewalk.formats.machines.charts.diagram import Caption, DiagramParser, Special, StateDiagram
from statewalk.formats.machines.labels import listed_names
from statewalk.formats.machines.mermaid.exports import (
    is_from_python_statemachine,
    read_as_python_statemachine,
    read_as_transitions,
)
from statewalk.formats.machines.mermaid.labels import decoded
from statewalk.formats.machines.mermaid.markdown import HEADER
from statewalk.formats.machines.transition_columns import DETAILS
from statewalk.model.errors import did_you_mean

EXTRA = "%% statewalk"
"""Starts a comment that holds what Mermaid has no syntax for: `%% statewalk tags: a, b`."""

_OWN_HEAD = re.compile(r'---\ntitle: "[^"\n]*"\n---\nstateDiagram-v2\n    \S')
_STATE = r"(\[\*\]|(?:[^\s:;{}-]|-(?!->))++)(?::::[\w-]+)?"
_NAMED = rf'(?:"([^"]*)"\s+as\s+)?{_STATE}'
_ARROW = re.compile(rf"{_STATE}\s*-->\s*{_STATE}\s*(?::(.*))?")
_DECLARATION = re.compile(rf'(?i)(?:state\s+(?:"([^"]*)"\s+as\s+)?)?{_STATE}\s*(?::(.*))?')
_OPENING = re.compile(rf"(?i)state\s+{_NAMED}\s*\{{\s*(.*)")
_PSEUDOSTATE = re.compile(r"(?i)state\s+([^\s<\[]+)\s*(?:<<|\[\[)(\w+)(?:>>|]])")
_SPECIAL: dict[str, Special] = {"choice": "choice", "fork": "fork", "join": "join"}
_SKIPPED = re.compile(
    r"(?i)(?:direction|classDef|class|style|click|hide|scale|title|note)\s+[^\s:]"
    r"|acc(?:Title|Descr)\s*[:{]|#"
)
_BLOCKS = (
    (re.compile(r"(?i)note\s+(?:left|right)\s+of\s+[^:]*"), "end note"),
    (re.compile(r"(?i)accDescr\s*\{[^}]*"), "}"),
)
# In a quoted name, or joined to a word of a label, `%%` is text.
_COMMENT = re.compile(r'("[^"]*"|:[^"]*?[^\s;]%%+)|%%(?! statewalk ).*')
_SEMICOLON = re.compile(r'"[^"]*"|[#&]\w{1,32};|(;)')


def parse_diagram(text: str, first_line: int, file: str) -> StateDiagram:
    header = HEADER.search(text)
    assert header
    title = re.search(r"""(?m)^title:[ \t]*["']?(.+?)["']?[ \t]*$""", text[: header.start()])
    body = re.sub(r"\n[ \t]*\{(?=[ \t]*\n)", " {\n", text[header.end() :])
    first_line += text.count("\n", 0, header.end())
    exported = is_from_python_statemachine(body)
    blank = StateDiagram(file, decoded(title[1]) if title else Path(file).stem)
    blank.exact, blank.eventless = bool(_OWN_HEAD.match(text)), exported
    diagram = _Parser.parsed(body, first_line, blank)
    if exported:
        read_as_python_statemachine(diagram)
    elif "classDef s_default" in body:
        read_as_transitions(diagram)
    labels = diagram.start_labels.items()
    diagram.start_labels = {holder: Caption(decoded(text), line) for holder, (text, line) in labels}
    return diagram


class _Parser(DiagramParser):
    def _line(self, content: str, line: int) -> None:
        if "%%" in content:
            content = _COMMENT.sub(r"\1", content)
        for statement in self._statements(content) if ";" in content else [content]:
            self._statement(statement.strip(), line)

    def _statements(self, content: str) -> list[str]:
        """A `;` ends a statement. What follows it stays in a label if it can be nothing else."""
        if content.lstrip().startswith((EXTRA, "#")):
            return [content]
        marks = [mark.start() for mark in _SEMICOLON.finditer(content) if mark[1]]
        ends = zip([-1, *marks], [*marks, len(content)], strict=True)
        statements: list[list[str]] = []
        for piece in (content[start + 1 : end] for start, end in ends):
            text = piece.strip()
            starts = (
                _ARROW.fullmatch(text) or _SKIPPED.match(text) or text.startswith(("state ", "}"))
            )
            if statements and text and ":" in statements[-1][0] and not starts:
                statements[-1].append(piece)
            else:
                statements.append([piece])
        return list(map(";".join, statements))

    def _statement(self, content: str, line: int) -> None:
        if arrow := _ARROW.fullmatch(content):
            self._arrow(*arrow.groups(), line=line)
        elif content and not self._passed_over(content, line):
            self._other(content, line)

    def _passed_over(self, content: str, line: int) -> bool:
        for opening, closing in _BLOCKS:
            if opening.fullmatch(content):
                endings = (
                    text.partition("%%")[0].rstrip("; \t").lower() for _, text in self._lines
                )
                if not any(text.endswith(closing) for text in endings):
                    raise self.diagram.error(line, f"{closing!r} never follows")
                return True
        if about := re.fullmatch(r"(?i)accDescr\s*:(.*)", content):
            self.diagram.descriptions.append((None, decoded(about[1].strip())))
        return bool(_SKIPPED.match(content))

    def _other(self, content: str, line: int) -> None:
        if content.startswith(f"{EXTRA} "):
            key, _, value = content.removeprefix(EXTRA).partition(":")
            self._extra(key.strip(), decoded(value.strip()), line)
        elif content == "}" and self._leave():
            pass
        elif opening := _OPENING.fullmatch(content):
            self._block(*opening.groups(), line=line)
        elif pseudostate := _PSEUDOSTATE.fullmatch(content):
            self._pseudostate(*pseudostate.groups(), line=line)
        elif re.fullmatch("--+", content):
            self._divide()
        elif declaration := _DECLARATION.fullmatch(content):
            self._declare(*declaration.groups(), line=line)
        elif re.fullmatch(rf"{_STATE}\s*-->", content):
            raise self.diagram.error(line, f"the arrow {content[:60]!r} leads to no state")
        else:
            raise self.diagram.error(
                line,
                f"not a line of a Mermaid state diagram: {content[:60]!r}",
                "Write 'from --> to : input / output', with no space in a state's name.",
            )

    def _block(self, name: str | None, state: str, rest: str, *, line: int) -> None:
        self._declare(name, state, None, line=line)
        self._enter(state, line)
        self._statement(rest.removesuffix("}").strip(), line)
        if rest.endswith("}"):
            self._other("}", line)

    def _pseudostate(self, state: str, kind: str, *, line: int) -> None:
        if kind.lower() not in _SPECIAL:
            hint = "Mermaid's special states are <<choice>>, <<fork>> and <<join>>."
            raise self.diagram.error(line, f"{state!r} is a <<{kind}>>, which is not read", hint)
        self.diagram.special[state] = _SPECIAL[kind.lower()], line
        self._mention(state, line, as_target=True)

    def _declare(self, name: str | None, state: str, description: str | None, *, line: int) -> None:
        diagram, text = self.diagram, (description or "").strip()
        diagram.declared.setdefault(state, line)
        self._mention(state, line)
        if name:
            diagram.names[state] = decoded(name)
        # statewalk 0.1 wrote a state's output as `entry / output`, after the state's name.
        if diagram.exact and state in diagram.names:
            text = text.removeprefix("entry ") if text.startswith("entry / ") else text
        if output := re.fullmatch(r"/\s*(\S.*)", text):
            diagram.outputs[state] = decoded(output[1])
        elif diagram.exact and "/" not in text:
            diagram.descriptions.append((state, decoded(text)))
        else:
            self._describe(state, decoded(text), line, internal=diagram.eventless)

    def _extra(self, key: str, value: str, line: int) -> None:
        diagram = self.diagram
        if key == "inputs":
            diagram.inputs = listed_names(value)
        elif key in DETAILS:
            diagram.details.setdefault(len(diagram.labels), {})[key] = value
        else:
            hint = did_you_mean(key, ["inputs", *DETAILS])
            raise diagram.error(line, f"unknown key {key!r} after {EXTRA}", hint)
