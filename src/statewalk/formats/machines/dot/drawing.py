"""Tells the states and arrows of a drawing from its start dots, notes and layout aids."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from statewalk.formats.machines.dot.graph import Attributes, Graph, Scope
from statewalk.formats.machines.dot.labels import edge_label, plain_text
from statewalk.model.arrays import Flags, Ints
from statewalk.model.errors import Location
from statewalk.model.rows import refuse_too_many
from statewalk.model.words import listed

START_PREFIX = "__start"

_TEXT_SHAPES = frozenset({"none", "plain", "plaintext"})
_NOT_ARROWHEADS = frozenset({"none", "dot", "odot", "box", "obox", "diamond", "odiamond", "tee"})
_LEGEND = re.compile(r"(?i)(?:cluster)?[\W_]*(?:legend\w*|key)\W*")
_CAPTION = re.compile(r"(?i)(?<![a-z])(?:legend|key|title|notes?|comment|caption)(?![a-z])")
_START = re.compile(r"(?i)[\W_]*(?:start|begin|entry|init|initial|reset)?[\W_\d]*")
_END = re.compile(r"(?i)[\W_]*(?:end|stop|final|finish|exit|done)[\W_\d]*")
_ANY_STATE = re.compile(r"(?i)\*|[\W_]*(?:any|all)(?:[ _]?states?)?[\W_]*")


class Arrows(NamedTuple):
    tail: Ints
    head: Ints
    kind: Ints
    """An index into the graph's `edge_attributes`."""
    line: Ints

    def take(self, rows: np.ndarray) -> "Arrows":
        return Arrows(*(column[rows] for column in self))


class Drawing:
    """`arrows` are the transitions, each pointing the way that it is drawn."""

    def __init__(self, graph: Graph, file: str) -> None:
        self._graph, self._where = graph, Location(file)
        self._nodes, self._attributes = list(graph.nodes), graph.node_attributes
        self._made_up = np.array([name.startswith(START_PREFIX) for name in self._nodes], np.bool_)
        self.generated = any(
            self._attributes[node].get("label") == "" for node in _where(self._made_up)
        )
        """It has the start node that AALpy, LearnLib and statewalk write."""
        self.starts: list[tuple[int, int]] = []
        """Each state that is marked as the initial one, with the line of the mark."""
        self.ends: list[tuple[int, int]] = []
        self.notes: list[str] = []
        self._labelled = np.array(
            [bool(edge_label(x).strip() or x.get("input")) for x in graph.edge_attributes], np.bool_
        )
        self._marks = self._made_up.copy()
        self.arrows = self._as_drawn(Arrows(*graph.edges()))
        self._looks = self._marker_looks()
        self._drop_notes()
        self._read_ends()
        self._read_starts()
        self._spread_shared_arrows()
        self.states = self._states()

    def _as_drawn(self, edges: Arrows) -> Arrows:
        kinds = zip(self._graph.edge_attributes, self._labelled.tolist(), strict=True)
        ways = np.array([_directions(*kind) for kind in kinds], np.bool_).reshape(-1, 2)[edges.kind]
        ways[self._made_up[edges.tail]] = True, False
        ways[:, 1] &= ~ways[:, 0] | (edges.tail != edges.head)
        rows, back = np.nonzero(ways)
        tail, head, kind, line = edges.take(rows)
        return Arrows(np.where(back, head, tail), np.where(back, tail, head), kind, line)

    def _marker_looks(self) -> np.ndarray:
        """For each node "dot", "text", "note" or "", where states are not drawn that way too."""
        looks = np.array(list(map(_look, self._attributes)), dtype="U4")
        leaving, entering = self._degrees()
        if self.generated or not looks[leaving + entering > 0].all():
            passed = (leaving > 0) & (entering > 0)
            looks[
                np.isin(looks, list(set(looks[passed].tolist())))
                & (looks != "dot")
                & (leaving + entering > 0)
            ] = ""
            looks[passed] = ""
        else:
            shapes = np.array([each.get("shape") == "point" for each in self._attributes], np.bool_)
            looks[(leaving + entering > 0) & (~shapes | shapes.all())] = ""
        return looks

    def _drop_notes(self) -> None:
        is_note = self._looks == "note"
        for name, scope in self._graph.subgraphs.items():
            label = plain_text(scope.defaults.get("graph", {}).get("label", ""))
            if _LEGEND.fullmatch(name) or _LEGEND.fullmatch(label):
                is_note[list(scope.members)] = True
        self._looks[is_note] = "note"
        tail, head, kind, _ = self.arrows
        aside = (self._looks[tail] != "") & (self._looks[head] != "") & ~self._labelled[kind]
        aside &= ~self._made_up[tail]
        self.arrows = self.arrows.take(~(is_note[tail] | is_note[head] | aside))

    def _read_ends(self) -> None:
        """An arrow with no label marks a final state by a dot, or else points at a remark."""
        tail, head, kind, line = self.arrows
        by_label = np.zeros(len(self._nodes), np.bool_)
        by_label[head[self._labelled[kind] | self._made_up[tail]]] = True
        marks = (self._looks[head] != "") & ~by_label[head]
        for arrow in _where(marks):
            end = int(head[arrow])
            if self._looks[end] == "dot" or _END.fullmatch(self._text(end)):
                self._marks[end] = True
                self.ends.append((int(tail[arrow]), int(line[arrow])))
        self.arrows = self.arrows.take(~marks)

    def _read_starts(self) -> None:
        tail, head, kind, line = self.arrows
        leaving, entering = self._degrees()
        lone, bare = (entering[tail] == 0) & (leaving[tail] == 1), ~self._labelled[kind]
        starts = self._made_up[tail] | (lone & (self._looks[tail] == "dot"))
        texts = lone & (self._looks[tail] == "text") & ~starts
        for arrow in _where(texts):
            starts[arrow] = bool(_START.fullmatch(self._text(int(tail[arrow]))))
        # Failing those, the arrow that is unlike all others, in having no label.
        if not starts.any() and bare.sum() == 1 < len(bare):
            starts = lone & bare
        for arrow in _where(starts):
            self._marks[tail[arrow]] = True
            self.starts.append((int(head[arrow]), int(line[arrow])))
            if not (bare[arrow] or self._made_up[tail[arrow]]):
                label = plain_text(edge_label(self._graph.edge_attributes[kind[arrow]]))
                self.notes.append(
                    f"The arrow on line {line[arrow]} marks the initial state and is no step, "
                    f"so its label {' '.join(label.split())!r} is left out."
                )
        self.arrows = self.arrows.take(~(starts | (texts & bare)))

    def _spread_shared_arrows(self) -> None:
        """An arrow from `any state`, or from a cluster's border, leaves each of those states."""
        tail, head, kind, _ = self.arrows
        leaving, entering = self._degrees()
        is_state, initial = leaving + entering > 0, {node for node, _ in self.starts}
        sources: dict[int, Ints] = {}
        for node in _where((leaving > 0) & (entering == 0) & (not self.generated)):
            first = not initial and node == tail[0]
            if _ANY_STATE.fullmatch(self._text(node)) and not (first or node in initial):
                is_state[node], self._marks[node] = False, True
                self.notes.append(f"An arrow from {self._text(node)!r} leaves every other state.")
        everywhere = np.flatnonzero(is_state).astype(np.int32)
        borders = np.array(["ltail" in each for each in self._graph.edge_attributes], np.bool_)
        borders &= self._graph.attributes.get("compound", "").lower() == "true"
        total = len(tail)
        for arrow in _where(~is_state[tail] | borders[kind]):
            among = everywhere
            if is_state[tail[arrow]]:
                cluster = self._graph.edge_attributes[kind[arrow]]["ltail"]
                inside = self._graph.subgraphs.get(cluster, Scope()).members
                if tail[arrow] not in inside or head[arrow] in inside:
                    continue
                among = everywhere[np.isin(everywhere, list(inside))]
                self.notes.append("An arrow from a cluster's border leaves each state in it.")
            sources[arrow] = among[among != head[arrow]]
            refuse_too_many(total := total + len(among), self._where)
        self.shared = np.zeros(len(tail), np.bool_)
        """The arrows that yield to a state's own."""
        if sources:
            self.shared[list(sources)] = True
            rows = np.repeat(list(sources), list(map(len, sources.values())))
            own = np.flatnonzero(~self.shared)
            self.arrows = self.arrows.take(np.append(own, rows))
            self.arrows.tail[len(own) :] = np.concatenate(list(sources.values()))
            self.shared = np.arange(len(own) + len(rows)) >= len(own)
            self.notes = list(dict.fromkeys(self.notes))

    def _states(self) -> Ints:
        """A node with no arrows is a state only if it is drawn as one."""
        leaving, entering = self._degrees()
        is_state: Flags = leaving + entering > 0
        is_state[[node for node, _ in self.starts if self._attributes[node]]] = True
        is_state[[node for node, _ in self.ends]] = True
        rest = ~(is_state | self._marks | (self._looks == "dot"))
        rest[[node for node, _ in self.starts]] = False
        shapes = {self._attributes[node].get("shape") for node in _where(is_state)}
        attached = np.zeros(len(self._nodes), np.bool_)
        attached[np.concatenate(self._graph.edges()[:2])] = True
        for node in _where(rest & (self._looks == "") & ~attached):
            is_state[node] = self.generated or (
                self._attributes[node].get("shape") in (*shapes, "doublecircle", None)
                and not _CAPTION.search(self._nodes[node])
                and not re.search(r"[\n:]", self._text(node))
            )
        if left_out := [repr(self._nodes[node]) for node in _where(rest & ~is_state)]:
            self.notes.append(f"Left out as legends or notes: {listed(left_out)}.")
        return np.flatnonzero(is_state).astype(np.int32)

    def _degrees(self) -> Iterator[np.ndarray]:
        """How many arrows leave each node, and how many enter it."""
        return (np.bincount(end, minlength=len(self._nodes)) for end in self.arrows[:2])

    def _text(self, node: int) -> str:
        label = self._attributes[node].get("label", "\\N")
        return plain_text(self._nodes[node] if label == "\\N" else label).strip()


def _where(flags: np.ndarray) -> list[int]:
    numbers: list[int] = np.flatnonzero(flags).tolist()
    return numbers


def _directions(edge: Attributes, labelled: bool) -> tuple[bool, bool]:
    """Whether an edge shows an arrow to its head, and one to its tail."""
    if _invisible(edge):
        return False, False
    way = edge.get("dir", "forward")
    forward = way in ("forward", "both") and edge.get("arrowhead") != "none"
    back = way in ("back", "both") and edge.get("arrowtail") not in _NOT_ARROWHEADS
    return forward or (labelled and not back), back


def _invisible(attributes: Attributes) -> bool:
    return "invis" in attributes.get("style", "")


def _look(node: Attributes) -> str:
    shape = node.get("shape")
    if "state" in node:
        return ""
    if shape == "point" or node.get("label", "\\N").strip() in ("", "●", "◉") or _invisible(node):
        return "dot"
    return "note" if shape == "note" else "text" if shape in _TEXT_SHAPES else ""
