"""The directed postman problem: the shortest walks from one node that take the required edges.

A hub node stands for the reset: every possible end leads to it, and it leads to the start. Walks
are then one closed circuit, whose cheapest edge counts are a minimum-cost circulation (Edmonds
and Johnson, 1973). That is exact when the circulation is connected, as it always is when all
edges are required. Otherwise its pieces are joined, which is close but not proved shortest.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, grouped_by, nodes_on_walks, shortest_paths
from statewalk.algorithms.jit import kernel, sized
from statewalk.algorithms.min_cost_flow import Circulation
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of
from statewalk.model.errors import LimitError
from statewalk.model.suite import Walks

NO_RESET = 1 << 40
"""A reset cost that asks for the fewest walks first, and then for the fewest steps."""

MAX_STEPS = 200_000_000
_JOINING_ROUNDS = 6


class Cover(NamedTuple):
    walks: Walks
    taken: Flags
    """Per edge, whether a walk takes it. A required edge is left out only if no walk can."""
    shortest: bool
    """Whether it is proved that no other walks cost less."""


class _Circuit(NamedTuple):
    """Edges, then an arc from each end to the hub, then the reset arc from the hub."""

    source: Ints
    target: Ints
    cost: Longs
    hub: int


def shortest_cover(
    node_count: int,
    source: Ints,
    target: Ints,
    start: int,
    *,
    required: Flags | None = None,
    ends: Flags | None = None,
    length: Longs | None = None,
    reset_cost: int = 0,
) -> Cover:
    """Walks from `start` to `ends` that take the required edges, at the least cost.

    The cost is the length of the edges taken (1 each by default) plus `reset_cost` a walk. Among
    equal costs the fewest walks win. By default all edges are required and any node is an end.
    """
    ends = np.ones(node_count, dtype=bool) if ends is None else ends
    on_a_walk = nodes_on_walks(node_count, source, target, start, ends)
    edges = np.flatnonzero(on_a_walk[source] & on_a_walk[target]).astype(np.int32)
    wanted = np.ones(len(edges), dtype=bool) if required is None else required[edges]
    taken = np.zeros(len(source), dtype=bool)
    if not wanted.any():
        return Cover(Walks.of([]), taken, shortest=True)

    lengths = np.ones(len(edges), dtype=np.int64) if length is None else length[edges]
    exits = np.flatnonzero(ends & on_a_walk)
    # A simple cycle has one reset and one edge a node at most. So a dearer reset changes
    # nothing, and half a step more for it is enough to break ties.
    reset = 2 * min(reset_cost, node_count * int(lengths.max()) + 1) + 1
    circuit = _Circuit(
        np.concatenate([source[edges], exits, [node_count]], dtype=np.int32),
        np.concatenate([target[edges], np.full(len(exits), node_count), [start]], dtype=np.int32),
        np.concatenate([2 * lengths, np.zeros_like(exits), [reset]], dtype=np.int64),
        hub=node_count,
    )
    least = np.concatenate([wanted, np.zeros(len(exits), dtype=bool), [True]])
    if node_count * len(edges) > MAX_STEPS:
        _refuse_past_limit(_fewest_repeats(circuit, least, start))
    circulation = Circulation(node_count + 1, circuit.source, circuit.target, circuit.cost)
    counts = circulation.through(least)
    bound = counts @ circuit.cost
    if not wanted.all():
        counts = _connected(circuit, circulation, least)
    taken[edges] = counts[: len(edges)] > 0
    return Cover(_walks(circuit, counts, edges), taken, bool(counts @ circuit.cost == bound))


def _fewest_repeats(circuit: _Circuit, least: Flags, start: int) -> int:
    """A quick lower bound: a node that is left more than entered must be walked to again."""
    size = circuit.hub + 1
    entering = np.bincount(circuit.target[least], minlength=size)
    lacking = np.bincount(circuit.source[least], minlength=size) - entering
    roots = [start, circuit.hub, *np.flatnonzero(lacking < 0).tolist()]
    distance = shortest_paths(size, circuit.source, circuit.target, roots).distance
    return int(np.maximum(lacking, 0) @ distance)


def _refuse_past_limit(steps: int) -> None:
    if steps > MAX_STEPS:
        raise LimitError(
            f"the tour would have at least {steps:,} steps, past the limit of {MAX_STEPS:,}",
            hint="Use --budget STEPS for the best tests that fit.",
        )


def _connected(circuit: _Circuit, circulation: Circulation, least: Flags) -> Longs:
    """Require a way into each piece that is cut off from the start, until none is."""
    depth, entered_by = shortest_paths(
        circuit.hub + 1, circuit.source, circuit.target, [circuit.hub]
    )
    by_depth = np.argsort(depth, kind="stable").astype(np.int32)
    for rounds_left in range(_JOINING_ROUNDS, -1, -1):
        counts = circulation.through(least)
        used = np.flatnonzero(counts).astype(np.int32)
        order, starts = grouped_by(circuit.source[used], circuit.hub + 1)
        joins = sized(_ways_in, len(used) + circuit.hub)(
            starts, circuit.target[used[order]], by_depth, entered_by, circuit.source
        )
        if not joins.any():
            return counts
        # A new circulation may break into other pieces, so the last one keeps all its arcs.
        least = joins | (least if rounds_left else counts > 0)
    return circulation.through(least)


@kernel
def _ways_in(starts: Longs, heads: Ints, by_depth: Ints, entered_by: Ints, source: Ints) -> Flags:
    """Arcs of shortest paths that lead into each piece from the pieces nearer to the start."""
    joins = np.zeros(len(source), dtype=np.bool_)
    joined = np.zeros(len(by_depth), dtype=np.bool_)
    stack = np.empty(len(by_depth), dtype=np.int32)
    for first in by_depth:
        if joined[first] or starts[first] == starts[first + 1]:
            continue
        node = first
        while not joined[node] and entered_by[node] != UNREACHED:
            joined[node] = True
            joins[entered_by[node]] = True
            node = source[entered_by[node]]
        joined[first] = True
        stack[0] = first
        size = 1
        while size:
            size -= 1
            node = stack[size]
            for slot in range(starts[node], starts[node + 1]):
                if not joined[heads[slot]]:
                    joined[heads[slot]] = True
                    stack[size] = heads[slot]
                    size += 1
    return joins


def _walks(circuit: _Circuit, counts: Longs, edges: Ints) -> Walks:
    """An Euler circuit from the hub, cut at each reset."""
    total = int(counts.sum())
    _refuse_past_limit(int(counts[: len(edges)].sum()))
    order, starts = grouped_by(circuit.source, circuit.hub + 1)
    slots = sized(_euler_circuit, 3 * total)(
        starts, circuit.target[order], counts[order], circuit.hub, total
    )
    arcs = order[slots]
    resets = np.flatnonzero(arcs == len(counts) - 1)
    lengths = np.diff(resets, append=total) - 2
    return Walks(edges[arcs[arcs < len(edges)]], offsets_of(lengths[lengths > 0]))


@kernel
def _euler_circuit(starts: Longs, heads: Ints, left: Longs, first: int, total: int) -> Ints:
    """Hierholzer's method. The open trail grows from the front, the circuit from the back."""
    slots = np.empty(total, dtype=np.int32)
    cursor = starts.copy()
    node, depth, unfilled = first, 0, total
    while unfilled:
        slot = cursor[node]
        while slot < starts[node + 1] and left[slot] == 0:
            slot += 1
        cursor[node] = slot
        if slot < starts[node + 1]:
            left[slot] -= 1
            slots[depth] = slot
            depth += 1
        else:
            depth -= 1
            unfilled -= 1
            slots[unfilled] = slots[depth]
        node = heads[slots[depth - 1]] if depth else first
    return slots
