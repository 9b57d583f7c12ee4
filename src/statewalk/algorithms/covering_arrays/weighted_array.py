"""Whole rows under edit, and what each of their values would take with it if it changed."""

from math import comb
from random import Random
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.covering_arrays.columns import (
    columns_of,
    first_row,
    next_combination,
    toggle,
)
from statewalk.algorithms.covering_arrays.repair import ONE, ZERO
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs

MOST_MISSING = 1 << 18
_WEIGHT_SLOTS = 1 << 20


class WeightedArray(NamedTuple):
    cells: Flags
    columns: Longs
    values: Ints
    is_value: Flags
    loss: Ints
    """`[literal, row]`: the weight of the combinations with this literal that only this row has."""
    row_loss: Longs
    """The weight of all the combinations that only this row has."""
    keys: Longs
    weights: Ints
    """By the sum of a combination's keys. A collision can only misguide the search."""
    missing: Ints
    """Combinations that were covered and now are not, as many as fit."""
    missing_count: Longs
    members: Ints
    """Scratch, like the fields below."""
    chosen: Longs
    shared: Longs
    shared_words: Longs


def weighted(cells: Flags, values: Ints, strength: int) -> WeightedArray:
    row_count, literal_count = cells.shape
    is_value = np.zeros(literal_count, dtype=np.bool_)
    is_value[values] = True
    columns = columns_of(cells)
    array = WeightedArray(
        cells=cells.copy(),
        columns=columns,
        values=values,
        is_value=is_value,
        loss=np.zeros((literal_count, row_count), dtype=np.int32),
        row_loss=np.zeros(row_count, dtype=np.int64),
        keys=np.array(Random(0).choices(range(_WEIGHT_SLOTS), k=literal_count), dtype=np.int64),
        weights=np.zeros(_WEIGHT_SLOTS, dtype=np.int32),
        missing=np.zeros((MOST_MISSING, strength), dtype=np.int32),
        missing_count=np.zeros(1, dtype=np.int64),
        members=np.zeros(len(values) + 1, dtype=np.int32),
        chosen=np.zeros(strength, dtype=np.int64),
        shared=np.zeros(columns.shape[1], dtype=np.int64),
        shared_words=np.zeros(columns.shape[1], dtype=np.int64),
    )
    sized(_weigh_all, 5 * comb(len(values), strength))(array)
    return array


@lean_kernel
def weight_slot(array: WeightedArray, entry: int) -> int:
    key = 0
    for literal in array.missing[entry]:
        key += array.keys[literal]
    return key % _WEIGHT_SLOTS


@lean_kernel
def _weigh_all(array: WeightedArray) -> None:
    for count in range(len(array.values)):
        _account(array, int(array.values[count]), count, -ONE, ONE)
        array.members[count] = array.values[count]


@kernel
def rewrite(array: WeightedArray, row: int, literals: Ints, count: int, put_in: int) -> int:
    """Take the negations of `count` literals out of a row, and put the first `put_in` in.

    Returns how many more combinations are covered. Those that are lost are added to `missing`.
    """
    cells, members = array.cells[row], array.members
    for place in range(count):
        cells[literals[place] ^ 1] = False
    size = ZERO
    for value in array.values:
        members[size] = value
        size += cells[value]
    staying, gained = size, 0
    for place in range(count):
        leaving = int(literals[place] ^ 1)
        if array.is_value[leaving]:
            toggle(array.columns, row, leaving)
            gained -= _account(array, leaving, size, row, ONE)
            members[size] = leaving
            size += 1
    size = staying
    for place in range(put_in):
        entering = int(literals[place])
        cells[entering] = True
        if array.is_value[entering]:
            gained += _account(array, entering, size, row, -ONE)
            members[size] = entering
            size += 1
    for place in range(staying, size):
        toggle(array.columns, row, int(members[place]))
    return gained


@lean_kernel
def _account(array: WeightedArray, literal: int, size: int, row: int, sign: int) -> int:
    """Count the combinations of a literal with `members[:size]`, as `row` loses (+1) or gains them.

    Returns how many of them no other row has. With `row` -1, it counts those that one row has.
    """
    columns, members, chosen, loss = array.columns, array.members, array.chosen, array.loss
    shared, shared_words, keys, weights = (
        array.shared,
        array.shared_words,
        array.keys,
        array.weights,
    )
    missing, missing_count, row_loss = array.missing, array.missing_count, array.row_loss
    others = len(chosen) - 1
    between = max(others - 1, 0)
    if size < others:
        return 0
    for place in range(between):
        chosen[place] = between - place
    alone = 0
    while True:
        key, words = keys[literal], 0
        for place in range(between):
            key += keys[members[chosen[place]]]
        for word in range(columns.shape[1]):
            bits = columns[literal, word]
            for place in range(between):
                bits &= columns[members[chosen[place]], word]
            if bits:
                shared[words], shared_words[words] = bits, word
                words += 1
        for index in range(chosen[between - 1] if between else size if others else 1):
            last = members[index] if others else literal
            sole = at = 0
            for place in range(words):
                bits = shared[place] & columns[last, shared_words[place]]
                if bits:
                    if sole or bits & (bits - 1):
                        sole = -1
                        break
                    sole, at = bits, shared_words[place]
            if sole < 0 or (sole == 0 and row < 0):
                continue
            change = sign * (1 + weights[(key + keys[last] if others else key) % _WEIGHT_SLOTS])
            owner = first_row(at, sole) if sole else row
            if not sole:
                alone += 1
                change = -change
            row_loss[owner] += change
            entry = missing_count[0]
            lost = not sole and sign > 0 and entry < MOST_MISSING
            for place in range(others + 1):
                part = literal if place == others else last
                if place < between:
                    part = members[chosen[place]]
                loss[part, owner] += change
                if lost:
                    missing[entry, place] = part
            missing_count[0] += lost
        if not next_combination(chosen, between, size):
            return alone
