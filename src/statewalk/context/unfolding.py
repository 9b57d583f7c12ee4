"""The part of an arena that given tests play, and which of its places one state can serve.

The tests form a tree, and each node gets its own copy of the places where a machine can be on the
way to it. A machine that is in one state at two places of one situation replies alike at both from
there on. If no replies pass the tests below both, the two places clash.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.context.arena import FAILED, RESTING, UNTESTED, Arena
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of, totals

_MOST_PAIRS = 4_000_000
_DISCOUNT = 0.35
WEIGHT_OF_A_STEP = 8


class Unfolding(NamedTuple):
    """`asks` and `moves` are as in an arena. Place 0 and node 0 are the start."""

    asks: Ints
    moves: Ints
    node: Ints
    first: Longs
    """Node n has the places from `first[n]` up to `first[n + 1]`."""
    sure: Flags
    """By node, whether every machine that passes comes to it."""
    weight: Longs
    """By node, roughly how much is tested from there on."""


class Clashes(NamedTuple):
    """Places are only compared within a group, which is a situation or a part of a large one."""

    group: Ints
    row: Longs
    column: Longs
    table: Flags
    """At `row[a] + column[b]`. A place clashes with itself if no machine passes from there."""


class Tree(NamedTuple):
    """The tests, with common prefixes joined. Parents come before their children."""

    parent: Ints
    symbol: Ints

    @classmethod
    def of(cls, words: Sequence[Ints]) -> "Tree":
        nodes = {(0, -1): 0}
        for word in words:
            node = 0
            for symbol in word.tolist():
                node = nodes.setdefault((node, symbol), len(nodes))
        return cls(*np.array(list(nodes), dtype=np.int32).T.copy())

    def weights(self) -> Longs:
        """By node, the steps from there on, where each further one counts for less."""
        weight = np.ones(len(self.parent))
        for _ in range(4):
            weight = 1 + _DISCOUNT * totals(self.parent[1:], weight[1:], len(weight))
        return (weight * WEIGHT_OF_A_STEP).astype(np.int64)


def unfolded(arena: Arena, tree: Tree) -> tuple[Unfolding, Clashes]:
    """Moves to a place from which no machine passes are failures already."""
    nodes, weight = len(tree.parent), tree.weights()
    room = count = 16 * nodes
    while count >= room:
        room *= 2
        asks, node, origin = np.empty((3, room), dtype=np.int32)
        moves = np.full((room, arena.moves.shape[1]), UNTESTED, dtype=np.int32)
        first, sure = np.zeros(nodes + 1, dtype=np.int64), np.ones(nodes, dtype=bool)
        copies = np.full(len(arena.asks), -1, dtype=np.int32)
        out = Unfolding(asks, moves, node, first, sure, weight)
        count = compiled(_unfold)(arena, tree, out, origin, copies)
    tests = Unfolding(asks[:count], moves[:count], node[:count], first, sure, weight)
    clashes = _clashes(tests, arena.situation[origin[:count]], arena.replies)
    hopeless = clashes.table[clashes.row + clashes.column]
    tests.moves[(tests.moves >= 0) & hopeless[np.maximum(tests.moves, 0)]] = FAILED
    return tests, clashes


def _clashes(tests: Unfolding, situation: Ints, replies: int) -> Clashes:
    count = len(situation)
    members, starts = grouped_by(situation, int(situation.max()) + 1)
    column = np.empty(count, dtype=np.int64)
    column[members] = (np.arange(count) - starts[situation[members]]) % max(_MOST_PAIRS // count, 1)
    group = np.empty(count, dtype=np.int32)
    group[members] = np.cumsum(column[members] == 0) - 1
    sizes = np.bincount(group)
    rows = offsets_of(sizes[group])
    clashes = Clashes(group, rows[:-1], column, np.ones(rows[-1], dtype=bool))
    compiled(_compare)(tests, clashes, members, offsets_of(sizes), replies)
    return clashes


@lean_kernel
def _unfold(arena: Arena, tree: Tree, out: Unfolding, origin: Ints, copies: Ints) -> int:
    """The number of places. If that fills the room, the work is unfinished."""
    count = 1
    origin[0], out.asks[0], out.node[0], out.first[1] = 0, RESTING, 0, 1
    for node in range(1, len(tree.parent)):
        parent, start = tree.parent[node], count
        out.sure[node] = out.sure[parent]
        place, stop = int(out.first[parent]), out.first[parent + 1]
        while (place := start if place == stop else place) < count:
            low, high = 0, arena.replies * ((place >= start) and out.asks[place] != RESTING)
            if place < start and out.asks[place] == RESTING:
                low, high = int(tree.symbol[node]), int(tree.symbol[node]) + 1
            for move in range(low, high):
                after = arena.moves[origin[place], move]
                if after == UNTESTED:
                    out.sure[node] = False
                if after >= 0 and copies[after] < start:
                    if count == len(origin):
                        return count
                    copies[after], origin[count] = count, after
                    out.asks[count], out.node[count] = arena.asks[after], node
                    count += 1
                out.moves[place, move] = copies[after] if after >= 0 else after
            place += 1
        out.first[node + 1] = count
    return count


@lean_kernel
def _compare(
    tests: Unfolding, clashes: Clashes, members: Ints, starts: Longs, replies: int
) -> None:
    """Clear the pairs that can pass. Those that could only go round in circles stay."""
    for node in range(len(tests.sure) - 1, -1, -1):
        changed = True
        while changed:
            changed = False
            for place in range(tests.first[node + 1] - 1, tests.first[node] - 1, -1):
                group = clashes.group[place]
                for index in range(starts[group] + clashes.column[place], starts[group + 1]):
                    other = int(members[index])
                    pair = clashes.row[place] + clashes.column[other]
                    if clashes.table[pair] and _can_pass(tests, clashes, place, other, replies):
                        clashes.table[clashes.row[other] + clashes.column[place]] = False
                        clashes.table[pair], changed = False, True


@lean_kernel
def _can_pass(tests: Unfolding, clashes: Clashes, place: int, other: int, replies: int) -> bool:
    """The tester picks any input that both places have, and the machine picks its reply."""
    resting: bool = tests.asks[place] == RESTING
    for move in range(tests.moves.shape[1] if resting else replies):
        ours, theirs = int(tests.moves[place, move]), int(tests.moves[other, move])
        clash = ours == FAILED or theirs == FAILED
        if ours >= 0 and theirs >= 0 and clashes.group[ours] == clashes.group[theirs]:
            clash = clashes.table[clashes.row[ours] + clashes.column[theirs]]
        elif not clash:
            clash = (ours >= 0 and clashes.table[clashes.row[ours] + clashes.column[ours]]) or (
                theirs >= 0 and clashes.table[clashes.row[theirs] + clashes.column[theirs]]
            )
        if clash == resting:
            return not clash
    return resting
