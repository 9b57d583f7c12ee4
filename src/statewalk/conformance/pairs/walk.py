"""Growing tests greedily until no pair has a rival left.

The textbook methods follow each pair with an identifier of its own. Here a test takes further pairs
for as long as one word at the end can still rule out the rivals of them all.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.packed_sets import WORD
from statewalk.conformance.obligations import Grouped, Obligations, without_prefixes
from statewalk.conformance.pairs.evidence import (
    NEVER_SHOWN,
    Evidence,
    Pair,
    Steps,
    basis_tests,
    credit,
    enter,
    forget,
    is_sure,
    shown_at,
)
from statewalk.conformance.pairs.pending import (
    COUNT,
    LOST,
    NEXT_SYMBOL,
    NO_WORD,
    Pending,
    can_plan,
    moved,
    plan,
    word_after,
)
from statewalk.conformance.specification import Job
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_NONE = -1

_LENGTH, _STATE, _SURE, _TESTS, _SEARCHES = range(5)
"""The places in `_Walk.totals`: steps of all tests, the state reached, whether the last step may
start a pair, tests ended, and searches for a transfer sequence."""

_MOST_STATES_SEARCHED = 200

_TRANSFER_SHARE = 0.5
"""Of a state's depth: the longest transfer to it that beats a reset. The longer a test, the fewer
of its pairs count, and a reset clears that."""

_LOOP, _STARTS_PAIR, _INTO_SINK = 2.0, 50.0, -100.0
"""The appeal of a step. A loop keeps pending rivals where they are, and a sink ends the test."""


class _Walk(NamedTuple):
    evidence: Evidence
    pending: Pending
    steps: Steps
    test_ends: Longs
    totals: Longs
    appeal: Floats
    """By state and input, before `_STARTS_PAIR`."""
    entered_by: Ints
    depth: Ints
    longest_transfer: Floats
    searched_at: Longs
    """By state: the last search that found it, and below, how."""
    came_by: Ints
    distance: Ints
    queue: Ints


def pair_tests(
    job: Job, harmonised: Obligations, identifiers: Obligations, *, most_steps: int, most_work: int
) -> Obligations | None:
    """Tests that are complete for one extra state, unless they pass one of the limits."""
    spec, count = job.spec, job.spec.state_count
    basis = basis_tests(spec, harmonised, job.passed)
    evidence = Evidence.before_any_test(spec, harmonised)
    longest = max(words.lengths.max(initial=0) for words in (basis, identifiers, job.passed))
    room = most_steps + 2 * (count + int(longest) + 1)
    appeal = _LOOP * spec.stays + _INTO_SINK * spec.sinks[spec.target]
    appeal -= evidence.rank / (1 + evidence.rank.max())
    came_by, distance, queue = np.zeros((3, count), dtype=np.int32)
    walk = _Walk(
        evidence,
        Pending.none(spec, identifiers, evidence),
        Steps(*np.zeros((2, room), dtype=np.int32)),
        np.zeros(room, dtype=np.int64),
        np.zeros(5, dtype=np.int64),
        appeal,
        spec.entered_by,
        spec.depth,
        _TRANSFER_SHARE * spec.depth + job.reset_cost,
        np.zeros(count, dtype=np.int64),
        came_by,
        distance,
        queue,
    )
    starts = np.argsort(-appeal, axis=None, kind="stable")
    cover = sized(_cover, 10 * count * evidence.rivals_left.size)
    if not cover(walk, job.passed, basis, starts, most_steps, most_work):
        return None
    # The proof rests on this, so it is checked rather than trusted to the walk.
    assert not evidence.rivals.any()
    ends = walk.test_ends[: walk.totals[_TESTS] + 1]
    initial = np.full(len(ends) - 1, spec.machine.initial)
    return without_prefixes(Obligations.packed(walk.steps.symbol, ends, initial), spec.target)


@lean_kernel
def _cover(
    walk: _Walk, passed: Obligations, basis: Obligations, starts: Longs, steps: int, work: int
) -> bool:
    evidence, totals = walk.evidence, walk.totals
    for row in range(len(passed.state)):
        begin = _start_at(walk, int(passed.state[row]))
        _take_word(walk, passed, row, int(passed.end[row]))
        _end_test(walk, begin, int(totals[_LENGTH]))
    for row in range(len(basis.state)):
        begin = _start_at(walk, int(basis.state[row]))
        _take_word(walk, basis, row, int(basis.end[row]) - 1)
        second, needed = int(basis.symbols[basis.end[row] - 1]), int(totals[_LENGTH]) + 1
        pair = _pair_with(walk, second)
        if totals[_SURE] and can_plan(evidence, walk.pending, pair):
            _take_pair(walk, pair, word_after(evidence, walk.pending, pair, walk.queue, 0))
        else:
            _take(walk, second)
        if not _grow(walk, steps, work):
            return False
        _end_test(walk, begin, needed)
    for cell in starts:
        state, symbol = divmod(int(cell), evidence.target.shape[1])
        while evidence.pairs_left[state, symbol]:
            begin = _start_at(walk, state)
            _take(walk, symbol)
            if not _grow(walk, steps, work):
                return False
            _end_test(walk, begin, begin)
    return True


@lean_kernel
def _start_at(walk: _Walk, state: int) -> int:
    """Begin a test with the state's cover word, and return where it begins."""
    totals, begin = walk.totals, int(walk.totals[_LENGTH])
    totals[_LENGTH], totals[_STATE], totals[_SURE] = begin + walk.depth[state], state, 0
    walk.pending.totals[COUNT] = 0
    for step in range(totals[_LENGTH] - 1, begin - 1, -1):
        state, symbol = divmod(int(walk.entered_by[state]), walk.evidence.target.shape[1])
        walk.steps.state[step], walk.steps.symbol[step] = state, symbol
    return begin


@lean_kernel
def _end_test(walk: _Walk, begin: int, needed: int) -> None:
    """Keep the steps up to `needed`, and any later ones that rule something out."""
    totals = walk.totals
    forget(walk.evidence, walk.steps, begin, int(totals[_LENGTH]))
    end = max(needed, credit(walk.evidence, walk.steps, begin, int(totals[_LENGTH])))
    totals[_LENGTH] = end
    if end > begin:
        totals[_TESTS] += 1
        walk.test_ends[totals[_TESTS]] = end


@lean_kernel
def _grow(walk: _Walk, most_steps: int, most_work: int) -> bool:
    """Go on with the test in hand until a reset would do better. False if a limit is passed."""
    evidence, pending, totals = walk.evidence, walk.pending, walk.totals
    while totals[_LENGTH] <= most_steps and evidence.work[0] <= most_work:
        state, symbol, _ = _pair_with(walk, _NONE)
        count = int(pending.totals[COUNT])
        if totals[_SURE] and evidence.pairs_left[state, symbol]:
            second, row = _best_second(walk, state, symbol, pending.states, count)
            if row != NO_WORD:
                _take_pair(walk, (state, symbol, second), row)
                continue
            if not count:
                _take_pair_alone(walk)
                continue
        if count:
            symbol = _best_first(walk)
            if symbol == _NONE:
                symbol = int(pending.words.obligations.symbols[pending.totals[NEXT_SYMBOL]])
                pending.totals[NEXT_SYMBOL] += 1
            _take(walk, symbol)
        elif not _transfer(walk):
            return True
    return False


@lean_kernel
def _take(walk: _Walk, symbol: int) -> None:
    evidence, pending, totals = walk.evidence, walk.pending, walk.totals
    state = int(totals[_STATE])
    walk.steps.state[totals[_LENGTH]], walk.steps.symbol[totals[_LENGTH]] = state, symbol
    totals[_LENGTH] += 1
    totals[_STATE], totals[_SURE] = evidence.target[state, symbol], is_sure(evidence, state, symbol)
    enter(evidence, state, symbol)
    pending.totals[COUNT] = moved(evidence, pending, state, symbol, pending.states)


@lean_kernel
def _take_word(walk: _Walk, words: Obligations, row: int, end: int) -> None:
    for index in range(words.begin[row], end):
        _take(walk, int(words.symbols[index]))


@lean_kernel
def _pair_with(walk: _Walk, second: int) -> Pair:
    last = walk.totals[_LENGTH] - 1
    return int(walk.steps.state[last]), int(walk.steps.symbol[last]), second


@lean_kernel
def _take_pair(walk: _Walk, pair: Pair, row: int) -> None:
    _take(walk, pair[2])
    plan(walk.evidence, walk.pending, pair, row)


@lean_kernel
def _take_pair_alone(walk: _Walk) -> None:
    """For a pair whose plan fell short: follow it with the word that is sure to show the most.
    Some harmonised word always shows something, so the walk ends."""
    evidence = walk.evidence
    state, symbol, second = _pair_with(walk, 0)
    while not evidence.rivals_left[state, symbol, second]:
        second += 1
    pair = state, symbol, second
    _take(walk, second)
    words = walk.pending.words
    best = _surest_word(walk, pair, words)
    harmonised = _surest_word(walk, pair, evidence.harmonised)
    if harmonised > best:
        words, best = evidence.harmonised, harmonised
    _, minus_length, row = best
    _take_word(walk, words.obligations, row, int(words.obligations.begin[row]) - minus_length)


@lean_kernel
def _surest_word(walk: _Walk, pair: Pair, words: Grouped) -> tuple[int, int, int]:
    """The most rivals that one of the words rules out, minus the length needed, and its row."""
    evidence, (rows, starts), (state, symbol, second) = walk.evidence, words, pair
    here, length, best = int(walk.totals[_STATE]), int(walk.totals[_LENGTH]), (0, 0, 0)
    for row in range(starts[here], starts[here + 1]):
        own, end = here, length
        for index in range(rows.begin[row], rows.end[row]):
            walk.steps.state[end], walk.steps.symbol[end] = own, rows.symbols[index]
            own, end = int(evidence.target[own, rows.symbols[index]]), end + 1
        count, needed = 0, length
        for rival in range(len(evidence.target)):
            if int(evidence.rivals[state, symbol, second, rival // WORD]) >> rival % WORD & 1:
                shown = shown_at(evidence, walk.steps, length - 2, end, rival)
                count, needed = count + (shown != NEVER_SHOWN), max(needed, shown + 1)
        if (count, length - needed, row) > best:
            best = count, length - needed, row
    return best


@lean_kernel
def _starts_pair(evidence: Evidence, state: int, symbol: int) -> bool:
    return evidence.pairs_left[state, symbol] > 0 and is_sure(evidence, state, symbol)


@lean_kernel
def _best_second(walk: _Walk, state: int, symbol: int, rivals: Ints, count: int) -> tuple[int, int]:
    """An input that completes a pair, and a word that then rules out these pending rivals too."""
    evidence, here = walk.evidence, int(walk.evidence.target[state, symbol])
    best, best_row, best_appeal = _NONE, NO_WORD, -np.inf
    evidence.work[0] += evidence.target.shape[1]
    for second in range(evidence.target.shape[1]):
        if can_plan(evidence, walk.pending, (state, symbol, second)):
            appeal = walk.appeal[here, second] + _STARTS_PAIR * _starts_pair(evidence, here, second)
            if appeal > best_appeal:
                row = word_after(evidence, walk.pending, (state, symbol, second), rivals, count)
                if row != NO_WORD:
                    best, best_row, best_appeal = second, row, appeal
    return best, best_row


@lean_kernel
def _best_first(walk: _Walk) -> int:
    """An input that starts a pair, which can be completed with no pending rival lost."""
    evidence, pending, state = walk.evidence, walk.pending, int(walk.totals[_STATE])
    best, best_appeal = _NONE, -np.inf
    for symbol in range(evidence.target.shape[1] if evidence.pairs_at[state] else 0):
        if walk.appeal[state, symbol] > best_appeal and _starts_pair(evidence, state, symbol):
            count = moved(evidence, pending, state, symbol, pending.tried_states)
            if count == 0 or (
                count != LOST
                and _best_second(walk, state, symbol, pending.tried_states, count)[1] != NO_WORD
            ):
                best, best_appeal = symbol, walk.appeal[state, symbol]
    return best


@lean_kernel
def _transfer(walk: _Walk) -> bool:
    """Go to the nearest start of a pair and take it, unless a reset would do better."""
    evidence, queue, inputs = walk.evidence, walk.queue, walk.evidence.target.shape[1]
    walk.totals[_SEARCHES] += 1
    search, start = walk.totals[_SEARCHES], int(walk.totals[_STATE])
    queue[0], walk.searched_at[start], walk.distance[start] = start, search, 0
    queued, expanded = 1, 0
    while expanded < min(queued, _MOST_STATES_SEARCHED):
        state, expanded = int(queue[expanded]), expanded + 1
        evidence.work[0] += inputs
        near = evidence.pairs_at[state] and walk.distance[state] < walk.longest_transfer[state]
        best, best_appeal = _NONE, -np.inf
        for symbol in range(inputs):
            reached = evidence.target[state, symbol]
            appeal = walk.appeal[state, symbol]
            if near and appeal > best_appeal and _starts_pair(evidence, state, symbol):
                best, best_appeal = symbol, appeal
            if reached != UNSPECIFIED and walk.searched_at[reached] != search:
                walk.searched_at[reached], queue[queued] = search, reached
                walk.distance[reached] = walk.distance[state] + 1
                walk.came_by[reached], queued = state * inputs + symbol, queued + 1
        if best != _NONE:
            length = int(walk.distance[state])
            queue[length] = best
            for index in range(length - 1, -1, -1):
                state, queue[index] = divmod(int(walk.came_by[state]), inputs)
            for index in range(length + 1):
                _take(walk, int(queue[index]))
            return True
    return False
