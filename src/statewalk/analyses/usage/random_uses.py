"""Drawing random uses from a chain."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of
from statewalk.model.errors import LimitError, Location
from statewalk.model.suite import Walks

MAX_STEPS = 100_000_000

_WALKS_AT_A_TIME = 100_000
_MOST_IN_STEP = 1000
"""Walks that outlast this many steps go on one at a time."""
_MOST_DRAWS = 2**20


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
