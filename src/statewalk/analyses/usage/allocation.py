"""Sharing N tests among paths, and among combinations of data on each (Zhang et al., 2017)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Literal, TypeAlias

import numpy as np

from statewalk.algorithms.covering_arrays.adjacent import adjacent_array, adjacent_rows
from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.chain import Chain
from statewalk.analyses.usage.likeliest_paths import Listing
from statewalk.analyses.usage.random_uses import Sampler
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.model.effort import Effort
from statewalk.model.suite import Walks

Data: TypeAlias = Literal["weighted", "even", "random"]
"""How a path's tests get their classes: the paper's methods 3, 2 and 1."""

_DRAWS_AT_A_TIME = 500_000

_Arrays: TypeAlias = Callable[[tuple[int, ...], int], Ints | None]


@dataclass(frozen=True)
class Allocation:
    tests: Walks
    """Of cells."""
    paths: int
    probability: float
    """Of the listed paths together."""
    sampled: int
    combined_paths: int
    combined_probability: float
    """Of the listed paths that had enough tests for their whole covering array."""


def apportioned(total: int, weights: Floats) -> Longs:
    """Whole counts that add up to `total`, each its exact share rounded down or up."""
    shares = weights * (total / weights.sum())
    counts: Longs = np.floor(shares).astype(np.int64)
    counts[np.argsort(counts - shares, kind="stable")[: total - counts.sum()]] += 1
    return counts


def at_least_one_each(total: int, weights: Floats) -> Longs:
    """As `apportioned`, with shares below 1 raised to it at the others' cost."""
    raised = np.zeros(len(weights), np.bool_)
    while True:
        small = weights * (total - raised.sum()) < weights[~raised].sum() * (1 - 1e-9)
        if not (small & ~raised).any():
            break
        raised |= small
    counts = np.ones(len(weights), np.int64)
    counts[~raised] = apportioned(total - int(raised.sum()), weights[~raised])
    return counts


def with_random_classes(
    walks: Walks, cells: Cells, rng: np.random.Generator, *, weighted: bool = True
) -> Walks:
    """Walks of transitions as walks of cells."""
    steps = cells.starts.astype(np.int32)[walks.transitions]
    if cells.sizes.max() > 1:
        weight = cells.weight if weighted else 1 / cells.sizes[cells.transition]
        sampler = Sampler(cells.transition, weight, len(cells.sizes))
        choosing = np.flatnonzero((cells.sizes > 1)[walks.transitions])
        for some in np.array_split(choosing, 1 + len(choosing) // _DRAWS_AT_A_TIME):
            steps[some] = sampler.draw(walks.transitions[some], rng.random(len(some)))
    return Walks(steps, walks.offsets)


def allocated(
    chain: Chain, cells: Cells, total: int, data: Data, arrays: _Arrays, rng: np.random.Generator
) -> Allocation:
    """List each path whose share is at least one test, and sample the rest as one more share."""
    listing = Listing.of(chain, 1 / total)
    paths, probabilities = listing.paths, listing.probabilities
    *counts, sampled = apportioned(total, np.append(probabilities, listing.tail_probability))
    listed = paths.take(np.repeat(np.arange(len(counts)), np.array(counts, np.int64)))
    walks = Walks.joined([listed, listing.from_tail(sampled, rng)])
    tests = with_random_classes(walks, cells, rng, weighted=data == "weighted")
    combined = np.full(len(counts), data != "random")
    first = 0
    for index, count in enumerate(counts if combined.any() and cells.sizes.max() > 1 else ()):
        path = paths.transitions[paths.offsets[index] : paths.offsets[index + 1]]
        if (array := arrays(tuple(cells.sizes[path].tolist()), count)) is None:
            combined[index] = False
        else:
            rows = _weighted_rows(cells.starts[path] + array, cells, count, data)
            tests.transitions[first : first + rows.size] = rows.ravel()
        first += count * len(path)
    return Allocation(
        tests,
        len(counts),
        min(1.0, float(probabilities.sum())),
        int(sampled),
        int(combined.sum()),
        min(1.0, float(probabilities[combined].sum())),
    )


def _weighted_rows(rows: Longs, cells: Cells, count: int, data: Data) -> Longs:
    logs = np.log(cells.weight[rows]).sum(axis=1) if data == "weighted" else np.zeros(len(rows))
    order = np.argsort(-logs, kind="stable")
    counts = at_least_one_each(count, np.exp(logs[order] - logs.max()))
    return np.repeat(rows[order], counts, axis=0)


def covering_arrays(strength: int, *, adjacent: bool, effort: Effort, seed: int) -> _Arrays:
    """For a path's numbers of classes, its covering array, or None if that has too many rows."""

    @cache
    def neighbouring(sizes: tuple[int, ...]) -> Ints:
        return adjacent_array(sizes, strength)

    @cache
    def general(sizes: tuple[int, ...]) -> Ints:
        from statewalk.algorithms.covering_arrays.arrays import covering_array

        array = covering_array(sizes, strength, effort=effort, seed=seed)
        # Renamed so that the likeliest classes meet in row 0.
        renamed: Ints = (array - array[0]) % np.array(sizes, np.int32)
        return renamed

    def array_for(sizes: tuple[int, ...], most_rows: int) -> Ints | None:
        if adjacent or max(sizes) == 1:
            return neighbouring(sizes) if adjacent_rows(sizes, strength) <= most_rows else None
        columns = sorted((c for c, size in enumerate(sizes) if size > 1), key=lambda c: -sizes[c])
        largest_first = tuple(sizes[column] for column in columns)
        if prod(largest_first[:strength]) > most_rows or len(general(largest_first)) > most_rows:
            return None
        array = np.zeros((len(general(largest_first)), len(sizes)), np.int32)
        array[:, columns] = general(largest_first)
        return array

    return array_for
