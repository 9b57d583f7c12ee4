"""Joining demands into tests: one goes on where another ended, when that beats a reset."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.conformance.demands import FIRST, Demands
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, offsets_of

NONE = -1

_RADII = 0, 1, 2, 3, 5, 8, 13, 21, 34, 55
"""Short bridges are built first, so that no demand takes an end that another has for less."""

_MOST_STATES_SEARCHED = 500


class Chains(NamedTuple):
    """Demands, each reached either from a reset or over a bridge from the one before it."""

    demands: Demands
    follower: Ints
    bridge_length: Ints
    """`NONE` for a demand that starts a test."""
    bridge_begin: Ints
    bridges: Ints

    @classmethod
    def unlinked(cls, demands: Demands) -> "Chains":
        follower, length, begin = np.full((3, len(demands.state)), NONE, dtype=np.int32)
        return cls(demands, follower, length, begin, np.empty(0, dtype=np.int32))

    @property
    def heads(self) -> Ints:
        return np.flatnonzero(self.bridge_length == NONE).astype(np.int32)

    def cost(self, spec: Specification, reset_cost: int) -> int:
        starts = self.demands.state[self.heads]
        lead_ins = int(spec.depth[starts].sum()) + reset_cost * len(starts) + len(self.bridges)
        return lead_ins + int(self.demands.lengths.sum())


def chained(spec: Specification, demands: Demands, verified_at: Ints, reset_cost: int) -> Chains:
    chains = Chains.unlinked(demands)
    last_state, ready = np.empty((2, len(demands.state)), dtype=np.int32)
    sized(_follow, len(demands.symbols))(demands, spec.target, verified_at, last_state, ready)
    waiting = np.argsort(demands.deadline, kind="stable").astype(np.int32)
    waiting = waiting[demands.deadline[waiting] > FIRST]
    free = np.argsort(ready, kind="stable").astype(np.int32)
    entries = _Entries.of(spec, verified_at)
    restart = np.minimum(spec.depth.astype(np.int64) + reset_cost, _RADII[-1] + 1).astype(np.int32)
    for radius in _RADII:
        if not len(waiting):
            break
        bridges = np.empty(len(chains.bridges) + radius * len(waiting), dtype=np.int32)
        used = len(chains.bridges)
        bridges[:used] = chains.bridges
        chains = chains._replace(bridges=bridges)
        search = _Search(*np.full((6, spec.state_count), NONE, dtype=np.int32))
        ends = _Ends(free, last_state, ready, np.empty_like(ready))
        used = sized(_link, 10 * len(waiting) * (1 + radius))(
            chains, used, waiting, ends, entries, search, np.minimum(restart - 1, radius)
        )
        chains = chains._replace(bridges=bridges[:used])
        unlinked = chains.bridge_length[waiting] == NONE
        waiting = waiting[unlinked & (restart[demands.state[waiting]] > radius + 1)]
        free = free[chains.follower[free] == NONE]
    return chains


@lean_kernel
def _follow(
    demands: Demands, target: Ints, verified_at: Ints, last_state: Ints, ready: Ints
) -> None:
    """Where each demand ends, and when the proof comes to know that."""
    for row in range(len(ready)):
        state, latest = demands.state[row], 0
        for index in range(demands.begin[row], demands.end[row]):
            latest = max(latest, verified_at[state, demands.symbols[index]])
            state = target[state, demands.symbols[index]]
        last_state[row], ready[row] = state, latest


class _Entries(NamedTuple):
    """For each state, the first transition verified into it from each other state, by time."""

    starts: Ints
    source: Ints
    symbol: Ints
    verified_at: Ints

    @classmethod
    def of(cls, spec: Specification, verified_at: Ints) -> "_Entries":
        moves = spec.specified & ~spec.stays
        source, symbol = np.nonzero(moves)
        time, target = verified_at[moves], spec.target[moves].astype(np.int64)
        order = np.argsort(target << 32 | time, kind="stable")
        pairs = target[order] * spec.state_count + source[order]
        kept = order[np.sort(np.unique(pairs, return_index=True)[1])]
        starts = offsets_of(np.bincount(target[kept], minlength=spec.state_count))
        return cls(
            *(each.astype(np.int32) for each in (starts, source[kept], symbol[kept], time[kept]))
        )


class _Ends(NamedTuple):
    free: Ints
    """Demands that nothing follows yet, in the order in which they become `ready`."""
    state: Ints
    ready: Ints
    below: Ints
    """The next end on the same state's stack."""


class _Search(NamedTuple):
    """A backward breadth-first search, kept for as long as demands start in the same state."""

    queue: Ints
    place: Ints
    distance: Ints
    symbol: Ints
    toward: Ints
    top_end: Ints


@lean_kernel
def _link(
    chains: Chains,
    used: int,
    waiting: Ints,
    ends: _Ends,
    entries: _Entries,
    search: _Search,
    radius: Ints,
) -> int:
    queue, place, distance, symbol, toward, top_end = search
    released = queued = expanded = scanned = 0
    for row in waiting:
        start, deadline = chains.demands.state[row], chains.demands.deadline[row]
        while released < len(ends.free) and ends.ready[ends.free[released]] < deadline:
            end = ends.free[released]
            ends.below[end], top_end[ends.state[end]] = top_end[ends.state[end]], end
            if place[ends.state[end]] != NONE:
                scanned = min(scanned, place[ends.state[end]])
            released += 1
        if queue[0] != start:
            for index in range(queued):
                place[queue[index]] = NONE
            queue[0], place[start], distance[start] = start, 0, 0
            queued, expanded, scanned = 1, 0, 0
        while True:
            while scanned < queued and top_end[queue[scanned]] == NONE:
                scanned += 1
            if scanned < queued or expanded == queued or queued > _MOST_STATES_SEARCHED:
                break
            state = queue[expanded]
            if distance[state] >= radius[start]:
                break
            expanded += 1
            for slot in range(entries.starts[state], entries.starts[state + 1]):
                if entries.verified_at[slot] >= deadline:
                    break
                source = entries.source[slot]
                if place[source] == NONE:
                    queue[queued], place[source], distance[source] = (
                        source,
                        queued,
                        distance[state] + 1,
                    )
                    symbol[source], toward[source] = entries.symbol[slot], state
                    queued += 1
        if scanned < queued:
            state = queue[scanned]
            end = top_end[state]
            top_end[state], chains.follower[end] = ends.below[end], row
            chains.bridge_begin[row], chains.bridge_length[row] = used, distance[state]
            while state != start:
                chains.bridges[used] = symbol[state]
                state = toward[state]
                used += 1
    return used
