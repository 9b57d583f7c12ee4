"""What one more word would add to the suite, given the words that are in it already.

Prices only guide the search. The suite is built from the chosen words, never from this trie.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.conformance.obligations import FIRST
from statewalk.model.arrays import Floats, Ints

# Where a word stands, when not at a node.
OFF_TRIE = -1
ON_VERIFIED = -2
ONE_STEP_FREE = -3

_NO_NODE = -1
_UNUSED, _FREED = range(2)
"""What `spare` holds: the first node never used, and the head of the list of freed ones."""


class Prices(NamedTuple):
    """By state, in steps."""

    arrive: Floats
    """The cost of getting there, by the best of a reset and a transfer sequence."""
    reset_only: Floats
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
    """How many times the suite repeats a word that the trie holds once."""


class SuiteTrie(NamedTuple):
    """A trie of counted words. Node `state * inputs + input` is the root for that transition."""

    target: Ints
    verified_at: Ints
    prices: Prices
    symbol: Ints
    child: Ints
    sibling: Ints
    root: Ints
    depth: Ints
    words: Ints
    from_reset: Ints
    from_reset_below: Ints
    spare: Ints

    @classmethod
    def empty(cls, target: Ints, verified_at: Ints, prices: Prices, capacity: int) -> "SuiteTrie":
        columns = np.zeros((8, target.size + capacity), dtype=np.int32)
        spare = np.array([target.size, _NO_NODE], dtype=np.int32)
        trie = cls._make([target, verified_at, prices, *columns, spare])
        trie.child[: target.size] = _NO_NODE
        trie.root[: target.size] = np.arange(target.size) // target.shape[1]
        trie.depth[: target.size] = 1
        return trie


@lean_kernel
def advance(
    trie: SuiteTrie, node: int, state: int, symbol: int, deadline: int
) -> tuple[int, float]:
    """Where a word stands after one more symbol, and what that adds to its price."""
    if node == ONE_STEP_FREE:
        return ON_VERIFIED, 0.0
    prices = trie.prices
    step = 1.0 - prices.leave[trie.target[state, symbol]]
    if node == OFF_TRIE:
        return OFF_TRIE, step + prices.leave[state]
    if node == ON_VERIFIED:
        if trie.verified_at[state, symbol] < deadline:
            return ON_VERIFIED, 0.0
        child = state * trie.target.shape[1] + symbol
        reset_only = (
            prices.reset_only[state] if deadline == FIRST and not trie.from_reset[child] else 0.0
        )
        if trie.words[child]:
            return child, reset_only
        return OFF_TRIE, prices.arrive[state] + step + reset_only
    if trie.child[node] == _NO_NODE:
        return OFF_TRIE, step + prices.leave[state]
    child = _find(trie, node, symbol)
    reset_only = 0.0
    forks_from_reset = deadline == FIRST and trie.from_reset_below[node]
    if forks_from_reset and (child == _NO_NODE or not trie.from_reset[child]):
        reset_only = prices.reset_only[trie.root[node]]
    if child != _NO_NODE:
        return child, reset_only
    return OFF_TRIE, prices.arrive[trie.root[node]] + trie.depth[node] + step + reset_only


@lean_kernel
def spread_ends(prices: Prices, more: float) -> None:
    """Set the gain for each of `more` further ends in one state."""
    for state in range(len(prices.leave)):
        crowding = (prices.ends[state] + 0.5 * more) / prices.room[state]
        scarce = prices.scarce_gain[state] / (1.0 + crowding * crowding)
        prices.leave[state] = prices.sure_gain[state] + scarce


@lean_kernel
def record(trie: SuiteTrie, node: int, state: int, symbol: int, deadline: int, change: int) -> int:
    """Count one more symbol of a word in (`change` 1) or out (-1); return where it stands."""
    if node == OFF_TRIE or node == ONE_STEP_FREE:
        return OFF_TRIE
    if node == ON_VERIFIED and trie.verified_at[state, symbol] < deadline:
        return node
    from_reset = change if deadline == FIRST else 0
    if node == ON_VERIFIED:
        child = int(state * trie.target.shape[1] + symbol)
    else:
        child = _find(trie, node, symbol)
        if child == _NO_NODE and change > 0:
            child = _add_child(trie, node, symbol)
        if child == _NO_NODE:  # the trie was full
            return OFF_TRIE
        trie.from_reset_below[node] += from_reset
    trie.words[child] += change
    trie.from_reset[child] += from_reset
    if node != ON_VERIFIED and not trie.words[child]:
        _free(trie, node, child)
    return child


@lean_kernel
def _find(trie: SuiteTrie, node: int, symbol: int) -> int:
    child = int(trie.child[node])
    while child != _NO_NODE and trie.symbol[child] != symbol:
        child = int(trie.sibling[child])
    return child


@lean_kernel
def _add_child(trie: SuiteTrie, node: int, symbol: int) -> int:
    child = int(trie.spare[_FREED])
    if child != _NO_NODE:
        trie.spare[_FREED] = trie.sibling[child]
    elif trie.spare[_UNUSED] < len(trie.words):
        child = int(trie.spare[_UNUSED])
        trie.spare[_UNUSED] += 1
    else:
        return _NO_NODE
    trie.symbol[child], trie.child[child], trie.sibling[child] = symbol, _NO_NODE, trie.child[node]
    trie.root[child], trie.depth[child] = trie.root[node], trie.depth[node] + 1
    trie.child[node] = child
    trie.from_reset[child] = trie.from_reset_below[child] = 0
    return child


@lean_kernel
def _free(trie: SuiteTrie, node: int, child: int) -> None:
    if trie.child[node] == child:
        trie.child[node] = trie.sibling[child]
    else:
        before = trie.child[node]
        while trie.sibling[before] != child:
            before = trie.sibling[before]
        trie.sibling[before] = trie.sibling[child]
    trie.sibling[child], trie.spare[_FREED] = trie.spare[_FREED], child
