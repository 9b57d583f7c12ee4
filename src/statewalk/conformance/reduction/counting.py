"""How far each trace from the state cover must be followed.

Take a shortest way for a faulty implementation to go wrong, starting from a cover sequence. Two
points of it, or a point and a cover sequence, are in different implementation states if tests
separate them, and also if the earlier one's model state is stricter, since else there would be a
shorter way. So once a trace holds more such points than the implementation has states, no
shortest way starts with it (Petrenko and Yevtushenko, 2005).
"""

import math
import random
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from statewalk.conformance.reduction.relations import Relations
from statewalk.model.arrays import Flags
from statewalk.model.machine import ANY_OUTPUT, Word

_CLIQUES_KEPT = 32
_CHOSEN_WITH_CARE = 40
_PROBES = 300
_MOST_STEPS = 30_000
LONGEST_TRACE = 5_000


class TracePoint(NamedTuple):
    """An input word, and the model state that one of its traces reaches."""

    word: Word
    state: int


class Clique(NamedTuple):
    """So many points of a trace, pairwise in different states. The sets of states are bit masks."""

    points: int
    may_follow: int
    may_precede: int
    """The cover's states that differ from all the points."""


class BestCliques:
    """The best cliques of a trace, the very best first. Traces that have the same share one."""

    def __init__(self, cliques: tuple[Clique, ...], count: int) -> None:
        self.cliques = cliques
        self.count = count
        self.after: dict[int, tuple[BestCliques, tuple[int, ...]]] = {}
        """By the next state: the best cliques then, and which of these each of those extends."""


class Trace(NamedTuple):
    end: TracePoint
    length: int
    best: BestCliques
    before: "Trace | None" = None

    def counted_points(self) -> list[TracePoint]:
        """Those of the best clique, in order."""
        trace, index, points = self, 0, []
        while before := trace.before:
            _, sources = before.best.after[trace.end.state]
            source = sources[index]
            if trace.best.cliques[index].points > before.best.cliques[source].points:
                points.append(trace.end)
            trace, index = before, source
        return points[::-1]


class Counting:
    def __init__(self, relations: Relations, state_bound: int) -> None:
        self.relations = relations
        self.state_bound = state_bound
        self.cover = _cover(relations)
        self._cover_words = set(self.cover.values())
        self.apart = _masks(relations.apart)
        distinct = relations.apart | relations.stricter
        self._may_follow, self._may_precede = _masks(distinct), _masks(distinct.T)
        among_cover = relations.apart[:, list(self.cover)].sum(axis=1)
        self._by_degree = sorted(self.cover, key=lambda state: -among_cover[state])
        self._worth_taking = _inputs_worth_taking(relations)
        self.basis = cache(self._basis)
        self._best = cache(lambda cliques: BestCliques(cliques, self._count(cliques[0])))

    def roots(self) -> list[Trace]:
        empty = self._best((Clique(0, -1, sum(1 << state for state in self.cover)),))
        return [Trace(TracePoint(word, state), 0, empty) for state, word in self.cover.items()]

    def counted_out(self, trace: Trace) -> bool:
        return trace.best.count > self.state_bound

    def extensions(self, trace: Trace) -> list[Trace]:
        every_pair = self.state_bound * len(self.relations.moves)
        if self.counted_out(trace) or trace.length >= every_pair:
            return []
        word, state = trace.end
        return [
            self._extended(trace, TracePoint(longer, target))
            for symbol in self._worth_taking[state]
            if (longer := (*word, symbol)) not in self._cover_words
            for target in dict.fromkeys(self.relations.moves[state][symbol].values())
        ]

    def traces(self) -> Iterator[Trace]:
        """The traces that need not be followed any further."""
        waiting = self.roots()
        while waiting:
            trace = waiting.pop()
            waiting += (longer := self.extensions(trace))
            if not longer:
                yield trace

    def estimate(self, *, enough: float) -> float:
        """About how many traces there are, by Knuth's probes. Infinite if one is too long."""
        rng, roots, total = random.Random(0), self.roots(), 0.0
        probes = steps = 0
        while probes < _PROBES and steps < _MOST_STEPS and total <= enough * _PROBES:
            weight, options = 1.0, roots
            while options and weight < 1e30:
                weight *= len(options)
                trace, steps = rng.choice(options), steps + 1
                if trace.length > LONGEST_TRACE:
                    return math.inf
                options = self.extensions(trace)
            total, probes = total + weight, probes + 1
        return total / probes

    def _extended(self, trace: Trace, point: TracePoint) -> Trace:
        after = trace.best.after
        if point.state not in after:
            after[point.state] = self._after(trace.best.cliques, point.state)
        return Trace(point, trace.length + 1, after[point.state][0], trace)

    def _after(
        self, cliques: tuple[Clique, ...], state: int
    ) -> tuple[BestCliques, tuple[int, ...]]:
        sources = {clique: index for index, clique in enumerate(cliques)}
        may_follow, may_precede = self._may_follow[state], self._may_precede[state]
        for index, (points, follow, precede) in enumerate(cliques):
            if follow >> state & 1:
                sources[Clique(points + 1, follow & may_follow, precede & may_precede)] = index
        # Losing the best clique that takes this state would let a loop here go on uncounted.
        ranked = sorted(sources, key=lambda each: (self._count(each), each), reverse=True)
        looping = next((each for each in ranked if each.may_follow >> state & 1), None)
        kept: list[Clique] = []
        for clique in ranked:
            if clique == looping or (
                len(kept) < _CLIQUES_KEPT and not any(_as_good(each, clique) for each in kept)
            ):
                kept.append(clique)
        return self._best(tuple(kept)), tuple(sources[clique] for clique in kept)

    def _count(self, clique: Clique) -> int:
        return clique.points + self.basis(clique.may_precede).bit_count()

    def _basis(self, states: int) -> int:
        """Many of these cover states that are pairwise apart."""
        chosen, left = 0, [state for state in self._by_degree if states >> state & 1]
        for state in left[:-_CHOSEN_WITH_CARE]:
            if states >> state & 1:
                chosen |= 1 << state
                states &= self.apart[state]
        while left := [state for state in left if states >> state & 1]:
            state = max(left, key=lambda each: (states & self.apart[each]).bit_count())
            chosen |= 1 << state
            states &= self.apart[state]
        return chosen


def _as_good(clique: Clique, other: Clique) -> bool:
    lacking = other.may_follow & ~clique.may_follow | other.may_precede & ~clique.may_precede
    return clique.points >= other.points and not lacking


def _cover(relations: Relations) -> dict[int, Word]:
    """A shortest word for each state that some word reaches whatever the answers are."""
    moves = relations.moves
    start = frozenset({relations.model.initial})
    words: dict[frozenset[int], Word] = {start: ()}
    queue = [start]
    for states in queue:
        for symbol in moves[min(states)]:
            if all(symbol in moves[state] for state in states):
                after = frozenset(to for state in states for to in moves[state][symbol].values())
                if after not in words and (len(after) == 1 or len(words) < 20 * len(moves)):
                    words[after] = (*words[states], symbol)
                    queue.append(after)
    return {min(states): word for states, word in words.items() if len(states) == 1}


def _inputs_worth_taking(relations: Relations) -> list[list[int]]:
    """By state, the inputs on or after which something can be wrong."""
    model, present = relations.model, relations.present
    takes_all = (model.output == ANY_OUTPUT).all(axis=2)
    if present.shape[2] > 1:
        takes_all = present.all(axis=2)
    worth = relations.specified & ~takes_all
    while (more := (present & worth.any(axis=1)[model.target]).any(axis=2) & ~worth).any():
        worth |= more
    return [np.flatnonzero(row).tolist() for row in worth]


def _masks(matrix: Flags) -> list[int]:
    rows = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in rows]
