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
_BYTES_AT_A_TIME = 2**18
_PIECES_AT_A_TIME = 2**14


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
            np.flatnonzero(self.bytes[start : start + _BYTES_AT_A_TIME] == ord(character)) + start
            for start in range(0, len(self.bytes), _BYTES_AT_A_TIME)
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
        blocks = [
            slice(at, at + _PIECES_AT_A_TIME) for at in range(0, len(ends), _PIECES_AT_A_TIME)
        ]
        hashes = np.zeros(len(starts), np.uint64)
        for block in blocks:
            for word in self._words_of(starts[block], lengths[block]):
                # Words past a piece's end are zero, and must leave its hash alone.
                mixed = (hashes[block] ^ word) * _MIXER
                np.copyto(hashes[block], mixed ^ (mixed >> np.uint64(29)), where=word != 0)
        twin = _first_with_same_hash(hashes)
        del hashes

        # A hash proves nothing, so a piece that differs from its twin stands for itself.
        differs: Flags = (lengths != lengths[twin]) | (lengths > _LONGEST_HASHED)
        for block in blocks:
            pair = (
                self._words_of(at, lengths[block]) for at in (starts[block], starts[twin[block]])
            )
            for own, other in zip(*pair, strict=True):
                differs[block] |= own != other
        itself = np.arange(len(starts), dtype=np.int32)
        twin[differs] = itself[differs]
        is_first = twin == itself
        bounds = zip(starts[is_first].tolist(), ends[is_first].tolist(), strict=True)
        data = self._data
        names = [data[start:end].decode() for start, end in bounds]
        return Column(names, (np.cumsum(is_first, dtype=np.int32) - 1)[twin])

    def _words_of(self, starts: Ints, lengths: Ints) -> Iterator[np.ndarray]:
        """The pieces' bytes, eight at a time and padded with zeros."""
        for offset in range(0, min(int(lengths.max()), _LONGEST_HASHED), _WORD):
            mask = _LOW_BYTES.take((lengths - offset).clip(0, _WORD))
            yield self._words[np.minimum(starts + offset, len(self._words) - 1)] & mask


def _first_with_same_hash(keys: np.ndarray) -> Ints:
    """Takes over the array of hashes, to save memory."""
    # Sorting with the index in the low bits is several times faster than an argsort.
    index_bits = np.uint64(len(keys).bit_length())
    keys <<= index_bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    order = keys.astype(np.int32)
    order &= (1 << int(index_bits)) - 1
    keys >>= index_bits
    group_starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    first = np.empty(len(keys), np.int32)
    first[order] = np.repeat(order[group_starts], np.diff(group_starts, append=len(keys)))
    return first
