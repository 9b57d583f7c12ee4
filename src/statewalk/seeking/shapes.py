"""Configurations and steps with their values left out, so that alike ones can be counted."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, count
from operator import ne
from typing import Any

_COLLECTIONS = tuple, frozenset, list, str
# From 3 up, sizes count as alike until they double. These are the last classes: 32 and 4 or more.
_LARGEST_SIZE_CLASS, _LARGEST_NUMBER_CLASS = 7, 4


def shape_of(values: Sequence[Any]) -> Hashable:
    """The rough size of each variable, and how each number compares with each collection's size.

    A number may well be a position in one.
    """
    sizes = [len(each) for each in values if type(each) in _COLLECTIONS]
    places = [(x > size) - (x < size) for x in values if type(x) is int for size in sizes]
    return *map(_size_class, values), *places


def total_size(values: Sequence[Any]) -> int:
    return sum([len(each) for each in values if type(each) in _COLLECTIONS])


def move_of(before: Any, after: Any) -> Hashable:
    """Whether a variable grew or shrank; for a sequence, by how much and at which end.

    Numbers are left out. Most hold data, and each way that they moved would be a step to repeat.
    """
    if type(after) is int or before == after:
        return None
    old, new = _measure(before), _measure(after)
    way = (new > old) - (new < old)
    if type(before) is tuple is type(after):
        return way, abs(new - old) > 1, before[:1] == after[:1], before[-1:] == after[-1:]
    return way


def longest(values: Sequence[Any]) -> Sequence[Any]:
    return max([each for each in values if type(each) in (tuple, str)], key=len, default=())


def first_difference(before: Sequence[Any], after: Sequence[Any]) -> int:
    return next(compress(count(), map(ne, before, after)), min(len(before), len(after)))


def clipped(number: int, most: int = 2) -> int:
    return max(-most, min(number, most))


def atoms_in(values: Iterable[Any], depth: int = 3) -> list[int | str]:
    """The numbers and strings, down to a collection's items and to the keys and values of a map."""
    atoms: list[int | str] = []
    for value in values:
        if type(value) is int or type(value) is str:
            atoms.append(value)
        elif depth and type(value) in (tuple, list):
            atoms += atoms_in(value, depth - 1)
    return atoms


def _measure(value: Any) -> int:
    if isinstance(value, int):
        return value
    return len(value) if type(value) in _COLLECTIONS else bool(value)


def _size_class(value: Any) -> int:
    if (size := _measure(value)) < 3:
        return max(size, -1)
    largest = _LARGEST_NUMBER_CLASS if type(value) is int else _LARGEST_SIZE_CLASS
    return min(size.bit_length() + 1, largest)
