"""The classes of one length, each as the weight that its paths bring to every state.

Classes with equal rows have equal futures, so one row stands for them all.
"""

import math
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.analyses.masking.channel import Adjacency, Channel, Indices
from statewalk.analyses.masking.logarithms import log_sums
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, ranges

_RADIX_BITS = 256
_RADIX = 2.0**_RADIX_BITS
_LOW_BITS = 2**31 - 1
_STEPS_PER_EDGE = 30


class Frontier(NamedTuple):
    """Sparse rows. An entry stands for `value * 2**(256 * exponent)`, which cannot overflow."""

    offsets: Longs
    state: Ints
    value: Floats
    exponent: Ints
    log_count: Floats
    """Per row, log2 of the number of classes that it stands for."""

    @classmethod
    def ones(cls, state_count: int) -> "Frontier":
        """One row, with weight 1 in each of the first states."""
        states = np.arange(state_count, dtype=np.int32)
        offsets = np.array([0, state_count], dtype=np.int64)
        return cls(offsets, states, np.ones(state_count), np.zeros_like(states), np.zeros(1))

    @property
    def rows(self) -> int:
        return len(self.log_count)

    def work(self, channel: Channel) -> int:
        """How many edges the next step follows."""
        return int(channel.degrees.take(self.state).sum())

    def extended(
        self, channel: Channel, work: int, *, flatten: bool = False, ahead: int = 0
    ) -> "Frontier":
        """The classes one step longer. `flatten` forgets the weights, so that more rows merge.

        `work` is that of this step, and `ahead` what the caller expects in later ones.
        """
        most_rows = min(work, self.rows * channel.symbol_count)
        room = Frontier(
            np.zeros(most_rows + 1, dtype=np.int64),
            np.empty(work, dtype=np.int32),
            np.empty(work),
            np.empty(work, dtype=np.int32),
            np.empty(most_rows),
        )
        rows = sized(_extend, _STEPS_PER_EDGE * (work + ahead))(
            self, channel.adjacency, channel.state_count, flatten, room
        )
        offsets, state, value, exponent, log_count = room
        end = offsets[rows]
        return Frontier(
            offsets[: rows + 1], state[:end], value[:end], exponent[:end], log_count[:rows]
        )

    def log_masses(self, log_worth: Floats | None = None) -> Floats:
        """Each row's sum, with each state's entry multiplied by its worth."""
        logs: Floats = np.log2(self.value) + self.exponent * float(_RADIX_BITS)
        return log_sums(logs if log_worth is None else logs + log_worth[self.state], self.offsets)

    def only(self, rows: Longs, log_count: Floats) -> "Frontier":
        lengths = np.diff(self.offsets)[rows]
        offsets, entries = offsets_of(lengths), ranges(self.offsets[rows], lengths)
        return Frontier(
            offsets, self.state[entries], self.value[entries], self.exponent[entries], log_count
        )


class _Accumulator(NamedTuple):
    """What one row brings to each cell."""

    value: Floats
    exponent: Ints
    reached: Indices
    """The cells that are not zero, each symbol's from `Adjacency.places` up to `filled`."""
    filled: Indices
    symbols: Indices
    """Those that have any such cell."""


@kernel
def _extend(
    old: Frontier, adjacency: Adjacency, state_count: int, flatten: bool, new: Frontier
) -> int:
    count, places, most_rows = len(adjacency.target), adjacency.places, len(new.log_count)
    reached, symbols = np.zeros(places[-1], np.uint32), np.zeros(len(places), np.uint32)
    cells = _Accumulator(
        np.zeros(count), np.zeros(count, np.int32), reached, places.copy(), symbols
    )
    slots, keys = np.full(2 * most_rows + 1, -1, np.int32), np.zeros(most_rows, np.int64)
    entry_of, bits = np.zeros(state_count, np.int64), new.value.view(np.int64)
    rows = 0
    for parent in range(len(old.log_count)):
        for index in range(_spread(old, parent, adjacency, cells)):
            key = keys[rows] = _write(
                cells, int(symbols[index]), adjacency, flatten, new, bits, rows
            )
            new.log_count[rows], slot = old.log_count[parent], (key & _LOW_BITS) * len(slots) >> 31
            while slots[slot] >= 0:
                if keys[slots[slot]] == key and _merged(new, rows, int(slots[slot]), entry_of):
                    break
                slot = slot + 1 if slot + 1 < len(slots) else 0
            if slots[slot] < 0:
                slots[slot], rows = rows, rows + 1
    return rows


@lean_kernel
def _spread(rows: Frontier, row: int, adjacency: Adjacency, cells: _Accumulator) -> int:
    """Carry a row along its states' edges. Returns the number of symbols that they show."""
    value, exponent, seen = cells.value, cells.exponent, 0
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        state, own, own_exponent = rows.state[entry], rows.value[entry], rows.exponent[entry]
        for edge in range(adjacency.starts[state], adjacency.starts[state + 1]):
            symbol, cell = adjacency.shown[edge], adjacency.cell[edge]
            held, brought, place = value[cell], own * adjacency.weight[edge], cells.filled[symbol]
            # Always written, and kept only by counting: a branch here could not be predicted.
            cells.symbols[seen], cells.reached[place] = symbol, cell
            seen += place == adjacency.places[symbol]
            cells.filled[symbol] = place + (held == 0)
            if (held != 0) & (exponent[cell] != own_exponent):
                top = max(own_exponent, exponent[cell])
                held *= _RADIX ** float(exponent[cell] - top)
                value[cell], exponent[cell] = (
                    held + brought * _RADIX ** float(own_exponent - top),
                    top,
                )
            else:
                value[cell], exponent[cell] = held + brought, own_exponent
    return seen


@lean_kernel
def _write(
    cells: _Accumulator,
    symbol: int,
    adjacency: Adjacency,
    flatten: bool,
    rows: Frontier,
    bits: Longs,
    row: int,
) -> int:
    """Empty a symbol's cells into a row, and return a hash of it that ignores their order."""
    key, entry = 0, rows.offsets[row]
    for place in range(adjacency.places[symbol], cells.filled[symbol]):
        cell = cells.reached[place]
        value, exponent = 1.0 if flatten else cells.value[cell], int(cells.exponent[cell])
        if value >= _RADIX:
            value, exponent = value / _RADIX, exponent + 1
        elif value < 1 / _RADIX:
            value, exponent = value * _RADIX, exponent - 1
        cells.value[cell], state = 0.0, int(adjacency.target[cell])
        rows.state[entry], rows.value[entry], rows.exponent[entry] = state, value, exponent
        # A middle-square hash, whose constants only need to be large and odd.
        halves = (bits[entry] >> 33) + bits[entry] + exponent
        mixed = (halves + 1_000_003 * state + 1_234_567_891) & _LOW_BITS
        key, entry = key + (mixed * mixed >> 16), entry + 1
    cells.filled[symbol], rows.offsets[row + 1] = adjacency.places[symbol], entry
    return key


@lean_kernel
def _merged(rows: Frontier, row: int, other: int, entry_of: Longs) -> bool:
    """Count a row with an earlier one, if they are equal."""
    start, end = rows.offsets[row], rows.offsets[row + 1]
    if end - start != rows.offsets[other + 1] - rows.offsets[other]:
        return False
    for entry in range(start, end):
        entry_of[rows.state[entry]] = entry
    for theirs in range(rows.offsets[other], rows.offsets[other + 1]):
        entry = entry_of[rows.state[theirs]]
        if not (start <= entry < end and rows.state[entry] == rows.state[theirs]):
            return False
        if rows.value[entry] != rows.value[theirs] or rows.exponent[entry] != rows.exponent[theirs]:
            return False
    low = min(rows.log_count[row], rows.log_count[other])
    high = max(rows.log_count[row], rows.log_count[other])
    rows.log_count[other] = high + (1 if low == high else math.log2(1 + np.exp2(low - high)))
    return True
