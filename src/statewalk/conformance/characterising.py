"""A characterising set: one set of words that tells all states apart."""

import numpy as np

from statewalk.conformance.harmonised import harmonised_identifiers
from statewalk.conformance.obligations import Obligations
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Ints, offsets_of
from statewalk.model.machine import UNSPECIFIED


def characterising_set(spec: Specification) -> tuple[Obligations, Obligations]:
    """The set at every state, as far as that specifies it, and the prefixes that identify each."""
    shortest = harmonised_identifiers(spec)
    spans = zip(shortest.begin.tolist(), shortest.end.tolist(), strict=True)
    distinct = dict.fromkeys(shortest.symbols[begin:end].tobytes() for begin, end in spans)
    words = [
        np.frombuffer(word, dtype=np.int32) for word in sorted(distinct, key=len, reverse=True)
    ]
    if not spec.fully_specified:
        return _at_states(words, [_specified_length(spec, word) for word in words]), shortest

    block = np.zeros(spec.state_count, dtype=np.int64)
    kept, needed_lengths = [], []
    for word in words:
        if (needed := _split_blocks(spec, block, word)).any():
            kept.append(word[: needed.max()])
            needed_lengths.append(needed)
        if block.max() == spec.state_count - 1:
            break
    whole = [np.full(spec.state_count, len(word), dtype=np.int32) for word in kept]
    return _at_states(kept, whole), _at_states(kept, needed_lengths)


def _split_blocks(spec: Specification, block: np.ndarray, word: Ints) -> Ints:
    """Split blocks by their answers, in place. Returns when each state's block last split."""
    needed = np.zeros(spec.state_count, dtype=np.int32)
    current = np.arange(spec.state_count, dtype=np.int32)
    for length, symbol in enumerate(word.tolist(), start=1):
        before = np.bincount(block)[block]
        keys = block * len(spec.machine.outputs) + spec.output[current, symbol]
        block[:] = np.unique(keys, return_inverse=True)[1]
        needed[np.bincount(block)[block] < before] = length
        current = spec.target[current, symbol]
    return needed


def _specified_length(spec: Specification, word: Ints) -> Ints:
    length = np.zeros(spec.state_count, dtype=np.int32)
    current = np.arange(spec.state_count, dtype=np.int32)
    for symbol in word.tolist():
        current = np.where(current == UNSPECIFIED, current, spec.target[current, symbol])
        length += current != UNSPECIFIED
    return length


def _at_states(words: list[Ints], lengths: list[Ints]) -> Obligations:
    """`lengths[i][state]` symbols of word i, at each state."""
    offsets = offsets_of(np.array([len(word) for word in words], dtype=np.int64))
    table = np.array(lengths, dtype=np.int32, ndmin=2)
    word, state = np.nonzero(table)
    symbols = np.concatenate([np.empty(0, dtype=np.int32), *words])
    obligations = Obligations.packed(symbols, np.append(offsets[word], 0), state)
    return obligations._replace(end=obligations.begin + table[word, state])
