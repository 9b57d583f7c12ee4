"""Many sets of small integers, 32 elements to a word."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewalk.model.arrays import Ints, Longs, offsets_of

WORD = 32

Sets: TypeAlias = Sequence[Sequence[int] | NDArray[np.integer[Any]]]
"""Each set lists its elements, which are small non-negative integers, once each."""


class PackedSets(NamedTuple):
    """Set i has the entries `offsets[i]:offsets[i + 1]`, no two of them for one word."""

    offsets: Longs
    word: Ints
    bits: NDArray[np.uint32]
    """Bit b of an entry stands for the element `WORD * word + b`."""

    @classmethod
    def of(cls, sets: "Sets | PackedSets") -> "PackedSets":
        if isinstance(sets, PackedSets):
            return sets
        words, bits = [np.zeros(0, dtype=np.int32)], [np.zeros(0, dtype=np.uint32)]
        for each in sets:
            word, bit = np.divmod(np.sort(np.asarray(each, dtype=np.int64)), WORD)
            distinct, starts = np.unique(word, return_index=True)
            words.append(distinct.astype(np.int32))
            bits.append(np.add.reduceat(1 << bit, starts).astype(np.uint32))
        offsets = offsets_of(np.array([len(each) for each in words[1:]], dtype=np.int64))
        return cls(offsets, np.concatenate(words), np.concatenate(bits))
