"""The hot loops that run candidate machines in an arena.

A candidate is a row of cells, `[state * questions + question]`, each holding a target and a reply.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.context.arena import FAILED, RESTING, UNTESTED, Arena
from statewalk.model.arrays import Ints, Longs

OPEN = -1
"""A cell that is not decided yet."""
REPLY_BITS = 16
REPLY_MASK = (1 << REPLY_BITS) - 1

LIVELOCK = -3
SURVIVES = 2**30
CONFORMS = -1

FROM_THE_START = np.zeros(0, dtype=np.int32), np.zeros(2, dtype=np.int64)
"""For `exposure`: the symbols and offsets of one empty test."""


class Frontier(NamedTuple):
    """Room for a breadth-first search over pairs of resting place and candidate state."""

    place: Ints
    state: Ints
    parent: Ints
    """The entry that this one was reached from; for a start, -1 minus the index of its test."""
    symbol: Ints
    seen: Longs
    """By pair, the number of the last search that came to it."""
    tally: Longs
    """The searches so far, the steps so far, and the first open cell that the last one met."""

    @classmethod
    def for_arena(cls, arena: Arena, states: int) -> "Frontier":
        size = len(arena.asks) * states + 1
        place, state, parent, symbol = np.empty((4, size), dtype=np.int32)
        seen = np.zeros((len(arena.asks), states), dtype=np.int64)
        return cls(place, state, parent, symbol, seen, np.zeros(3, dtype=np.int64))

    def word_to(self, entry: int) -> tuple[int, list[int]]:
        """The test that an entry's word continues, and that word."""
        word = []
        while (parent := self.parent.item(entry)) >= 0:
            word.append(self.symbol.item(entry))
            entry = parent
        return -1 - parent, word[::-1]


@lean_kernel
def converse(arena: Arena, cells: Ints, row: int, place: int, state: int) -> tuple[int, int]:
    """Let a candidate reply until the tester's turn, a failure, a livelock or an open cell."""
    marked_place, marked_state, steps = -1, -1, 0
    while place >= 0 and arena.asks[place] != RESTING:
        cell = cells[row, state * arena.questions + arena.asks[place]]
        if cell == OPEN:
            break
        place, state = int(arena.moves[place, cell & REPLY_MASK]), int(cell >> REPLY_BITS)
        if place == marked_place and state == marked_state:
            return LIVELOCK, state
        steps += 1
        if steps & (steps - 1) == 0:  # Brent's cycle test
            marked_place, marked_state = place, state
    return place, state


@lean_kernel
def run_word(
    arena: Arena, cells: Ints, row: int, symbols: Ints, start: int, stop: int
) -> tuple[int, int, int]:
    """Where a candidate ends, and after how many inputs. At an open cell that is `UNTESTED`."""
    place, state = 0, 0
    for index in range(start, stop):
        place, state = converse(arena, cells, row, int(arena.moves[place, symbols[index]]), state)
        if place < 0 or arena.asks[place] != RESTING:
            return min(place, UNTESTED), state, index + 1 - start
    return place, state, stop - start


@lean_kernel
def failing_steps(arena: Arena, cells: Ints, rows: Longs, word: Ints, steps: Ints) -> None:
    """For each of these candidates, after how many inputs the test fails, or `SURVIVES`."""
    for index in range(len(rows)):
        place, _, taken = run_word(arena, cells, int(rows[index]), word, 0, len(word))
        steps[index] = taken if place < UNTESTED else SURVIVES


@lean_kernel
def exposure(
    arena: Arena, cells: Ints, row: int, symbols: Ints, offsets: Longs, turn: int, room: Frontier
) -> int:
    """The entry of a shortest continuation of any test that the candidate fails, or `CONFORMS`.

    Inputs are tried from number `turn` on. Open cells are passed over.
    """
    room.tally[0] += 1
    room.tally[2] = OPEN
    stamp, queued, done = room.tally[0], 0, 0
    for test in range(len(offsets) - 1):
        start, stop = int(offsets[test]), int(offsets[test + 1])
        place, state, _ = run_word(arena, cells, row, symbols, start, stop)
        if place >= 0 and room.seen[place, state] != stamp:
            room.seen[place, state] = stamp
            room.place[queued], room.state[queued], room.parent[queued] = place, state, -1 - test
            queued += 1
    while done < queued:
        room.tally[1] += arena.inputs
        for count in range(arena.inputs):
            symbol = (turn + count) % arena.inputs
            place = int(arena.moves[room.place[done], symbol])
            place, state = converse(arena, cells, row, place, int(room.state[done]))
            room.place[queued], room.state[queued] = place, state
            room.parent[queued], room.symbol[queued] = done, symbol
            if place == FAILED or (place == LIVELOCK and arena.livelock_is_fault):
                return queued
            if place >= 0 and arena.asks[place] != RESTING:
                if room.tally[2] == OPEN:
                    room.tally[2] = state * arena.questions + arena.asks[place]
            elif place >= 0 and room.seen[place, state] != stamp:
                room.seen[place, state] = stamp
                queued += 1
        done += 1
    return CONFORMS
