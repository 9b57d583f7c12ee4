"""Arguments to send: at boundaries, from all over their types, and near ones sent before."""

import string
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from random import Random
from typing import Any

from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.operators import Value
from statewalk.model.semantics import Action, Args, Semantics
from statewalk.seeking.novelty import Novelty
from statewalk.semantics.graph import Edge, StateGraph

_DRAWS = 6
_BOUNDARY_SHARE = 0.3
_LARGEST_DRAWN_BITS = 31
_LONGEST_DRAWN_STRING = 12
_LETTERS = string.ascii_letters + string.digits
_KEPT_SHARE = 0.4
"""Of the arguments that the model offers, which lie on and beside its comparisons."""
_BESIDE_SHARE, _END_SHARE, _REUSED_SHARE = 0.2, 0.3, 0.15
_EARLIER_CHANGE_SHARE = 0.3
_FEW_VALUES = 32
"""Of a type with no more, the model offers each value."""
_TURNS = 3


class Candidates:
    """The actions to choose the next step from, with fresh arguments or ones that are related."""

    def __init__(self, semantics: Semantics[Action], novelty: Novelty, rng: Random) -> None:
        self._semantics, self._novelty, self._rng = semantics, novelty, rng
        self._domains = cache(semantics.domains)
        self._at: Any = object()
        self._offered: Sequence[Action] = ()
        self._by_input: list[list[Action]] = []

    def __call__(self, favoured: str | None) -> Iterator[tuple[Action, ...]]:
        """The inputs take turns, after a few for the `favoured`. In the end every action comes.

        Of each tuple, take the first that has an outcome, if any has.
        """
        rng = self._rng
        self._enter(self._novelty.at)
        rng.shuffle(self._by_input)
        first = [each for each in self._by_input if each[0].input == favoured and each[1:]] * _TURNS
        for turn in range(_TURNS):
            for group in self._by_input if turn else first + self._by_input:
                action = rng.choice(group)
                if domains := self._domains(action.input):
                    args = {n: self._other(action.args[n], x) for n, x in domains.items()}
                    yield Action(action.input, args), action
                elif not turn or group[1:]:
                    yield (action,)
        if len(self._offered) > len(self._by_input):
            yield from zip(rng.sample(self._offered, len(self._offered)))

    def _enter(self, at: Any) -> None:
        if at is self._at:
            return
        self._at, offered = at, self._semantics.actions(at).actions
        if offered != self._offered:
            groups: dict[str, list[Action]] = {}
            for action in offered:
                groups.setdefault(action.input, []).append(action)
            self._offered, self._by_input = offered, list(groups.values())

    def _other(self, offered: Any, domain: Domain) -> Any:
        for related in self._related():
            if fitting := [x for x in related if x in domain and not _is_stand_in(x)]:
                return self._rng.choice(fitting)
        if (domain.size or inf) <= _FEW_VALUES or self._rng.random() < _KEPT_SHARE:
            return offered
        return _drawn(domain, self._rng)

    def _related(self) -> Iterator[Sequence[Any]]:
        """Now and then: beside the last argument, at an end of a sequence, or just changed."""
        rng, novelty = self._rng, self._novelty
        if type(last := novelty.argument) is int and rng.random() < _BESIDE_SHARE:
            yield last - 1, last, last + 1
        if (length := len(novelty.items)) and rng.random() < _END_SHARE:
            place = rng.choice((0, -1, 1, -2)[: 2 * length])
            yield *novelty.sent_at(place) * 2, place, place % length
        if rng.random() < _REUSED_SHARE:
            yield from novelty.recent[rng.random() < _EARLIER_CHANGE_SHARE :]


def _is_stand_in(value: Any) -> bool:
    """Only the model knows which parameters can take a value that the system chose."""
    return isinstance(value, str) and value.startswith("?")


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
