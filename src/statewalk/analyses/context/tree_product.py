"""The product automaton times the tree of the tests, and its incompatible positions.

Each node of the tree gets its own copy of the positions where a machine can be on the way to it.
A machine that is in one state at two positions of one situation replies alike at both from there
on. If no replies pass the tests below both, the two are incompatible.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.analyses.context.product_automaton import FAILED, STABLE, UNTESTED, ProductAutomaton
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of, totals

_MOST_PAIRS = 4_000_000
"""Larger situations are compared in parts. That misses some pairs, which only costs search."""
_DISCOUNT = 0.35
"""A later step counts for less, since a test mostly waits for another cell before it gets there."""
_DEPTH_WEIGHED = 4
"""Past this, the discount leaves next to nothing."""
WEIGHT_OF_A_STEP = 8
"""Weights are whole numbers, so this is their resolution."""
_POSITIONS_PER_NODE = 16
"""A first guess at the size, which is doubled until it is enough."""


class TreeProduct(NamedTuple):
    """`asks` and `moves` are as in the product automaton. Position 0 and node 0 are the start."""

    asks: Ints
    moves: Ints
    node: Ints
    first: Longs
    """Node n has the positions from `first[n]` up to `first[n + 1]`."""
    sure: Flags
    """By node, whether every machine that passes comes to it."""
    weight: Longs
    """By node, roughly how much is tested from there on."""


class Incompatibility(NamedTuple):
    """Positions are only compared within a group, which is a situation or a part of a large one."""

    group: Ints
    row: Longs
    column: Longs
    table: Flags
    """At `row[a] + column[b]`. A position is marked with itself if no machine passes there."""


class TreeOfTests(NamedTuple):
    """The tests, with common prefixes joined. Parents come before their children."""

    parent: Ints
    symbol: Ints

    @classmethod
    def of(cls, words: Sequence[Ints]) -> "TreeOfTests":
        nodes = {(0, -1): 0}
        for word in words:
            node = 0
            for symbol in word.tolist():
                node = nodes.setdefault((node, symbol), len(nodes))
        return cls(*np.array(list(nodes), dtype=np.int32).T.copy())

    def weights(self) -> Longs:
        """By node, the steps from there on, where each further one counts for less."""
        weight = np.ones(len(self.parent))
        for _ in range(_DEPTH_WEIGHED):
            weight = 1 + _DISCOUNT * totals(self.parent[1:], weight[1:], len(weight))
        return (weight * WEIGHT_OF_A_STEP).astype(np.int64)


def product_with_tests(
    automaton: ProductAutomaton, tree: TreeOfTests
) -> tuple[TreeProduct, Incompatibility]:
    """Moves to a position from which no machine passes are failures already."""
    nodes, weight = len(tree.parent), tree.weights()
    capacity = count = _POSITIONS_PER_NODE * nodes
    while count >= capacity:
        capacity *= 2
        asks, node, origin = np.empty((3, capacity), dtype=np.int32)
        moves = np.full((capacity, automaton.moves.shape[1]), UNTESTED, dtype=np.int32)
        first, sure = np.zeros(nodes + 1, dtype=np.int64), np.ones(nodes, dtype=bool)
        copies = np.full(len(automaton.asks), -1, dtype=np.int32)
        out = TreeProduct(asks, moves, node, first, sure, weight)
        count = compiled(_copy_positions)(automaton, tree, out, origin, copies)
    tests = TreeProduct(asks[:count], moves[:count], node[:count], first, sure, weight)
    incompatible = _incompatibility(tests, automaton.situation[origin[:count]], automaton.replies)
    hopeless = incompatible.table[incompatible.row + incompatible.column]
    tests.moves[(tests.moves >= 0) & hopeless[np.maximum(tests.moves, 0)]] = FAILED
    return tests, incompatible


def _incompatibility(tests: TreeProduct, situation: Ints, replies: int) -> Incompatibility:
    count = len(situation)
    members, starts = grouped_by(situation, int(situation.max()) + 1)
    column = np.empty(count, dtype=np.int64)
    column[members] = (np.arange(count) - starts[situation[members]]) % max(_MOST_PAIRS // count, 1)
    group = np.empty(count, dtype=np.int32)
    group[members] = np.cumsum(column[members] == 0) - 1
    sizes = np.bincount(group)
    rows = offsets_of(sizes[group])
    incompatible = Incompatibility(group, rows[:-1], column, np.ones(rows[-1], dtype=bool))
    compiled(_compare)(tests, incompatible, members, offsets_of(sizes), replies)
    return incompatible


@lean_kernel
def _copy_positions(
    automaton: ProductAutomaton, tree: TreeOfTests, out: TreeProduct, origin: Ints, copies: Ints
) -> int:
    """The number of positions. If that fills the arrays, the work is unfinished."""
    count = 1
    origin[0], out.asks[0], out.node[0], out.first[1] = 0, STABLE, 0, 1
    for node in range(1, len(tree.parent)):
        parent, start = tree.parent[node], count
        out.sure[node] = out.sure[parent]
        position, stop = int(out.first[parent]), out.first[parent + 1]
        while (position := start if position == stop else position) < count:
            low, high = (
                0,
                automaton.replies * ((position >= start) and out.asks[position] != STABLE),
            )
            if position < start and out.asks[position] == STABLE:
                low, high = int(tree.symbol[node]), int(tree.symbol[node]) + 1
            for move in range(low, high):
                after = automaton.moves[origin[position], move]
                if after == UNTESTED:
                    out.sure[node] = False
                if after >= 0 and copies[after] < start:
                    if count == len(origin):
                        return count
                    copies[after], origin[count] = count, after
                    out.asks[count], out.node[count] = automaton.asks[after], node
                    count += 1
                out.moves[position, move] = copies[after] if after >= 0 else after
            position += 1
        out.first[node + 1] = count
    return count


@lean_kernel
def _compare(
    tests: TreeProduct, incompatible: Incompatibility, members: Ints, starts: Longs, replies: int
) -> None:
    """Clear the pairs that can pass. Those that could only go round in circles stay."""
    for node in range(len(tests.sure) - 1, -1, -1):
        changed = True
        while changed:
            changed = False
            for position in range(tests.first[node + 1] - 1, tests.first[node] - 1, -1):
                group = incompatible.group[position]
                for index in range(
                    starts[group] + incompatible.column[position], starts[group + 1]
                ):
                    other = int(members[index])
                    pair = incompatible.row[position] + incompatible.column[other]
                    if incompatible.table[pair] and _can_pass(
                        tests, incompatible, position, other, replies
                    ):
                        incompatible.table[
                            incompatible.row[other] + incompatible.column[position]
                        ] = False
                        incompatible.table[pair], changed = False, True


@lean_kernel
def _can_pass(
    tests: TreeProduct, incompatible: Incompatibility, position: int, other: int, replies: int
) -> bool:
    """The tester picks any input that both positions have, and the machine picks its reply."""
    stable: bool = tests.asks[position] == STABLE
    for move in range(tests.moves.shape[1] if stable else replies):
        ours, theirs = int(tests.moves[position, move]), int(tests.moves[other, move])
        fails = ours == FAILED or theirs == FAILED
        if ours >= 0 and theirs >= 0 and incompatible.group[ours] == incompatible.group[theirs]:
            fails = incompatible.table[incompatible.row[ours] + incompatible.column[theirs]]
        elif not fails:
            fails = (
                ours >= 0 and incompatible.table[incompatible.row[ours] + incompatible.column[ours]]
            ) or (
                theirs >= 0
                and incompatible.table[incompatible.row[theirs] + incompatible.column[theirs]]
            )
        if fails == stable:
            return not fails
    return stable
