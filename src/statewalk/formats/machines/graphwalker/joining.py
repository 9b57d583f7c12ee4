"""Joining a diagram's models into one model with data.

An edge becomes a transition, which also does its target vertex's actions. Vertices that share a
state become one state, so moving between models costs no step.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.formats.machines.graphwalker.naming import (
    UNNAMED,
    element_names,
    exclude_each_other,
    numbered,
)
from statewalk.formats.machines.graphwalker.variables import Variables
from statewalk.model.arrays import Ints
from statewalk.model.columns import Column, Numbering
from statewalk.model.data_model import DataModel
from statewalk.model.diagram import Diagram, Element, Route
from statewalk.model.effects import Rule, Variable
from statewalk.model.errors import ModelError
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.tree import TRUE, Assignment, Constant, Expression, Name, all_of
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.semantics.data.diagram_walk import assign

_START = "(start)"
_NO_SOURCE = "(no source)"


class Entry(NamedTuple):
    """An element that a walk may begin with."""

    model: DrawnModel
    element: Drawn


@dataclass(slots=True)
class _Link:
    """A transition in the making. A jump has no edge."""

    state: str
    source: Drawn | None
    edge: Drawn | None
    target: Drawn
    guard: Expression = TRUE
    marks: tuple[Assignment, ...] = ()


def joined(
    name: str, models: list[DrawnModel], entries: list[Entry], notes: list[str]
) -> DataModel:
    """One model that begins with the first entry. `name` is for when there are several."""
    return _Joiner(models, notes).model(name if len(models) > 1 else models[0].name, entries)


class _Joiner:
    def __init__(self, models: list[DrawnModel], notes: list[str]) -> None:
        self._models = models
        self._variables = Variables(models)
        self._notes = [*notes, *self._variables.notes]
        self._names = element_names(models)
        self._elements: dict[Drawn | None, Element] = {
            each: Element(
                model.name,
                each.id,
                each.name,
                self._variables.actions(each, model),
                each.properties,
                tuple(each.actions),
            )
            for model in models
            for each in model.elements
        }
        self._state_of = {each: self._names[each] for model in models for each in model.vertices}
        self._doors: set[Drawn] = set()
        jumps = self._share_states()
        self._links = [link for model in models for link in self._edges(model)] + jumps

    def model(self, name: str, entries: list[Entry]) -> DataModel:
        initial, start = self._begin(entries)
        links, elements = self._links, self._elements
        routes = tuple(
            Route(elements.get(x.source), elements.get(x.edge), elements[x.target], x.marks)
            for x in links
        )
        rules = tuple(
            Rule(link.guard, marks + (edge.assignments if edge else ()) + target.assignments)
            for link, (_, edge, target, marks) in zip(links, routes, strict=True)
        )
        seen = {model.name: self._variables.seen_by(model) for model in self._models}
        variables = self._initial_variables(start)
        self._notes += self._variables.likely_typos()
        return DataModel(
            self._control(name, initial, start),
            rules,
            variables,
            diagram=Diagram(routes, elements.get(start), seen),
        )

    def _share_states(self) -> list[_Link]:
        """Merge the vertices of each shared state, and return jumps for those that cannot be."""
        by_label: dict[str, list[Drawn]] = defaultdict(list)
        for vertex in self._state_of:
            by_label[vertex.shared_state].append(vertex)
        jumps = []
        for label, doors in by_label.items():
            if not label or len({self._elements[door].model for door in doors}) == 1:
                continue
            self._doors.update(doors)
            # Jumping to a vertex runs its actions, so one that has any stays a state of its own.
            plain = [door for door in doors if not door.actions]
            self._state_of.update(dict.fromkeys(plain, f"SHARED:{label}"))
            apart = plain[:1] + [door for door in doors if door.actions]
            jumps += [_Link(self._state_of[a], None, None, b) for a, b in permutations(apart, 2)]
        return jumps

    def _edges(self, model: DrawnModel) -> list[_Link]:
        vertices: dict[str | None, Drawn] = {vertex.id: vertex for vertex in model.vertices}
        return [
            _Link(
                self._state_of[source] if (source := vertices.get(edge.source)) else _NO_SOURCE,
                source,
                edge,
                vertices[edge.target],
                self._variables.guard(edge, model),
            )
            for edge in model.edges
        ]

    def _begin(self, entries: list[Entry]) -> tuple[str, Drawn | None]:
        """Wire in the ways to begin. Returns the initial state, and the vertex checked first."""
        link_of = {link.edge: link for link in self._links}
        first = entries[0].element
        ways = [first, *self._cut_off(first, [entry.element for entry in entries[1:]], link_of)]
        for way in ways[1:]:
            self._notes.append(
                f"{self._elements[way].model!r} has a start of its own, {way}, "
                "which gets its own test after a reset."
            )
        opening = link_of.get(first)
        if len(ways) == 1 and (not opening or opening.source):
            if opening:
                self._force(opening, [])
            return (opening.state, None) if opening else (self._state_of[first], first)
        entrances = []
        for way in ways:
            link = link_of.get(way)
            if not link or link.source:
                link = _Link(_START, None, None, (link and link.source) or way)
                self._links.append(link)
            link.state = _START
            entrances.append(link)
        if opening and opening.source:
            self._force(opening, entrances[1:])
        return _START, None

    def _cut_off(
        self, first: Drawn, others: list[Drawn], link_of: dict[Drawn | None, _Link]
    ) -> list[Drawn]:
        """The other starts that a walk from the first cannot come to."""
        if not others:
            return []
        states = Numbering()
        source, target = self._ends(states)
        root = states[self._state_of[link_of[first].target if first in link_of else first]]
        places = [states[link_of[x].state if x in link_of else self._state_of[x]] for x in others]
        depth = shortest_paths(len(states), source, target, [root])[0]
        return [each for each, at in zip(others, places, strict=True) if depth[at] == UNREACHED]

    def _force(self, opening: _Link, other_entrances: list[_Link]) -> None:
        """Keep the other edges from the start edge's source closed until it has been taken."""
        rivals = [x for x in self._links if x.state == opening.state and x is not opening]
        if rivals:
            started = self._variables.new_flag("started")
            for link in (opening, *other_entrances):
                link.marks = (Assignment(started, TRUE),)
            for link in rivals:
                link.guard = all_of([Name(started), link.guard])

    def _initial_variables(self, start: Drawn | None) -> dict[str, Variable]:
        scripts = [(model.where, self._variables.actions(model, model)) for model in self._models]
        scripts += [(start.where, self._elements[start].assignments)] if start else []
        kinds = self._variables.kinds
        values = {name: Constant(kind()) for name, kind in kinds.items()}
        for where, assignments in scripts:
            try:
                assign(values, assignments)
            except KeyError as error:
                raise ModelError(f"the value of {error} divides by zero", where=where) from None
        return {name: Variable(Domain(kinds[name]), each.value) for name, each in values.items()}

    def _control(self, name: str, initial: str, start: Drawn | None) -> Machine:
        links, states = self._links, Numbering()
        _ = [states[state] for state in (initial, *self._state_of.values())]
        source, target = self._ends(states)
        inputs = Column.of(self._inputs())
        ids = [self._names[x.edge] if x.edge else self._jump_name(x) for x in links]
        weights = np.array([x.edge and x.edge.weight for x in links], dtype=np.float64)
        return Machine(
            name=name,
            states=tuple(states),
            inputs=tuple(inputs.names),
            outputs=(),
            initial=0,
            source=source,
            input=inputs.codes,
            target=target,
            output=np.full(len(links), ANY_OUTPUT, dtype=np.int32),
            ids=dict(enumerate(numbered(ids))),
            tags={n: tags for n, link in enumerate(links) if (tags := self._tags(link, start))},
            probability=None if np.isnan(weights).all() else weights,
            origin=self._origin(states),
        )

    def _ends(self, states: Numbering) -> tuple[Ints, Ints]:
        source = [states[link.state] for link in self._links]
        target = [states[self._state_of[link.target]] for link in self._links]
        return np.array(source, dtype=np.int32), np.array(target, dtype=np.int32)

    def _inputs(self) -> list[str]:
        """The edges' names, numbered where a name and the data would not tell which is meant."""
        links = self._links
        names = [x.edge.name or UNNAMED if x.edge else self._jump_name(x) for x in links]
        rivals: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, link in enumerate(links):
            rivals[link.state, names[number]].append(number)
        for numbers in (each for each in rivals.values() if len(each) > 1):
            if not exclude_each_other([links[n].guard for n in numbers], self._variables.kinds):
                for position, number in enumerate(numbers[1:], 2):
                    names[number] += f"#{position}"
        return names

    def _jump_name(self, link: _Link) -> str:
        return f"jump to {self._names[link.target]}"

    def _tags(self, link: _Link, start: Drawn | None) -> tuple[str, ...]:
        """A source's requirements count too where a walk can check it without an edge into it."""
        source = link.source if link.source in self._doors or link.source is start else None
        passed = (each for each in (source, link.edge, link.target) if each)
        return tuple(dict.fromkeys(tag for each in passed for tag in each.requirements))

    def _origin(self, states: Numbering) -> Origin:
        files = list(dict.fromkeys(model.where.file or "" for model in self._models))
        if len(files) > 1:  # a line would not say in which; ids name the model
            return Origin(", ".join(files), notes=tuple(self._notes))
        line_of = {state: vertex.where.line for vertex, state in reversed(self._state_of.items())}
        return Origin(
            files[0],
            np.array([(x.edge or x.target).where.line or 0 for x in self._links], dtype=np.int32),
            np.array([line_of.get(state) or 0 for state in states], dtype=np.int32),
            tuple(self._notes),
        )
