"""The grammar of Graphviz's DOT language: text in, nodes and edges with attributes out."""

from array import array
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from statewalk.formats.machines.dot.tokens import END, ID, Tokens
from statewalk.model.arrays import Ints
from statewalk.model.columns import BLANK, Numbering, first_uses, interleaved
from statewalk.model.errors import LimitError, Location, nested_too_deep

if TYPE_CHECKING:
    from statewalk.formats.machines.dot.lines import Run

MAX_DEPTH = 100
MAX_EDGES_BETWEEN_GROUPS = 1_000_000
BULK_ABOVE = 20_000
"""Characters from which reading plain lines in bulk repays its setting up."""

Attributes: TypeAlias = dict[str, str]


@dataclass
class Graph:
    """A digraph. Attribute mappings may be shared, so they are replaced and never changed."""

    name: str = ""
    attributes: Attributes = field(default_factory=dict)
    nodes: Numbering = field(default_factory=Numbering)
    node_attributes: list[Attributes] = field(default_factory=list)
    node_lines: list[int] = field(default_factory=list)
    edge_attributes: list[Attributes] = field(default_factory=list)
    subgraphs: dict[str, "Scope"] = field(default_factory=dict)
    """Those that have a name, at any depth."""
    edge_columns: tuple["array[int]", ...] = field(
        default_factory=lambda: tuple(array("i") for _ in range(4))
    )

    def add_edge(self, tail: int, head: int, line: int) -> None:
        """It has the attributes that are next added to `edge_attributes`."""
        row = tail, head, len(self.edge_attributes), line
        for column, value in zip(self.edge_columns, row, strict=True):
            column.append(value)

    def edges(self) -> tuple[Ints, ...]:
        """Tail, head, index into `edge_attributes` and line, for each edge."""
        return tuple(np.frombuffer(column, np.int32) for column in self.edge_columns)


@dataclass
class Scope:
    """A graph or subgraph: its own defaults, and the nodes named in it."""

    defaults: dict[str, Attributes] = field(default_factory=dict)
    members: dict[int, None] = field(default_factory=dict)
    subgraphs: dict[str, "Scope"] = field(default_factory=dict)


def parse_dot(text: str, file: str) -> Graph:
    return _Parser(text, file).parse()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._tokens = Tokens(text, file)
        self._graph = Graph()
        self._scopes = [Scope()]
        self._edges_between_groups = 0
        self._plain_lines = None
        if len(text) > BULK_ABOVE:
            from statewalk.formats.machines.dot.lines import PlainLines

            self._plain_lines = PlainLines(text)

    def parse(self) -> Graph:
        tokens = self._tokens
        tokens.accept("strict")
        if tokens.next.kind == "graph":
            raise tokens.error("the graph is undirected", "Write 'digraph', and '->' for edges.")
        tokens.expect("digraph", "A DOT model starts with 'digraph {'.")
        if tokens.next.kind == ID:
            self._graph.name = self._name()
        self._body()
        tokens.accept(";")
        tokens.expect(END, "Keep one graph to a file.")
        self._graph.attributes = self._defaults("graph")
        return self._graph

    def _body(self) -> None:
        tokens, previous_line = self._tokens, 0
        tokens.expect("{")
        while tokens.next.kind not in ("}", END):
            if self._plain_lines and tokens.next.line != previous_line:
                run = self._plain_lines.run_from(tokens.next.line)
                if run and tokens.at_line_start:
                    self._take_run(run)
            previous_line = tokens.next.line
            if not tokens.accept(";"):
                self._statement()
        tokens.expect("}")

    def _statement(self) -> None:
        tokens, line = self._tokens, self._tokens.next.line
        if keyword := tokens.accept("graph", "node", "edge"):
            if tokens.next.kind != "[":
                tokens.expect("[", f'As a name, write the keyword in quotes: "{keyword.text}".')
            self._set_defaults(keyword.kind, self._attributes())
            return
        name = self._name() if tokens.next.kind == ID else None
        if name is not None and tokens.accept("="):
            self._set_defaults("graph", {name: self._name()})
            return
        groups = [self._group(name, line)]
        while tokens.accept("->"):
            groups.append(self._group(None, tokens.next.line))
        if tokens.next.kind == "--":
            raise tokens.error("'--' is an undirected edge", "Write '->'.")
        attributes = self._attributes()
        if len(groups) > 1:
            self._add_edges(groups, self._defaults("edge") | attributes, line)
        elif name is not None:
            for node in groups[0]:
                self._graph.node_attributes[node] = self._graph.node_attributes[node] | attributes

    def _group(self, name: str | None, line: int) -> list[int]:
        """The nodes at one end of an edge: a subgraph, or a list that may start with `name`."""
        tokens = self._tokens
        if name is None and tokens.next.kind in ("subgraph", "{"):
            return self._subgraph()
        nodes = [self._node(self._name() if name is None else name, line)]
        while tokens.accept(","):
            nodes.append(self._node(self._name(), line))
        return nodes

    def _node(self, name: str, line: int) -> int:
        while self._tokens.accept(":"):  # a port only says where on the node to draw
            self._name()
        node = self._graph.nodes[name]
        if node == len(self._graph.node_lines):
            self._graph.node_lines.append(line)
            self._graph.node_attributes.append(self._defaults("node"))
        for scope in self._scopes[1:]:
            scope.members[node] = None
        return node

    def _subgraph(self) -> list[int]:
        scope = Scope()
        if self._tokens.accept("subgraph") and self._tokens.next.kind == ID:
            name = self._name()
            scope = self._scopes[-1].subgraphs.setdefault(name, scope)
            self._graph.subgraphs[name] = scope
        if len(self._scopes) > MAX_DEPTH:
            raise nested_too_deep(MAX_DEPTH, Location(self._file, self._tokens.next.line))
        self._scopes.append(scope)
        self._body()
        return list(self._scopes.pop().members)

    def _attributes(self) -> Attributes:
        tokens, attributes = self._tokens, {}
        while tokens.accept("["):
            while tokens.next.kind not in ("]", END):
                key = self._name()
                tokens.expect("=", 'Write key="value", in quotes if the value has spaces.')
                attributes[key] = self._name()
                tokens.accept(",", ";")
            tokens.expect("]")
        return attributes

    def _name(self) -> str:
        name = self._tokens.expect(ID).text
        while self._tokens.accept("+"):
            name += self._tokens.expect(ID).text
        return name

    def _defaults(self, kind: str) -> Attributes:
        merged: Attributes = {}
        for scope in self._scopes:
            merged |= scope.defaults.get(kind, {})
        return merged

    def _set_defaults(self, kind: str, attributes: Attributes) -> None:
        self._scopes[-1].defaults.setdefault(kind, {}).update(attributes)

    def _add_edges(self, groups: list[list[int]], attributes: Attributes, line: int) -> None:
        graph = self._graph
        for tails, heads in pairwise(groups):
            self._edges_between_groups += max(len(tails) * len(heads) - 1, 0)
            if self._edges_between_groups > MAX_EDGES_BETWEEN_GROUPS:
                raise LimitError(
                    f"edges between groups are past the limit of {MAX_EDGES_BETWEEN_GROUPS:,}",
                    where=Location(self._file, line),
                )
            for tail, head in product(tails, heads):
                graph.add_edge(tail, head, line)
        graph.edge_attributes.append(attributes)

    def _take_run(self, run: "Run") -> None:
        from statewalk.formats.machines.dot.lines import attributes_in

        graph, known = self._graph, len(self._graph.nodes)
        ends = interleaved(run.tail, run.head).numbered_by(graph.nodes)
        graph.node_lines += run.lines[first_uses(ends, len(graph.nodes))[known:] // 2].tolist()
        graph.node_attributes += [self._defaults("node")] * (len(graph.nodes) - known)
        for scope in self._scopes[1:]:
            scope.members |= dict.fromkeys(ends[ends != BLANK].tolist())

        tails, heads = ends[::2], ends[1::2]
        is_edge, (written, codes) = heads != BLANK, run.attributes
        for node, code in zip(tails[~is_edge].tolist(), codes[~is_edge].tolist(), strict=True):
            graph.node_attributes[node] = graph.node_attributes[node] | attributes_in(written[code])

        used = np.bincount(codes[is_edge], minlength=len(written)) > 0
        numbers = np.cumsum(used, dtype=np.int32) + np.int32(len(graph.edge_attributes) - 1)
        defaults = self._defaults("edge")
        graph.edge_attributes += [
            defaults | attributes_in(written[code]) for code in np.flatnonzero(used).tolist()
        ]
        parts = tails, heads, numbers[codes], run.lines
        for column, values in zip(graph.edge_columns, parts, strict=True):
            column.frombytes(values[is_edge].tobytes())
        self._tokens.jump(run.next_offset, run.next_line)
