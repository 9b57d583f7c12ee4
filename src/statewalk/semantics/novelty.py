"""Searching deep, by keeping only what gives a variable a new value or size."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sized
from typing import Any

from statewalk.model.semantics import Action, Semantics
from statewalk.semantics.graph import ROOT, Edge, StateGraph

# New transitions may never stop coming, as when an action has twenty independent branches.
_MOST_PATIENCES = 10
# A collection or a number may grow for ever, and each step then costs more than the last.
_LARGEST_NEW_SIZE, _LARGEST_NEW_NUMBER = 130, 1_100


class Novelty:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()

    def has_new(self, features: Iterable[Hashable]) -> bool:
        before = len(self._seen)
        self._seen.update(features)
        return len(self._seen) > before

    def is_new(self, semantics: Semantics[Action], at: Any, *context: Hashable) -> bool:
        state, values = semantics.state(at), semantics.values(at)
        sizes = (len(x) if isinstance(x, Sized) and type(x) is not str else x for x in values)
        return self.has_new((state, *context, *each) for each in enumerate(sizes))


def _size(value: Any) -> Any:
    """A short text or a small number stands for itself."""
    if isinstance(value, Sized):
        is_short = isinstance(value, str) and len(value) < _LARGEST_NEW_SIZE
        return value if is_short else min(len(value), _LARGEST_NEW_SIZE)
    if isinstance(value, int):
        return max(-_LARGEST_NEW_NUMBER, min(value, _LARGEST_NEW_NUMBER))
    return value


def novel_first(graph: StateGraph[Any], patience: int) -> Iterator[int]:
    """Nodes to expand, until none is left or `patience` work has shown no new transition.

    Breadth first alone goes only a few steps deep. So it takes turns with two searches that prune
    by novelty: one keeps a node only if some variable has a new value or size there, and the other
    only if the sizes together, or after that transition, are new.
    """
    queues = deque([ROOT]), deque[int](), deque[int]()
    spent, novelty = [0, 0, 0], Novelty()
    found, goals, stop = 1, 0, patience

    def queue(edge: Edge[Any]) -> None:
        values = graph.semantics.values(graph.configurations[edge.target])
        sizes = list(map(_size, values))
        queues[0].append(edge.target)
        if novelty.has_new(enumerate(sizes)):
            queues[1].append(edge.target)
        if novelty.has_new([(edge.goals, *sizes)]):
            queues[2].append(edge.target)

    while any(queues) and graph.work < min(stop, _MOST_PATIENCES * patience):
        turn = min((each for each in range(3) if queues[each]), key=spent.__getitem__)
        if graph.is_expanded(node := queues[turn].popleft()):
            continue
        before = graph.work
        yield node
        spent[turn] += graph.work - before
        for edge in graph.known[node]:
            if edge.target == found:
                found += 1
                queue(edge)
        if goals < (goals := len(graph.covering_edges)):
            stop = graph.work + patience
