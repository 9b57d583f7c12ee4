"""Writing chains of obligations out as walks through the user's own machine."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.reachability import ways_out
from statewalk.conformance.chaining import NONE, Chains
from statewalk.conformance.priority import likeliest_first, sample_of
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, Longs, offsets_of
from statewalk.model.machine import Machine
from statewalk.model.suite import WalkedTests, Walks

_BATCH_STEPS = 200_000


class _Route(NamedTuple):
    """The minimal machine's state cover, and the tables of the machine as the user wrote it."""

    depth: Ints
    entered_by: Ints
    initial: int
    transition: Ints
    next_state: Ints
    target: Ints
    toward_final: Ints
    any_final: bool

    @classmethod
    def of(cls, machine: Machine, spec: Specification) -> "_Route":
        table, toward_final = machine.table, ways_out(machine).edge
        cover = spec.depth, spec.entered_by, machine.initial
        return cls(
            *cover,
            table.transition,
            table.target,
            machine.target,
            toward_final,
            bool(machine.final),
        )


def walked_tests(
    machine: Machine, spec: Specification, parts: Callable[[], Iterable[Chains]]
) -> WalkedTests:
    """A test for each chain, continued to the nearest final state where there is one.

    A sample from every part leads, with the likeliest to fail first. The rest stream after it.
    """
    route = _Route.of(machine, spec)
    samples, rests, count, steps = [], [], 0, 0
    for chains in parts():
        offsets = _walk(route, chains, heads := chains.heads, room=0).offsets
        lengths, sample = np.diff(offsets), sample_of(offsets)
        samples.append(_walk(route, chains, heads[sample], room=lengths[sample].sum()))
        rests.append((sample, offsets_of(np.delete(lengths, sample))))
        count, steps = count + len(heads), steps + int(offsets[-1])
    leading = likeliest_first(machine, Walks.joined(samples))

    def batches() -> Iterator[Walks]:
        if len(leading.offsets) > 1:
            yield leading
        for chains, (sample, offsets) in zip(parts(), rests, strict=True):
            heads = np.delete(chains.heads, sample)
            for first, stop in batch_ranges(offsets, _BATCH_STEPS):
                yield _walk(route, chains, heads[first:stop], room=offsets[stop] - offsets[first])

    return WalkedTests(machine, batches, count=count, steps=steps)


def chain_walks(machine: Machine, spec: Specification, chains: Chains) -> Walks:
    """A test for each chain, in the order of the chains."""
    route, heads = _Route.of(machine, spec), chains.heads
    return _walk(route, chains, heads, room=_walk(route, chains, heads, room=0).offsets[-1])


def batch_ranges(offsets: Longs, size: int) -> Iterator[tuple[int, int]]:
    """Consecutive ranges of rows, each of about the given size."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return pairwise(sorted({0, *cuts, len(offsets) - 1}))


def _walk(route: _Route, chains: Chains, heads: Ints, *, room: int) -> Walks:
    """With no room for the transitions, this only measures the walks."""
    walks = Walks(np.empty(room, dtype=np.int32), np.zeros(len(heads) + 1, dtype=np.int64))
    access = np.empty(int(route.depth.max()), dtype=np.int32)
    sized(_write_walks, 4 * len(chains.obligations.symbols))(route, chains, heads, access, walks)
    return walks


@lean_kernel
def _write_walks(route: _Route, chains: Chains, heads: Ints, access: Ints, walks: Walks) -> None:
    obligations, out, input_count = chains.obligations, walks.transitions, route.transition.shape[1]
    written = 0
    for test in range(len(heads)):
        row = heads[test]
        state = obligations.state[row]
        depth = route.depth[state]
        for index in range(depth - 1, -1, -1):
            state, access[index] = divmod(route.entered_by[state], input_count)
        state, written = _take(route, access, 0, depth, route.initial, out, written)
        while row != NONE:
            begin, end = obligations.begin[row], obligations.end[row]
            state, written = _take(route, obligations.symbols, begin, end, state, out, written)
            row = chains.follower[row]
            if row != NONE:
                begin = chains.transfer_begin[row]
                end = begin + chains.transfer_length[row]
                state, written = _take(route, chains.transfers, begin, end, state, out, written)
        while route.toward_final[state] != NONE:
            if len(out):
                out[written] = route.toward_final[state]
            state, written = route.target[route.toward_final[state]], written + 1
        walks.offsets[test + 1] = written


@lean_kernel
def _take(
    route: _Route, symbols: Ints, begin: int, end: int, state: int, out: Ints, written: int
) -> tuple[int, int]:
    if len(out) or route.any_final:
        for index in range(begin, end):
            if len(out):
                out[written + index - begin] = route.transition[state, symbols[index]]
            state = route.next_state[state, symbols[index]]
    return state, written + end - begin
