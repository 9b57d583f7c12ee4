"""A model that is only a semantics. Its states and transitions are found by exploring it."""

import hashlib
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from statewalk.model.columns import Numbering
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import ModelError, StatewalkError
from statewalk.model.kinds import ExtendedModel
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.model.semantics import Action, Semantics, written
from statewalk.model.times import WAIT
from statewalk.semantics.graph import ROOT, BreadthFirst, StateGraph
from statewalk.semantics.novelty import novel_first

_EDGES_HASHED = 2_000


def with_clocks(semantics: Semantics[Action]) -> Semantics[Action]:
    """The semantics itself, unless it has timers."""
    if not semantics.has_timers:
        return semantics
    from statewalk.semantics.timed.steps import TimedSemantics

    return TimedSemantics(semantics)


class Explored(NamedTuple):
    graph: StateGraph[Action]
    mistake: StatewalkError | None = None
    """What the model's own code did wrong, which ended the exploration."""


class ExploredModel(ExtendedModel):
    """A transition is whatever an outcome names as fired. Those names must be sortable."""

    def __init__(self, semantics: Semantics[Action]) -> None:
        self.semantics = with_clocks(semantics)
        self._patience = _patience("normal")

    def with_effort(self, effort: Effort) -> Self:
        if _patience(effort) == self._patience:
            return self
        other = object.__new__(type(self))
        cached = "explored", "transition_keys", "control"
        vars(other).update({key: each for key, each in vars(self).items() if key not in cached})
        other._patience = _patience(effort)
        return other

    @cached_property
    def explored(self) -> Explored:
        """Explored until all is seen, or no new transition has shown for long."""
        graph = StateGraph(self.semantics)
        try:
            self._start()
        except ModelError as mistake:
            mistake.hint += "\nThat is at the start."
            return Explored(graph, mistake)
        for node in novel_first(graph, self._patience):
            try:
                graph.edges(node)
                continue
            except ModelError as error:
                first = error
            return Explored(graph, self._traced(first, graph, node))  # not in the error's context
        return Explored(graph)

    @property
    def graph(self) -> StateGraph[Action]:
        """The exploration that the model's description rests on. Add only to a `copy` of it."""
        graph, mistake = self.explored
        if mistake is not None:
            raise copy(mistake) from mistake.__cause__
        return graph

    @cached_property
    def transition_keys(self) -> tuple[Any, ...]:
        return tuple(sorted(self.explored.graph.covering_edges))

    @property
    def is_table(self) -> bool:
        """Whether tests are scored on its unfolding. Only a class has another way."""
        return True

    @property
    def has_choices(self) -> bool:
        """Whether an action was seen to have several outcomes."""
        known = self.explored.graph.known
        return any(one.action == two.action for edges in known for one, two in pairwise(edges))

    def describe(self, transition: int) -> str:
        return str(self.transition_keys[transition])

    @property
    def inputs(self) -> tuple[str, ...]:
        inputs = self.control.inputs
        return tuple(each for each in inputs if each != WAIT) if self.semantics.timed else inputs

    @property
    def name(self) -> str:
        return type(self.semantics).__name__

    @cached_property
    def control(self) -> Machine:  # type: ignore[override]
        """Each transition between the states that it was first seen to join."""
        graph, states, inputs, outputs = self.explored.graph, Numbering(), Numbering(), Numbering()

        def state(node: int) -> int:
            return states[self.semantics.state(graph.configurations[node])]

        initial, rows = state(ROOT), []
        replies: dict[Any, set[str | None]] = {key: set() for key in self.transition_keys}
        for edge in graph.known_edges():
            for key in edge.goals:
                if len(replies[key]) < 2:
                    replies[key].add(written(edge.reply))
        for key in self.transition_keys:
            edge, (reply, *others) = graph.covering_edges[key][0], replies[key]
            output = ANY_OUTPUT if others or reply is None else outputs[reply]
            rows.append((state(edge.source), inputs[edge.action.input], state(edge.target), output))
        source, symbol, target, given = np.array(rows, np.int32).reshape(-1, 4).T.copy()
        return Machine(
            name=self.name,
            states=tuple(states),
            inputs=tuple(inputs),
            outputs=tuple(outputs),
            initial=initial,
            source=source,
            input=symbol,
            target=target,
            output=given,
            ids=dict(enumerate(map(str, self.transition_keys))),
            origin=self._placed(),
        )

    @cached_property
    def digest(self) -> str:
        """A hash of the model's code, and of its first steps, which other code may bear on."""
        edges = islice(BreadthFirst(StateGraph(self.semantics).edges, [ROOT]), _EDGES_HASHED)
        steps = [(str(each.action), written(each.reply), each.target) for each in edges]
        return hashlib.sha256(repr([*self._code(), steps]).encode()).hexdigest()[:16]

    def _start(self) -> None:
        """Raise `ModelError` if the initial configuration is unsound."""

    def _placed(self) -> Origin:
        return Origin()

    def _code(self) -> Iterator[str]:
        return iter(())

    def _traced(self, mistake: ModelError, graph: StateGraph[Action], node: int) -> ModelError:
        """With the steps to it: the fewest, unless it lies too deep to search all nearer ones."""
        plain = StateGraph(self.semantics)
        search = BreadthFirst(plain.edges, [ROOT])
        try:
            while not search.finished and plain.work < graph.work + self._patience:
                search.expand()
        except ModelError as nearer:
            mistake, graph, node, lead = nearer, plain, search.nodes[search.done], "shortest "
        else:
            search, lead = BreadthFirst(graph.known.__getitem__, [ROOT]).finish(), ""
        last = search.tree[node]
        steps = [edge.action for edge in search.path_through(last)] if last else []
        at = graph.configurations[node]
        try:
            for action in self.semantics.actions(at).actions:
                steps.append(action)
                self.semantics.step(at, action)
                steps.pop()
        except ModelError:
            pass
        if steps:
            mistake.hint += f"\nThe {lead}trace to it is: {', '.join(map(str, steps))}"
        return mistake


def _patience(effort: Effort) -> int:
    return by_effort(effort, low=2_000, normal=8_000, high=150_000)
