"""Reads a PlantUML state diagram as a model."""

import re
from pathlib import Path

from statewalk.formats.machines.charts.builder import ChartBuilder
from statewalk.formats.machines.charts.choosing import Place, chosen
from statewalk.formats.machines.charts.diagram import ENDS, DiagramParser, Special, StateDiagram
from statewalk.formats.machines.charts.drawn_model import model_of
from statewalk.formats.machines.labels import Label
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import FileError, Location

_DIAGRAM = re.compile(r"(?ims)^[ \t]*@start(\w+)([^\n]*)\n(.*?)(?:^[ \t]*@end\w+|\Z)")
_STATE = r'(\[\*]|"[^"]+"|==+[^=]+==+|(?:[\w.]*\[H\*?])|[\w.]++)'
_DECORATION = r"(?:\s*(?:<<[^<>]*>>|\[\[[^]]*]]|#+(?:\[\w+])?[\w/|\\-]+(?:[.:;][\w#/|-]+)*+))*+"
_SHAFT = r"-++(?:\[([^]]*)])?(?:(?:left|right|up|down|le?|ri?|u|do?)(?=[-\[]))?(?:\[([^]]*)])?-*+"
_ARROW = re.compile(
    rf"(?i){_STATE}{_DECORATION}\s*(<?)x?{_SHAFT}(>?)(?:o\s)?\s*{_STATE}{_DECORATION}\s*(?::(.*))?"
)
_NAME = r'("[^"]*"|[\w.]++)'
_DECLARATION = re.compile(
    rf"(?i)(?:state|class)\s+{_NAME}(?:\s+as\s+{_NAME})?({_DECORATION})\s*(?:(\{{|begin$)\s*(.*)|:(.*))?"
)
_DESCRIPTION = re.compile(rf"{_STATE}\s*:(.*)")
_STEREOTYPES: dict[str, Special] = {
    **dict.fromkeys(("choice", "entrypoint", "exitpoint", "inputpin", "outputpin"), "choice"),
    "fork": "fork",
    "join": "join",
    "history": "history",
    "history*": "deep history",
}
_BLOCKS = (
    (re.compile(r'(?i)[hr]?note\b(?:[^:"]|#\w+:)*'), r"end\s*[hr]?note"),
    (re.compile(r"(?i)legend\b(?:\s+(?:top|bottom|left|right|center))*"), r"end\s*legend"),
    (
        re.compile(r"(?i)(?:(?:left|right|center)\s+)?(?:title|header|footer)"),
        r"end\s*(?:title|header|footer)",
    ),
    (re.compile(r"(?i)<style>"), r".*</style>"),
    (re.compile(r"(?i)skinparam\b[^}]*\{"), r"\}"),
)
_SKIPPED = re.compile(
    r"(?i)'|(?:[hr]?note|skinparam|skin|hide|show|scale|title|caption|header|footer|legend|center"
    r"|mainframe|set|url|left to right|top to bottom|!theme|!pragma|allow_?mixing)"
    r"(?:$|\s+(?!<-)[^\s:-])"
)
_OTHER_KINDS = {
    "an activity diagram": r"\(\*\w*\)|start$|stop$|:.*;$|if\s.*then|partition\s",
    "a sequence diagram": r"(?:participant|activate|autonumber|alt|loop)\b(?!\s*[-:])",
    "a component or deployment diagram": r"(?:component|node|storage|rectangle|package|cloud"
    r"|database|artifact|folder|queue)\s+[^\s:-]",
    "a class diagram": r"(?:interface|abstract|enum|entity)\s+[^\s:-]|.*(?:<\|-|-\|>|\*--|--\*)",
    "a use case or sequence diagram": r"(?:actor|usecase)\s+[^\s:-]",
}
_MARKUP = re.compile(r"(?i)</?(?:[bius]|color|size|font|back)\b[^<>]*>|\*\*|\"\"")
_LONGEST_MACRO = 200
_COMPARISON = re.compile(r"[\w.]+\s*(?:[<>]=?|[=!]=)\s*[\w.]+")


def read_plantuml_model(text: str, file: str, which: str = "") -> ModelBuilder | ChartBuilder:
    """`which` is the name or the number of one diagram among several."""
    found = _chosen(text, file, which)
    body = re.sub(r"(?s)/'.*?(?:'/|\Z)", lambda comment: "\n" * comment[0].count("\n"), found[3])
    first_line = text.count("\n", 0, found.start(3)) + 1
    diagram = _Parser.parsed(body, first_line, StateDiagram(file, Path(file).stem, timed=True))
    if not diagram.starts and not re.search(r"(?im)^\s*(?:state\s|!define.*class$)|\[\*]", body):
        raise FileError(
            "with no [*] and no `state`, PlantUML draws this as a sequence or class diagram",
            where=Location(file),
            hint="If it is a state diagram, add '[*] --> STATE'.",
        )
    labels, codes = Column.of(diagram.labels)
    steps = diagram.steps_of(labels)
    return model_of(diagram, [list(map(_with_guard, each)) for each in steps], codes)


def _with_guard(step: Label) -> Label:
    """A comparison is no output, even after a `/`."""
    is_guard = step.output and _COMPARISON.fullmatch(step.output)
    return Label(f"{step.input} [{step.output}]".strip(), None) if is_guard else step


def _chosen(text: str, file: str, which: str) -> re.Match[str]:
    diagrams = list(_DIAGRAM.finditer(text))
    if not diagrams:
        hint = "It starts with a line '@startuml'."
        raise FileError(
            "there is no PlantUML diagram in this file", where=Location(file), hint=hint
        )
    places = [
        Place(each[2].strip(' \t"'), text.count("\n", 0, each.start()) + 1) for each in diagrams
    ]
    found = diagrams[number := chosen(places, file, which)]
    if found[1].lower() != "uml":
        message = f"this is a PlantUML {found[1]} diagram, and not a state diagram"
        raise FileError(message, where=Location(file, places[number].line))
    return found


def _plain(text: str) -> str:
    """Text on one line, without its formatting."""
    return " ".join(_MARKUP.sub("", re.sub(r"\\[nlrt]", " ", text)).split())


class _Parser(DiagramParser):
    def __init__(self, diagram: StateDiagram, divided: frozenset[str | None]) -> None:
        self._seen: set[str] = set()
        self._notes: set[str] = set()
        self._macros: dict[str, str] = {}
        self._ends: dict[str, str] = {}
        super().__init__(diagram, divided)

    def _line(self, content: str, line: int) -> None:
        while content.endswith("\\") and (following := next(self._lines, None)):
            content = content[:-1] + following[1]
        if self._macros:
            content = re.sub(r"\$?\w+", lambda x: self._macros.get(x[0], x[0]), content)
        self._statement(content.strip(), line)

    def _statement(self, content: str, line: int) -> None:
        if not content or (content.lower() in ("}", "end state") and self._leave()):
            return
        if (arrow := _ARROW.fullmatch(content)) and not _SKIPPED.match(content):
            self._drawn_arrow(arrow, line)
        elif self._passed_over(content, line):
            pass
        elif re.fullmatch(r"--+|\|\|+", content):
            self._divide()
        elif declaration := _DECLARATION.fullmatch(content):
            self._declare(*declaration.groups(), line=line)
        elif description := _DESCRIPTION.fullmatch(content):
            self.diagram.declared.setdefault(state := self._state(description[1], line), line)
            self._mention(state, line)
            self._describe(state, _plain(description[2]), line, internal=True)
        elif not self._notes.intersection(re.split(r"\s*[-.]+>?\s*", content)):
            raise self._unknown(content, line)

    def _passed_over(self, content: str, line: int) -> bool:
        if floating := re.match(r"(?i)note\b.*\bas\s+(\w+)[^\"]*$", content):
            self._notes.add(floating[1])
        for opening, closing in _BLOCKS:
            if opening.fullmatch(content):
                if not any(re.fullmatch(closing, text.strip().lower()) for _, text in self._lines):
                    raise self.diagram.error(line, f"nothing ends this {content.split()[0]}")
                return True
        if macro := re.fullmatch(r'!define\s+(\w+)\s+(.*)|!(\$\w+)\s*=\s*"?([^"]*)"?', content):
            self._macros[macro[1] or macro[3]] = (macro[2] or macro[4] or "")[:_LONGEST_MACRO]
        elif content.startswith("!include"):
            self.diagram.notes.append(f"The file that line {line} includes is not read.")
        return bool(macro or content.startswith("!include") or _SKIPPED.match(content))

    def _drawn_arrow(self, arrow: re.Match[str], line: int) -> None:
        left, back, style, more_style, forward, right, label = arrow.groups()
        if "hidden" in f"{style}{more_style}" or self._notes & {left, right}:
            return
        if bool(back) == bool(forward):
            raise self.diagram.error(line, "an arrow must have one head", "Draw one for each way.")
        source, target = (self._state(each, line) for each in (left, right)[:: -1 if back else 1])
        lines = filter(None, map(_plain, re.split(r"\\[nlr]", label or "")))
        self._arrow(source, target, (" " if source == ENDS else "\n").join(lines), line=line)

    def _state(self, written: str, line: int) -> str:
        if written.startswith("=="):
            raise self.diagram.error(line, "a bar is not read", "Declare a <<fork>> or a <<join>>.")
        return self._ends.get(state := _plain(written.strip('"')), state)

    def _mention(self, state: str, line: int, *, as_target: bool = False) -> None:
        """Unless it is declared, a state is where it is first named."""
        if state not in self._seen:
            self._seen.add(state)
            super()._mention(state, line)

    def _declare(
        self,
        first: str,
        second: str | None,
        decoration: str,
        opens: str | None,
        rest: str | None,
        text: str | None,
        *,
        line: int,
    ) -> None:
        diagram = self.diagram
        name, state = (
            (second, first) if second and second.startswith('"') else (first, second or first)
        )
        state, stereotypes = _plain(state.strip('"')), re.findall(r"<<(.*?)>>", decoration.lower())
        if {"start", "end"} & {*stereotypes}:
            self._ends[state] = ENDS
            return
        self._seen.add(state)
        if self._open and state not in self._open:
            diagram.mentions[state] = []
            super()._mention(state, line)
        for kind in filter(None, map(_STEREOTYPES.get, stereotypes)):
            diagram.special[state] = kind, line
        if state not in diagram.special:
            diagram.declared.setdefault(state, line)
        if second and (shown := _plain(name.strip('"'))):
            diagram.names[state] = shown
        if text:
            self._describe(state, _plain(text), line, internal=True)
        if opens:
            diagram.declared.setdefault(state, line)
            self._enter(state, line)
            self._statement((rest or "").removesuffix("}").strip(), line)
            if rest and rest.endswith("}"):
                self._leave()

    def _unknown(self, content: str, line: int) -> FileError:
        where = Location(self.diagram.file, line)
        for kind, pattern in _OTHER_KINDS.items():
            if re.match(pattern, content, re.IGNORECASE):
                return FileError(
                    f"this is written as {kind} of PlantUML, and only state diagrams are read",
                    where=where,
                    hint="Write '[*] --> STATE', and 'FROM --> TO : input' for each transition.",
                )
        if content.startswith("!"):
            message = f"PlantUML's preprocessor is not run, so {content[:60]!r} cannot be read"
            return FileError(message, where=where, hint="Expand it with `plantuml -preproc`.")
        return FileError(f"not a line of a PlantUML state diagram: {content[:60]!r}", where=where)
