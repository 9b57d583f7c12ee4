"""yEd's GraphML, whose labels hold GraphWalker's keywords."""

import os
import re
from pathlib import Path

from statewalk.formats.files import PathLike, read_text
from statewalk.formats.machines.graphwalker.drawn import Drawn, DrawnModel
from statewalk.formats.machines.javascript.syntax import STRING
from statewalk.formats.text.xml_tree import XmlElement, parse_xml
from statewalk.model.errors import FileError, Location, ModelError
from statewalk.model.outputs import as_it_looks

_COMMENT = re.compile(rf"({STRING})|/\*.*?(?:\*/|\Z)|(?<!\S)//[^\n]*", re.DOTALL)
_KEYWORD = (
    r"(?:BLOCKED\b|(?:SHARED|INIT)\s*:|REQTAG\s*[:=]"
    r"|(?i:weight|dependency)\s*=\s*[\d.]++(?!\s*[-+*;]))"
)
_PART = re.compile(
    rf"""(?P<blocked>BLOCKED\b)
    | SHARED\s*:\s*(?P<shared_state>[\w.-]+)
    | REQTAG\s*[:=]\s*(?P<requirements>(?:,\s*|(?!\b{_KEYWORD})[^\n\[])*)
    | (?i:weight)\s*=\s*(?P<weight>\d*\.?\d+)
    | (?i:dependency)\s*=\s*(?P<dependency>[\d.]+)
    | (?P<actions>INIT\s*:|/)
    | (?P<guard>\[)
    | (?P<name>[\w$]+(?:[.;-][\w$]+)*);?""",
    re.VERBOSE,
)
_SCRIPT_MARK = re.compile(rf"{STRING}|\b{_KEYWORD}|[()\[\]{{}};]")
_VERTEX_ONLY, _EDGE_ONLY = {"shared_state"}, {"guard", "weight", "dependency"}


def read_graphml(path: PathLike) -> list[DrawnModel]:
    file = os.fspath(path)
    root = parse_xml(read_text(path), file)
    if root.tag != "graphml" or not any(label_text(node) for node in root.descendants("node")):
        raise FileError(
            "this is not a yEd diagram: it has no labelled vertices",
            where=Location(file),
            hint="Save it from the yEd editor as GraphML.",
        )
    keys = {
        key.attributes.get("id"): key.attributes["attr.name"]
        for key in root.named("key")
        if "attr.name" in key.attributes
    }
    model, start_ids = DrawnModel(Path(file).stem, Location(file)), set()
    for node in root.descendants("node"):
        if node.named("graph") or any(node.descendants("UMLNoteNode")):
            continue  # a group or a note
        vertex = _drawn(node, file, keys)
        _read_label(vertex, _label(node), model)
        if vertex.name.lower() == "start":
            start_ids.add(vertex.id)
        else:
            model.vertices.append(vertex)
    for element in root.descendants("edge"):
        edge = _drawn(element, file, keys)
        edge.source, edge.target = (element.attributes.get(end, "") for end in ("source", "target"))
        _read_label(edge, _label(element), model)
        if edge.target in start_ids:
            raise ModelError(f"{edge} leads into Start, which no edge may", where=edge.where)
        if edge.source in start_ids:
            edge.source = None
            if not edge.blocked:
                model.start = model.start or edge.id
        model.edges.append(edge)
    return [model]


def _drawn(element: XmlElement, file: str, keys: dict[str | None, str]) -> Drawn:
    properties = {
        keys[data.attributes.get("key")]: data.text
        for data in element.named("data")
        if data.attributes.get("key") in keys and data.text.strip()
    }
    where = Location(file, element.line)
    return Drawn(element.attributes.get("id", ""), where, properties=properties)


def label_text(element: XmlElement) -> str:
    """The labels of a node or an edge, as yEd and yEd Live keep them."""
    tags = "NodeLabel", "EdgeLabel", "Label.Text"
    texts = [label.text for tag in tags for label in element.descendants(tag)]
    texts += [x.attributes["Text"] for x in element.descendants("Label") if "Text" in x.attributes]
    return as_it_looks("\n".join(texts)).strip()


def _label(element: XmlElement) -> str:
    text = label_text(element)
    return _COMMENT.sub(lambda found: found[1] or " ", text).strip()


def _read_label(drawn: Drawn, label: str, model: DrawnModel) -> None:
    barred, at = set(_EDGE_ONLY if drawn.target is None else _VERTEX_ONLY), 0
    while at < len(label):
        found = _PART.match(label, at)
        part = found.lastgroup if found else None
        if not found or not part or part in barred:
            raise _unreadable(drawn, label, at)
        barred.add(part)
        at = found.end()
        match part:
            case "guard":
                drawn.guard, at = _guard(drawn, label, at)
            case "actions":
                script, at = _script(label, at)
                (drawn if found[0] == "/" else model).actions.extend(filter(None, [script]))
            case "requirements":
                drawn.requirements = [tag.strip() for tag in found[part].split(",") if tag.strip()]
            case "weight":
                drawn.weight = float(found[part]) or None
            case "blocked":
                drawn.blocked = True
            case "name":
                drawn.name = found[part]
            case "shared_state":
                drawn.shared_state = found[part]
        at = len(label) - len(label[at:].lstrip())


def _guard(drawn: Drawn, label: str, start: int) -> tuple[str, int]:
    """The text up to the bracket that closes the guard, and where the label goes on."""
    depth = 1
    for mark in _SCRIPT_MARK.finditer(label, start):
        depth += (mark[0] == "[") - (mark[0] == "]")
        if depth == 0:
            return label[start : mark.start()].strip(), mark.end()
    raise ModelError(f"the guard of {drawn} has no closing ]", where=drawn.where)


def _script(label: str, start: int) -> tuple[str, int]:
    """The statements up to the next keyword or guard, and where that is.

    GraphWalker runs them as one script, so a `global.` in any of them holds for all.
    """
    statement, depth, stop = start, 0, len(label)
    for mark in _SCRIPT_MARK.finditer(label, start):
        is_guard = mark[0] == "[" and not label[statement : mark.start()].strip()
        if depth == 0 and (is_guard or mark[0][0].isalpha()):
            stop = mark.start()
            break
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 and mark[0] == ";":
            statement = mark.end()
    return label[start:stop].strip(), stop


def _unreadable(drawn: Drawn, label: str, at: int) -> ModelError:
    form = (
        "A vertex has a name, SHARED:label, INIT: actions; REQTAG: tags and BLOCKED"
        if drawn.target is None
        else "An edge has a name, [guard], / actions; REQTAG: tags, weight=0.3 and BLOCKED"
    )
    return ModelError(
        f"cannot read {label[at:].splitlines()[0][:60]!r} in the label of {drawn}",
        where=drawn.where,
        hint=f"{form}, each at most once. Names have no spaces.",
    )
