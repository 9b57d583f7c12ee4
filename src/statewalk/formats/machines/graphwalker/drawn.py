"""A GraphWalker model as its file gives it, whichever of the two formats that is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from statewalk.model.errors import Location


@dataclass(eq=False, slots=True)
class Drawn:
    """A vertex or an edge. Only an edge has a target."""

    id: str
    where: Location
    name: str = ""
    source: str | None = None
    target: str | None = None
    guard: str = ""
    actions: list[str] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    shared_state: str = ""
    weight: float | None = None
    blocked: bool = False
    properties: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{'vertex' if self.target is None else 'edge'} {self.name or self.id!r}"


@dataclass(eq=False)
class DrawnModel:
    name: str
    where: Location
    vertices: list[Drawn] = field(default_factory=list)
    edges: list[Drawn] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    start: str = ""
    """The id of a vertex or an edge."""
    has_path: bool = False
    """It lists edges for GraphWalker's `predefined_path` generator."""

    @property
    def elements(self) -> list[Drawn]:
        return self.vertices + self.edges
