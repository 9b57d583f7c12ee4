"""Arguments to send: at boundaries, from all over their types, and ones sent before."""

import string
from collections.abc import Iterator
from itertools import chain, zip_longest
from random import Random
from typing import Any

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.semantics import Action, Args, Semantics
from statewalk.semantics.graph import Edge, StateGraph

_DRAWS = 6
_BOUNDARY_SHARE = 0.3
_LARGEST_DRAWN_BITS = 31
_LONGEST_DRAWN_STRING = 12
_LETTERS = string.ascii_letters + string.digits
_KEPT_SHARE = 0.3
_REUSED_SHARE = 0.3


class Values:
    """Offers actions, and remembers the values that the current test has sent."""

    def __init__(self, semantics: Semantics[Action], rng: Random) -> None:
        self._semantics, self._rng = semantics, rng
        self._sent: list[Any] = []

    def reset(self) -> None:
        self._sent = []

    def note(self, action: Action) -> None:
        self._sent += action.args.values()

    def candidates(self, at: Any) -> Iterator[Action]:
        """In random order, the inputs taking turns. Some may turn out to have no outcome."""
        by_input: dict[str, list[Action]] = {}
        actions = self._semantics.actions(at).actions
        for action in self._rng.sample(actions, len(actions)):
            by_input.setdefault(action.input, []).append(action)
        for action in filter(None, chain.from_iterable(zip_longest(*by_input.values()))):
            if domains := self._semantics.domains(action.input):
                args = {n: self._other(action.args[n], each) for n, each in domains.items()}
                if self._semantics.step(at, other := Action(action.input, args)):
                    action = other
            yield action

    def _other(self, value: Any, domain: Domain) -> Any:
        luck = self._rng.random()
        if luck < _KEPT_SHARE:
            return value
        recent = [each for each in self._sent[-8:] if each in domain]
        if recent and luck < _KEPT_SHARE + _REUSED_SHARE:
            return self._rng.choice(recent)
        return _drawn(domain, self._rng)


def varied(
    graph: StateGraph[Action], edge: Edge[Action], rng: Random, *, same_target: bool
) -> Edge[Action]:
    """An edge that fires the same transitions with other arguments, where one is found."""
    for args in _draws(graph, edge, rng) if edge.action.args else ():
        other = graph.taken(edge.source, Action(edge.action.input, args), edge.goals)
        if other and (other.target == edge.target or not same_target):
            return other
    return edge


def _draws(graph: StateGraph[Action], edge: Edge[Action], rng: Random) -> Iterator[Args]:
    """Arguments from all over their types, or on and between the guard's boundaries."""
    symbol, at = edge.action.input, graph.configurations[edge.source]
    if not (domains := graph.semantics.domains(symbol)):
        alike = [each.action.args for each in graph.edges(edge.source) if each.goals == edge.goals]
        yield rng.choice(alike or [edge.action.args])
        return
    on_a_boundary = rng.random() < _BOUNDARY_SHARE
    for _ in range(0 if on_a_boundary else _DRAWS):
        yield {name: _drawn(domain, rng) for name, domain in domains.items()}
    boundaries = graph.semantics.boundaries(at, symbol, edge.goals)
    for _ in range(_DRAWS if boundaries else 0):
        first, second = rng.choice(boundaries), rng.choice(boundaries)
        if on_a_boundary:
            yield first
        else:
            yield {
                name: _near(each, first[name], second[name], rng) for name, each in domains.items()
            }


def _drawn(domain: Domain, rng: Random) -> Value:
    """Any value. Half the numbers are drawn by their order of magnitude, so small ones occur."""
    if domain.choices or domain.kind is bool:
        return rng.choice(domain.values)
    if domain.kind is str:
        return "".join(rng.choices(_LETTERS, k=rng.randint(1, _LONGEST_DRAWN_STRING)))
    if domain.low is not None and domain.high is not None and rng.random() < 0.5:
        return rng.randint(domain.low, domain.high)
    middle = domain.nearest(0)
    size = rng.getrandbits(rng.randint(1, (domain.size or 2**_LARGEST_DRAWN_BITS - 1).bit_length()))
    inside = [each for each in (middle + size, middle - size) if each in domain]
    return rng.choice(inside or [middle])


def _near(domain: Domain, first: Value, second: Value, rng: Random) -> Value:
    """A value between two valid ones, or now and then any, for a parameter that is free."""
    if rng.random() < 0.25:
        return _drawn(domain, rng)
    if (
        isinstance(first, int)
        and isinstance(second, int)
        and not domain.choices
        and domain.kind is int
    ):
        return rng.randint(*sorted([first, second]))
    return first
