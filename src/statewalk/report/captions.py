"""The words on a picture: what each transition is called, set in lines of monospaced text."""

import textwrap
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from statewalk.model.kinds import Model

_COLUMNS, _COLUMNS_WITH_DATA = 32, 48
_INDENT = "\N{NO-BREAK SPACE}" * 2
_MOST_NAMED = 3  # inputs for each line allowed
_MOST_LINES_OF_ONE_TEXT = 3


class Span(NamedTuple):
    text: str
    transitions: Sequence[int]
    faint: bool = False


def caption(
    model: Model, transitions: Sequence[int], most_lines: int, marked: Container[int] = ()
) -> list[list[Span]]:
    """`a, b / output` for the transitions that do the same; those that do not fit are counted.

    The `marked` ones come first, apart from the others.
    """
    width = _COLUMNS if model is model.control else _COLUMNS_WITH_DATA
    by_effect: dict[tuple[tuple[str, ...], str, bool], list[int]] = {}
    for transition in sorted(transitions, key=lambda each: each not in marked):
        key = _effect(model, transition), model.rule_texts(transition)[0], transition in marked
        by_effect.setdefault(key, []).append(transition)
    lines: list[list[Span]] = []
    rest: list[int] = []
    for (effect, *_), alike in by_effect.items():
        room = most_lines - len(lines)
        named = alike[: _MOST_NAMED * max(room, 0)]
        while named:
            own = _flowed(_spans(model, named, effect, width), width)
            if len(own) <= room or (len(named) == 1 and not lines):
                lines += own
                break
            named.pop()
        rest += alike[len(named) :]
    return lines + [[Span(f"and {len(rest):,} more", rest, faint=True)]] * bool(rest)


def wrapped(text: str, width: int = _COLUMNS) -> list[str]:
    printable = "".join(each if each.isprintable() else " " for each in text)
    lines = textwrap.wrap(printable, width, break_on_hyphens=False)
    if len(lines) > _MOST_LINES_OF_ONE_TEXT:
        lines[_MOST_LINES_OF_ONE_TEXT - 1 :] = [lines[_MOST_LINES_OF_ONE_TEXT - 1] + "…"]
    return lines


def columns(text: str) -> int:
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text)


def line_columns(line: Sequence[Span]) -> int:
    return columns(" ".join(span.text for span in line))


def _effect(model: Model, transition: int) -> tuple[str, ...]:
    graph, update = model.control, model.rule_texts(transition)[1]
    output = graph.output_of(transition)
    parts = f"/ {output}" * (output is not None), f"{{{update}}}" * bool(update)
    if graph.probability is not None and graph.probability[transition] >= 0:
        return *parts, f"({100 * graph.probability[transition]:.3g}%)"
    return parts


def _spans(model: Model, alike: list[int], effect: tuple[str, ...], width: int) -> Iterator[Span]:
    graph = model.control
    for transition in alike:
        guard = model.rule_texts(transition)[0]
        texts = wrapped(graph.inputs[graph.input[transition]], width) or ["''"]
        texts += wrapped(f"[{guard}]" * bool(guard), width)
        texts[-1] += "," * (transition != alike[-1])
        yield from (Span(text, [transition]) for text in texts)
    yield from (Span(text, alike, faint=True) for part in effect for text in wrapped(part, width))


def _flowed(spans: Iterator[Span], width: int) -> list[list[Span]]:
    lines = [[next(spans)]]
    for span in spans:
        if line_columns([*lines[-1], span]) > width:
            lines.append([span._replace(text=_INDENT + span.text)])
        else:
            lines[-1].append(span)
    return lines
