"""Listing the paths through a chain from the most probable down, and drawing from the rest."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.analyses.usage.random_uses import Walker
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, ranges
from statewalk.model.suite import Walks

_ROOT = -1


class _Prefixes(NamedTuple):
    """A tree of the beginnings of listed paths."""

    parent: Longs
    transition: Ints
    depth: Longs
    node: Ints
    probability: Floats
    listed_arcs: Longs
    """How many of the node's arcs, the best ones, lead on to a listed path."""


class _Branchings(NamedTuple):
    """The prefixes with unlisted arcs."""

    prefixes: Longs
    first_arc: Longs
    probability: Floats
    """That a use leaves the listed paths there."""


@dataclass(frozen=True)
class Listing:
    """Every path with at least some probability, loops included, and the tail of all others.

    A prefix is extended only if its best completion is probable enough, so the work grows with
    the paths listed, and not with those that exist.
    """

    _walker: Walker
    _tree: _Prefixes

    @classmethod
    def of(cls, chain: Chain, least: float) -> "Listing":
        # Costs are negative logarithms, as long paths would underflow.
        step = -np.log(chain.probability)
        cost = step + _cheapest_endings(chain, step)[chain.target]
        walker, limit = Walker(chain, cost), 1e-9 - np.log(least)
        keys = chain.source[walker.arcs] + 1j * cost[walker.arcs]  # sorted by both parts
        parent, transition = np.array([_ROOT]), np.array([ENDING], np.int32)
        node, spent = np.array([chain.start], np.int32), np.zeros(1)
        levels: list[tuple[np.ndarray, ...]] = []
        count = 0
        while len(node):
            first = walker.sampler.starts[node]
            taken = np.searchsorted(keys, node + 1j * (limit - spent), side="right") - first
            depth = np.full(len(node), len(levels))
            levels.append((parent, transition, depth, node, np.exp(-spent), taken))
            slots = ranges(first, taken)
            parent = np.repeat(np.arange(count, count + len(node)), taken)
            count += len(node)
            spent = np.repeat(spent, taken) + step[walker.arcs[slots]]
            node, transition = walker.target[slots], walker.transition[slots]
        return cls(walker, _Prefixes(*map(np.concatenate, zip(*levels, strict=True))))

    @cached_property
    def _leaves(self) -> Longs:
        leaves = np.flatnonzero(self._tree.node == self._walker.chain.end)
        return leaves[np.argsort(-self._tree.probability[leaves], kind="stable")]

    @property
    def probabilities(self) -> Floats:
        return self._tree.probability[self._leaves]

    @property
    def paths(self) -> Walks:
        """The most probable first."""
        return self._walks_to(self._tree.parent[self._leaves])

    @cached_property
    def _branchings(self) -> _Branchings:
        sampler, tree = self._walker.sampler, self._tree
        slots = sampler.starts[tree.node] + tree.listed_arcs
        prefixes = np.flatnonzero(slots < sampler.starts[tree.node + 1])
        rest = np.maximum(1 - sampler.before[slots[prefixes]], 0)
        return _Branchings(prefixes, slots[prefixes], tree.probability[prefixes] * rest)

    @property
    def tail_probability(self) -> float:
        return float(self._branchings.probability.sum())

    def from_tail(self, count: int, rng: np.random.Generator) -> Walks:
        """Random uses, given that they are not listed."""
        if not count:
            return Walks.joined([])
        (prefixes, slots, mass), sampler = self._branchings, self._walker.sampler
        chosen = rng.choice(len(mass), count, p=mass / mass.sum())
        prefixes, slots = prefixes[chosen], slots[chosen]
        draws = sampler.before[slots] + rng.random(count) * (1 - sampler.before[slots])
        slots = np.maximum(sampler.draw(self._tree.node[prefixes], draws), slots)
        halves = Walks.joined([self._walks_to(prefixes), self._walker.onward(slots, rng)])
        steps, offsets = halves.take(np.arange(2 * count).reshape(2, -1).T.ravel())
        return Walks(steps, offsets[::2].copy())

    def _walks_to(self, prefixes: Longs) -> Walks:
        offsets = offsets_of(self._tree.depth[prefixes])
        steps, places = np.empty(offsets[-1], np.int32), offsets[1:] - 1
        while (going := prefixes > 0).any():
            prefixes, places = prefixes[going], places[going]
            steps[places] = self._tree.transition[prefixes]
            prefixes, places = self._tree.parent[prefixes], places - 1
        return Walks(steps, offsets)


def _cheapest_endings(chain: Chain, cost: Floats) -> Floats:
    """Dijkstra's distances to the end."""
    arcs, offsets = grouped_by(chain.target, chain.end + 1)
    starts, sources, costs = offsets.tolist(), chain.source[arcs].tolist(), cost[arcs].tolist()
    best, waiting = [np.inf] * chain.end + [0.0], [(0.0, chain.end)]
    while waiting:
        distance, node = heapq.heappop(waiting)
        for slot in range(starts[node], starts[node + 1]) if distance == best[node] else ():
            if (through := distance + costs[slot]) < best[sources[slot]]:
                best[sources[slot]] = through
                heapq.heappush(waiting, (through, sources[slot]))
    return np.array(best)
