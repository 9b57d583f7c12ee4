"""The array types that models and kernels exchange, and rows of any length in a flat array."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    """Mark an array read-only and return it."""
    array.setflags(write=False)
    return array


def offsets_of(lengths: NDArray[np.integer[Any]]) -> Longs:
    """Where rows of these lengths start in a flat array, with the total at the end."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: NDArray[np.integer[Any]], lengths: NDArray[np.integer[Any]]) -> Longs:
    """The ranges of these lengths from each start, laid end to end."""
    offsets = offsets_of(lengths)
    places: Longs = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return places


def totals(keys: NDArray[np.integer[Any]], values: NDArray[Any], count: int) -> Floats:
    """For each of `count` keys, the sum of its values."""
    return np.bincount(keys, values, count).astype(np.float64, copy=False)
