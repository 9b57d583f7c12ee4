"""A state diagram as it is drawn, and the part of its syntax that Mermaid and PlantUML share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from statewalk.formats.machines.charts.builder import MAX_DEPTH
from statewalk.formats.machines.labels import Label, LabelReader, only_output
from statewalk.model.errors import LimitError, Location, ModelError

ENDS = "[*]"
START = "[start]"

Special: TypeAlias = Literal["choice", "fork", "join", "history", "deep history"]

_HISTORY = re.compile(r"(.*)\[H(\*?)]")
_ACTION = re.compile(r"(?i)(?:on\s*)?(entry|enter|exit|do)\s*/\s*(\S.*)")
_INTERNAL = re.compile(r"\w[\w ]*?(?:\s*\[.*])?\s/\s\S.*")


class Mention(NamedTuple):
    """A state's name inside a composite state."""

    inside: tuple[str, ...]
    """The blocks that are open there, from the outermost."""
    as_target: bool
    line: int


class Caption(NamedTuple):
    text: str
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
    internal: set[int] = field(default_factory=set)
    """The arrows that do not leave their state."""
    details: dict[int, dict[str, str]] = field(default_factory=dict)
    starts: dict[str | None, tuple[str, int]] = field(default_factory=dict)
    """The initial state of each composite state, and under None that of the diagram."""
    start_labels: dict[str | None, Caption] = field(default_factory=dict)
    final: dict[str, int] = field(default_factory=dict)
    declared: dict[str, int] = field(default_factory=dict)
    special: dict[str, tuple[Special, int]] = field(default_factory=dict)
    regions: dict[str | None, list[str]] = field(default_factory=dict)
    mentions: dict[str, list[Mention]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    actions: list[tuple[str, Literal["entry", "exit"], Caption]] = field(default_factory=list)
    descriptions: list[tuple[str | None, str]] = field(default_factory=list)
    """Each with its state, or None for the diagram's own."""
    inputs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unlabelled: list[int] = field(default_factory=list)
    """The lines of the arrows that were named after their targets."""
    exact: bool = False
    """statewalk wrote it, so every label is just an input and an output."""
    timed: bool = False
    """`after 5s` is a timer even where the diagram would otherwise be a plain machine."""
    eventless: bool = False
    """An arrow with no event is taken at once."""

    def error(self, line: int, message: str, hint: str = "") -> ModelError:
        return ModelError(message, where=Location(self.file, line), hint=hint)

    def steps_of(self, labels: Sequence[str]) -> list[list[Label]]:
        """A label with no input gives one step, whose input is empty."""
        reader = LabelReader(labels, generated=self.exact)
        steps = [
            [only_output(label)]
            if re.match(r"\s*(?:/\s[^/]*|/?)$", label)
            else reader.steps(label) or [only_output(label)]
            for label in labels
        ]
        self.notes += [re.sub(r"\\x00(\w+)\\x00", r"#\1;", note) for note in reader.notes()]
        return steps

    def name_of(self, state: str) -> str:
        return "end" if state.endswith(ENDS) else self.names.get(state, state)


def end_of(composite: str) -> str:
    """The state that `--> [*]` leads to inside a composite state."""
    return f"{composite}.{ENDS}"


class DiagramParser(ABC):
    """Each syntax reads its own statements, and builds the diagram with these methods."""

    @classmethod
    def parsed(cls, body: str, first_line: int, blank: StateDiagram) -> StateDiagram:
        """It takes a second pass if the first finds divided states, for their first regions."""
        parser = cls(deepcopy(blank), frozenset())
        parser._read(enumerate(body.split("\n"), first_line))
        if parser.divided:
            parser = cls(blank, frozenset(parser.divided))
            parser._read(enumerate(body.split("\n"), first_line))
        return parser.diagram

    def __init__(self, diagram: StateDiagram, divided: frozenset[str | None]) -> None:
        self.diagram, self._known_divided = diagram, divided
        self.divided: set[str | None] = set()
        self._open: list[str] = []
        self._blocks: list[str | None] = [None]
        self._next_region()

    @abstractmethod
    def _line(self, content: str, line: int) -> None:
        """It may take more of `_lines`."""

    def _read(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines = lines
        for line, content in lines:
            self._line(content, line)
        for state in filter(None, self._blocks[-1:]):
            line = self.diagram.declared[state]
            raise self.diagram.error(line, f"the '{{' of the state {state!r} is never closed")

    def _enter(self, state: str, line: int) -> None:
        self._open.append(state)
        self._blocks.append(state)
        if len(self._blocks) > MAX_DEPTH + 1:
            raise too_deep(Location(self.diagram.file, line))
        self._next_region()

    def _leave(self) -> bool:
        if (block := self._blocks[-1]) is not None:
            del self._open[-2 if block in self._known_divided else -1 :], self._blocks[-1]
        return block is not None

    def _divide(self) -> None:
        self.divided.add(block := self._blocks[-1])
        if block in self._known_divided:
            self._open.pop()
            self._next_region()
        else:
            self.diagram.starts.pop(block, None)

    def _next_region(self) -> None:
        if (block := self._blocks[-1]) in self._known_divided:
            regions = self.diagram.regions.setdefault(block, [])
            regions.append(f"{block or ''} region {len(regions) + 1}".strip())
            self._mention(regions[-1], self.diagram.declared.get(block or "", 0))
            self._open.append(regions[-1])

    def _arrow(self, source: str, target: str, label: str | None, *, line: int) -> None:
        diagram = self.diagram
        if "]" in source or "]" in target:
            source, target = self._with_history(source, line), self._with_history(target, line)
        if source == ENDS:
            self._start(target, label, line)
            return
        target = end_of(self._open[-1]) if target == ENDS and self._open else target
        self._mention(source, line)
        self._mention(target, line, as_target=True)
        if target == ENDS:  # if an input leads there, the end is a state like any other
            diagram.final[ENDS if label else source] = line
        if target != ENDS or label:
            diagram.ends += source, target
            diagram.labels.append(label or "")
            diagram.lines.append(line)

    def _with_history(self, state: str, line: int) -> str:
        """`[H]` and `State[H*]` by one name each."""
        if not (found := _HISTORY.fullmatch(state)) or not (found[1] or self._open):
            return state
        holder = found[1] or self._open[-1]
        state = f"{holder}[H{found[2]}]"
        self.diagram.special.setdefault(state, ("deep history" if found[2] else "history", line))
        self.diagram.mentions[state] = [Mention((holder,), False, line)]
        return state

    def _start(self, state: str, label: str | None, line: int) -> None:
        diagram, composite = self.diagram, self._open[-1] if self._open else None
        first, first_line = diagram.starts.setdefault(composite, (state, line))
        if first != state and composite:
            message = f"a second arrow from [*] leads to {state!r}"
            hint = "A composite state has one start. Divide regions that run together with '--'."
            raise diagram.error(line, message, hint)
        if first != state:
            if first != START:
                text = diagram.start_labels.pop(None, Caption("", line)).text
                self._arrow(START, first, text, line=first_line)
                diagram.starts[None] = START, first_line
                diagram.notes.append(
                    f"Several arrows leave [*], so the model starts in a state {START!r}, and they "
                    "are its transitions."
                )
            self._arrow(START, state, label, line=line)
            return
        self._mention(state, line)
        if label and label.strip():
            diagram.start_labels[composite] = Caption(label.strip(), line)

    def _mention(self, state: str, line: int, *, as_target: bool = False) -> None:
        if self._open and state not in self._open and not state.endswith(("[H]", "[H*]")):
            mention = Mention(tuple(self._open), as_target, line)
            self.diagram.mentions.setdefault(state, []).append(mention)

    def _describe(self, state: str, text: str, line: int, *, internal: bool) -> None:
        """With `internal`, `event / action` is a transition that stays in the state."""
        diagram = self.diagram
        if action := _ACTION.fullmatch(text):
            when: Literal["entry", "exit"] = "exit" if action[1].lower() == "exit" else "entry"
            diagram.actions.append((state, when, Caption(action[2], line)))
        elif internal and _INTERNAL.fullmatch(text):
            diagram.internal.add(len(diagram.labels))
            self._arrow(state, state, text, line=line)
            return
        elif " / " in text:
            diagram.notes.append(
                f"{text!r} on line {line} is read as a description of {state!r}, and left out. "
                "If it is a transition, draw it as an arrow."
            )
        diagram.descriptions.append((state, text))


def too_deep(where: Location) -> LimitError:
    message = f"composite states are nested past the limit of {MAX_DEPTH} levels"
    return LimitError(message, where=where)
