"""GraphWalker's JSON files."""

import os
import re
from collections import defaultdict, deque
from pathlib import Path
from typing import Any

from statewalk.formats.files import PathLike, read_text
from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.formats.text.json_text import parse_json
from statewalk.model.errors import FileError, Location, ModelError, did_you_mean
from statewalk.model.outputs import as_it_looks

_ID = re.compile(r'"id"\s*:\s*"?([^",}\n]*)')
_COMMON = ("id", "name", "actions", "requirements", "properties")
_MODEL_KEYS = (*_COMMON, "generator", "startElementId", "vertices", "edges")
_VERTEX_KEYS = (*_COMMON, "sharedState")
_EDGE_KEYS = (*_COMMON, "sourceVertexId", "targetVertexId", "guard", "weight", "dependency")
_MISPLACED = ("guard", "weight", "sharedState", "blocked")
_ALIKE = 0.8


def read_json_models(path: PathLike) -> list[DrawnModel]:
    file, text = os.fspath(path), read_text(path)
    document = parse_json(text, file)
    if not isinstance(document, dict) or not document.get("models"):
        raise FileError(
            "this is not a GraphWalker file: it has no list of 'models'", where=Location(file)
        )
    reader = _Reader(file, text)
    return [reader.model(each) for each in _objects(document, "models", Location(file))]


class _Reader:
    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._lines: dict[str, deque[int]] = defaultdict(deque)
        line, counted_to = 1, 0
        for found in _ID.finditer(text):
            line += text.count("\n", counted_to, found.start())
            counted_to = found.start()
            self._lines[found[1]].append(line)

    def model(self, fields: dict[str, Any]) -> DrawnModel:
        where = self._place_of(fields)
        _refuse_lost_keys(fields, _MODEL_KEYS, "a model", where)
        return DrawnModel(
            name=_text(fields, "name", where) or Path(self._file).stem,
            where=where,
            vertices=[self._vertex(each) for each in _objects(fields, "vertices", where)],
            edges=[self._edge(each) for each in _objects(fields, "edges", where)],
            actions=_texts(fields, "actions", where),
            start=_text(fields, "startElementId", where),
            has_path=bool(fields.get("predefinedPathEdgeIds")),
        )

    def _element(self, fields: dict[str, Any]) -> Drawn:
        where, properties = self._place_of(fields), fields.get("properties") or {}
        if not isinstance(properties, dict):
            raise ModelError("'properties' must be an object", where=where)
        return Drawn(
            id=_text(fields, "id", where),
            where=where,
            name=_text(fields, "name", where),
            actions=_texts(fields, "actions", where),
            requirements=_texts(fields, "requirements", where),
            shared_state=_text(fields, "sharedState", where),
            blocked=str(properties.get("blocked")).lower() == "true",
            properties=properties,
        )

    def _vertex(self, fields: dict[str, Any]) -> Drawn:
        vertex = self._element(fields)
        _refuse_lost_keys(fields, _VERTEX_KEYS, "a vertex", vertex.where)
        return vertex

    def _edge(self, fields: dict[str, Any]) -> Drawn:
        edge = self._element(fields)
        _refuse_lost_keys(fields, _EDGE_KEYS, "an edge", edge.where)
        edge.source = _text(fields, "sourceVertexId", edge.where) or None
        edge.target = _text(fields, "targetVertexId", edge.where)
        edge.guard = _text(fields, "guard", edge.where)
        weight = _text(fields, "weight", edge.where)
        try:
            edge.weight = float(weight or 0) or None  # editors write 0 for none
        except ValueError:
            raise ModelError(
                f"the weight {weight!r} of {edge} is not a number", where=edge.where
            ) from None
        return edge

    def _place_of(self, fields: dict[str, Any]) -> Location:
        """The line of an object's id. Ids repeat between models, so each line serves once."""
        lines = self._lines.get(str(fields.get("id")))
        return Location(self._file, lines.popleft() if lines else None)


def _refuse_lost_keys(
    fields: dict[str, Any], known: tuple[str, ...], what: str, where: Location
) -> None:
    """Editors add keys of their own, so only a misspelt or misplaced one is a mistake."""
    for key in (key for key, value in fields.items() if value and key not in known):
        from difflib import get_close_matches

        if key in _MISPLACED:
            hint = "Move it into 'properties'." if key == "blocked" else "Move it, or remove it."
            raise ModelError(f"{key!r} has no effect on {what}", where=where, hint=hint)
        if get_close_matches(key.lower(), [each.lower() for each in known], cutoff=_ALIKE):
            hint = did_you_mean(key, known)
            raise ModelError(f"unknown key {key!r} in {what}", where=where, hint=hint)


def _objects(fields: dict[str, Any], key: str, where: Location) -> list[dict[str, Any]]:
    value = fields.get(key) or []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ModelError(f"{key!r} must be a list of objects", where=where)
    return value


def _text(fields: dict[str, Any], key: str, where: Location) -> str:
    value = fields.get(key)
    if isinstance(value, dict | list):
        raise ModelError(f"{key!r} must be text", where=where)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else as_it_looks(str(value).strip())


def _texts(fields: dict[str, Any], key: str, where: Location) -> list[str]:
    value = fields.get(key) or []
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in texts):
        raise ModelError(f"{key!r} must be a list of texts", where=where)
    return [each.strip() for each in texts if each.strip()]
