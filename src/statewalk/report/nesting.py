"""Which states lie inside which. Only a statechart has any."""

from collections.abc import Sequence
from typing import NamedTuple

from statewalk.model.chart import TOP, StateKind, members
from statewalk.model.kinds import Model
from statewalk.semantics.charts.model import ChartModel


class Node(NamedTuple):
    name: str
    state: int | None
    """Its number in the control graph. An outer state with no transitions has none."""
    kind: StateKind
    is_initial: bool
    parent: int | None = None
    """A place in the list of nodes."""
    is_region: bool = False


def nodes(model: Model, states: Sequence[int]) -> list[Node]:
    """These states and all that hold them. Among siblings, the one to draw on top is first."""
    graph = model.control
    if not isinstance(model, ChartModel):
        kinds: dict[int, StateKind] = dict.fromkeys(graph.final, "final")
        return [Node(graph.states[s], s, kinds.get(s, "state"), s == graph.initial) for s in states]
    chart = model.chart
    numbers = {model.shown_states[state]: state for state in states}
    holders = {outer for each in numbers for outer in members(chart.above[each])} - {TOP}
    initial = {first for each in chart.states if each.kind == "state" for first in each.initial}
    order = sorted(holders | set(numbers), key=lambda each: (each not in initial, each))
    place = {each: index for index, each in enumerate(order) if each != TOP}
    return [
        Node(
            (own := chart.states[each]).name,
            numbers.get(each),
            own.kind,
            each in initial,
            place.get(own.parent),
            each != TOP and chart.is_parallel(own.parent),
        )
        for each in order
    ]


def outer_names(model: Model) -> dict[int, str]:
    """For each state that lies inside others, their names from the outside in."""
    if not isinstance(model, ChartModel):
        return {}
    outer = (model.chart.above[each] & ~(1 << TOP) for each in model.shown_states)
    return {state: model.chart.names(each) for state, each in enumerate(outer) if each}
