"""Pairs of different paths that show the same symbols: their weight, and an example."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import kernel, sized
from statewalk.analyses.masking.channel import Channel
from statewalk.analyses.masking.logarithms import NOTHING, log2, log_norms, log_sum, or_zero
from statewalk.model.arrays import Floats, Ints, Longs

_SAFE_BITS = 300
"""Scales this close can be multiplied in pairs as plain floats."""
_MOST_STATES = 5000
_MOST_EXAMPLE_STEPS = 300_000


class _Edges(NamedTuple):
    """Sorted by symbol, then target."""

    symbol_starts: Longs
    source: Ints
    target: Ints
    fork: Longs


def colliding_weights(channel: Channel, steps: int, budget: float) -> list[float] | None:
    """For lengths 0 to `steps`, log2 of the weight of ordered pairs of paths that collide.

    None if that is past the budget. Pairs that have parted are counted by the states that
    they are in, and never subtracted from all pairs, so the rarest collision is not lost.
    """
    size = channel.state_count
    work = steps * size * (len(channel.source) + size)
    if size > _MOST_STATES or work > 2 * budget:
        return None
    order = np.lexsort((channel.forks[0], channel.target, channel.shown))
    starts = grouped_by(channel.shown, channel.symbol_count)[1]
    fork = channel.forks[0][order]
    edges = _Edges(starts, channel.source[order], channel.target[order], fork)
    log_weight, forks = channel.log_weight[order], grouped_by(fork.astype(np.int32), 0)
    can_part = np.where(np.bincount(fork)[fork] > 1, log_weight, NOTHING)

    # The pairs in states p and q weigh parted[p, q] * 2**(scale[p] + scale[q]).
    parted, spare, scale = np.zeros((size, size)), np.zeros((size, size)), np.full(size, NOTHING)
    advance, weights = sized(_advance, 4 * work), [NOTHING]
    for together in channel.arrivals(steps - 1, power=2):
        carried = scale[edges.source] + log_weight
        parting = together[edges.source] / 2 + can_part
        scale = or_zero(log_norms(np.maximum(carried, parting), edges.target, size, np.inf))
        carried, parting = (np.exp2(each - scale[edges.target]) for each in (carried, parting))
        scale += log2(advance(parted, spare, edges, carried, forks, parting))
        parted, spare = spare, parted
        weights.append(_total(parted, scale))
    return weights


def _total(parted: Floats, scale: Floats) -> float:
    top = scale.max()
    if top == NOTHING:
        return NOTHING
    if scale[scale > NOTHING].min() > top - _SAFE_BITS:
        factors = np.exp2(scale - top)
        return float(2 * top + np.log2(np.einsum("p,pq,q", factors, parted, factors)))
    return log_sum((log2(parted) + scale + scale[:, None]).reshape(-1))


@kernel
def _advance(
    old: Floats,
    new: Floats,
    edges: _Edges,
    carried: Floats,
    forks: tuple[Ints, Longs],
    parting: Floats,
) -> Floats:
    """Fill `new` with the pairs one step later. Returns what each row and column was divided by."""
    size, (symbol_starts, source, target, _) = len(old), edges
    mixed, divisors = np.zeros(size), np.zeros(size)
    new.fill(0.0)
    for symbol in range(len(symbol_starts) - 1):
        start, stop = symbol_starts[symbol], symbol_starts[symbol + 1]
        for edge in range(start, stop):
            factor, line = carried[edge], old[source[edge]]
            for state in range(size):
                mixed[state] += factor * line[state]
            if edge + 1 == stop or target[edge + 1] != target[edge]:
                line = new[target[edge]]
                for other in range(start, stop):
                    line[target[other]] += carried[other] * mixed[source[other]]
                mixed.fill(0.0)
    members, fork_starts = forks
    for edge in range(len(source)):
        for place in range(fork_starts[edges.fork[edge]], fork_starts[edges.fork[edge] + 1]):
            if members[place] != edge:
                new[target[edge], target[members[place]]] += parting[edge] * parting[members[place]]
    for row in range(size):
        for state in range(size):
            mixed[state] += new[row, state]
    for state in range(size):
        divisors[state] = np.sqrt(mixed[state])
        mixed[state] = 1 / divisors[state] if divisors[state] > 0 else 0.0
    for row in range(size):
        factor = mixed[row]
        for state in range(size):
            new[row, state] = new[row, state] * factor * mixed[state]
    return divisors


def colliding_paths(channel: Channel, length: int) -> tuple[list[int], list[int]] | None:
    """The edges of two paths that collide, if a bounded search finds any.

    It parts them early and joins them again where it can: no later input shows such a fault.
    """
    order, starts = grouped_by(channel.source, channel.state_count)

    @cache
    def leaving(state: int) -> dict[int, list[tuple[int, int]]]:
        edges, by_symbol = order[starts[state] : starts[state + 1]], defaultdict(list)
        columns = (each.tolist() for each in (edges, channel.shown[edges], channel.target[edges]))
        for edge, symbol, target in zip(*columns, strict=True):
            by_symbol[symbol].append((edge, target))
        return by_symbol

    def moves(left: int, right: int, parted: bool) -> Iterator[tuple[int, int, int, int, bool]]:
        if parted:
            others = leaving(right)
            pairs = [
                pair
                for symbol, edges in leaving(left).items()
                for pair in (
                    zip(edges, edges, strict=True)
                    if left == right
                    else product(edges, others.get(symbol, ()))
                )
            ]
        else:
            pairs = [pair for edges in leaving(left).values() for pair in combinations(edges, 2)]
        for (first, one), (second, other) in sorted(pairs, key=lambda p: p[0][1] != p[1][1]):
            yield first, second, one, other, True
        if not parted:
            for edges in leaving(left).values():
                yield from ((edge, edge, target, target, False) for edge, target in edges)

    path: list[tuple[int, int]] = []
    stack, seen = [moves(0, 0, False)], set()
    for _ in range(_MOST_EXAMPLE_STEPS + length):
        if (move := next(stack[-1], None)) is None:
            if not path:
                return None
            del stack[-1], path[-1]
            continue
        first, second, left, right, parted = move
        if len(path) + 1 == length:
            if parted:
                path.append((first, second))
                return [edge for edge, _ in path], [edge for _, edge in path]
        elif (node := (len(path), left, right, parted)) not in seen:
            seen.add(node)
            path.append((first, second))
            stack.append(moves(left, right, parted))
    return None
