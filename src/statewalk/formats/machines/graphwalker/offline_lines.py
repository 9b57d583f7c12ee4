"""A walk as the lines that GraphWalker's `offline` command prints."""

import json
from collections.abc import Iterator
from itertools import chain

from statewalk.formats.files import PathLike, replacing
from statewalk.model.diagram import Element
from statewalk.model.errors import OptionError
from statewalk.model.outputs import output_name
from statewalk.model.suite import Suite
from statewalk.semantics.data.diagram_walk import DiagramWalk


def write_offline_lines(suite: Suite, path: PathLike) -> None:
    """One JSON object for each vertex and edge. Several tests stand apart by an empty line."""
    if suite.model is None:
        raise OptionError("GraphWalker's lines need the diagram that the suite was made from")
    walk = DiagramWalk(suite.model, needed_for="writing GraphWalker's lines")
    with replacing(path) as stream:
        for number, test in enumerate(suite):
            elements = chain(walk.begin(), chain.from_iterable(map(walk.step, test.inputs)))
            stream.write(b"\n" if number else b"")
            stream.writelines(_lines(walk, elements))


def _lines(walk: DiagramWalk, elements: Iterator[Element]) -> Iterator[bytes]:
    for element in elements:
        data = walk.data(element.model, before=True)  # GraphWalker prints first, then acts
        fields = {
            "modelName": element.model,
            "currentElementID": element.id,
            "currentElementName": element.name,
            "data": [{name: output_name(value)} for name, value in data.items()],
            "properties": [{name: value} for name, value in element.properties.items()],
        }
        if element.actions:
            fields["actions"] = [{"Action": action} for action in element.actions]
        yield f"{json.dumps(fields, separators=(',', ':'))}\n".encode()
