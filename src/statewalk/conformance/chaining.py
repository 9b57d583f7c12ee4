"""Joining obligations into tests: one goes on where another ended, when that beats a reset."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import distinct_edges
from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.conformance.obligations import FIRST, Obligations
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, offsets_of

NONE = -1

_RADII = 0, 1, 2, 3, 5, 8, 13, 21, 34, 55
"""Short transfer sequences come first, so that none takes an end that another has for less."""

_MOST_STATES_SEARCHED = 500


class Chains(NamedTuple):
    """Obligations, each reached from a reset or by a transfer sequence from the one before it."""

    obligations: Obligations
    follower: Ints
    transfer_length: Ints
    """`NONE` for an obligation that starts a test."""
    transfer_begin: Ints
    transfers: Ints

    @classmethod
    def unlinked(cls, obligations: Obligations) -> "Chains":
        follower, length, begin = np.full((3, len(obligations.state)), NONE, dtype=np.int32)
        return cls(obligations, follower, length, begin, np.empty(0, dtype=np.int32))

    @property
    def heads(self) -> Ints:
        return np.flatnonzero(self.transfer_length == NONE).astype(np.int32)

    def cost(self, spec: Specification, reset_cost: int) -> int:
        starts = self.obligations.state[self.heads]
        lead_ins = int(spec.depth[starts].sum()) + reset_cost * len(starts) + len(self.transfers)
        return lead_ins + int(self.obligations.lengths.sum())


def chained(
    spec: Specification, obligations: Obligations, verified_at: Ints, reset_cost: int
) -> Chains:
    chains = Chains.unlinked(obligations)
    last_state, ready = np.empty((2, len(obligations.state)), dtype=np.int32)
    sized(_follow, len(obligations.symbols))(
        obligations, spec.target, verified_at, last_state, ready
    )
    waiting = np.argsort(obligations.deadline, kind="stable").astype(np.int32)
    waiting = waiting[obligations.deadline[waiting] > FIRST]
    free = np.argsort(ready, kind="stable").astype(np.int32)
    entries = _Entries.of(spec, verified_at)
    restart = np.minimum(spec.depth.astype(np.int64) + reset_cost, _RADII[-1] + 1).astype(np.int32)
    for radius in _RADII:
        if not len(waiting):
            break
        transfers = np.empty(len(chains.transfers) + radius * len(waiting), dtype=np.int32)
        used = len(chains.transfers)
        transfers[:used] = chains.transfers
        chains = chains._replace(transfers=transfers)
        search = _BackwardSearch(*np.full((6, spec.state_count), NONE, dtype=np.int32))
        ends = _Ends(free, last_state, ready, np.empty_like(ready))
        used = sized(_link, 10 * len(waiting) * (1 + radius))(
            chains, used, waiting, ends, entries, search, np.minimum(restart - 1, radius)
        )
        chains = chains._replace(transfers=transfers[:used])
        unlinked = chains.transfer_length[waiting] == NONE
        waiting = waiting[unlinked & (restart[obligations.state[waiting]] > radius + 1)]
        free = free[chains.follower[free] == NONE]
    return chains


@lean_kernel
def _follow(
    obligations: Obligations, target: Ints, verified_at: Ints, last_state: Ints, ready: Ints
) -> None:
    """Where each obligation ends, and when the proof comes to know that."""
    for row in range(len(ready)):
        state, latest = obligations.state[row], 0
        for index in range(obligations.begin[row], obligations.end[row]):
            latest = max(latest, verified_at[state, obligations.symbols[index]])
            state = target[state, obligations.symbols[index]]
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
        kept = order[np.sort(distinct_edges(source[order], target[order]))]
        starts = offsets_of(np.bincount(target[kept], minlength=spec.state_count))
        return cls(
            *(each.astype(np.int32) for each in (starts, source[kept], symbol[kept], time[kept]))
        )


class _Ends(NamedTuple):
    free: Ints
    """Obligations that nothing follows yet, in the order in which they become `ready`."""
    state: Ints
    ready: Ints
    below: Ints
    """The next end on the same state's stack."""


class _BackwardSearch(NamedTuple):
    """A backward breadth-first search, kept for as long as obligations start in the same state."""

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
    search: _BackwardSearch,
    radius: Ints,
) -> int:
    queue, place, distance, symbol, toward, top_end = search
    released = queued = expanded = scanned = 0
    for row in waiting:
        start, deadline = chains.obligations.state[row], chains.obligations.deadline[row]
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
                    queue[queued], place[source] = source, queued
                    distance[source] = distance[state] + 1
                    symbol[source], toward[source] = entries.symbol[slot], state
                    queued += 1
        if scanned < queued:
            state = queue[scanned]
            end = top_end[state]
            top_end[state], chains.follower[end] = ends.below[end], row
            chains.transfer_begin[row], chains.transfer_length[row] = used, distance[state]
            while state != start:
                chains.transfers[used] = symbol[state]
                state = toward[state]
                used += 1
    return used
