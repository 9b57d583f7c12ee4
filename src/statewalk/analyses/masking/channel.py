"""A machine as its observer sees it: weighted edges that show one symbol each.

A path is an input sequence, and weighs the product of its edges. A class is the paths from
the initial state that show the same symbols, and its mass is their total weight. With
weights of 1, that is the number of input sequences behind one output sequence.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.analyses.masking.logarithms import NOTHING, log_norms, log_sum, or_zero
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, totals

Indices: TypeAlias = NDArray[np.uint32]
"""Unsigned, which spares a kernel the check for an index that counts from the end."""


class Adjacency(NamedTuple):
    """The edges in the order of their sources. A cell is a symbol with a target."""

    weight: Floats
    starts: Indices
    shown: Indices
    cell: Indices
    target: Indices
    """Of each cell."""
    places: Indices
    """Where each symbol begins in a list of the cells, which leaves a gap after each symbol."""


@dataclass(frozen=True, eq=False)
class Channel:
    """State 0 is the initial one. Every weight is positive."""

    state_count: int
    source: Ints
    hidden: Ints
    """The input that takes each edge."""
    shown: Ints
    target: Ints
    weight: Floats

    @classmethod
    def within(
        cls, steps: int, initial: int, edges: tuple[Ints, Ints, Ints, Ints], weight: Floats
    ) -> "Channel":
        """The part of `(source, hidden, shown, target)` that paths of this many steps use."""
        source, hidden, shown, target = (column[weight > 0] for column in edges)
        count = int(max(source.max(initial=initial), target.max(initial=initial))) + 1
        distance, _ = shortest_paths(count, source, target, [initial])
        distance[distance == UNREACHED] = steps + 1
        number = np.argsort(np.argsort(distance, kind="stable")).astype(np.int32)
        used = distance[source] < steps
        return cls(
            int((distance <= steps).sum()),
            number[source[used]],
            hidden[used],
            shown[used],
            number[target[used]],
            weight[weight > 0][used],
        )

    def reversed(self) -> "Channel":
        return Channel(
            self.state_count, self.target, self.hidden, self.shown, self.source, self.weight
        )

    def swapped(self) -> "Channel":
        """The channel that shows the inputs and hides the outputs."""
        return Channel(
            self.state_count, self.source, self.shown, self.hidden, self.target, self.weight
        )

    @cached_property
    def uniform(self) -> bool:
        return bool((self.weight == 1).all())

    @cached_property
    def symbol_count(self) -> int:
        return int(self.shown.max(initial=0)) + 1

    @cached_property
    def log_weight(self) -> Floats:
        return np.log2(self.weight)

    @cached_property
    def degrees(self) -> Longs:
        return np.bincount(self.source, minlength=self.state_count)

    @cached_property
    def adjacency(self) -> Adjacency:
        order = self.source.argsort(kind="stable")
        keys = self.shown[order].astype(np.int64) * self.state_count + self.target[order]
        cells, cell = np.unique(keys, return_inverse=True)
        bounds = cells.searchsorted(np.arange(self.symbol_count + 1) * self.state_count)
        columns = offsets_of(self.degrees), self.shown[order], cell, cells % self.state_count
        indices = (each.astype(np.uint32) for each in (*columns, bounds + np.arange(len(bounds))))
        return Adjacency(self.weight[order], *indices)

    @cached_property
    def forks(self) -> tuple[Longs, Longs]:
        """A fork is a state's edges that show one symbol: each edge's fork, each fork's state."""
        keys = self.source.astype(np.int64) * self.symbol_count + self.shown
        distinct, fork = np.unique(keys, return_inverse=True)
        return fork, distinct // self.symbol_count

    def arrivals(self, steps: int, power: float = 1.0) -> Iterator[Floats]:
        """For lengths 0 to `steps`, log2 Σ weight^power over the paths that end in each state.

        At infinity, log2 of the heaviest.
        """
        exponent, norm = (1.0, power) if power == np.inf else (power, 1.0)
        logs = np.full(self.state_count, NOTHING)
        logs[0] = 0.0
        yield logs
        for _ in range(steps):
            along = logs[self.source] + exponent * self.log_weight
            logs = log_norms(along, self.target, self.state_count, norm)
            yield logs

    def totals(self, steps: int, power: float = 1.0) -> list[float]:
        """For lengths 0 to `steps`, log2 Σ weight^power over all paths."""
        return [log_sum(logs) for logs in self.arrivals(steps, power)]

    def longest(self, steps: int) -> int:
        """The length of the longest path, or `steps` if there is one that long."""
        if self.degrees.all():
            return steps
        return sum(total > NOTHING for total in self.totals(steps)) - 1

    def path_means(self, totals: list[float], alpha: float) -> list[float]:
        """What `Spectrum.mean` would give at each length if each path were a class of its own."""
        steps = len(totals) - 1
        if self.uniform:
            return [0.0] * len(totals)
        if alpha == 1:
            return list(self._mean_log_weights(totals))
        if alpha == np.inf:
            return [float(logs.max()) for logs in self.arrivals(steps, alpha)]
        sums = self.totals(steps, alpha)
        return [(each - total) / (alpha - 1) for each, total in zip(sums, totals, strict=True)]

    def _mean_log_weights(self, log_totals: list[float]) -> Iterator[float]:
        arrivals = self.arrivals(len(log_totals) - 1)
        before = next(arrivals)
        means: Floats = np.zeros(self.state_count)
        yield 0.0
        for after, total in zip(arrivals, log_totals[1:], strict=True):
            shares = np.exp2(before[self.source] + self.log_weight - or_zero(after)[self.target])
            along = shares * (means[self.source] + self.log_weight)
            before, means = after, totals(self.target, along, self.state_count)
            yield float(np.exp2(after - total) @ means)
