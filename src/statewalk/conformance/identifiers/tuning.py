"""Running the identifier search on groups, under a budget of work."""

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.conformance.identifiers.groups import Groups
from statewalk.conformance.identifiers.growing import Bench
from statewalk.conformance.identifiers.pricing import Book, Rates
from statewalk.conformance.identifiers.search import improve
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Floats, Ints, Longs

_PASSES = 12


def tune(
    spec: Specification,
    groups: Groups,
    verified_at: Ints,
    rates: Rates,
    *,
    work: int,
    rng: Longs,
    heat: float = 0.0,
    weight: Floats | None = None,
    stake: Floats | None = None,
) -> None:
    """Improve the groups in place. The costliest go first, and get the most tries."""
    places = np.diff(groups.place_starts)
    weight = places.astype(np.float64) if weight is None else weight
    stake = np.ones(spec.distances.shape) if stake is None else stake
    overhead = (
        np.add.reduceat(rates.arrive[groups.place_state], groups.place_starts[:-1]) / places + 1
    )
    lengths = groups.lengths[:-1]
    costs = weight * (lengths.sum(axis=1) + overhead * (lengths > 0).sum(axis=1))
    visits = np.argsort(-costs, kind="stable").astype(np.int32)
    work_per_try = 2 * spec.target.size
    share = np.sqrt(costs) / np.sqrt(costs).sum()
    tries = np.maximum(share * work / (_PASSES * work_per_try), 2).astype(np.int32)
    capacity = 2 * int(places @ lengths.sum(axis=1)) + 2 * groups.reference_word.size
    book = Book.empty(spec.target, verified_at, rates, capacity)
    bench = Bench.of(spec.output, spec.distances, weight, overhead, stake, lengths.shape[1], rng)
    sized(improve, 8 * work)(groups, book, bench, visits, tries, work, heat)
