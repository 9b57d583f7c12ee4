"""Long columns of names, held as numbers so that each distinct name is handled once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Ints, offsets_of, ranges

BLANK = -1
"""The code of a cell that holds no name."""


class Numbering(dict[str, int]):
    """Numbers names in the order in which they are first looked up."""

    def __missing__(self, name: str) -> int:
        number = self[name] = len(self)
        return number


class Column(NamedTuple):
    """Cell i holds `names[codes[i]]`, or nothing where the code is `BLANK`."""

    names: Sequence[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        numbering = Numbering()
        codes = np.fromiter(map(numbering.__getitem__, cells), np.int32, len(cells))
        return cls(list(numbering), codes)

    def renamed(self, rename: Callable[[str], str | None]) -> "Column":
        """The column with each name replaced; None makes its cells blank."""
        numbering = Numbering()
        numbers = [BLANK if new is None else numbering[new] for new in map(rename, self.names)]
        return Column(list(numbering), np.array([*numbers, BLANK], np.int32)[self.codes])

    def numbered_by(self, numbering: Numbering) -> Ints:
        """The cells as numbers of a numbering, which takes in new names in order of use."""
        first = first_uses(self.codes, len(self.names))
        used = np.argsort(first)[: np.count_nonzero(first < len(self.codes))]
        numbers = np.full(len(self.names) + 1, BLANK, np.int32)
        names = map(self.names.__getitem__, used.tolist())
        numbers[used] = [numbering.setdefault(name, len(numbering)) for name in names]
        return numbers[self.codes]

    def take(self, rows: np.ndarray) -> "Column":
        return Column(self.names, self.codes[rows])

    def holds(self, name: str) -> np.ndarray:
        """Which cells have this name."""
        return np.isin(self.codes, [self.names.index(name)] if name in self.names else [])

    def cells(self, blank: str = "") -> list[str]:
        cells: list[str] = np.array([*self.names, blank], dtype=object)[self.codes].tolist()
        return cells


def first_uses(codes: Ints, count: int) -> Ints:
    """Where each code below `count` first stands, or `len(codes)` if it never does."""
    first = np.full(count + 1, len(codes), np.int32)  # the spare slot takes BLANK
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    return first[:-1]


def spread(sizes: np.ndarray, codes: Ints) -> tuple[np.ndarray, np.ndarray]:
    """Give each entry a row of its own, where row i holds list `codes[i]` of lists of `sizes`.

    Returns each new row's old row, and its entry's place in all the lists laid end to end.
    """
    if (sizes == 1).all():
        return np.arange(len(codes), dtype=np.int32), codes
    counts = sizes[codes]
    return np.repeat(np.arange(len(codes)), counts), ranges(offsets_of(sizes)[codes], counts)


def interleaved(left: Column, right: Column) -> Column:
    """The cells of two columns in turn, as they are read row by row."""
    if left.names is right.names:
        return Column(left.names, np.column_stack((left.codes, right.codes)).ravel())
    shifted = np.where(right.codes == BLANK, BLANK, right.codes + len(left.names))
    return Column([*left.names, *right.names], np.column_stack((left.codes, shifted)).ravel())
