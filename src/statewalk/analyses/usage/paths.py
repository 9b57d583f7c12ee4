"""Paths through a chain: drawn at random, or listed from the most probable down."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, ranges
from statewalk.model.errors import LimitError, Location
from statewalk.model.suite import Walks

MAX_STEPS = 100_000_000

_WALKS_AT_A_TIME = 100_000
_MOST_IN_STEP = 1000
"""Walks that outlast this many steps go on one at a time."""
_MOST_DRAWS = 2**20
_ROOT = -1


class Sampler:
    """Weighted choices in groups, each group a stretch of one sorted array."""

    def __init__(self, group: np.ndarray, weight: Floats, group_count: int) -> None:
        self.starts = offsets_of(np.bincount(group, minlength=group_count))
        running = np.append(0, np.cumsum(weight))
        self.before: Floats = running[:-1] - running[self.starts[group]]
        self.cumulative = group + np.minimum(self.before, 1)

    def draw(self, groups: np.ndarray, draws: Floats) -> Longs:
        """The choice in each of the groups, for draws from 0 to 1."""
        chosen = np.searchsorted(self.cumulative, groups + draws, side="right") - 1
        within: Longs = np.clip(chosen, self.starts[groups], self.starts[groups + 1] - 1)
        return within


class Walker:
    """Draws random uses. `rank` orders each node's arcs, lowest first."""

    def __init__(self, chain: Chain, rank: Floats | None = None) -> None:
        self.chain = chain
        self.arcs = np.lexsort((chain.source,) if rank is None else (rank, chain.source))
        self.target, self.transition = chain.target[self.arcs], chain.transition[self.arcs]
        self.sampler = Sampler(chain.source[self.arcs], chain.probability[self.arcs], chain.end + 1)

    def uses(self, count: int, rng: np.random.Generator) -> Walks:
        slots = self.sampler.draw(np.full(count, self.chain.start), rng.random(count))
        return self.onward(slots, rng)

    def onward(self, slots: Longs, rng: np.random.Generator) -> Walks:
        """Walks that begin with these of `arcs`, and go on at random until they end."""
        starts = range(0, len(slots), _WALKS_AT_A_TIME)
        return Walks.joined(
            [self._in_step(slots[at : at + _WALKS_AT_A_TIME], rng) for at in starts]
        )

    def _in_step(self, slots: Longs, rng: np.random.Generator) -> Walks:
        lengths, walking = np.zeros(len(slots), np.int64), np.arange(len(slots), dtype=np.int32)
        steps: list[tuple[Ints, Ints]] = []
        while len(walking) and len(steps) < _MOST_IN_STEP:
            going = self.transition[slots] != ENDING
            lengths[walking[~going]] = len(steps)
            walking, slots = walking[going], slots[going]
            steps.append((walking, self.transition[slots]))
            slots = self.sampler.draw(self.target[slots], rng.random(len(slots)))
        rests = list(self._alone(slots, rng))
        lengths[walking] = [len(steps) + len(rest) for rest in rests]
        offsets = offsets_of(lengths)
        transitions = np.empty(offsets[-1], np.int32)
        for position, (walks, taken) in enumerate(steps):
            transitions[offsets[walks] + position] = taken
        for end, rest in zip(offsets[walking + 1].tolist(), rests, strict=True):
            transitions[end - len(rest) : end] = rest
        return Walks(transitions, offsets)

    def _alone(self, slots: Longs, rng: np.random.Generator) -> Iterator[Ints]:
        """The rest of each walk, from one of `arcs` on."""
        tables, drawn = (
            (self.sampler.starts, self.sampler.cumulative, self.target, self.transition),
            0,
        )
        for slot in slots.tolist():
            parts = [np.empty(0, np.int32)]
            while self.transition[slot] != ENDING:
                steps = np.empty(min(2 * len(parts[-1]) + _MOST_IN_STEP, _MOST_DRAWS), np.int32)
                slot, count = sized(_walk_on, 5 * drawn)(
                    *tables, slot, rng.random(len(steps)), steps
                )
                parts.append(steps[:count])
                if (drawn := drawn + count) > 2 * MAX_STEPS:
                    raise LimitError(
                        f"random uses went on far past the limit of {MAX_STEPS:,} steps",
                        where=Location(self.chain.machine.origin.file),
                        hint="A few uses last very long. Make their way to an exit likelier.",
                    )
            yield np.concatenate(parts)


@lean_kernel
def _walk_on(
    starts: Longs,
    cumulative: Floats,
    target: Ints,
    taken: Ints,
    slot: int,
    draws: Floats,
    steps: Ints,
) -> tuple[int, int]:
    """Fill `steps` until the use ends. Returns the next arc, and how many were filled."""
    for count in range(len(steps)):
        if taken[slot] == ENDING:
            return slot, count
        steps[count], node = taken[slot], int(target[slot])
        slot, last = int(starts[node]), int(starts[node + 1]) - 1
        while slot < last:
            middle = (slot + last + 1) // 2
            if cumulative[middle] <= node + draws[count]:
                slot = middle
            else:
                last = middle - 1
    return slot, len(steps)


class _Prefixes(NamedTuple):
    """A tree of the beginnings of listed paths."""

    parent: Longs
    transition: Ints
    depth: Longs
    node: Ints
    probability: Floats
    listed_arcs: Longs
    """How many of the node's arcs, the best ones, lead on to a listed path."""


class _Departures(NamedTuple):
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
    def _departures(self) -> _Departures:
        sampler, tree = self._walker.sampler, self._tree
        slots = sampler.starts[tree.node] + tree.listed_arcs
        prefixes = np.flatnonzero(slots < sampler.starts[tree.node + 1])
        rest = np.maximum(1 - sampler.before[slots[prefixes]], 0)
        return _Departures(prefixes, slots[prefixes], tree.probability[prefixes] * rest)

    @property
    def tail_probability(self) -> float:
        return float(self._departures.probability.sum())

    def from_tail(self, count: int, rng: np.random.Generator) -> Walks:
        """Random uses, given that they are not listed."""
        if not count:
            return Walks.joined([])
        (prefixes, slots, mass), sampler = self._departures, self._walker.sampler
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
