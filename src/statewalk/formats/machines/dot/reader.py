"""Reads a Mealy or Moore machine from a DOT graph."""

import re
from pathlib import Path

import numpy as np

from statewalk.formats.machines.dot.drawing import Drawing
from statewalk.formats.machines.dot.graph import Attributes, Graph, parse_dot
from statewalk.formats.machines.dot.labels import (
    edge_steps,
    label_reader,
    moore_label,
    moore_outputs,
    plain_text,
)
from statewalk.formats.machines.labels import (
    Label,
    listed_names,
    named_after_targets,
    step_columns,
    unlabelled_note,
)
from statewalk.formats.machines.transition_columns import DETAILS, add_details
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location, ModelError

NUMBERED = re.compile(r"[A-Za-z_]{0,5}\d+")
"""A node name that a tool made up, such as `n12`, for which a label is the better name."""

_CODE = re.compile(r"\w\(\)|\w ?:=|\w(?:\+\+|--)(?!\S)")
_NOT_READ = frozenset({"guard", "when", "condition", "cond", "do", "action", "event", "trigger"})


def read_dot_model(text: str, file: str) -> ModelBuilder:
    return model_of_graph(parse_dot(text, file), file)


def model_of_graph(graph: Graph, file: str) -> ModelBuilder:
    return _Reader(graph, file).read()


class _Reader:
    def __init__(self, graph: Graph, file: str) -> None:
        self._graph, self._file = graph, file
        self._drawing = drawing = Drawing(graph, file)
        used = np.flatnonzero(np.bincount(drawing.arrows.kind)).tolist()
        edges = {kind: graph.edge_attributes[kind] for kind in used}
        self._labels = label_reader(edges.values(), generated=drawing.generated)
        self._steps: list[list[Label]] = [[]] * len(graph.edge_attributes)
        for kind, attributes in edges.items():
            self._steps[kind] = edge_steps(attributes, self._labels)
        self._code = {} if drawing.generated else self._without_code()
        self._has_outputs = any(step.output for steps in self._steps for step in steps)
        self._outputs = {} if self._has_outputs else self._moore_outputs()
        self._names = self._state_names()
        self._initial: int | None = None
        unnamed = graph.name.lower() in ("", "g")
        name = graph.attributes.get("model") or (Path(file).stem if unnamed else graph.name)
        self._builder = ModelBuilder(plain_text(name), file=file)

    def read(self) -> ModelBuilder:
        self._builder.describe(plain_text(self._graph.attributes.get("description", "")))
        self._refuse_lost_attributes()
        for node, line in self._drawing.starts:
            self._start_at(node, line)
        for node, line in self._drawing.ends:
            self._builder.final(self._names[node], line=line)
        self._read_states()
        for name in listed_names(plain_text(self._graph.attributes.get("inputs", ""))):
            self._builder.input(name)
        for note in (*self._drawing.notes, *self._labels.notes()):
            self._builder.note(note)
        if self._code:
            self._builder.note(
                f"Code after a '/', such as {next(iter(self._code))!r}, is not expected as an "
                'output. To expect it, give the edge output="…".'
            )
        self._read_transitions()
        return self._builder

    def _without_code(self) -> dict[str, None]:
        """Take from the labels' outputs those that are calls or assignments, and return them."""
        code: dict[str, None] = {}
        for kind, steps in enumerate(self._steps):
            for index, (name, output) in enumerate(steps):
                exact = "output" in self._graph.edge_attributes[kind]
                if output and not exact and _CODE.search(output):
                    steps[index], code[output] = Label(name, None), None
        return code

    def _refuse_lost_attributes(self) -> None:
        arrows = self._drawing.arrows
        for kind, attributes in enumerate(self._graph.edge_attributes):
            if lost := _lost_attribute(attributes, self._steps[kind]):
                line = int(arrows.line[arrows.kind == kind][0])
                raise ModelError(lost[0], where=Location(self._file, line), hint=lost[1])

    def _moore_outputs(self) -> dict[str, str]:
        nodes, attributes = list(self._graph.nodes), self._graph.node_attributes
        states = (node for node in self._drawing.states.tolist() if "state" not in attributes[node])
        labelled = {nodes[node]: attributes[node] for node in states}
        return moore_outputs(labelled, generated=self._drawing.generated)

    def _state_names(self) -> list[str]:
        """Node names, with made-up ones replaced by their labels if all stay distinct."""
        nodes, states = list(self._graph.nodes), self._drawing.states.tolist()
        plain = list(map(plain_text, nodes))
        names = plain.copy()
        for node in states:
            attributes = self._graph.node_attributes[node]
            label = attributes.get("label", "")
            if "state" in attributes:
                names[node] = plain[node] = plain_text(attributes["state"])
            elif label and label != plain[node] and NUMBERED.fullmatch(plain[node]):
                is_record = "record" in attributes.get("shape", "").lower()
                divided = nodes[node] in self._outputs or (is_record and not self._has_outputs)
                parts = moore_label(attributes) if divided else None
                label = " ".join((parts[0] if parts else plain_text(label)).split())
                if label and label != "\\N" and not NUMBERED.fullmatch(label):
                    names[node] = label
        return names if len({names[node] for node in states}) == len(states) else plain

    def _start_at(self, node: int, line: int) -> None:
        if self._initial is not None and self._initial != node:
            raise ModelError(
                f"both {self._names[self._initial]!r} and {self._names[node]!r} are marked as the "
                "initial state, by an arrow from a dot or by initial=true",
                where=Location(self._file, line),
                hint="Keep one such mark, and one machine to a file.",
            )
        self._initial = node
        self._builder.initial(self._names[node], line=line)

    def _read_states(self) -> None:
        nodes, ids = self._drawing.states, list(self._graph.nodes)
        lines = np.array(self._graph.node_lines, np.int32)[nodes]
        self._builder.state_column(Column(self._names, nodes), lines)
        for node in nodes.tolist():
            attributes, name = self._graph.node_attributes[node], self._names[node]
            if attributes.get("shape") == "doublecircle" or attributes.get("peripheries") == "2":
                self._builder.final(name)
            if attributes.get("initial", "").lower() == "true":
                self._start_at(node, self._graph.node_lines[node])
            if description := attributes.get("description"):
                self._builder.describe(plain_text(description), state=name)
            if output := plain_text(attributes.get("output", "")) or self._outputs.get(ids[node]):
                self._builder.state(name, output=output)

    def _read_transitions(self) -> None:
        """One transition for each step on each arrow."""
        arrows = self._drawing.arrows
        steps, codes, bare = named_after_targets(
            self._steps, arrows.kind, lambda arrow: self._names[arrows.head[arrow]]
        )
        for note in unlabelled_note(arrows.line[bare].tolist()):
            self._builder.note(note)
        rows, symbol, output = step_columns(steps, codes, Location(self._file))
        if (shared := self._drawing.shared[rows]).any():
            cells = arrows.tail[rows].astype(np.int64) * len(symbol.names) + symbol.codes
            kept = np.flatnonzero(~(shared & np.isin(cells, cells[~shared])))
            rows, symbol, output = rows[kept], symbol.take(kept), output.take(kept)
        tail, head, kind, lines = arrows.take(rows)
        source, target = Column(self._names, tail), Column(self._names, head)
        rules = self._builder.columns(source, symbol, target, output, lines)
        attributes, copies = self._graph.edge_attributes, np.bincount(kind)
        detailed = np.array([not each.keys().isdisjoint(DETAILS) for each in attributes], np.bool_)
        for row in np.flatnonzero(detailed[kind]).tolist():
            details = {key: plain_text(attributes[kind[row]].get(key, "")) for key in DETAILS}
            if details["id"] and copies[kind[row]] > 1:
                details["id"] += f"#{rules[row]}"
            add_details(self._builder, rules[row], details, Location(self._file, int(lines[row])))


def _lost_attribute(attributes: Attributes, steps: list[Label]) -> tuple[str, str] | None:
    """An edge's attribute that bears on behaviour but is not read, and what to write instead."""
    if not steps:
        return None
    for key in (key for key in attributes if key in _NOT_READ and attributes[key]):
        hint = "Put the input and output in the label. Write a model with data as YAML or a table."
        return f"an edge's attribute {key!r} is not read", hint
    if (output := attributes.get("output")) and steps[0].output != plain_text(output):
        return "the edge's label and its attribute 'output' disagree", "Keep one of them."
    return None
