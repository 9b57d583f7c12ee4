"""What tests have ruled out about one extra state. The proof rests on this file alone.

A *pair* is a frontier transition and an input of its target. If the transition leads to the extra
state, the input might lead from there to any *rival* of the state that the model names. The suite
is complete once no pair has a rival left. See "One extra state" in docs/completeness.md.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.packed_sets import WORD
from statewalk.algorithms.separation import differ
from statewalk.conformance.obligations import TREE, Grouped, Obligations, past_verified
from statewalk.conformance.proofs import IdentifierFamily, proof_obligations, without_convergence
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of
from statewalk.model.machine import UNSPECIFIED

NEVER_SHOWN = -1

Pair: TypeAlias = tuple[int, int, int]
"""A state, an input, and the input after that."""


class Evidence(NamedTuple):
    target: Ints
    output: Ints
    rank: Ints
    """By state and input: the order in which the proof suspects the transitions into one state."""
    harmonised: Grouped
    """Words whose answers are known in every state of the system."""
    rivals: NDArray[np.uint32]
    """By state, input and next input: a bit for each rival left."""
    rivals_left: Ints
    pairs_left: Ints
    """By state and input: the pairs that start with it and have rivals left."""
    pairs_at: Ints
    """The same, summed for each state."""
    highest: Ints
    """By state: the highest rank among the transitions by which the test in hand entered it."""
    work: Longs

    @classmethod
    def before_any_test(cls, spec: Specification, harmonised: Obligations) -> "Evidence":
        count = spec.state_count
        pairs = spec.frontier[:, :, None] & spec.specified[spec.target]
        others = packed(~np.eye(count, dtype=bool))
        rivals = others[spec.target[spec.target]]
        rivals[~pairs] = 0
        pairs_left = pairs.sum(axis=2, dtype=np.int32)
        return cls(
            spec.target,
            spec.output,
            _ranks(spec),
            harmonised.by_state(count),
            rivals,
            pairs * np.int32(count - 1),
            pairs_left,
            pairs_left.sum(axis=1, dtype=np.int32),
            np.full(count, TREE, dtype=np.int32),
            np.zeros(1, dtype=np.int64),
        )


def basis_tests(spec: Specification, harmonised: Obligations, passed: Obligations) -> Obligations:
    """The HSI suite for no extra state, less the tests that are beginnings of passed ones."""
    times, family = without_convergence(spec), IdentifierFamily(harmonised, harmonised, harmonised)
    tests = proof_obligations(spec, family, 0, times).of_states()
    if not len(passed.state):
        return tests
    longest = int(tests.lengths.max())
    begun = {
        (state, passed.symbols[begin:stop].tobytes())
        for state, begin, end in _spans(past_verified(passed, spec.target, times))
        for stop in range(begin, min(end, begin + longest) + 1)
    }
    words = ((state, tests.symbols[begin:end].tobytes()) for state, begin, end in _spans(tests))
    return tests.only(np.array([word not in begun for word in words]))


def _spans(words: Obligations) -> Iterator[tuple[int, int, int]]:
    return zip(words.state.tolist(), words.begin.tolist(), words.end.tolist(), strict=True)


def packed(sets: Flags) -> NDArray[np.uint32]:
    """Each row of flags as words of bits."""
    padded = np.pad(sets, [(0, 0), (0, -sets.shape[1] % WORD)])
    return np.packbits(padded, axis=1, bitorder="little").view("<u4").astype(np.uint32)


def _ranks(spec: Specification) -> Ints:
    """Any order is sound. Loops come last, since a test must enter a state before it can loop."""
    state, symbol = np.nonzero(spec.frontier)
    target = spec.target[state, symbol]
    order = np.lexsort((spec.depth[state], spec.stays[state, symbol], target))
    among_entries = np.arange(len(order)) - offsets_of(spec.arrivals)[target[order]]
    rank = np.full_like(spec.target, TREE)
    rank[state[order], symbol[order]] = TREE + 1 + among_entries
    return rank


class Steps(NamedTuple):
    """Tests laid end to end: each step's input, and the state in which it is given."""

    symbol: Ints
    state: Ints


@lean_kernel
def is_sure(evidence: Evidence, state: int, symbol: int) -> bool:
    """Whether the test in hand cannot have met the extra state yet, if this is the lowest-ranked
    transition that leads there."""
    return bool(evidence.rank[state, symbol] > evidence.highest[evidence.target[state, symbol]])


@lean_kernel
def enter(evidence: Evidence, state: int, symbol: int) -> None:
    reached = evidence.target[state, symbol]
    evidence.highest[reached] = max(evidence.highest[reached], evidence.rank[state, symbol])


@lean_kernel
def forget(evidence: Evidence, steps: Steps, begin: int, end: int) -> None:
    """Take back `enter` for each step of a test."""
    for step in range(begin, end):
        evidence.highest[evidence.target[steps.state[step], steps.symbol[step]]] = TREE


@lean_kernel
def credit(evidence: Evidence, steps: Steps, begin: int, end: int) -> int:
    """Rule out what one test can, and return where the part of it that does so ends."""
    needed = begin
    for step in range(begin, end - 1):
        state, symbol = int(steps.state[step]), int(steps.symbol[step])
        if is_sure(evidence, state, symbol):
            needed = max(needed, _credit_pair(evidence, steps, step, end))
        enter(evidence, state, symbol)
    forget(evidence, steps, begin, end)
    return needed


@lean_kernel
def _credit_pair(evidence: Evidence, steps: Steps, step: int, end: int) -> int:
    state, symbol, second = steps.state[step], steps.symbol[step], steps.symbol[step + 1]
    left, needed = int(evidence.rivals_left[state, symbol, second]), 0
    if not left:
        return 0
    for index in range(evidence.rivals.shape[3]):
        bits, rival = int(evidence.rivals[state, symbol, second, index]), index * WORD
        while bits:
            if bits & 1:
                shown = shown_at(evidence, steps, step, end, rival)
                if shown != NEVER_SHOWN:
                    evidence.rivals[state, symbol, second, index] -= 1 << rival % WORD
                    left, needed = left - 1, max(needed, shown + 1)
            bits, rival = bits >> 1, rival + 1
    evidence.rivals_left[state, symbol, second] = left
    if not left:
        evidence.pairs_left[state, symbol] -= 1
        evidence.pairs_at[state] -= 1
    return needed


@lean_kernel
def shown_at(evidence: Evidence, steps: Steps, pair: int, end: int, rival: int) -> int:
    """The step that would fail if the pair at this step led to the rival.

    The rival follows the model, except that it may come to the extra state. Where an input leads
    from there is known only if that pair has no rivals left.
    """
    state, symbol = steps.state[pair], steps.symbol[pair]
    extra, rank = evidence.target[state, symbol], evidence.rank[state, symbol]
    other, suspect, unknown_from = rival, rival == extra, end
    for step in range(pair + 2, end):
        own, given = steps.state[step], steps.symbol[step]
        if other == own or other == UNSPECIFIED:
            break
        if differ(evidence.output[own, given], evidence.output[other, given]):
            evidence.work[0] += step - pair
            known = (
                unknown_from == end
                or _is_harmonised(evidence, steps, pair + 2, step + 1, rival)
                or _is_harmonised(evidence, steps, unknown_from, step + 1, extra)
            )
            return step if known else NEVER_SHOWN
        if suspect and evidence.rivals_left[state, symbol, given]:
            unknown_from = min(unknown_from, step)
        reached = int(evidence.target[other, given])
        suspect = reached == extra and (suspect or evidence.rank[other, given] >= rank)
        other = reached
    return NEVER_SHOWN


@lean_kernel
def _is_harmonised(evidence: Evidence, steps: Steps, begin: int, end: int, state: int) -> bool:
    """Whether these steps begin a word of the state's harmonised identifier."""
    words, starts = evidence.harmonised
    for row in range(starts[state], starts[state + 1]):
        step, index = begin, int(words.begin[row])
        while step < end and index < words.end[row] and steps.symbol[step] == words.symbols[index]:
            step, index = step + 1, index + 1
        if step == end:
            return True
    return False
