"""Placing boxes and labelled arrows with Graphviz.

Graphviz gets sizes and never names. So no name can be read as DOT, and the layout does not
depend on the fonts of the machine that makes it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from statewalk.model.errors import import_extra

_POINTS_PER_INCH = 72
_MOST_ARROWS_PLACED_WITH_CARE = 150
_MOST_CYCLES_CURVED = 150  # routing curves through more takes seconds


class Point(NamedTuple):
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
    curve: list[Point]
    """A start, then three points for each cubic Bézier segment."""
    tip: Point
    label: Point


class Layout(NamedTuple):
    size: Size
    centres: list[Point]
    courses: list[Course]


def laid_out(boxes: Sequence[Size], arrows: Sequence[Arrow]) -> Layout:
    """Layers from the first box down."""
    graphviz = import_extra("pygraphviz", extra="draw")
    graph = graphviz.AGraph(string="\n".join(_dot_lines(boxes, arrows)))
    graph.layout("dot")
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return Point(x - left, top - y)

    def course(edge: Any) -> Course:
        tip, *curve = map(point, edge.attr["pos"].split())
        return Course(curve, tip, point(edge.attr["lp"]))

    return Layout(
        Size(right - left, top - bottom),
        [point(graph.get_node(box).attr["pos"]) for box in range(len(boxes))],
        [course(graph.get_edge(arrow.source, arrow.target)) for arrow in arrows],
    )


def _dot_lines(boxes: Sequence[Size], arrows: Sequence[Arrow]) -> Iterator[str]:
    yield "digraph { nodesep=0.22; ranksep=0.3;"
    if len(arrows) > _MOST_ARROWS_PLACED_WITH_CARE:
        yield "nslimit=1; mclimit=0.2;"
    if len(arrows) - len(boxes) > _MOST_CYCLES_CURVED:
        yield "splines=line;"
    yield 'node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.8];'
    for box, (width, height) in enumerate(boxes):
        yield f"{box} [width={width / _POINTS_PER_INCH}, height={height / _POINTS_PER_INCH}];"
    for source, target, (width, height) in arrows:
        sized = f'border="0" fixedsize="true" width="{width:.0f}" height="{height:.0f}"'
        yield f"{source} -> {target} [label=<<table {sized}><tr><td></td></tr></table>>];"
    yield "}"
