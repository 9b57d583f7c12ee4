"""The vertices and edges of a GraphWalker diagram, behind the model that was made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from statewalk.model.expressions.tree import Assignment


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    """A vertex or an edge. Its name is that of a method in its model's class, or empty."""

    model: str
    id: str
    name: str
    assignments: tuple[Assignment, ...] = ()
    properties: Mapping[str, Any] = field(default_factory=dict)
    actions: tuple[str, ...] = ()
    """The scripts that the assignments come from, as they are written."""


class Route(NamedTuple):
    """What one transition passes through. A jump to another model has only a target."""

    source: Element | None
    edge: Element | None
    target: Element
    marks: tuple[Assignment, ...] = ()
    """Assignments that no script makes, such as noting that the start edge was taken."""


@dataclass(frozen=True, eq=False)
class Diagram:
    routes: tuple[Route, ...]
    """For each transition of the model."""
    start: Element | None
    """The vertex that a walk begins with. None when it begins with an edge."""
    variables: Mapping[str, Mapping[str, str]]
    """For each of the diagram's models, the variables that it sees, by their names in scripts."""
