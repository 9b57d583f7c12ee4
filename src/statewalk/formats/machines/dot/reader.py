"""Reads a Mealy or Moore machine from a DOT graph."""

import re
from pathlib import Path

import numpy as np

from statewalk.formats.machines.dot.graph import Attributes, Graph, parse_dot
from statewalk.formats.machines.dot.labels import edge_label, edge_steps, moore_label, plain_text
from statewalk.formats.machines.labels import Label, LabelReader, names_in, step_columns
from statewalk.formats.machines.transition_columns import DETAILS, add_details
from statewalk.model.arrays import Flags, Ints
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.errors import Location, ModelError
from statewalk.model.outputs import QUIET

START_PREFIX = "__start"
NUMBERED = re.compile(r"[A-Za-z_]{0,5}\d+")
"""A node name that a tool made up, such as `n12`, for which a label is the better name."""

_MARKER_SHAPES = frozenset({"none", "point", "plain", "plaintext", "note"})
_NOT_READ = frozenset({"guard", "when", "condition", "cond", "do", "action", "event", "trigger"})


def read_dot_model(text: str, file: str) -> ModelBuilder:
    return _Reader(parse_dot(text, file), file).read()


class _Reader:
    def __init__(self, graph: Graph, file: str) -> None:
        self._graph, self._file = graph, file
        self._tail, self._head, self._kind, self._lines = graph.edges()
        labels = LabelReader(map(edge_label, graph.edge_attributes))
        self._steps = [edge_steps(attributes, labels) for attributes in graph.edge_attributes]
        self._step_counts = np.array(list(map(len, self._steps)), np.int32)
        self._moore = not any(step.output for steps in self._steps for step in steps)
        self._names = self._state_names()
        self._initial: int | None = None
        unnamed = graph.name.lower() in ("", "g")
        name = graph.attributes.get("model") or (Path(file).stem if unnamed else graph.name)
        self._builder = ModelBuilder(plain_text(name), file=file)

    def read(self) -> ModelBuilder:
        attributes, node_count = self._graph.node_attributes, len(self._names)
        starts = np.array([name.startswith(START_PREFIX) for name in self._graph.nodes], np.bool_)
        labelled = (self._step_counts > 0)[self._kind] & ~starts[self._tail]
        is_state = np.zeros(node_count, np.bool_)
        is_state[self._tail[labelled]] = is_state[self._head[labelled]] = True
        alone = ~(is_state | starts)
        alone[self._tail] = alone[self._head] = False
        for node in np.flatnonzero(alone).tolist():
            is_state[node] = not _looks_like_marker(attributes[node])
        self._builder.describe(plain_text(self._graph.attributes.get("description", "")))
        self._refuse_lost_attributes()
        self._read_markers(np.flatnonzero(~labelled), is_state, starts)
        self._read_states(np.flatnonzero(is_state).astype(np.int32))
        for name in names_in(plain_text(self._graph.attributes.get("inputs", ""))):
            self._builder.input(name)
        self._read_transitions(np.flatnonzero(labelled).astype(np.int32))
        return self._builder

    def _refuse_lost_attributes(self) -> None:
        for kind, attributes in enumerate(self._graph.edge_attributes):
            if lost := _lost_attribute(attributes, self._steps[kind]):
                for line in self._lines[self._kind == kind][:1].tolist():
                    raise ModelError(lost[0], where=Location(self._file, line), hint=lost[1])

    def _state_names(self) -> list[str]:
        """Node names, with made-up ones replaced by their labels if all stay distinct."""
        plain = list(map(plain_text, self._graph.nodes))
        names = plain.copy()
        for node, attributes in enumerate(self._graph.node_attributes):
            label = attributes.get("label", "")
            if "state" in attributes:
                names[node] = plain[node] = plain_text(attributes["state"])
            elif label and label != plain[node] and NUMBERED.fullmatch(plain[node]):
                parts = moore_label(attributes) if self._moore else None
                label = " ".join((parts[0] if parts else plain_text(label)).split())
                if label and label != "\\N" and not NUMBERED.fullmatch(label):
                    names[node] = label
        return names if names == plain or len(set(names)) == len(names) else plain

    def _read_markers(self, edges: np.ndarray, is_state: Flags, starts: Flags) -> None:
        """Edges without a label mark the initial state or a final one, or only guide layout."""
        attributes = self._graph.node_attributes
        for edge in edges.tolist():
            tail, head, line = int(self._tail[edge]), int(self._head[edge]), int(self._lines[edge])
            if not starts[tail] and _invisible(self._graph.edge_attributes[self._kind[edge]]):
                continue
            if is_state[tail] and not is_state[head] and _looks_like_marker(attributes[head]):
                self._builder.final(self._names[tail], line=line)
            elif is_state[tail] or not (starts[tail] or is_state[head]):
                raise ModelError(
                    f"the edge from {self._names[tail]!r} to {self._names[head]!r} has no input",
                    where=Location(self._file, line),
                    hint='Give it [label="input / output"].',
                )
            else:
                self._start_at(head, line)
                is_state[head] |= len(self._graph.node_attributes[head]) > 0

    def _start_at(self, node: int, line: int) -> None:
        if self._initial is not None and self._initial != node:
            raise ModelError(
                f"both {self._names[self._initial]!r} and {self._names[node]!r} are marked as the "
                "initial state, by an edge with no label or by initial=true",
                where=Location(self._file, line),
                hint='Keep one such mark, and give any other edge a [label="input / output"].',
            )
        self._initial = node
        self._builder.initial(self._names[node], line=line)

    def _read_states(self, nodes: Ints) -> None:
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
            if output := attributes.get("output"):
                self._builder.state(name, output=plain_text(output))
            elif self._moore and "state" not in attributes and (parts := moore_label(attributes)):
                self._builder.state(name, output=parts[1] or QUIET)

    def _read_transitions(self, edges: Ints) -> None:
        """One transition for each step on each edge."""
        rows, symbol, output = step_columns(self._steps, self._kind[edges], Location(self._file))
        edges = edges[rows]
        source, target = (Column(self._names, end[edges]) for end in (self._tail, self._head))
        rules = self._builder.columns(source, symbol, target, output, self._lines[edges])
        detailed = np.array(
            [not each.keys().isdisjoint(DETAILS) for each in self._graph.edge_attributes]
        )
        for row in np.flatnonzero(detailed[self._kind[edges]]).tolist():
            self._read_details(rules[row], int(edges[row]))

    def _read_details(self, rule: int, edge: int) -> None:
        kind, where = self._kind[edge], Location(self._file, int(self._lines[edge]))
        cells = {key: plain_text(self._graph.edge_attributes[kind].get(key, "")) for key in DETAILS}
        if cells["id"] and self._step_counts[kind] > 1:
            cells["id"] += f"#{rule}"
        add_details(self._builder, rule, cells, where)


def _lost_attribute(attributes: Attributes, steps: list[Label]) -> tuple[str, str] | None:
    """An edge's attribute that bears on behaviour but is not read, and what to write instead."""
    if not steps:
        return None
    for key in (key for key in attributes if key in _NOT_READ and attributes[key]):
        hint = "Put the input and output in the label. Write a model with data as YAML or a table."
        return f"an edge's attribute {key!r} is not read", hint
    if attributes.get("dir") in ("back", "both"):
        hint = "Write each transition as an edge of its own, from its source to its target."
        return f"dir={attributes['dir']} draws an arrow against the edge's direction", hint
    if (output := attributes.get("output")) and steps[0].output != plain_text(output):
        return "the edge's label and its attribute 'output' disagree", "Keep one of them."
    return None


def _invisible(attributes: Attributes) -> bool:
    return "invis" in attributes.get("style", "")


def _looks_like_marker(attributes: Attributes) -> bool:
    shape = attributes.get("shape")
    return shape in _MARKER_SHAPES or attributes.get("label") == "" or _invisible(attributes)
