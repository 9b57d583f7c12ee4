"""How much a suite repeats itself: Biased Mutual Information and Test Set Diameter."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of, ranges
from statewalk.model.suite import Walks

MATCHES_TRIED = 16

HEADER_TOKENS = 8
"""Like any compressor's. Without it, two tiny unrelated tests would make any diameter 1."""

_BUCKETS = 256


class Sample(NamedTuple):
    """The most of a suite that a diameter looks at; its cost grows as tests² × steps."""

    tests: int
    steps: int

    def holds(self, walks: Walks) -> bool:
        return len(walks.offsets) - 1 <= self.tests and len(walks.transitions) <= self.steps

    def of(self, walks: Walks) -> Walks:
        """Evenly spaced tests, with the longest cut short."""
        if (count := len(walks.offsets) - 1) > self.tests:
            walks = walks.take(np.arange(self.tests) * count // self.tests)
        if self.holds(walks):
            return walks
        lengths = np.diff(walks.offsets)
        kept = np.minimum(lengths, self.steps // len(lengths))
        return Walks(walks.transitions[ranges(walks.offsets[:-1], kept)], offsets_of(kept))


class _Room(NamedTuple):
    latest: Ints
    earlier: Ints
    text: Ints
    alone: Ints
    """Each test's compressed size, or 0 once it is dropped."""


def label_weights(frequencies: Longs | Floats) -> Floats:
    """What one repetition of each label costs, given how many transitions carry it."""
    weights: Floats = np.log2(frequencies + 1) / frequencies
    return weights


def bmi(labels: Ints, weights: Floats) -> float:
    """Biased Mutual Information (Ibias, Núñez and Hierons, 2021) of a suite's labels."""
    counts = np.bincount(labels, minlength=len(weights))
    return float((counts * (counts - 1) * weights).sum() / 2)


def diameter(walks: Walks, symbol: Ints) -> float:
    """Test Set Diameter of the tests, read as each transition's `symbol`, by the greedy chain.

    The chain drops, one by one, the test whose loss leaves the largest compressed size, and
    takes the largest multiset compression distance on the way (Feldt et al., 2016).
    """
    work = 3 * len(walks.offsets) ** 2 * len(walks.transitions)
    steps, count = len(walks.transitions), len(walks.offsets) - 1
    sizes = _BUCKETS, steps, steps, count
    room = _Room(*(np.zeros(size, dtype=np.int32) for size in sizes))
    return sized(_greedy_chain, work)(symbol[walks.transitions], walks.offsets, room)


@lean_kernel
def _compressed_size(text: Ints, length: int, latest: Ints, earlier: Ints) -> int:
    """LZ77 tokens for `text[:length]`: each a symbol, or a copy of two or more earlier ones.

    A copy is the longest from the last `MATCHES_TRIED` places that start with the same pair.
    """
    for bucket in range(_BUCKETS):
        latest[bucket] = -1
    tokens = covered = 0
    for place in range(length - 1):
        bucket = (int(text[place]) * 37 + int(text[place + 1])) & (_BUCKETS - 1)
        other = earlier[place] = latest[bucket]
        latest[bucket] = place
        if place < covered:
            continue
        longest, tried = 1, 0
        while other >= 0 and tried < MATCHES_TRIED:
            run = 0
            while place + run < length and text[other + run] == text[place + run]:
                run += 1
            tried += run > 1
            longest = max(longest, run)
            other = earlier[other]
        tokens += 1
        covered = place + longest
    return HEADER_TOKENS + tokens + (covered < length)


@lean_kernel
def _greedy_chain(symbols: Ints, offsets: Longs, room: _Room) -> float:
    count, (latest, earlier, text, alone) = len(offsets) - 1, room
    for test in range(count):
        length = offsets[test + 1] - offsets[test]
        alone[test] = _compressed_size(symbols[offsets[test] :], length, latest, earlier)
    whole = _compressed_size(symbols, len(symbols), latest, earlier)
    widest = 0.0
    for _ in range(count - 1):
        smallest, largest, dropped = whole + len(symbols), -1, 0
        for test in range(count):
            if not alone[test]:
                continue
            length = 0
            for other in range(count):
                if alone[other] and other != test:
                    for step in range(offsets[other], offsets[other + 1]):
                        text[length] = symbols[step]
                        length += 1
            rest = _compressed_size(text, length, latest, earlier)
            smallest = min(smallest, int(alone[test]))
            if rest > largest:
                largest, dropped = rest, test
        widest = max(widest, (whole - smallest) / largest)
        alone[dropped], whole = 0, largest
    return float(widest)
