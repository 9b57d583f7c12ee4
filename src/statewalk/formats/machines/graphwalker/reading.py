"""Reading GraphWalker's files, and checking that their elements fit together."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from statewalk.formats.files import PathLike, suffix_of
from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.formats.machines.graphwalker.joining import Entry, joined
from statewalk.model.data_model import DataModel
from statewalk.model.errors import FileError, Location, ModelError, OptionError, did_you_mean
from statewalk.model.kinds import Model
from statewalk.model.words import counted, listed


def read_diagrams(paths: Sequence[PathLike], *, start: str | None = None) -> Model:
    """All the models in the files as one. `start` names a vertex or an edge to begin with."""
    try:
        return _joined_models(paths, start)
    except (FileError, ModelError) as error:
        from statewalk.formats.machines.graphwalker.plain_graphml import read_plain_graphml

        is_graphml = len(paths) == 1 and suffix_of(paths[0]) == ".graphml"
        if not (builder := is_graphml and read_plain_graphml(paths[0])):
            raise
        builder.note(f"It is read as a plain drawing. For GraphWalker, {error.message}.")
    return (builder if start is None else builder.initial(start)).build()


def _joined_models(paths: Sequence[PathLike], start: str | None) -> DataModel:
    models = [model for path in paths for model in _read(path)]
    by_name: dict[str, DrawnModel] = {}
    for model in models:
        if by_name.setdefault(model.name, model) is not model:
            raise ModelError(
                f"two models are named {model.name!r}",
                where=model.where,
                hint="Give each file once, and each model its own name.",
            )
        _check_ids(model)
    blocked = [element for model in models for element in _remove_blocked(model)]
    if not any(model.edges for model in models):
        cause = "every edge is blocked" if blocked else "the diagram has no edges"
        raise ModelError(cause, where=Location(models[0].where.file))
    entries = [_named(models, start)] if start else _own_starts(models, blocked)
    names = listed([str(element) for element in blocked])
    notes = [f"Left out {counted(len(blocked), 'blocked element')}: {names}."] if blocked else []
    if with_paths := [repr(model.name) for model in models if model.has_path]:
        notes.append(
            f"The predefinedPathEdgeIds of {listed(with_paths)} are not followed. "
            "To run that path, write its edges' names as a test of a suite."
        )
    return joined(Path(paths[0]).stem, models, entries, notes + _lone_shared_states(models))


def _read(path: PathLike) -> list[DrawnModel]:
    if suffix_of(path) == ".json":
        from statewalk.formats.machines.graphwalker.json_models import read_json_models

        return read_json_models(path)
    from statewalk.formats.machines.graphwalker.graphml import read_graphml

    return read_graphml(path)


def _check_ids(model: DrawnModel) -> None:
    vertices: dict[str, Drawn] = {}
    for vertex in model.vertices:
        if not vertex.id:
            raise ModelError(f"{vertex} has no id", where=vertex.where)
        if vertices.setdefault(vertex.id, vertex) is not vertex:
            raise ModelError(
                f"{vertex} has the same id, {vertex.id!r}, as {vertices[vertex.id]}",
                where=vertex.where,
            )
    for edge in model.edges:
        if not edge.target:
            raise ModelError(f"{edge} leads to no vertex", where=edge.where)
        for end, verb in ((edge.source, "starts at"), (edge.target, "leads to")):
            if end is not None and end not in vertices:
                raise ModelError(
                    f"{edge} {verb} {end!r}, but no vertex of {model.name!r} has that id",
                    where=edge.where,
                    hint=did_you_mean(end, vertices, most_listed=0),
                )
        if edge.weight is not None and not 0 < edge.weight <= 1:
            raise ModelError(
                f"the weight {edge.weight:g} of {edge} is not between 0 and 1", where=edge.where
            )


def _remove_blocked(model: DrawnModel) -> list[Drawn]:
    """Remove and return the blocked elements. A vertex takes its edges with it."""
    gone = {vertex.id for vertex in model.vertices if vertex.blocked}
    for edge in model.edges:
        edge.blocked |= edge.source in gone or edge.target in gone
    blocked = [element for element in model.elements if element.blocked]
    model.vertices = [vertex for vertex in model.vertices if not vertex.blocked]
    model.edges = [edge for edge in model.edges if not edge.blocked]
    return blocked


def _lone_shared_states(models: list[DrawnModel]) -> list[str]:
    labels = [dict.fromkeys(vertex.shared_state for vertex in model.vertices) for model in models]
    uses = Counter(label for each in labels for label in each if label)
    if not (lone := [repr(label) for label, count in uses.items() if count == 1]):
        return []
    return [
        f"No other model has the shared {'states' if lone[1:] else 'state'} {listed(lone)}. "
        "Check the spelling, or give the other files too."
    ]


def _own_starts(models: list[DrawnModel], blocked: list[Drawn]) -> list[Entry]:
    entries = [
        Entry(model, element)
        for model in models
        for element in [each for each in model.elements if each.id == model.start != ""][:1]
    ]
    first = next((model for model in models if model.start), None)
    if first and entries and entries[0].model is first:
        return entries
    if not first:
        cause = "the diagram has no start element"
    elif any(element.id == first.start for element in blocked):
        cause = f"the start element, {first.start!r}, is blocked"
    else:
        cause = f"the start element is {first.start!r}, but no vertex or edge has that id"
    names = [each.name or each.id for model in models for each in model.vertices]
    raise ModelError(
        cause,
        where=Location((first or models[0]).where.file),
        hint=f"Name a vertex or an edge with --start, such as --start {names[0]}.",
    )


def _named(models: list[DrawnModel], start: str) -> Entry:
    """The element with this name or id, which may follow its model's name and a dot."""
    entries = [Entry(model, element) for model in models for element in model.elements]
    found = [
        Entry(model, element)
        for model, element in entries
        if {start, start.removeprefix(f"{model.name}.")} & {element.name, element.id}
    ]
    if not found:
        raise OptionError(
            f"the diagram has no vertex or edge {start!r} to start with",
            where=Location(models[0].where.file),
            hint=did_you_mean(start, [each.element.name or each.element.id for each in entries]),
        )
    labels = {each.element.shared_state for each in found}
    if len(found) > 1 and (len(labels) > 1 or not all(labels)):
        ids = [f"{model.name}.{element.id}" for model, element in found]
        raise OptionError(
            f"{len(found)} elements are named {start!r}",
            where=found[1].element.where,
            hint=f"Give one by its id. They are {listed(ids)}.",
        )
    return found[0]
