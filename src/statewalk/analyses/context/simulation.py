"""The hot loops that simulate candidate machines against a product automaton.

A candidate is a row of cells, `[state * questions + question]`, each holding a target and a reply.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.analyses.context.product_automaton import FAILED, STABLE, UNTESTED, ProductAutomaton
from statewalk.model.arrays import Ints, Longs

OPEN = -1
"""A cell that is not decided yet."""
REPLY_BITS = 16
REPLY_MASK = (1 << REPLY_BITS) - 1

LIVELOCK = -3
SURVIVES = 2**30
CONFORMS = -1
SEARCHES, STEPS, FIRST_OPEN = range(3)

FROM_THE_START = np.zeros(0, dtype=np.int32), np.zeros(2, dtype=np.int64)
"""For `shortest_failure`: the symbols and offsets of one empty test."""


class PairQueue(NamedTuple):
    """The queue of a breadth-first search over pairs of stable position and candidate state."""

    position: Ints
    state: Ints
    parent: Ints
    """The entry that this one was reached from; for a start, -1 minus the index of its test."""
    symbol: Ints
    seen: Longs
    """By pair, the number of the last search that came to it."""
    counters: Longs
    """Indexed by `SEARCHES`, `STEPS` and `FIRST_OPEN`, the first open cell in the last search."""

    @classmethod
    def of(cls, automaton: ProductAutomaton, states: int) -> "PairQueue":
        size = len(automaton.asks) * states + 1
        position, state, parent, symbol = np.empty((4, size), dtype=np.int32)
        seen = np.zeros((len(automaton.asks), states), dtype=np.int64)
        return cls(position, state, parent, symbol, seen, np.zeros(FIRST_OPEN + 1, dtype=np.int64))

    def word_to(self, entry: int) -> tuple[int, list[int]]:
        """The test that an entry's word continues, and that word."""
        word = []
        while (parent := self.parent.item(entry)) >= 0:
            word.append(self.symbol.item(entry))
            entry = parent
        return -1 - parent, word[::-1]


@lean_kernel
def run_until_stable(
    automaton: ProductAutomaton, cells: Ints, row: int, position: int, state: int
) -> tuple[int, int]:
    """Let a candidate reply until the tester's turn, a failure, a livelock or an open cell."""
    marked_position, marked_state, steps = -1, -1, 0
    while position >= 0 and automaton.asks[position] != STABLE:
        cell = cells[row, state * automaton.questions + automaton.asks[position]]
        if cell == OPEN:
            break
        position, state = int(automaton.moves[position, cell & REPLY_MASK]), int(cell >> REPLY_BITS)
        if position == marked_position and state == marked_state:
            return LIVELOCK, state
        steps += 1
        if steps & (steps - 1) == 0:  # Brent's cycle test
            marked_position, marked_state = position, state
    return position, state


@lean_kernel
def run_word(
    automaton: ProductAutomaton, cells: Ints, row: int, symbols: Ints, start: int, stop: int
) -> tuple[int, int, int]:
    """Where a candidate ends, and after how many inputs. At an open cell that is `UNTESTED`."""
    position, state = 0, 0
    for index in range(start, stop):
        position, state = run_until_stable(
            automaton, cells, row, int(automaton.moves[position, symbols[index]]), state
        )
        if position < 0 or automaton.asks[position] != STABLE:
            return min(position, UNTESTED), state, index + 1 - start
    return position, state, stop - start


@lean_kernel
def failing_steps(
    automaton: ProductAutomaton, cells: Ints, rows: Longs, word: Ints, steps: Ints
) -> None:
    """For each of these candidates, after how many inputs the test fails, or `SURVIVES`."""
    for index in range(len(rows)):
        position, _, taken = run_word(automaton, cells, int(rows[index]), word, 0, len(word))
        steps[index] = taken if position < UNTESTED else SURVIVES


@lean_kernel
def shortest_failure(
    automaton: ProductAutomaton,
    cells: Ints,
    row: int,
    symbols: Ints,
    offsets: Longs,
    turn: int,
    queue: PairQueue,
) -> int:
    """The entry of a shortest continuation of any test that the candidate fails, or `CONFORMS`.

    Inputs are tried from number `turn` on. Open cells are passed over.
    """
    queue.counters[SEARCHES] += 1
    queue.counters[FIRST_OPEN] = OPEN
    stamp, queued, done = queue.counters[SEARCHES], 0, 0
    for test in range(len(offsets) - 1):
        start, stop = int(offsets[test]), int(offsets[test + 1])
        position, state, _ = run_word(automaton, cells, row, symbols, start, stop)
        if position >= 0 and queue.seen[position, state] != stamp:
            queue.seen[position, state] = stamp
            queue.position[queued], queue.state[queued], queue.parent[queued] = (
                position,
                state,
                -1 - test,
            )
            queued += 1
    while done < queued:
        queue.counters[STEPS] += automaton.inputs
        for count in range(automaton.inputs):
            symbol = (turn + count) % automaton.inputs
            position = int(automaton.moves[queue.position[done], symbol])
            position, state = run_until_stable(
                automaton, cells, row, position, int(queue.state[done])
            )
            queue.position[queued], queue.state[queued] = position, state
            queue.parent[queued], queue.symbol[queued] = done, symbol
            if position == FAILED or (position == LIVELOCK and automaton.livelock_is_fault):
                return queued
            if position >= 0 and automaton.asks[position] != STABLE:
                if queue.counters[FIRST_OPEN] == OPEN:
                    queue.counters[FIRST_OPEN] = (
                        state * automaton.questions + automaton.asks[position]
                    )
            elif position >= 0 and queue.seen[position, state] != stamp:
                queue.seen[position, state] = stamp
                queued += 1
        done += 1
    return CONFORMS
