"""Adaptive experiments that tell all states apart, starting over as seldom as possible.

One experiment is an adaptive distinguishing sequence. Most machines have none, because every
input merges some states. The states that an experiment leaves together get another of their own.
"""

import heapq
import math
import random
from collections import defaultdict
from itertools import combinations, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.separation import write_separator
from statewalk.conformance.resetless.routes import Routes
from statewalk.model.arrays import Ints
from statewalk.model.errors import Location, ModelError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Word
from statewalk.model.words import listed

_Block: TypeAlias = frozenset[int]

_EXPANSIONS = 200
_PAIRS_SAMPLED = 300
_MERGE_COST = 40
"""In steps, for merging a whole block: merged states need another experiment, and a locator."""
_NOISE, _OPTIMISM = 0.3, 0.7
"""Noise makes attempts differ. Optimism lets a longer word be tried, in case it splits better."""


class Separator(NamedTuple):
    """The inputs that an experiment gives one state, and the states it has left with that one."""

    word: Word
    alike: _Block


class Experiments:
    def __init__(self, routes: Routes, distances: Ints, rng: random.Random) -> None:
        self._routes = routes
        self._distances = distances
        self._rng = rng
        self.separators: list[list[Separator]] = [[] for _ in routes.target]
        """By state, in order. The last leaves it alone."""
        waiting = [frozenset(range(len(routes.target)))]
        while waiting:
            states = waiting.pop()
            for separator in self._experiment(states):
                if len(states) > 1 and separator.alike == states:
                    raise self._stuck(states)
                for state in separator.alike:
                    self.separators[state].append(separator)
                if len(separator.alike) > 1:
                    waiting.append(separator.alike)

    def _experiment(self, states: _Block) -> list[Separator]:
        routes, separators = self._routes, []
        waiting: list[tuple[Word, dict[int, int]]] = [((), {state: state for state in states})]
        while waiting:
            word, places = waiting.pop()
            more = self._splitting_word(frozenset(places.values()))
            if not more:
                separators.append(Separator(word, frozenset(places)))
                continue
            by_output: dict[int, dict[int, int]] = defaultdict(dict)
            for state, place in places.items():
                last = routes.after(place, more[:-1])
                by_output[routes.output[last][more[-1]]][state] = routes.target[last][more[-1]]
            waiting += [(word + more, group) for group in by_output.values()]
        return separators

    def _splitting_word(self, block: _Block) -> Word:
        """A word whose last output splits the block, merging few states on the way."""
        if len(block) == 1:
            return ()
        merge_cost = max(1, _MERGE_COST / len(block))
        best: tuple[float, Word] = math.inf, ()
        queue: list[tuple[float, Word, _Block]] = [(0, (), block)]
        seen = {block}
        for _ in range(_EXPANSIONS):
            if not queue or queue[0][0] >= best[0]:
                break
            _, word, states = heapq.heappop(queue)
            for symbol in range(len(self._routes.machine.inputs)):
                groups = self._groups(states, symbol)
                sizes = list(map(len, groups))
                cost = len(word) + 1 + (len(block) - sum(sizes)) * merge_cost
                cost += sum(size * math.log(size) for size in sizes) / len(block)
                cost += _NOISE * self._rng.random()
                if len(groups) > 1:
                    best = min(best, (cost, (*word, symbol)))
                elif (
                    groups
                    and groups[0] not in seen
                    and (gap := self._closest(groups[0])[0]) < NEVER
                ):
                    seen.add(groups[0])
                    heapq.heappush(queue, (cost + gap - _OPTIMISM, (*word, symbol), groups[0]))
        return best[1] or self._word_of_closest_pair(block)

    def _word_of_closest_pair(self, block: _Block) -> Word:
        (length, pair), table = self._closest(block), self._routes.machine.table
        symbols = np.empty(length, dtype=np.int32)
        write_separator(table.target, table.output, self._distances, *pair, symbols, 0)
        word = tuple(symbols.tolist())
        for length, symbol in enumerate(word, start=1):
            groups = self._groups(block, symbol)
            if len(groups) != 1:
                return word[:length] if groups else ()
            block = groups[0]
        return ()

    def _groups(self, states: _Block, symbol: int) -> list[_Block]:
        """The targets by output. None if a state lacks the input, one if a state takes any."""
        groups = defaultdict(set)
        for state in states:
            groups[self._routes.output[state][symbol]].add(self._routes.target[state][symbol])
        if ANY_OUTPUT in groups:
            targets = frozenset().union(*groups.values())
            return [] if UNSPECIFIED in targets else [targets]
        return list(map(frozenset, groups.values()))

    def _closest(self, states: _Block) -> tuple[int, tuple[int, int]]:
        pairs = islice(combinations(states, 2), _PAIRS_SAMPLED)
        return min(((self._distances.item(pair), pair) for pair in pairs), default=(NEVER, (0, 0)))

    def _stuck(self, states: _Block) -> ModelError:
        machine = self._routes.machine
        names = listed([repr(machine.states[state]) for state in sorted(states)])
        return ModelError(
            f"no checking sequence was found: {names} need inputs that all of them specify, and "
            "that some of them answer differently",
            where=Location(machine.origin.file),
        )
