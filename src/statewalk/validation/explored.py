"""What exploring shows of a model that has no table and no expressions."""

from collections.abc import Iterator

from statewalk.model.errors import Location
from statewalk.model.words import counted
from statewalk.semantics.explored import ExploredModel
from statewalk.validation.problems import Problem


def explored_problems(model: ExploredModel) -> Iterator[Problem]:
    graph, where = model.graph, Location(model.origin.file)
    size = counted(graph.expanded, "configuration")
    if graph.exhausted:
        yield Problem("explored", f"the exploration was exhaustive: {size}", where, "note")
    else:
        message = f"the exploration was not exhaustive: it stopped after {size}"
        yield Problem("explored", message, where, "note", "What lies deeper is not checked.")


def is_deterministic(model: ExploredModel) -> bool | None:
    """None where no choice was seen, but not everything was."""
    graph = model.graph
    if any(len({str(edge.action) for edge in edges}) < len(edges) for edges in graph.known):
        return False
    return graph.exhausted or None
