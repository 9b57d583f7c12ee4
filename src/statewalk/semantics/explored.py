"""A model that is only a semantics. Its states and transitions are found by exploring it."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np

from statewalk.model.columns import Numbering
from statewalk.model.effort import Effort, by_effort
from statewalk.model.kinds import ExtendedModel
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.model.semantics import Action, Semantics, written
from statewalk.semantics.graph import ROOT, StateGraph, sweep


def with_clocks(semantics: Semantics[Action]) -> Semantics[Action]:
    """The semantics itself, unless it has timers."""
    if not semantics.has_timers:
        return semantics
    from statewalk.semantics.timed.steps import TimedSemantics

    return TimedSemantics(semantics)


class ExploredModel(ExtendedModel):
    """A transition is whatever an outcome names as fired. Those names must be sortable."""

    def __init__(self, semantics: Semantics[Action]) -> None:
        self.semantics = with_clocks(semantics)

    def explore(self, effort: Effort = "normal") -> StateGraph[Action]:
        """A new graph, explored until all is seen or no new transition has shown for long."""
        graph = StateGraph(self.semantics)
        sweep(graph, None, by_effort(effort, low=5_000, normal=30_000, high=500_000))
        return graph

    @cached_property
    def graph(self) -> StateGraph[Action]:
        """The exploration that the model's own description rests on. Nothing may add to it."""
        return self.explore()

    @cached_property
    def transition_keys(self) -> tuple[Any, ...]:
        return tuple(sorted(self.graph.covering_edges))

    @cached_property
    def control(self) -> Machine:  # type: ignore[override]
        """Each transition between the states that it was first seen to join."""
        graph, states, inputs, outputs = self.graph, Numbering(), Numbering(), Numbering()

        def state(node: int) -> int:
            return states[self.semantics.state(graph.configurations[node])]

        initial, rows = state(ROOT), []
        replies: dict[Any, set[str | None]] = {}
        for edge in (edge for edges in graph.known for edge in edges):
            for key in edge.goals:
                replies.setdefault(key, set()).add(written(edge.reply))
        for key in self.transition_keys:
            edge, (reply, *others) = graph.covering_edges[key][0], replies[key]
            output = ANY_OUTPUT if others or reply is None else outputs[reply]
            rows.append((state(edge.source), inputs[edge.action.input], state(edge.target), output))
        source, symbol, target, given = np.array(rows, np.int32).reshape(-1, 4).T.copy()
        return Machine(
            name=type(self.semantics).__name__,
            states=tuple(states),
            inputs=tuple(inputs),
            outputs=tuple(outputs),
            initial=initial,
            source=source,
            input=symbol,
            target=target,
            output=given,
            ids=dict(enumerate(map(str, self.transition_keys))),
            origin=Origin(),
        )

    @cached_property
    def digest(self) -> str:
        """A hash of the behaviour that was explored."""
        digest = hashlib.sha256()
        for edges in self.graph.known:
            steps = [(str(each.action), written(each.reply), each.target) for each in edges]
            digest.update(repr(steps).encode())
        return digest.hexdigest()[:16]
