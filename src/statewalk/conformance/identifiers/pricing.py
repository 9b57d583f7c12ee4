"""What one more word would add to the suite, given the words that are in it already.

Prices only guide the search. The suite is built from the chosen words, never from this trie.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.conformance.demands import FIRST
from statewalk.model.arrays import Floats, Ints

# Where a word stands, when not at a node.
OFF_TRIE = -1
ON_VERIFIED = -2
ONE_STEP_FREE = -3

_NO_NODE = -1


class Rates(NamedTuple):
    """By state, in steps."""

    arrive: Floats
    """The cost of getting there, by the best of a reset and a bridge."""
    hurry: Floats
    """The further cost when only a reset will do."""
    leave: Floats
    """The gain from ending there, for another word to go on from; see `spread_ends`."""
    sure_gain: Floats
    """The part of that gain which any number of ends get."""
    scarce_gain: Floats
    """The part that fades once there are more `ends` than there is `room` for."""
    room: Floats
    ends: Floats
    uses: Floats
    """How many times the suite repeats a word that the book holds once."""


class Book(NamedTuple):
    """A trie of counted words. Node `state * inputs + input` is the root for that transition."""

    target: Ints
    verified_at: Ints
    rates: Rates
    symbol: Ints
    child: Ints
    sibling: Ints
    root: Ints
    depth: Ints
    words: Ints
    hurried: Ints
    hurried_beyond: Ints
    spare: Ints
    """The first node never used, and the head of the list of freed ones."""

    @classmethod
    def empty(cls, target: Ints, verified_at: Ints, rates: Rates, capacity: int) -> "Book":
        columns = np.zeros((8, target.size + capacity), dtype=np.int32)
        spare = np.array([target.size, _NO_NODE], dtype=np.int32)
        book = cls._make([target, verified_at, rates, *columns, spare])
        book.child[: target.size] = _NO_NODE
        book.root[: target.size] = np.arange(target.size) // target.shape[1]
        book.depth[: target.size] = 1
        return book


@lean_kernel
def advance(book: Book, node: int, state: int, symbol: int, deadline: int) -> tuple[int, float]:
    """Where a word stands after one more symbol, and what that adds to its price."""
    if node == ONE_STEP_FREE:
        return ON_VERIFIED, 0.0
    rates = book.rates
    step = 1.0 - rates.leave[book.target[state, symbol]]
    if node == OFF_TRIE:
        return OFF_TRIE, step + rates.leave[state]
    if node == ON_VERIFIED:
        if book.verified_at[state, symbol] < deadline:
            return ON_VERIFIED, 0.0
        child = state * book.target.shape[1] + symbol
        hurry = rates.hurry[state] if deadline == FIRST and not book.hurried[child] else 0.0
        if book.words[child]:
            return child, hurry
        return OFF_TRIE, rates.arrive[state] + step + hurry
    if book.child[node] == _NO_NODE:
        return OFF_TRIE, step + rates.leave[state]
    child = _find(book, node, symbol)
    hurry = 0.0
    forks_hurried = deadline == FIRST and book.hurried_beyond[node]
    if forks_hurried and (child == _NO_NODE or not book.hurried[child]):
        hurry = rates.hurry[book.root[node]]
    if child != _NO_NODE:
        return child, hurry
    return OFF_TRIE, rates.arrive[book.root[node]] + book.depth[node] + step + hurry


@lean_kernel
def spread_ends(rates: Rates, more: float) -> None:
    """Set the gain for each of `more` further ends in one state."""
    for state in range(len(rates.leave)):
        crowding = (rates.ends[state] + 0.5 * more) / rates.room[state]
        scarce = rates.scarce_gain[state] / (1.0 + crowding * crowding)
        rates.leave[state] = rates.sure_gain[state] + scarce


@lean_kernel
def record(book: Book, node: int, state: int, symbol: int, deadline: int, change: int) -> int:
    """Count one more symbol of a word in (`change` 1) or out (-1); return where it stands."""
    if node == OFF_TRIE or node == ONE_STEP_FREE:
        return OFF_TRIE
    if node == ON_VERIFIED and book.verified_at[state, symbol] < deadline:
        return node
    hurried = change if deadline == FIRST else 0
    if node == ON_VERIFIED:
        child = int(state * book.target.shape[1] + symbol)
    else:
        child = _find(book, node, symbol)
        if child == _NO_NODE and change > 0:
            child = _sprout(book, node, symbol)
        if child == _NO_NODE:  # the book was full
            return OFF_TRIE
        book.hurried_beyond[node] += hurried
    book.words[child] += change
    book.hurried[child] += hurried
    if node != ON_VERIFIED and not book.words[child]:
        _free(book, node, child)
    return child


@lean_kernel
def _find(book: Book, node: int, symbol: int) -> int:
    child = int(book.child[node])
    while child != _NO_NODE and book.symbol[child] != symbol:
        child = int(book.sibling[child])
    return child


@lean_kernel
def _sprout(book: Book, node: int, symbol: int) -> int:
    child = int(book.spare[1])
    if child != _NO_NODE:
        book.spare[1] = book.sibling[child]
    elif book.spare[0] < len(book.words):
        child = int(book.spare[0])
        book.spare[0] += 1
    else:
        return _NO_NODE
    book.symbol[child], book.child[child], book.sibling[child] = symbol, _NO_NODE, book.child[node]
    book.root[child], book.depth[child], book.child[node] = (
        book.root[node],
        book.depth[node] + 1,
        child,
    )
    book.hurried[child] = book.hurried_beyond[child] = 0
    return child


@lean_kernel
def _free(book: Book, node: int, child: int) -> None:
    if book.child[node] == child:
        book.child[node] = book.sibling[child]
    else:
        before = book.child[node]
        while book.sibling[before] != child:
            before = book.sibling[before]
        book.sibling[before] = book.sibling[child]
    book.sibling[child], book.spare[1] = book.spare[1], child
