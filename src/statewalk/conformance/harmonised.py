"""Harmonised identifiers: any two states' sets hold a common word that separates them."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.refinement import NEVER, Refinement
from statewalk.algorithms.separation import write_separator
from statewalk.conformance.obligations import Obligations, gathered, without_prefixes
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Floats, Ints, Longs, offsets_of
from statewalk.model.errors import LimitError

_RESTART = -1
_MOST_SYMBOLS = 500_000_000


class SplitWeights(NamedTuple):
    """What a splitting tree's next input is chosen for. Each term is a guess in steps."""

    block_size: float
    """Per fourth root of the states left together: an even split now, against a short word."""
    merge: float
    """Per state that the input merges with another, since those two then need a further word."""
    restart: float
    """Per new word, which needs a test of its own: few long words, against many short ones."""
    length: float = 0.0
    """Per symbol that the word has already, when it may give way to a new one."""


SHORTEST_WORDS = SplitWeights(block_size=1.0, merge=0.0, restart=0.0, length=1.0)
"""The textbook construction: each split takes a shortest word."""

FEW_WORDS = SplitWeights(block_size=3.0, merge=10.0, restart=5.0)


def harmonised_identifiers(
    spec: Specification, weights: SplitWeights = SHORTEST_WORDS, bias: Floats | None = None
) -> Obligations:
    """Identifiers from a splitting tree that may merge states (Soucha and Bogdanov, 2020).

    Such a tree needs every input everywhere; other machines get a shortest word for each pair.
    `bias` is a cost for each input.
    """
    if not spec.fully_specified:
        return _pairwise(spec)
    state_count, output_count = spec.state_count, len(spec.machine.outputs)
    work = _Blocks(
        origin=np.arange(state_count, dtype=np.int32),
        current=np.arange(state_count, dtype=np.int32),
        weight=spec.arrivals.astype(np.float64) + 1,
        entered_at=np.zeros(state_count, dtype=np.int64),
        entered_with=np.zeros(state_count, dtype=np.int64),
        classes=_Classes(*np.zeros((4, output_count), dtype=np.int64)),
        class_weight=np.zeros(output_count),
        ticks=np.zeros(1, dtype=np.int64),
    )
    bias = np.zeros(spec.input_count) if bias is None else bias
    # Where states differ only far ahead, each of many splits follows a block for many steps.
    passes = max(30, int(spec.refinement.gap.max()) ** 2 // 6)
    lengths, parents, symbols, leaves = sized(_grow_tree, passes * spec.target.size)(
        spec.target, spec.output, _Gaps.of(spec.refinement), work, weights, bias
    )
    offsets = offsets_of(lengths[leaves])
    if offsets[-1] > _MOST_SYMBOLS:
        raise LimitError(
            f"telling this model's states apart takes {offsets[-1]:.1e} steps, and the limit is "
            f"{_MOST_SYMBOLS:.0e}",
            hint="--budget STEPS gives the strongest suite that fits.",
        )
    written = np.empty(offsets[-1], dtype=np.int32)
    sized(write_words, len(written))(parents, symbols, leaves, offsets, written)
    restarts = np.flatnonzero(written == _RESTART)
    state = np.searchsorted(offsets, restarts, side="right") - 1
    words = Obligations.packed(written, np.append(restarts, len(written)), state)
    return words._replace(begin=words.begin + 1)


def cheaper_harmonised(spec: Specification) -> Obligations:
    """Of the two named weightings, the one that suits tests which start with a reset."""
    weightings = (SHORTEST_WORDS, FEW_WORDS) if spec.fully_specified else (SHORTEST_WORDS,)
    return min(
        (harmonised_identifiers(spec, weights) for weights in weightings),
        key=lambda words: (words.lengths + spec.depth.mean() + 1) @ spec.arrivals[words.state],
    )


class _Gaps(NamedTuple):
    """Row j of `least` holds the least gap in each run of 2**j places."""

    place: Ints
    least: Ints
    row_for_span: Ints

    @classmethod
    def of(cls, refinement: Refinement) -> "_Gaps":
        rows = [refinement.gap]
        while (half := 2 ** (len(rows) - 1)) * 2 < len(refinement.gap):
            rows.append(np.minimum(rows[-1], np.roll(rows[-1], -half)))
        exponents = np.frexp(np.arange(len(refinement.gap)))[1] - 1
        place = np.argsort(refinement.order).astype(np.int32)
        return cls(place, np.array(rows), exponents.astype(np.int32))


@lean_kernel
def _least_gap(gaps: _Gaps, low: int, high: int) -> int:
    """How long a word it takes to split the states that stand from place `low` to `high`."""
    if low == high:
        return NEVER
    row = gaps.row_for_span[high - low]
    return int(min(gaps.least[row, low + 1], gaps.least[row, high + 1 - (1 << row)]))


class _Classes(NamedTuple):
    """By output: when it was last given, how often, and the range of places entered."""

    tick: Longs
    size: Longs
    low: Longs
    high: Longs


class _Blocks(NamedTuple):
    """A block is a range of `origin`: states that have answered alike, and are now in `current`."""

    origin: Ints
    current: Ints
    weight: Floats
    entered_at: Longs
    entered_with: Longs
    """By state: the tick at which it was last entered, and with which output."""
    classes: _Classes
    class_weight: Floats
    ticks: Longs


@kernel
def _grow_tree(
    target: Ints, output: Ints, gaps: _Gaps, blocks: _Blocks, weights: SplitWeights, bias: Floats
) -> tuple[Longs, Longs, Longs, Longs]:
    """The tree's nodes as length, parent and symbol, and each state's leaf."""
    origin, current = blocks.origin, blocks.current
    lengths, parents, symbols = [0], [0], [_RESTART]
    leaves = np.zeros(len(origin), dtype=np.int64)
    answers = np.empty(len(origin), dtype=np.int32)
    pending = [(0, len(origin), 0, 0)]
    while pending:
        begin, end, node, spent = pending.pop()
        if end - begin == 1:
            leaves[origin[begin]] = node
            continue
        going_on, afresh = _span(gaps, current, begin, end), _span(gaps, origin, begin, end)
        dearer = going_on + weights.length * spent > afresh + weights.restart
        if node == 0 or going_on == NEVER or dearer:
            for index in range(begin, end):
                current[index] = origin[index]
            lengths.append(lengths[node] + 1)
            parents.append(node)
            symbols.append(_RESTART)
            node, going_on, spent = len(parents) - 1, afresh, 0
        for within in range(going_on, 0, -1):
            symbol = _best_input(target, output, gaps, blocks, begin, end, within, weights, bias)
            alike = True
            for index in range(begin, end):
                answers[index] = output[current[index], symbol]
                current[index] = target[current[index], symbol]
                alike = alike and answers[index] == answers[begin]
            lengths.append(lengths[node] + 1)
            parents.append(node)
            symbols.append(symbol)
            node, spent = len(parents) - 1, spent + 1
            if not alike:
                break
        while begin < end:
            stop = _gather(blocks, answers, begin, end)
            pending.append((begin, stop, node, spent))
            begin = stop
    return np.array(lengths), np.array(parents), np.array(symbols), leaves


@lean_kernel
def _span(gaps: _Gaps, states: Ints, begin: int, end: int) -> int:
    low = high = gaps.place[states[begin]]
    for index in range(begin + 1, end):
        low, high = min(low, gaps.place[states[index]]), max(high, gaps.place[states[index]])
    return _least_gap(gaps, low, high)


@lean_kernel
def _gather(blocks: _Blocks, answers: Ints, begin: int, end: int) -> int:
    """Move the states that answered like the first to the front, and return where they stop."""
    origin, current = blocks.origin, blocks.current
    stop = begin + 1
    for index in range(begin + 1, end):
        if answers[index] == answers[begin]:
            answers[index], answers[stop] = answers[stop], answers[index]
            origin[index], origin[stop] = origin[stop], origin[index]
            current[index], current[stop] = current[stop], current[index]
            stop += 1
    return stop


@lean_kernel
def _best_input(
    target: Ints,
    output: Ints,
    gaps: _Gaps,
    blocks: _Blocks,
    begin: int,
    end: int,
    within: int,
    weights: SplitWeights,
    bias: Floats,
) -> int:
    """The cheapest-looking input among those that start a split of at most `within` steps."""
    origin, current, weight, entered_at, entered_with, classes, class_weight, ticks = blocks
    best, best_cost = -1, np.inf
    for symbol in range(target.shape[1]):
        ticks[0] += 1
        tick, cost, class_count = ticks[0], 0.0, 0
        for index in range(begin, end):
            answer, reached = output[current[index], symbol], target[current[index], symbol]
            place = gaps.place[reached]
            if classes.tick[answer] != tick:
                classes.tick[answer], classes.size[answer], class_weight[answer] = tick, 0, 0.0
                classes.low[answer] = classes.high[answer] = place
                class_count += 1
            classes.size[answer] += 1
            classes.low[answer] = min(classes.low[answer], place)
            classes.high[answer] = max(classes.high[answer], place)
            class_weight[answer] += weight[origin[index]]
            cost += bias[symbol] * weight[origin[index]]
            if entered_at[reached] == tick and entered_with[reached] == answer:
                cost += weights.merge * weight[origin[index]]
            entered_at[reached], entered_with[reached] = tick, answer
        for index in range(begin, end):
            answer = output[current[index], symbol]
            if classes.size[answer] > 1:
                further = _least_gap(gaps, classes.low[answer], classes.high[answer])
                if class_count == 1 and further >= within:
                    cost = np.inf
                size_cost = weights.block_size * sqrt(sqrt(classes.size[answer]))
                cost += class_weight[answer] * (
                    size_cost + (further if further != NEVER else within + 1)
                )
                classes.size[answer] = 0
        if cost < best_cost:
            best, best_cost = symbol, cost
    return best


@lean_kernel
def write_words(
    parents: Longs | Ints, symbols: Longs | Ints, leaves: Longs, offsets: Longs, written: Ints
) -> None:
    """The words from the root of a tree to these leaves."""
    for word in range(len(leaves)):
        node = leaves[word]
        for index in range(offsets[word + 1] - 1, offsets[word] - 1, -1):
            written[index] = symbols[node]
            node = parents[node]


def _pairwise(spec: Specification) -> Obligations:
    """A shortest separator for each pair, which is the same word in both its states."""
    distances = spec.distances

    def at_states(first: int, stop: int) -> Obligations:
        state, rival = np.nonzero(distances[first:stop] != NEVER)
        state += first
        offsets = offsets_of(distances[state, rival])
        words = Obligations.packed(np.empty(offsets[-1], dtype=np.int32), offsets, state)
        sized(_separate_pairs, len(words.symbols) * spec.input_count)(
            spec.target, spec.output, distances, words, rival.astype(np.int32)
        )
        return words

    return without_prefixes(
        gathered(at_states, spec.target, per_state=spec.state_count), spec.target
    )


@lean_kernel
def _separate_pairs(
    target: Ints, output: Ints, distances: Ints, words: Obligations, rivals: Ints
) -> None:
    for row in range(len(rivals)):
        left, right = int(words.state[row]), int(rivals[row])
        write_separator(target, output, distances, left, right, words.symbols, words.begin[row])
