"""The rivals that a growing test has still to rule out, and the word that is planned to do it.

This is only a plan, and ignores that a rival may pass through the extra state. What the test has
shown in the end is for `evidence` to say.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.packed_sets import WORD
from statewalk.algorithms.separation import differ, separating_length
from statewalk.conformance.obligations import Grouped, Obligations
from statewalk.conformance.pairs.evidence import Evidence, Pair, packed
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import UNSPECIFIED

NO_WORD = LOST = -1

COUNT, NEXT_SYMBOL, _MOVES = range(3)
"""The places in `Pending.totals`: rivals pending, where the planned word goes on, moves made."""


class Pending(NamedTuple):
    words: Grouped
    """Each state's identifier."""
    separates: Flags
    """By word and rival."""
    shares: NDArray[np.uint32]
    """By word: a bit for each rival that no earlier word of its identifier separates."""
    planned_left: Ints
    """By pair: the rivals that it should have left after the last test that planned for it."""
    states: Ints
    """Where the pending rivals stand now."""
    tried_states: Ints
    """Where they would stand after an input that is only being weighed."""
    entered_at: Longs
    """By state: the last move that led a rival there."""
    totals: Longs

    @classmethod
    def none(cls, spec: Specification, identifiers: Obligations, evidence: Evidence) -> "Pending":
        words = identifiers.by_state(spec.state_count)
        separates, shares = np.zeros((2, len(identifiers.state), spec.state_count), dtype=bool)
        sized(_share_out, 3 * separates.size)(spec.target, spec.output, words, separates, shares)
        states, tried_states = np.zeros((2, spec.state_count), dtype=np.int32)
        entered_at, totals = np.zeros(spec.state_count, np.int64), np.zeros(3, np.int64)
        planned = evidence.rivals_left.copy()
        return cls(
            words, separates, packed(shares), planned, states, tried_states, entered_at, totals
        )


@lean_kernel
def _share_out(target: Ints, output: Ints, words: Grouped, separates: Flags, shares: Flags) -> None:
    rows, starts = words
    for state in range(len(target)):
        for rival in range(len(target)):
            first = True
            for row in range(starts[state], starts[state + 1]):
                begin, end = rows.begin[row], rows.end[row]
                if separating_length(target, output, rows.symbols, begin, end, state, rival):
                    separates[row, rival], shares[row, rival], first = True, first, False


@lean_kernel
def can_plan(evidence: Evidence, pending: Pending, pair: Pair) -> bool:
    """Whether the pair has rivals left, and no plan for it has fallen short."""
    return bool(0 < evidence.rivals_left[pair] <= pending.planned_left[pair])


@lean_kernel
def moved(evidence: Evidence, pending: Pending, state: int, symbol: int, into: Ints) -> int:
    """How many rivals are pending after a step, or `LOST` if one can no longer be ruled out."""
    pending.totals[_MOVES] += 1
    evidence.work[0] += pending.totals[COUNT]
    reached, answer, count = evidence.target[state, symbol], evidence.output[state, symbol], 0
    for index in range(pending.totals[COUNT]):
        rival = pending.states[index]
        if not differ(answer, evidence.output[rival, symbol]):
            other = evidence.target[rival, symbol]
            if other == reached or other == UNSPECIFIED:
                return LOST
            if pending.entered_at[other] != pending.totals[_MOVES]:
                pending.entered_at[other], into[count] = pending.totals[_MOVES], other
                count += 1
    return count


@lean_kernel
def word_after(evidence: Evidence, pending: Pending, pair: Pair, rivals: Ints, count: int) -> int:
    """A word to follow the pair that rules out some of its own rivals, and all of these others,
    which stand where they are before its second step."""
    first, symbol, second = pair
    state = evidence.target[first, symbol]
    reached, answer = evidence.target[state, second], evidence.output[state, second]
    for row in range(pending.words.starts[reached], pending.words.starts[reached + 1]):
        if not _has_share(evidence, pending, pair, row):
            continue
        index = 0
        while index < count:
            other = evidence.target[rivals[index], second]
            if not differ(answer, evidence.output[rivals[index], second]) and (
                other == UNSPECIFIED or not pending.separates[row, other]
            ):
                break
            index += 1
        evidence.work[0] += index + pending.shares.shape[1]
        if index == count:
            return row
    return NO_WORD


@lean_kernel
def _has_share(evidence: Evidence, pending: Pending, pair: Pair, row: int) -> bool:
    state, symbol, second = pair
    for index in range(pending.shares.shape[1]):
        if evidence.rivals[state, symbol, second, index] & pending.shares[row, index]:
            return True
    return False


@lean_kernel
def plan(evidence: Evidence, pending: Pending, pair: Pair, row: int) -> None:
    """Straight after the pair's second step: this word is to rule out its share of the rivals."""
    state, symbol, second = pair
    left, totals = int(evidence.rivals_left[pair]), pending.totals
    for index in range(pending.shares.shape[1]):
        bits = int(evidence.rivals[state, symbol, second, index] & pending.shares[row, index])
        rival = index * WORD
        while bits:
            if bits & 1:
                left -= 1
                if pending.entered_at[rival] != totals[_MOVES]:
                    pending.states[totals[COUNT]] = rival
                    totals[COUNT] += 1
            bits, rival = bits >> 1, rival + 1
    pending.planned_left[pair] = left
    totals[NEXT_SYMBOL] = pending.words.obligations.begin[row]
