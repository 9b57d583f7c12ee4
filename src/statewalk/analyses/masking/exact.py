"""Exact class masses, by meeting in the middle.

The mass of a class is the row of its first symbols times the column of its last ones, so
all classes of a length are all products of a few distinct rows and columns.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.frontier import Frontier
from statewalk.analyses.masking.spectrum import Spectrum, joint_means
from statewalk.model.arrays import Floats

_Numbers: TypeAlias = NDArray[Any]

# Work is counted in products of a row and a column that go into a histogram.
_WORK_PER_EDGE = 35
_WORK_PER_LOGARITHM = 8

_MOST_EDGES = 12_000_000
_MOST_CELLS = 4_000_000
_MOST_BINS, _HISTOGRAMS, _VECTOR = 1 << 19, 8, 64
_MOST_COUNT_BITS = 400
"""A row's count times a column's must still fit a float."""
_FORECAST_ABOVE = 5000
"""Growth is not trusted until a step costs one part in this many of the budget."""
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
        longer = self.frontier.extended(self.channel, self.work, ahead=ahead)
        return self.of(self.channel, longer, self.frontier.rows)

    @property
    def fits_floats(self) -> bool:
        return not self.frontier.exponent.any() and self.frontier.log_count.max() < _MOST_COUNT_BITS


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
        hopeless = predicted > budget / _FORECAST_ABOVE and math.log(predicted / budget) + rise > 0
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
    table = _dense(columns, 0, columns.rows, channel.state_count)
    work = rows.rows * columns.rows
    if channel.uniform and work <= budget and (whole := _tallied(rows, columns, table)):
        return iter([whole])
    if work * (_WORK_PER_LOGARITHM * (alpha_count + 2) + channel.state_count / 8) > budget:
        return None
    row_counts, column_counts = np.exp2(rows.log_count), np.exp2(columns.log_count)
    block = max(1, _BLOCK_CELLS // max(table.shape))
    return (
        Spectrum.of(
            _dense(rows, start, min(start + block, rows.rows), channel.state_count).T @ table,
            np.outer(row_counts[start : start + block], column_counts),
        )
        for start in range(0, rows.rows, block)
    )


def _tallied(rows: Frontier, columns: Frontier, table: Floats) -> Spectrum | None:
    """The spectrum from a histogram, if the masses, which are whole numbers, are small enough."""
    most = rows.value * table.max(axis=1).clip(1).take(rows.state)
    if (bins := np.add.reduceat(most, rows.offsets[:-1]).max() + 1) > _MOST_BINS:
        return None
    # Narrow integers that fill whole vectors are fastest. The added columns count for nothing.
    row_counts, column_counts = (np.rint(np.exp2(each.log_count)) for each in (rows, columns))
    place = np.uint16 if bins * _HISTOGRAMS < 1 << 16 else np.uint32
    count = np.int64 if row_counts.sum() * column_counts.sum() < 2**62 else np.float64
    width = columns.rows + -columns.rows % _VECTOR
    padded, padded_counts = np.zeros((len(table), width), place), np.zeros(width, count)
    padded[:, : columns.rows], padded_counts[: columns.rows] = table, column_counts
    factors, histogram = (
        (_HISTOGRAMS * rows.value).astype(place),
        np.zeros(int(bins) * _HISTOGRAMS, count),
    )
    sized(_tally, (rows.rows + len(rows.state)) * width)(
        rows, factors, row_counts.astype(count), padded, padded_counts, padded[0].copy(), histogram
    )
    return Spectrum.of(np.arange(bins), histogram.reshape(-1, _HISTOGRAMS) @ np.ones(_HISTOGRAMS))


def _dense(frontier: Frontier, start: int, stop: int, state_count: int) -> Floats:
    """Some rows, indexed `[state, row]`."""
    offsets = frontier.offsets[start : stop + 1]
    entries = slice(offsets[0], offsets[-1])
    dense = np.zeros((state_count, stop - start))
    row = np.repeat(np.arange(stop - start), np.diff(offsets))
    dense[frontier.state[entries], row] = frontier.value[entries]
    return dense


@lean_kernel
def _tally(
    rows: Frontier,
    factors: _Numbers,
    row_counts: _Numbers,
    table: _Numbers,
    column_counts: _Numbers,
    places: _Numbers,
    histogram: _Numbers,
) -> None:
    for row in range(len(row_counts)):
        # Neighbours often have one mass; interleaved histograms keep them from waiting in line.
        for column in range(len(places)):
            places[column] = column % _HISTOGRAMS
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            factor, state = factors[entry], rows.state[entry]
            for column in range(len(places)):
                places[column] += factor * table[state, column]
        count = row_counts[row]
        for column in range(len(places)):
            histogram[places[column]] += count * column_counts[column]
