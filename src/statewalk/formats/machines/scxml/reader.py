"""Reads SCXML. docs/statecharts.md has the subset."""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from statewalk.formats.machines.charts.builder import (
    MAX_DEPTH,
    ChartBuilder,
    DraftState,
    DraftTransition,
)
from statewalk.formats.machines.charts.scripts import (
    DraftStatement,
    Scripts,
    Set,
    When,
    assignments_in,
)
from statewalk.formats.text.xml_tree import XmlElement, parse_xml
from statewalk.model.chart import Cancel, Raise, Start, StateKind
from statewalk.model.errors import ModelError
from statewalk.model.replies import Reply
from statewalk.model.times import window_of
from statewalk.model.words import listed

_KINDS: dict[str, StateKind] = {"state": "state", "parallel": "parallel", "final": "final"}
_PARTS = {"transition", "onentry", "onexit", "initial", "invoke", "datamodel", "script"}
_ONLY_FOR_PEOPLE = {"log", "editorinfo", "layout", "comment", "note", "description"}
# Editors and licence tools put these before the declaration, where XML allows nothing.
_LEADING_COMMENTS = re.compile(r"(?s)\A((?:\s*<!--.*?-->)++\s*)(<\?xml.*?\?>)")
_PROCESSOR = "http://www.w3.org/TR/scxml/#SCXMLEventProcessor"


def read_scxml_model(text: str, file: str) -> ChartBuilder:
    root = parse_xml(_LEADING_COMMENTS.sub(r"\2\1", text), file)
    return _Reader(root, ChartBuilder(root.attributes.get("name") or Path(file).stem, file)).read()


class _Reader:
    def __init__(self, root: XmlElement, chart: ChartBuilder) -> None:
        self._root, self._chart = root, chart
        self._unnamed = count(1)
        self._echoes = 0
        self._outputs: dict[str, None] = {}
        self._declared = {each.attributes.get("id") for each in root.descendants("data")}

    def read(self) -> ChartBuilder:
        root, chart = self._root, self._chart
        if root.tag != "scxml":
            raise chart.error(root.line, f"this is no SCXML file: it starts with <{root.tag}>")
        chart.scxml = True
        chart.scripts = Scripts({}, python=root.attributes.get("datamodel") == "python")
        for data in root.descendants("data"):
            chart.variable(
                self._needed(data, "id"),
                chart.scripts.constant(data.attributes.get("expr", data.text)),
            )
        self._fill(chart.top, root)
        for arrow in chart.arrows:
            if errors := {"error", "error.execution", "error.communication"} & {*arrow.events}:
                chart.notes.append(
                    f"No step of the model raises {min(errors)!r}, so it is an input."
                )
        if self._outputs:
            chart.notes.append(
                f"An event that the chart sends to others is an output: {listed([*self._outputs])}."
            )
        if self._echoes:
            chart.notes.append(
                f"A transition that <send>s its own event, as on line {self._echoes}, is read as "
                "announcing it to others. Sent to the chart itself, it could go round for ever."
            )
        return chart

    def _fill(self, node: DraftState, element: XmlElement) -> None:
        chart = self._chart
        node.initial = element.attributes.get("initial", "").split()
        for child in element.children:
            if child.tag in _KINDS or child.tag == "history":
                deep = child.attributes.get("type") == "deep"
                kind = _KINDS.get(child.tag) or ("deep history" if deep else "history")
                name = child.attributes.get("id") or f"{child.tag} {next(self._unnamed)}"
                self._fill(chart.state(name, node, kind, line=child.line), child)
            elif child.tag == "initial" or (child.tag == "transition" and "history" in node.kind):
                for each in child.named("transition") or [child]:
                    node.initial = self._needed(each, "target").split()
                    node.on_initial = self._block(each.children)
            elif child.tag == "transition":
                self._transition(node, child)
            elif child.tag in ("onentry", "onexit", "script"):
                block = self._block([child] if child.tag == "script" else child.children)
                (node.exit if child.tag == "onexit" else node.entry).extend(block)
            elif child.tag == "invoke":
                chart.invoked(
                    child.attributes.get("id") or child.attributes.get("src") or node.name
                )
            elif child.tag == "datamodel" and node is not chart.top:
                if self._root.attributes.get("binding") == "late":
                    raise self._outside(child, 'data with binding="late"')
            elif child.tag not in _PARTS | _ONLY_FOR_PEOPLE:
                chart.notes.append(f"<{child.tag}> on line {child.line} is left out.")

    def _transition(self, node: DraftState, element: XmlElement) -> None:
        given = element.attributes
        written = given.get("event", "").split()
        names = [each.removesuffix("*").removesuffix(".") for each in written]
        actions = self._block(element.children)
        if echoes := [each for each in actions if each in [Raise(name, True) for name in names]]:
            self._echoes = self._echoes or element.line
            actions = [each for each in actions if each not in echoes]
        self._chart.add(
            DraftTransition(
                node.name,
                list(filter(None, names)),
                given.get("target", "").split(),
                element.line,
                given.get("cond", ""),
                actions,
                prefixes=[name and f"{name}." for name in names],
                reach="internal" if given.get("type") == "internal" else "external",
                trigger=" ".join(written),
            )
        )

    def _block(self, elements: Iterable[XmlElement]) -> list[DraftStatement]:
        return [statement for each in elements for statement in self._statements(each)]

    def _statements(self, element: XmlElement) -> Iterator[DraftStatement]:
        given, chart = element.attributes, self._chart
        match element.tag:
            case "raise":
                yield Raise(self._needed(element, "event"))
            case "assign":
                location = self._needed(element, "location").strip()
                whole = re.split(r"[.\[]", location)[0]
                if whole not in self._declared:
                    chart.notes.append(
                        f"No <data> declares {whole!r}, so its value is not followed."
                    )
                yield Set(whole, given.get("expr", element.text) if whole == location else None)
            case "if":
                yield self._branches(element, element.children)
            case "send":
                yield self._sent(element)
            case "cancel":
                name = self._text(element, "sendid")
                sends = (
                    x for x in self._root.descendants("send") if x.attributes.get("id") == name
                )
                yield from (Cancel(self._text(each, "event")) for each in sends)
            case "script":
                if "src" in given:
                    yield from (Set(name, None) for name in chart.variables)
                yield from assignments_in(element.text, chart.variables)
                chart.callbacks[f"<script> on line {element.line}"] = None
            case "foreach":
                raise self._outside(element, "<foreach>")
            case tag if tag not in _ONLY_FOR_PEOPLE:
                chart.callbacks[f"<{tag}>"] = None

    def _branches(self, head: XmlElement, rest: list[XmlElement]) -> When:
        end = next((n for n, x in enumerate(rest) if x.tag in ("elseif", "else")), len(rest))
        otherwise = self._block(rest[end + 1 :]) if rest[end:] and rest[end].tag == "else" else []
        if rest[end:] and rest[end].tag == "elseif":
            if sum(each.tag == "elseif" for each in rest) > MAX_DEPTH:
                raise self._outside(head, f"an <if> with more than {MAX_DEPTH} branches")
            otherwise = [self._branches(rest[end], rest[end + 1 :])]
        return When(self._needed(head, "cond"), self._block(rest[:end]), otherwise)

    def _sent(self, element: XmlElement) -> DraftStatement:
        event, target = self._text(element, "event"), self._text(element, "target")
        if not event:
            raise self._outside(element, "a <send> with no event")
        outward = target not in ("", "#_internal")
        outward |= self._text(element, "type") not in ("", "scxml", _PROCESSOR)
        data = element.named("param") + element.named("content")
        if not outward and (data or "namelist" in element.attributes):
            raise self._outside(element, "data in an event that the chart sends to itself")
        try:
            delay = window_of(self._text(element, "delay") or "0s")
        except ModelError as error:
            raise self._chart.error(element.line, error.message, error.hint) from None
        if not delay.latest:
            self._outputs |= {event: None} if outward else {}
            return Reply(event) if outward else Raise(event, queued=not target)
        if outward or self._chart.timers.setdefault(event, delay) != delay:
            raise self._outside(element, "a delayed <send> to others, or with several delays,")
        return Start(event)

    def _text(self, element: XmlElement, name: str) -> str:
        """An attribute, or its `expr` twin if that is a constant."""
        if (written := element.attributes.get(f"{name}expr")) is None:
            return element.attributes.get(name, "")
        if not isinstance(value := self._chart.scripts.constant(written), str):
            raise self._outside(element, f"a computed {name}")
        return value

    def _needed(self, element: XmlElement, name: str) -> str:
        if not element.attributes.get(name):
            raise self._chart.error(element.line, f"<{element.tag}> has no {name!r}")
        return element.attributes[name]

    def _outside(self, element: XmlElement, what: str) -> ModelError:
        return self._chart.error(
            element.line,
            f"{what} is outside the SCXML that statewalk reads",
            "Nothing in a chart runs as code. docs/statecharts.md lists what is read.",
        )
