"""A model as SVG: a box for each state, and one arrow for all transitions between two.

Transitions that stay in their state are listed in its box, and an outer state's box holds its
inner states. The picture takes the text colour of its page; `data-s` and `data-t` number states
and transitions for the report's script.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from html import escape
from typing import NamedTuple

from statewalk.model.kinds import Model
from statewalk.model.words import counted
from statewalk.report.captions import Span, caption, columns, line_columns, wrapped
from statewalk.report.layout import Arrow, Box, Course, Place, Position, Size, laid_out
from statewalk.report.neighbourhood import transitions_from
from statewalk.report.nesting import Node, nodes
from statewalk.report.plots import THEME, safe_text

_FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'Liberation Mono',monospace"
_COLUMN, _LINE = 6.65, 14  # of text at 11 px
_NAME_COLUMN, _NAME_LINE = 7.85, 16  # at 13 px
_PADDING, _LABEL_GAP, _MARGIN, _START_MARK = 9, 5, 16, 20
_LINES_TO_SHARE, _FEWEST_LINES = 200, 6
_MOST_IN_A_TOOLTIP = 12

_Lines = list[list[Span]]


class _Box(NamedTuple):
    node: Node
    lines: _Lines
    is_outer: bool = False

    @property
    def name(self) -> list[str]:
        return wrapped(self.node.name) or ["''"]

    @property
    def heading_height(self) -> float:
        return len(self.name) * _NAME_LINE + 12

    @property
    def size(self) -> Size:
        text = _size(self.lines)
        width = max(text.width, _NAME_COLUMN * max(map(columns, self.name)), 40)
        below = text.height + 10 * bool(self.lines) + _START_MARK / 2 * self.is_outer
        return Size(width + 2 * _PADDING, self.heading_height + below)


def picture(
    model: Model, states: list[int], *, footnote: str = "", marked: Container[int] = ()
) -> str:
    """These states, the first on top, and the transitions between them, the `marked` by name."""
    tree = nodes(model, states)
    place = {node.state: index for index, node in enumerate(tree)}
    between: dict[tuple[int, int | None], list[int]] = defaultdict(list)
    for transition, source, target in transitions_from(model.control, states):
        between[place[source], place.get(target)].append(transition)
    most_lines = max(_FEWEST_LINES, _LINES_TO_SHARE // max(len(between), len(states)))
    outer = {node.parent for node in tree}
    boxes = [
        _Box(
            node,
            caption(model, between[index, index], 2 * most_lines, marked)
            + _remarks(node, between[index, None]),
            index in outer,
        )
        for index, node in enumerate(tree)
    ]
    links = [
        (*_ends(boxes, source, target), each, caption(model, each, most_lines, marked))
        for (source, target), each in between.items()
        if target is not None and target != source
    ]
    layout = laid_out(
        [Box(box.size, box.node.parent) for box in boxes],
        [Arrow(a, b, _size(lines, margin=2 * _LABEL_GAP)) for a, b, _, lines in links],
    )
    parts = [
        *(_arrow(model, *link[2:], at) for link, at in zip(links, layout.courses, strict=True)),
        *(_state(model, box, at) for box, at in zip(boxes, layout.places, strict=True)),
    ]
    return _document(model, parts, layout.size, footnote)


def _remarks(node: Node, leaving: list[int]) -> _Lines:
    kind = Span(f"({node.kind})", [], faint=True)
    rest = Span(f"→ {len(leaving):,} to states not shown", leaving, faint=True)
    return [[kind]] * ("history" in node.kind) + [[rest]] * bool(leaving)


def _ends(boxes: list[_Box], source: int, target: int) -> tuple[int, int]:
    """Where an arrow joins a state to one inside it, a box is added there for the outer state."""

    def end(own: int, other: int | None) -> int:
        while other is not None and other != own:
            other = boxes[other].node.parent
        if other is None:
            return own
        node = boxes[own].node._replace(kind="state", is_initial=False, parent=own, is_region=False)
        if (box := _Box(node, [[Span("(as a whole)", [], faint=True)]])) not in boxes:
            boxes.append(box)
        return boxes.index(box)

    return end(source, target), end(target, source)


def _size(lines: _Lines, margin: float = 0) -> Size:
    width = _COLUMN * max(map(line_columns, lines), default=0)
    return Size(width + margin, _LINE * len(lines) + margin / 2)


def _document(model: Model, parts: list[str], size: Size, footnote: str) -> str:
    width = max(size.width, _COLUMN * len(footnote)) + 2 * _MARGIN
    height = size.height + 2 * _MARGIN + _START_MARK + 2 * _LINE * bool(footnote)
    if footnote:
        where = f'x="0" y="{size.height + 2 * _LINE:.0f}"'
        parts = [*parts, f'<text {where} opacity=".7">{safe_text(footnote)}</text>']
    label = f"{model.name}: {counted(len(model.states), 'state')}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="picture" width="{width:.0f}" '
        f'height="{height:.0f}" viewBox="{-_MARGIN} {-_MARGIN - _START_MARK} {width:.0f} '
        f'{height:.0f}" role="img" aria-label="{safe_text(label)}" font-family="{_FONTS}" '
        f'font-size="11" fill="currentColor"><style>{THEME}</style>\n'
        + "\n".join(parts)
        + "</svg>\n"
    )


def _state(model: Model, box: _Box, place: Place) -> str:
    node, (centre, (width, height)) = box.node, place
    left, top = centre.x - width / 2, centre.y - height / 2

    def frame(inset: float, attributes: str) -> str:
        return (
            f'<rect x="{left + inset:.1f}" y="{top + inset:.1f}" width="{width - 2 * inset:.1f}" '
            f'height="{height - 2 * inset:.1f}" rx="{8 - inset}" stroke="currentColor" '
            f'stroke-opacity=".55" {attributes}/>'
        )

    fill = 'class="outer" fill="none"' if box.is_outer else 'fill-opacity=".05"'
    dashes = ' stroke-dasharray="5 4"' * node.is_region
    parts = [f"<title>{safe_text(node.name)}</title>", frame(0, fill + dashes)]
    if node.kind == "final":
        parts.append(frame(3, 'class="final" fill="none"'))
    if node.is_initial:
        dot = f"M{centre.x - 0.5:.1f} {top - 17:.1f}"
        parts.append(f'<path class="start" d="{dot}a3.5 3.5 0 1 1 1 0v10h3l-3.5 7-3.5-7h3z"/>')
    for row, text in enumerate(box.name):
        parts.append(
            f'<text class="name" x="{centre.x:.1f}" y="{top + 18.5 + row * _NAME_LINE:.1f}" '
            f'font-size="13" font-weight="700" text-anchor="middle">{safe_text(text)}</text>'
        )
    if box.lines:
        below = top + box.heading_height
        parts.append(
            f'<path d="M{left:.1f} {below:.1f}h{width:.1f}" stroke="currentColor" opacity=".2"/>'
        )
        parts += _text(model, box.lines, Position(left + _PADDING, below + 4))
    number = f' data-s="{node.state}"' * (node.state is not None)
    return f'<g class="state"{number}>{"".join(parts)}</g>'


def _arrow(model: Model, transitions: list[int], lines: _Lines, course: Course) -> str:
    start, *rest = map(_place, course.curve)
    (x, y), tip = course.curve[-1], course.tip
    scale = 3.5 / (math.dist((x, y), tip) or 1)
    across, down = (tip.y - y) * scale, (x - tip.x) * scale
    head = tip, Position(x + across, y + down), Position(x - across, y - down)
    width, height = _size(lines)
    corner = Position(course.label.x - width / 2, course.label.y - height / 2)
    return (
        f'<g class="arrow" {_numbers(transitions)} opacity=".55">{_tooltip(model, transitions)}'
        f'<path d="M{start}C{" ".join(rest)}" fill="none" stroke="currentColor"/>'
        f'<polygon points="{" ".join(map(_place, head))}"/></g>'
        + "".join(_text(model, lines, corner))
    )


def _text(model: Model, lines: _Lines, corner: Position) -> Iterator[str]:
    for row, line in enumerate(lines):
        spans = " ".join(
            f"<tspan {_numbers(span.transitions)}"
            + (' class="faint" fill-opacity=".65">' if span.faint else ">")
            + f"{escape(span.text)}</tspan>"
            for span in line
        )
        named = [*dict.fromkeys(t for span in line for t in span.transitions)]
        where = f'x="{corner.x:.1f}" y="{corner.y + 11 + row * _LINE:.1f}"'
        yield f"<g>{_tooltip(model, named)}<text {where}>{spans}</text></g>"


def _tooltip(model: Model, transitions: Sequence[int]) -> str:
    lines = [safe_text(model.describe(each)) for each in transitions[:_MOST_IN_A_TOOLTIP]]
    return "<title>" + "\n".join(lines + ["…"] * (len(lines) < len(transitions))) + "</title>"


def _numbers(transitions: Sequence[int]) -> str:
    return f'data-t="{" ".join(map(str, transitions))}"' * bool(transitions)


def _place(point: Position) -> str:
    return f"{point.x:.1f},{point.y:.1f}"
