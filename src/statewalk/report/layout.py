"""Placing boxes and labelled arrows with graphviz-pure, a port of Graphviz that comes as a wheel.

Graphviz gets sizes and never names. So no name can be read as DOT, and the layout does not
depend on the fonts of the machine that makes it.
"""

import json
import subprocess
from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, files
from itertools import starmap
from typing import Any, NamedTuple

from statewalk.model.errors import FileError, LimitError
from statewalk.model.progress import stage

_PROGRAM = "graphviz-pure"
_POINTS_PER_INCH = 72
_MOST_ARROWS_PLACED_WITH_CARE = 150
# Routing curves through more takes seconds.
_MOST_CYCLES_CURVED = 150
_MOST_CYCLES_TIMES_BOXES_CURVED = 5_000


class Position(NamedTuple):
    x: float
    y: float


class Size(NamedTuple):
    width: float
    height: float


class Box(NamedTuple):
    size: Size
    """Of one that holds others, the room above them."""
    parent: int | None


class Arrow(NamedTuple):
    source: int
    target: int
    label: Size


class Course(NamedTuple):
    curve: list[Position]
    """A start, then three points for each cubic Bézier segment."""
    tip: Position
    label: Position


class Place(NamedTuple):
    centre: Position
    size: Size


class Layout(NamedTuple):
    size: Size
    places: list[Place]
    courses: list[Course]


@stage("Laying out the picture")
def laid_out(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> Layout:
    """Layers from the first box down. No arrow may join a box to one that holds it."""
    statements = "\n".join(_dot_lines(boxes, arrows))
    try:
        graph = dot(f"digraph {{ {statements} }}")
    except LimitError:  # Graphviz fails on a few nestings. Its other ranking is less tidy.
        graph = dot(f"digraph {{ newrank=true; {statements} }}")
    left, bottom, right, top = map(float, graph["bb"].split(","))

    def point(text: str) -> Position:
        x, y = map(float, text.split(",")[-2:])
        return Position(x - left, top - y)

    def place(number: int, box: Box) -> Place:
        if node := objects.get(str(number)):
            return Place(point(node["pos"]), box.size)
        west, south, east, north = map(float, objects[f"cluster{number}"]["bb"].split(","))
        centre = Position((west + east) / 2 - left, top - (south + north) / 2)
        return Place(centre, Size(east - west, north - south))

    def course(edge: dict[str, str]) -> Course:
        tip, *curve = map(point, edge["pos"].split())
        return Course(curve, tip, point(edge["lp"]))

    objects = {each["name"]: each for each in graph["objects"]}
    return Layout(
        Size(right - left, top - bottom),
        list(starmap(place, enumerate(boxes))),
        list(map(course, sorted(graph.get("edges", ()), key=lambda edge: int(edge["id"])))),
    )


def dot(source: str) -> Any:
    """A DOT graph with its positions, as Graphviz's JSON. Nodes come in the source's order."""
    try:
        # The wheel's own record finds the program even when the environment is not on the PATH.
        program = next(each for each in files(_PROGRAM) or () if each.stem == _PROGRAM).locate()
        done = subprocess.run([program, "-Tjson0"], input=source.encode(), capture_output=True)
    except (PackageNotFoundError, StopIteration, OSError) as error:
        hint = f"Install it again: pip install --force-reinstall {_PROGRAM}"
        raise FileError(f"cannot run {_PROGRAM}, which lays pictures out", hint=hint) from error
    if done.returncode:
        raise LimitError(
            f"the picture cannot be laid out: {done.stderr.decode().strip()[:200]}",
            hint="Draw a part of the model, with --around and --depth.",
        )
    return json.loads(done.stdout)


def _dot_lines(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> Iterator[str]:
    yield "compound=true; nodesep=0.22; ranksep=0.3;"
    if len(arrows) > _MOST_ARROWS_PLACED_WITH_CARE:
        yield "nslimit=1; mclimit=0.2;"
    cycles = len(arrows) - len(boxes)
    if cycles > _MOST_CYCLES_CURVED or cycles * len(boxes) > _MOST_CYCLES_TIMES_BOXES_CURVED:
        yield "splines=line;"
    yield 'node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.8];'
    inside: dict[int | None, list[int]] = {}
    for number, box in enumerate(boxes):
        inside.setdefault(box.parent, []).append(number)

    def declared(parent: int | None) -> Iterator[str]:
        for number in inside[parent]:
            if number in inside:
                yield f"subgraph cluster{number} {{ margin=10; label={_room(boxes[number].size)};"
                yield from (*declared(number), "}")
            else:
                width, height = (each / _POINTS_PER_INCH for each in boxes[number].size)
                yield f"{number} [width={width}, height={height}];"

    def node(box: int) -> int:
        """Graphviz leads a cluster's arrows to a node in it, and cuts them off at its frame."""
        return node(inside[box][0]) if box in inside else box

    yield from declared(None)
    for number, (source, target, label) in enumerate(arrows):
        ends = ("ltail", source), ("lhead", target)
        cuts = "".join(f", {end}=cluster{box}" for end, box in ends if box in inside)
        yield f"{node(source)} -> {node(target)} [id={number}, label={_room(label)}{cuts}];"


def _room(size: Size) -> str:
    sized = f'border="0" fixedsize="true" width="{size.width:.0f}" height="{size.height:.0f}"'
    return f"<<table {sized}><tr><td></td></tr></table>>"
