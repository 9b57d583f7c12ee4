"""Whether some states can be reached from wherever the model may get to."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.model.arrays import Flags
from statewalk.model.errors import LimitError
from statewalk.model.expressions.tree import TRUE
from statewalk.model.machine import Machine
from statewalk.model.semantics import Action, written
from statewalk.model.words import counted
from statewalk.semantics.explored import ExploredModel
from statewalk.semantics.graph import ROOT, BreadthFirst, Path, StateGraph, path_to, planning_graph
from statewalk.semantics.replies import alternatives, chosen_in
from statewalk.semantics.timed.exploring import shows_everything
from statewalk.validation.properties.names import Names
from statewalk.validation.properties.search import UNFORESEEN, Decision, Trace, whereabouts


def stays_reachable(names: Names, states: Collection[str], most_work: float) -> Decision:
    """A configuration is a trap only if all that can follow it is known."""
    semantics, graph = names.semantics, planning_graph(names.semantics)
    sure, possible = _by_control(names, states)
    if sure:
        return Decision(True, "as every state has a way there that needs no guard")
    search = BreadthFirst(graph.edges, [ROOT])
    with suppress(LimitError):
        while not search.finished and graph.work < most_work:
            search.expand()
    edges = list(graph.known_edges())
    source, target = np.array([edge[:2] for edge in edges], np.int32).reshape(-1, 2).T.copy()
    ends = [
        n
        for n, at in enumerate(graph.configurations)
        if set(semantics.active_states(at)) & {*states}
    ]
    unsure = [*graph.sampled, *search.nodes[search.done :]]
    if semantics.timed and not shows_everything(graph):
        unsure = search.nodes
    hopeful = _leading_to([*ends, *unsure], len(graph), source, target)
    for node in search.nodes:
        at = graph.configurations[node]
        if not hopeful[node] or (possible is not None and semantics.state(at) not in possible):
            trace = _traced(graph, path_to(search.tree, node))
            return Decision(False, trace=trace, is_shortest=not unsure or not trace.actions)
    size = counted(len(graph), "configuration")
    if not unsure and not any(chosen_in(edge.reply) for edge in edges):
        return Decision(True, f"by a search of all {size}")
    return Decision(None, f"no trap was found in {size}, but there may be others")


def _traced(graph: StateGraph[Action], path: Path) -> Trace:
    """The path is taken again, since the graph forgets the values that only replies show."""
    semantics, at, replies = graph.semantics, graph.semantics.initial, []
    for edge in path:
        outcomes = [each for each in semantics.step(at, edge.action) if each.fired == edge.goals]
        at, reply, _ = next(each for each in outcomes if graph.node(each.after) == edge.target)
        replies.append(written(alternatives(reply, as_text=True)[0]) or UNFORESEEN)
    ending = f"{whereabouts(semantics, at)}, and no way leads there"
    return Trace([edge.action for edge in path], replies, ending)


def _by_control(names: Names, states: Collection[str]) -> tuple[bool, Collection[str] | None]:
    """Whether the graph of states alone proves it, and the states that are not traps by it."""
    if isinstance(names.model, ExploredModel):
        return False, None
    graph = names.model.control
    ends, count = [graph.state_index[each] for each in states], len(graph.states)
    possible = _leading_to(ends, count, graph.source, graph.target)
    free = np.full(graph.transition_count, isinstance(names.model, Machine))
    if names.data is names.model and names.data:
        free = np.array([each.condition == TRUE for each in names.data.effects])
    certain = _leading_to(ends, count, graph.source[free], graph.target[free])
    reached = _leading_to([graph.initial], count, graph.target, graph.source)
    return bool(certain[reached].all()), {graph.states[x] for x in np.flatnonzero(possible)}


def _leading_to(ends: Iterable[int], count: int, source: np.ndarray, target: np.ndarray) -> Flags:
    if not (roots := sorted(set(ends))):
        return np.zeros(count, np.bool_)
    found: Flags = shortest_paths(count, target, source, roots)[0] != UNREACHED
    return found
