"""Exact class masses, by meeting in the middle.

The mass of a class is the row of its first symbols times the column of its last ones, so
all classes of a length are all products of a few distinct rows and columns.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.measures.masking.channel import Channel
from statewalk.measures.masking.frontier import Frontier
from statewalk.measures.masking.spectrum import Spectrum, joint_means
from statewalk.model.arrays import Floats, Ints, Longs

# Work is counted in products of a row and a column that go into a histogram.
_WORK_PER_EDGE = 35
_WORK_PER_LOGARITHM = 8

_MOST_EDGES = 12_000_000
_MOST_CELLS = 4_000_000
_MOST_BINS, _LANES = 1 << 19, 8
_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class _Side:
    """The classes of the first steps or of the last ones."""

    channel: Channel
    frontier: Frontier
    work: int
    """The edges that the next step follows."""
    growth: float

    @classmethod
    def of(cls, channel: Channel, frontier: Frontier, rows_before: int = 1) -> "_Side":
        return cls(channel, frontier, frontier.work(channel), frontier.rows / rows_before)

    def extended(self, ahead: int) -> "_Side":
        longer = self.frontier.extended(self.channel, ahead=ahead)
        return self.of(self.channel, longer, self.frontier.rows)

    @property
    def fits_floats(self) -> bool:
        return not self.frontier.tier.any() and self.frontier.log_count.max() < 400


def exact_means(
    channel: Channel, lengths: Collection[int], alphas: Sequence[float], budget: float
) -> dict[int, list[float]]:
    """`Spectrum.mean` at each α, for the lengths that are predicted to fit the budget."""
    first = _Side.of(channel, Frontier.ones(1))
    last = _Side.of(channel.reversed(), Frontier.ones(channel.state_count))
    means, spent, waiting = {}, 0.0, sorted(lengths, reverse=True)
    for length in range(1, waiting[0] + 1):
        wanted = waiting[-1]
        backwards = _better_backwards(first, last)
        side = last if backwards else first
        products = first.frontier.rows * last.frontier.rows * side.growth
        predicted = _WORK_PER_EDGE * side.work + products
        # Growth slows at best to a power law, so this forecast gives up on nothing feasible.
        rise = length * math.log(wanted / length) * math.log(max(side.growth, 1))
        hopeless = predicted > budget / 5000 and math.log(predicted / budget) + rise > 0
        if hopeless or side.work > _MOST_EDGES or spent > budget / 2:
            break
        spent += _WORK_PER_EDGE * side.work
        side = side.extended(ahead=int(side.work * math.exp(min(rise, 20))))
        first, last = (first, side) if backwards else (side, last)
        if not side.fits_floats or last.frontier.rows * channel.state_count > 2 * _MOST_CELLS:
            break
        if length == wanted:
            parts = _products(first.frontier, last.frontier, channel, budget, len(alphas))
            if parts is None:
                break
            means[waiting.pop()] = joint_means(parts, alphas)
            spent += products
    return means


def _better_backwards(first: _Side, last: _Side) -> bool:
    """Rows merge more than columns do, but a column costs less than the rows that it saves."""
    columns = last.frontier.rows * max(last.growth, 2)
    if columns * last.channel.state_count > _MOST_CELLS:
        return False
    if first.work > _MOST_EDGES:
        return True
    extra_products = first.frontier.rows * last.frontier.rows * (last.growth - first.growth)
    return extra_products < _WORK_PER_EDGE * (first.work - last.work)


def _products(
    rows: Frontier, columns: Frontier, channel: Channel, budget: float, alpha_count: int
) -> Iterator[Spectrum] | None:
    """The spectrum of all products, unless that is past the budget."""
    table = _dense(columns, 0, columns.rows, channel.state_count).T
    row_counts, column_counts = np.exp2(rows.log_count), np.exp2(columns.log_count)
    work = rows.rows * columns.rows
    heaviest = np.add.reduceat(
        rows.value * table.max(axis=1).clip(1)[rows.state], rows.offsets[:-1]
    ).max()
    if channel.uniform and heaviest < _MOST_BINS and work <= budget:
        histogram = np.zeros((int(heaviest) + 1, _LANES))
        whole = np.ascontiguousarray(table, dtype=np.int32)
        sized(_tally, work + len(rows.state) * columns.rows)(
            rows.offsets, rows.state, rows.value, row_counts, whole, column_counts, histogram
        )
        return iter([Spectrum.of(np.arange(len(histogram)), histogram.sum(axis=1))])
    if work * (_WORK_PER_LOGARITHM * (alpha_count + 2) + channel.state_count / 8) > budget:
        return None
    block = max(1, _BLOCK_CELLS // max(table.shape))
    return (
        Spectrum.of(
            _dense(rows, start, min(start + block, rows.rows), channel.state_count) @ table,
            np.outer(row_counts[start : start + block], column_counts),
        )
        for start in range(0, rows.rows, block)
    )


def _dense(frontier: Frontier, start: int, stop: int, state_count: int) -> Floats:
    offsets = frontier.offsets[start : stop + 1]
    entries = slice(offsets[0], offsets[-1])
    dense = np.zeros((stop - start, state_count))
    row = np.repeat(np.arange(stop - start), np.diff(offsets))
    dense[row, frontier.state[entries]] = frontier.value[entries]
    return dense


@kernel
def _tally(
    offsets: Longs,
    state: Ints,
    value: Floats,
    row_counts: Floats,
    table: Ints,
    column_counts: Floats,
    histogram: Floats,
) -> None:
    columns = table.shape[1]
    # Neighbours often have one mass; interleaved histograms keep them from waiting in line.
    bins, flat = np.zeros(columns, np.uint32), histogram.reshape(-1)
    for row in range(len(row_counts)):
        for column in range(columns):
            bins[column] = column % _LANES
        for entry in range(offsets[row], offsets[row + 1]):
            factor, line = np.int32(_LANES * value[entry]), table[state[entry]]
            for column in range(columns):
                bins[column] += factor * line[column]
        count = row_counts[row]
        for column in range(columns):
            flat[bins[column]] += count * column_counts[column]
