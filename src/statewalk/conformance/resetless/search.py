"""The hot loop: short words that refute a node's rivals by what is already proven."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel
from statewalk.algorithms.separation import differ
from statewalk.model.arrays import Floats, Ints

UNKNOWN = -1
"""Nothing is proven about the edge, so a rival that takes it cannot be refuted any more."""
REFUTED = -2

_NODE, _LOST, _ALIVE, _WORD = range(4)
"""A row of the beam: its node, the rivals lost and alive, its word, then the alive ones' nodes."""


class ConvergenceGraph(NamedTuple):
    """Nodes that each stand for one state of the implementation, indexed `[node, input]`."""

    child: Ints
    output: Ints
    same: Ints
    """Union-find parents: nodes proven to be one state."""


@kernel
def node_after(child: Ints, same: Ints, node: int, symbol: int) -> int:
    after = child[node, symbol]
    while after != UNKNOWN and same[after] != after:
        after = same[after]
    return int(after)


@kernel
def advance(graph: ConvergenceGraph, node: int, rivals: Ints, symbol: int) -> None:
    """Move the rivals over an input, refuting those known to answer otherwise than the node."""
    child, output, same = graph
    for index in range(len(rivals)):
        rival = rivals[index]
        if rival >= 0:
            rivals[index] = node_after(child, same, rival, symbol)
            if rivals[index] >= 0 and differ(output[rival, symbol], output[node, symbol]):
                rivals[index] = REFUTED


@kernel
def refuting_word(
    graph: ConvergenceGraph,
    start: int,
    rivals: Ints,
    homing: bool,
    end_cost: Floats,
    width: int,
    word: Ints,
) -> int:
    """Fill `word` by beam search, leaving the fewest rivals at the least cost; return its length.

    When `homing`, only the end matters, so a rival that joins the node's path is as good as gone.
    """
    child, output, same = graph
    input_count, longest = child.shape[1], len(word)
    first = _WORD + longest
    beam = np.zeros((width, first + len(rivals)), dtype=np.int32)
    grown = np.zeros((width + 1, first + len(rivals)), dtype=np.int32)
    beam[0, _NODE], beam[0, _ALIVE] = start, len(rivals)
    for index in range(len(rivals)):
        beam[0, first + index] = rivals[index]
    scores = np.zeros(width + 1, dtype=np.int64)
    seen = {-1}
    fewest, cheapest, length, rows = len(rivals), 0.0, 0, 1

    for depth in range(longest):
        kept = spare = 0
        for row in range(rows):
            for symbol in range(input_count):
                node = node_after(child, same, beam[row, _NODE], symbol)
                if node == UNKNOWN:
                    continue
                answer = output[beam[row, _NODE], symbol]
                lost, alive, digest = int(beam[row, _LOST]), 0, node
                for index in range(first, first + beam[row, _ALIVE]):
                    rival = node_after(child, same, beam[row, index], symbol)
                    if rival != UNKNOWN and differ(output[beam[row, index], symbol], answer):
                        continue
                    if rival == UNKNOWN or rival == node:
                        lost += rival == UNKNOWN or not homing
                    else:
                        grown[spare, first + alive] = rival
                        alive += 1
                        digest = (digest * 1_000_003 + rival) % 2_147_483_647
                for index in range(_WORD, _WORD + depth):
                    grown[spare, index] = beam[row, index]
                grown[spare, _NODE], grown[spare, _LOST], grown[spare, _ALIVE] = node, lost, alive
                grown[spare, _WORD + depth] = symbol

                cost = depth + 1 + end_cost[node]
                if lost + alive < fewest or (lost + alive == fewest and cost < cheapest):
                    fewest, cheapest, length = lost + alive, cost, depth + 1
                    for index in range(length):
                        word[index] = grown[spare, _WORD + index]
                if alive and lost < max(fewest, 1) and digest not in seen:
                    seen.add(digest)
                    scores[spare] = alive + lost * len(rivals)
                    kept = min(kept + 1, width + 1)
                    spare = kept if kept <= width else int(scores.argmax())
        rows = 0
        for row in range(kept):
            if row != spare:
                for index in range(first + grown[row, _ALIVE]):
                    beam[rows, index] = grown[row, index]
                rows += 1
        if not rows or (not fewest and depth + 2 >= cheapest):
            break
    return length
