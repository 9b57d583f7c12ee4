"""Cuts large text into columns with array operations, so that no string is made per cell."""

from collections.abc import Iterator

import numpy as np

from statewalk.model.arrays import Flags, Ints
from statewalk.model.columns import Column

_WORD = 8
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_HASHED = 512
_MOST_TRIMMED = 64
_BLOCK = 2**18


class Spans:
    """A text's lines, as offsets into its UTF-8 bytes."""

    def __init__(self, text: str) -> None:
        self._data = (text + "\n" + " " * _WORD).encode()
        self.bytes = np.frombuffer(self._data, np.uint8)
        self._words = np.ndarray(len(self._data) - _WORD + 1, "<u8", self._data, strides=(1,))
        self.line_ends = self.positions("\n")
        self.line_starts = np.concatenate(([0], self.line_ends[:-1] + 1), dtype=np.int32)

    def positions(self, character: str) -> Ints:
        """Everywhere that an ASCII character stands."""
        found = [
            np.flatnonzero(self.bytes[start : start + _BLOCK] == ord(character)) + start
            for start in range(0, len(self.bytes), _BLOCK)
        ]
        return np.concatenate(found, dtype=np.int32)

    def first_in_lines(self, positions: Ints) -> Ints:
        """For each line, the first of the sorted positions in it, or else its end."""
        padded = np.append(positions, self.line_ends[-1])
        first: Ints = np.minimum(padded[positions.searchsorted(self.line_starts)], self.line_ends)
        return first

    def text_offset(self, line: int) -> int:
        """Where a line, counted from 0, starts in the text."""
        return len(self._data[: self.line_starts[line]].decode())

    def trimmed(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """The same pieces without spaces and tabs at their ends. Changes its arguments."""
        for edge, step, inside in ((starts, 1, 0), (ends, -1, -1)):
            moving: slice | np.ndarray = slice(None)
            for _ in range(_MOST_TRIMMED):
                byte = self.bytes.take(edge[moving] + inside)
                blank = ((byte == ord(" ")) | (byte == ord("\t"))) & (starts[moving] < ends[moving])
                edge[moving] += blank * np.int32(step)
                if not blank.any():
                    break
                if blank.mean() < 0.1:
                    moving = np.arange(len(edge))[moving][blank]
        return starts, ends

    def column(self, starts: Ints, ends: Ints) -> Column:
        """The pieces of text between these offsets. Equal ones nearly always share a code."""
        lengths = ends - starts
        hashed = np.minimum(lengths, _LONGEST_HASHED)
        words = list(self._words_of(starts, hashed))
        hashes = np.zeros(len(starts), np.uint64)
        for chosen, word in words:
            mixed = (hashes[chosen] ^ word) * _MIXER
            hashes[chosen] = mixed ^ (mixed >> np.uint64(29))
        twin = _first_with_same_hash(hashes * _MIXER)

        # A hash proves nothing, so a piece that differs from its twin stands for itself.
        differs: Flags = (lengths != lengths[twin]) | (lengths != hashed)
        for chosen, word in words:
            hashes[chosen] = word
            differs[chosen] |= hashes[twin[chosen]] != word
        itself = np.arange(len(starts), dtype=np.int32)
        twin[differs] = itself[differs]
        is_first = twin == itself
        bounds = zip(starts[is_first].tolist(), ends[is_first].tolist(), strict=True)
        data = self._data
        names = [data[start:end].decode() for start, end in bounds]
        return Column(names, (np.cumsum(is_first, dtype=np.int32) - 1)[twin])

    def _words_of(
        self, starts: Ints, lengths: Ints
    ) -> Iterator[tuple[slice | np.ndarray, np.ndarray]]:
        """Eight bytes at a time: which pieces reach that far, and their bytes."""
        for offset in range(0, int(lengths.max(initial=0)), _WORD):
            reaching = lengths >= offset
            chosen = slice(None) if reaching.all() else np.flatnonzero(reaching)
            mask = _LOW_BYTES.take(np.minimum(lengths[chosen] - offset, _WORD))
            yield chosen, self._words[starts[chosen] + offset] & mask


def _first_with_same_hash(hashes: np.ndarray) -> Ints:
    # Sorting with the index in the low bits is several times faster than an argsort.
    index_bits = np.uint64(len(hashes).bit_length())
    keys = (hashes >> index_bits << index_bits) | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    groups = keys >> index_bits
    order = (keys - (groups << index_bits)).astype(np.int32)
    group_starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1])[: len(keys)])
    first = np.empty(len(keys), np.int32)
    first[order] = np.repeat(order[group_starts], np.diff(group_starts, append=len(keys)))
    return first
