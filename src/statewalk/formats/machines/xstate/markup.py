"""Reads the `markup` of a machine of the `transitions` library, saved as JSON."""

from pathlib import Path

from statewalk.formats.machines.charts.builder import (
    ANY_STATE,
    ChartBuilder,
    DraftState,
    DraftTransition,
)
from statewalk.formats.text.yaml_tree import Node


def chart_of_markup(root: Node) -> ChartBuilder:
    chart = ChartBuilder(Path(root.file).stem, root.file)
    _fill(chart, chart.top, root.entries("the machine"))
    return chart


def _texts(fields: dict[str, Node], *keys: str) -> list[str]:
    nodes = (item for key in keys if key in fields for item in fields[key].items(repr(key)))
    return [each.text("a name") for each in nodes if each.quoted or each.value != "null"]


def _fill(chart: ChartBuilder, state: DraftState, fields: dict[str, Node]) -> None:
    prefix = f"{state.name}_" if state.parent else ""
    initial = [prefix + name for name in _texts(fields, "initial")]
    inner = fields.get("states") or fields.get("children") or fields.get("parallel")
    if len(initial) > 1 or "parallel" in fields:
        state.kind = "parallel"
    state.initial = initial
    for node in inner.items("the states") if inner else ():
        own = node.value if isinstance(node.value, dict) else {"name": node}
        if "name" not in own:
            raise node.error("a state has no 'name'")
        if "timeout" in own and own["timeout"].value not in ("0", "null"):
            raise node.error("what a state's `timeout` does is code, which is not read")
        child = chart.state(prefix + own["name"].text("'name'"), state, line=node.line)
        _fill(chart, child, own)
    if state.kind == "state" and state.children and not initial:
        message = f"{state.name!r} has states inside it, but no 'initial'"
        raise chart.error(state.line, message, "A chart cannot rest in an outer state alone.")
    chart.callbacks |= dict.fromkeys(_texts(fields, "on_enter", "on_exit"))
    for node in fields["transitions"].items("'transitions'") if "transitions" in fields else ():
        own = node.entries("a transition")
        if not (_texts(own, "trigger") and _texts(own, "source")):
            raise node.error("a transition needs a 'trigger' and a 'source'")
        guards = [*_texts(own, "conditions"), *(f"!{name}" for name in _texts(own, "unless"))]
        chart.callbacks |= dict.fromkeys(_texts(own, "prepare", "before", "after"))
        for written in _texts(own, "source"):
            source = state.name if written == ANY_STATE else prefix + written
            targets = [prefix + each for each in _texts(own, "dest") if each != "="]
            chart.add(
                DraftTransition(
                    source, _texts(own, "trigger"), targets, node.line, " & ".join(guards)
                )
            )
