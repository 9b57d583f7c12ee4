"""Reads GraphML that was not drawn for GraphWalker, by the rules for a drawing in DOT."""

import os
import re

from statewalk.formats.files import PathLike, read_text
from statewalk.formats.machines.dot.graph import Attributes, Graph, Scope
from statewalk.formats.machines.dot.reader import model_of_graph
from statewalk.formats.machines.graphwalker.graphml import label_text
from statewalk.formats.text.xml_tree import XmlElement, parse_xml
from statewalk.model.builder import ModelBuilder
from statewalk.model.errors import FileError, Location
from statewalk.model.outputs import as_it_looks

_FOR_GRAPHWALKER = re.compile(
    r"(?m)^\s*[ev]_\w|\b(?:BLOCKED|REQTAG|SHARED ?:|INIT ?:|weight ?=)|/.*;|\[[^]]*\Z"
)
_LABEL_KEYS = ("label", "name", "event", "trigger", "input", "symbol")
_KEPT_KEYS = ("output", "initial", "guard", "condition", "action", "shape", "description")


def read_plain_graphml(path: PathLike) -> ModelBuilder | None:
    """None if it is not GraphML, or its labels follow GraphWalker's conventions."""
    file = os.fspath(path)
    root = parse_xml(read_text(path), file)
    nodes, edges = list(root.descendants("node")), list(root.descendants("edge"))
    texts = {each: label_text(each) for each in (*nodes, *edges) if not each.named("graph")}
    if root.tag != "graphml" or not edges or any(map(_FOR_GRAPHWALKER.search, texts.values())):
        return None
    keys = {x.attributes.get("id"): x.attributes.get("attr.name", "") for x in root.named("key")}
    graph, groups = Graph(), {x.attributes.get("id"): x for x in nodes if x.named("graph")}
    numbers: dict[str, int] = {}
    for node in (each for each in nodes if each in texts):
        id, attributes = node.attributes.get("id", ""), _attributes(node, texts[node], keys)
        if not id or id in numbers:
            raise FileError("the node has no id of its own", where=Location(file, node.line))
        name = " ".join(attributes.get("label", id).split())
        while name in graph.nodes:
            name += f"@{id}"
        numbers[id] = graph.nodes[name]
        graph.node_attributes.append(attributes | _node_look(node, attributes))
        graph.node_lines.append(node.line)
    for number, group in enumerate(groups.values()):
        inside = (numbers.get(each.attributes.get("id", "")) for each in group.descendants("node"))
        title = "".join(map(label_text, group.named("data"))).partition("\n")[0]
        members = dict.fromkeys(node for node in inside if node is not None)
        graph.subgraphs[str(number)] = Scope({"graph": {"label": title}}, members)
    for edge in edges:
        ends = [edge.attributes.get(end, "") for end in ("source", "target")]
        for end in (each for each in ends if each not in numbers):
            what = "a group, which is no state" if end in groups else f"{end!r}, which is no node"
            hint = "Draw each arrow from one state to another."
            raise FileError(f"the edge joins {what}", where=Location(file, edge.line), hint=hint)
        graph.add_edge(numbers[ends[0]], numbers[ends[1]], edge.line)
        graph.edge_attributes.append(_attributes(edge, texts[edge], keys) | _direction(edge))
    return model_of_graph(graph, file)


def _attributes(element: XmlElement, label: str, keys: dict[str | None, str]) -> Attributes:
    data = {
        keys.get(each.attributes.get("key"), "").lower(): as_it_looks(each.text.strip())
        for each in element.named("data")
    }
    data["label"] = label or next(filter(None, map(data.get, _LABEL_KEYS)), "")
    escaped = {key: text.replace("\\", "\\\\") for key, text in data.items() if text}
    return {key: escaped[key] for key in ("label", *_KEPT_KEYS) if key in escaped}


def _node_look(node: XmlElement, attributes: Attributes) -> Attributes:
    if any(node.descendants("UMLNoteNode")):
        return {"shape": "note"}
    is_drawn = any(node.descendants("Geometry")) or any(node.descendants("RectD"))
    is_start = attributes.get("label", "").lower() == "start"  # as in GraphWalker
    return {"shape": "point"} if is_start or (is_drawn and "label" not in attributes) else {}


def _direction(edge: XmlElement) -> Attributes:
    for arrows in edge.descendants("Arrows"):
        back, forward = (
            arrows.attributes.get(end, "none") != "none" for end in ("source", "target")
        )
        return {"dir": ("none", "forward", "back", "both")[forward + 2 * back]}
    return {}
