"""The classes of one length, each as the weight that its paths bring to every state.

Classes with equal rows have equal futures, so one row stands for them all.
"""

import math
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.measures.masking.channel import Channel
from statewalk.measures.masking.logs import log_sums
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of

_TIER_BITS = 256
_TIER = 2.0**_TIER_BITS
_LOW_BITS = 2**31 - 1
_STEPS_PER_EDGE = 30


class Frontier(NamedTuple):
    """Sparse rows. An entry stands for `value * 2**(256 * tier)`, which cannot overflow."""

    offsets: Longs
    state: Ints
    value: Floats
    tier: Ints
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

    def extended(self, channel: Channel, *, flatten: bool = False, ahead: int = 0) -> "Frontier":
        """The classes one step longer. `flatten` forgets the weights, so that more rows merge.

        `ahead` is the work that the caller expects in later steps.
        """
        work = self.work(channel)
        most_rows = min(work, self.rows * channel.symbol_count)
        room = Frontier(
            np.zeros(most_rows + 1, dtype=np.int64),
            np.empty(work, dtype=np.int32),
            np.empty(work),
            np.empty(work, dtype=np.int32),
            np.empty(most_rows),
        )
        rows = sized(_extend, _STEPS_PER_EDGE * (work + ahead))(
            self, channel.outgoing, channel.symbol_count, flatten, room
        )
        offsets, state, value, tier, log_count = room
        end = offsets[rows]
        return Frontier(offsets[: rows + 1], state[:end], value[:end], tier[:end], log_count[:rows])

    def log_masses(self, log_worth: Floats | None = None) -> Floats:
        """Each row's sum, with each state's entry multiplied by its worth."""
        logs: Floats = np.log2(self.value) + self.tier * float(_TIER_BITS)
        return log_sums(logs if log_worth is None else logs + log_worth[self.state], self.offsets)

    def only(self, rows: Longs, log_count: Floats) -> "Frontier":
        lengths = np.diff(self.offsets)[rows]
        offsets = offsets_of(lengths)
        entries = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Frontier(
            offsets, self.state[entries], self.value[entries], self.tier[entries], log_count
        )


class _Row(NamedTuple):
    """A dense row under construction; `states` lists where it is not zero."""

    states: Ints
    value: Floats
    tier: Ints


@kernel
def _extend(
    old: Frontier,
    outgoing: tuple[Longs, Ints, Ints, Floats],
    symbol_count: int,
    flatten: bool,
    new: Frontier,
) -> int:
    starts, shown, target, weight = outgoing
    size = len(starts) - 1
    row = _Row(np.zeros(size, np.int32), np.zeros(size), np.zeros(size, np.int32))
    bits = row.value.view(np.int64)
    slots = np.full(2 * len(new.log_count) + 1, -1, np.int32)
    # The edges that leave a parent's states, chained by symbol.
    latest = np.full(symbol_count, -1, np.int32)
    earlier = np.zeros(len(shown), np.int32)
    entry_of = np.zeros(len(shown), np.int32)
    symbols = np.zeros(symbol_count, np.int32)
    rows = 0
    for parent in range(len(old.log_count)):
        seen = 0
        for entry in range(old.offsets[parent], old.offsets[parent + 1]):
            for edge in range(starts[old.state[entry]], starts[old.state[entry] + 1]):
                if latest[shown[edge]] < 0:
                    symbols[seen] = shown[edge]
                    seen += 1
                earlier[edge], entry_of[edge] = latest[shown[edge]], entry
                latest[shown[edge]] = edge
        for index in range(seen):
            link, width = latest[symbols[index]], 0
            latest[symbols[index]] = -1
            while link >= 0:
                state, origin = target[link], entry_of[link]
                value, tier = old.value[origin] * weight[link], old.tier[origin]
                if row.value[state] == 0:
                    row.states[width], row.value[state], row.tier[state] = state, value, tier
                    width += 1
                elif tier == row.tier[state]:
                    row.value[state] += value
                else:
                    top = max(tier, row.tier[state])
                    held = row.value[state] * _TIER ** float(row.tier[state] - top)
                    row.value[state] = held + value * _TIER ** float(tier - top)
                    row.tier[state] = top
                link = earlier[link]
            key = 0
            for place in range(width):
                state = row.states[place]
                if flatten:
                    row.value[state] = 1.0
                elif row.value[state] >= _TIER:
                    row.value[state] /= _TIER
                    row.tier[state] += 1
                elif row.value[state] < 1 / _TIER:
                    row.value[state] *= _TIER
                    row.tier[state] -= 1
                folded = (bits[state] >> 33) + bits[state] + row.tier[state]
                mixed = (folded + 1_000_003 * int(state) + 1_234_567_891) & _LOW_BITS
                key += mixed * mixed >> 16
            slot = (key & _LOW_BITS) * len(slots) >> 31
            rows = _store(row, width, slot, old.log_count[parent], slots, new, rows)
            for place in range(width):
                row.value[row.states[place]] = 0.0
    return rows


@lean_kernel
def _store(
    row: _Row, width: int, slot: int, log_count: float, slots: Ints, new: Frontier, rows: int
) -> int:
    """Add a row, or count it with an equal one. Returns the number of rows."""
    while slots[slot] >= 0:
        other = slots[slot]
        entry, end = new.offsets[other], new.offsets[other + 1]
        if end - entry == width:
            while entry < end and row.value[new.state[entry]] == new.value[entry]:
                if row.tier[new.state[entry]] != new.tier[entry]:
                    break
                entry += 1
            if entry == end:
                low = min(log_count, new.log_count[other])
                high = max(log_count, new.log_count[other])
                new.log_count[other] = high + math.log2(1 + np.exp2(low - high))
                return rows
        slot = slot + 1 if slot + 1 < len(slots) else 0
    slots[slot] = rows
    start = new.offsets[rows]
    for place in range(width):
        state = row.states[place]
        new.state[start + place] = state
        new.value[start + place] = row.value[state]
        new.tier[start + place] = row.tier[state]
    new.offsets[rows + 1] = start + width
    new.log_count[rows] = log_count
    return rows + 1
