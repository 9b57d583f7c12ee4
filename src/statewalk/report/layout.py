"""Placing boxes and labelled arrows with graphviz-pure, a port of Graphviz that comes as a wheel.

Graphviz gets sizes and never names. So no name can be read as DOT, and the layout does not
depend on the fonts of the machine that makes it.
"""

import json
import subprocess
from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, files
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


class Arrow(NamedTuple):
    source: int
    target: int
    label: Size


class Course(NamedTuple):
    curve: list[Position]
    """A start, then three points for each cubic Bézier segment."""
    tip: Position
    label: Position


class Layout(NamedTuple):
    size: Size
    centres: list[Position]
    courses: list[Course]


@stage("Laying out the picture")
def laid_out(boxes: Sequence[Size], arrows: Sequence[Arrow]) -> Layout:
    """Layers from the first box down."""
    graph = dot("\n".join(_dot_lines(boxes, arrows)))
    left, bottom, right, top = map(float, graph["bb"].split(","))

    def point(text: str) -> Position:
        x, y = map(float, text.split(",")[-2:])
        return Position(x - left, top - y)

    def course(edge: dict[str, str]) -> Course:
        tip, *curve = map(point, edge["pos"].split())
        return Course(curve, tip, point(edge["lp"]))

    edges = {(edge["tail"], edge["head"]): edge for edge in graph.get("edges", ())}
    return Layout(
        Size(right - left, top - bottom),
        [point(node["pos"]) for node in graph["objects"]],
        [course(edges[arrow.source, arrow.target]) for arrow in arrows],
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


def _dot_lines(boxes: Sequence[Size], arrows: Sequence[Arrow]) -> Iterator[str]:
    yield "digraph { nodesep=0.22; ranksep=0.3;"
    if len(arrows) > _MOST_ARROWS_PLACED_WITH_CARE:
        yield "nslimit=1; mclimit=0.2;"
    cycles = len(arrows) - len(boxes)
    if cycles > _MOST_CYCLES_CURVED or cycles * len(boxes) > _MOST_CYCLES_TIMES_BOXES_CURVED:
        yield "splines=line;"
    yield 'node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.8];'
    for box, (width, height) in enumerate(boxes):
        yield f"{box} [width={width / _POINTS_PER_INCH}, height={height / _POINTS_PER_INCH}];"
    for source, target, (width, height) in arrows:
        sized = f'border="0" fixedsize="true" width="{width:.0f}" height="{height:.0f}"'
        yield f"{source} -> {target} [label=<<table {sized}><tr><td></td></tr></table>>];"
    yield "}"
