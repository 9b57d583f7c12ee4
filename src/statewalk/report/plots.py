"""Line plots as SVG text, with no dependency.

In a page, a plot takes the page's text colour. As a file, it follows the viewer's light or
dark theme. The line colours read well on both.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

WIDTH, HEIGHT = 640, 320

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 20, 40, 48
_LEGEND_ROW, _CHARACTER_WIDTH, _LONGEST_NAME = 20, 7, 60
_MOST_MARKED = 40
_COLOURS = ("#3584e4", "#e8710a", "#1f9e74", "#c65aa5", "#a68a0d", "#8b6fe0")
_DASHES = ("none", "6 4", "2 3")
THEME = (
    "svg:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){svg:root{color:#e6edf3;background:#0d1117}}"
)

_Scale = Callable[[float], float]


@dataclass(frozen=True)
class Series:
    """Points in order of x. A y that is not finite leaves a gap."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[tuple[float, float]] = ()
    """For each point, the low and high end of its interval."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Series]
    x_ticks: Mapping[float, str] | None = None
    y_ticks: Mapping[float, str] | None = None
    """Labels by position, in place of round numbers. The axis spans them."""


def svg(*plots: Plot) -> str:
    """One picture of the plots, each below the one before. It shrinks with a narrow page."""
    body, top = [], 0
    for plot in plots:
        legend, legend_height = _legend(plot.lines)
        body.append(f'<g transform="translate(0 {top})">{"".join(_drawn(plot))}{legend}</g>')
        top += HEIGHT + legend_height
    label = safe_text("; ".join(plot.title for plot in plots))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="plot" viewBox="0 0 {WIDTH} {top}" '
        f'width="{WIDTH}" style="max-width:100%" role="img" aria-label="{label}" '
        'font-family="system-ui,sans-serif" font-size="12" fill="currentColor">'
        f"<style>{THEME}</style>{''.join(body)}</svg>\n"
    )


def round_ticks(values: Sequence[float]) -> dict[float, str]:
    """About six round numbers that span the finite values; whole ones if the values are."""
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    if high - low <= 1e-9 * abs(high):
        low, high = (0, 1) if not high else sorted((0, 2 * high))
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6.5)
    if all(value == int(value) for value in finite):
        step = max(step, 1)
    counts = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return {count * step: _number(count * step) for count in counts}


def _number(value: float) -> str:
    text = f"{value:,.10g}" if abs(value) < 1e6 else f"{value:.4g}"
    return text.replace("-", "−")


def _drawn(plot: Plot) -> Iterator[str]:
    x_ticks = plot.x_ticks or round_ticks([x for line in plot.lines for x in line.x])
    heights = [y for line in plot.lines for ys in (line.y, *line.band) for y in ys]
    y_ticks = plot.y_ticks or round_ticks(heights)
    left, right, floor = _LEFT, WIDTH - _RIGHT, HEIGHT - _BOTTOM
    across, up = _scale(x_ticks, left, right), _scale(y_ticks, floor, _TOP)
    yield _text(plot.title, left, 22, 'font-size="14" font-weight="600"')
    for y, label in y_ticks.items():
        yield f'<path d="M{left} {up(y):.1f}H{right}" stroke="currentColor" opacity=".14"/>'
        yield _text(label, left - 8, up(y) + 4, 'text-anchor="end" opacity=".75"')
    for x, label in x_ticks.items():
        yield f'<path d="M{across(x):.1f} {floor}v4" stroke="currentColor" opacity=".4"/>'
        yield _text(label, across(x), floor + 18, 'text-anchor="middle" opacity=".75"')
    yield f'<path d="M{left} {floor}H{right}" stroke="currentColor" opacity=".4"/>'
    yield _text(plot.x_label, (left + right) / 2, floor + 37, 'text-anchor="middle"')
    turned = 'text-anchor="middle" transform="rotate(-90)"'
    yield _text(plot.y_label, -(floor + _TOP) / 2, 14, turned)
    for index, line in enumerate(plot.lines):
        yield from _line(line, index, across, up)


def _scale(ticks: Mapping[float, str], start: float, end: float) -> _Scale:
    low, span = min(ticks), max(ticks) - min(ticks) or 1
    return lambda value: start + (value - low) / span * (end - start)


def _line(line: Series, index: int, across: _Scale, up: _Scale) -> Iterator[str]:
    def place(point: int, y: float) -> str:
        return f"{across(line.x[point]):.1f},{up(y):.1f}"

    colour = _COLOURS[index % len(_COLOURS)]
    for finite, run in groupby(range(len(line.x)), lambda point: math.isfinite(line.y[point])):
        points = list(run)
        if not finite:
            continue
        if banded := [p for p in points if line.band and math.isfinite(sum(line.band[p]))]:
            edge = [place(p, line.band[p][0]) for p in banded]
            edge += [place(p, line.band[p][1]) for p in reversed(banded)]
            yield f'<polygon points="{" ".join(edge)}" fill="{colour}" opacity=".2"/>'
        path = " ".join(at for at, _ in groupby(place(p, line.y[p]) for p in points))
        yield f'<polyline points="{path}" {_stroke(index)}/>'
        for p in points if len(line.x) <= _MOST_MARKED or len(points) == 1 else ():
            centre = f'cx="{across(line.x[p]):.1f}" cy="{up(line.y[p]):.1f}"'
            tip = f"<title>{safe_text(line.name)}: {line.y[p]:.4g}</title>"
            yield f'<circle {centre} r="3" fill="{colour}">{tip}</circle>'


def _stroke(index: int) -> str:
    rounds, colour = divmod(index, len(_COLOURS))
    return (
        f'fill="none" stroke="{_COLOURS[colour]}" stroke-width="2" stroke-linejoin="round" '
        f'stroke-dasharray="{_DASHES[rounds % len(_DASHES)]}"'
    )


def _legend(lines: Sequence[Series]) -> tuple[str, int]:
    """The names of several lines in rows below the plot, and the height of those rows."""
    if len(lines) < 2:
        return "", 0
    parts: list[str] = []
    x, y = _LEFT, HEIGHT + 6
    for index, line in enumerate(lines):
        name = line.name if len(line.name) <= _LONGEST_NAME else f"…{line.name[-_LONGEST_NAME:]}"
        width = 40 + _CHARACTER_WIDTH * len(name)
        if x > _LEFT and x + width > WIDTH:
            x, y = _LEFT, y + _LEGEND_ROW
        parts += f'<path d="M{x} {y - 4}h18" {_stroke(index)}/>', _text(name, x + 24, y)
        x += width
    return "".join(parts), y + 14 - HEIGHT


def _text(words: str, x: float, y: float, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{safe_text(words)}</text>'


def safe_text(words: str) -> str:
    return escape("".join(each if each.isprintable() else " " for each in words))
