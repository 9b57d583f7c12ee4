"""Partition refinement that also records how long a word each split needs."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED

NEVER = 2**30


class Refinement(NamedTuple):
    """States in an order where the harder two are to tell apart, the closer they stand.

    The shortest word that separates two states is as long as the least `gap` between their
    places; `gap[i]` lies between places i - 1 and i, and is `NEVER` between equivalent states.
    """

    order: Ints
    gap: Ints


def refine(target: Ints, output: Ints) -> Refinement:
    """Hopcroft's algorithm, a word length at a time (Smetsers, Moerman and Jansen, 2016).

    A missing transition and an unstated output each count as an output of their own.
    """
    state_count, input_count = target.shape
    rows = np.where(target == UNSPECIFIED, -2, output)
    order = (np.lexsort(rows.T) if input_count else np.arange(state_count)).astype(np.int32)
    gap = np.full(state_count + 1, NEVER, dtype=np.int32)
    gap[1:-1][(np.diff(rows[order], axis=0) != 0).any(axis=1)] = 1
    gap[0] = gap[-1] = 0
    if (gap == NEVER).any():
        cells, starts = grouped_by(target.ravel() + 1, state_count + 1)
        sized(_refine, 4 * target.size)(order, gap, cells, starts[1:], input_count)
    return Refinement(order, gap)


@kernel
def _refine(order: Ints, gap: Ints, entering: Ints, starts: Longs, input_count: int) -> None:
    """A block is a range of `order`; splitting keeps every earlier block a range too."""
    state_count = len(order)
    place = np.empty(state_count, dtype=np.int32)
    block = np.empty(state_count, dtype=np.int32)
    begin = np.empty(state_count, dtype=np.int32)
    end = np.empty(state_count, dtype=np.int32)
    blocks = 0
    for index in range(state_count):
        if gap[index] != NEVER:
            begin[blocks] = index
            blocks += 1
        end[blocks - 1] = index + 1
        place[order[index]] = index
        block[order[index]] = blocks - 1

    marked = np.zeros(state_count, dtype=np.int32)
    touched = np.empty(state_count, dtype=np.int32)
    splitter_begin = np.empty(state_count, dtype=np.int32)
    splitter_end = np.empty(state_count, dtype=np.int32)
    first_on_input = np.full(input_count, -1, dtype=np.int32)
    next_on_input = np.empty(len(entering), dtype=np.int32)
    length, oldest_new = 1, 1
    while oldest_new < blocks < state_count:
        # A split keeps the old number for its larger part, so the new blocks are all it takes.
        splitters = blocks - oldest_new
        for index in range(splitters):
            splitter_begin[index] = begin[oldest_new + index]
            splitter_end[index] = end[oldest_new + index]
        length, oldest_new = length + 1, blocks
        for splitter in range(splitters):
            for index in range(splitter_begin[splitter], splitter_end[splitter]):
                for slot in range(starts[order[index]], starts[order[index] + 1]):
                    symbol = entering[slot] % input_count
                    next_on_input[slot] = first_on_input[symbol]
                    first_on_input[symbol] = slot
            for symbol in range(input_count):
                touched_count = 0
                slot = first_on_input[symbol]
                first_on_input[symbol] = -1
                while slot >= 0:
                    state = entering[slot] // input_count
                    own = block[state]
                    if marked[own] == 0:
                        touched[touched_count] = own
                        touched_count += 1
                    front = begin[own] + marked[own]
                    displaced = order[front]
                    order[front], order[place[state]] = state, displaced
                    place[displaced], place[state] = place[state], front
                    marked[own] += 1
                    slot = next_on_input[slot]
                for index in range(touched_count):
                    own = touched[index]
                    cut = begin[own] + marked[own]
                    marked[own] = 0
                    if cut == end[own]:
                        continue
                    gap[cut] = length
                    if cut - begin[own] <= end[own] - cut:
                        begin[blocks], end[blocks], begin[own] = begin[own], cut, cut
                    else:
                        begin[blocks], end[blocks], end[own] = cut, end[own], cut
                    for member in range(begin[blocks], end[blocks]):
                        block[order[member]] = blocks
                    blocks += 1
