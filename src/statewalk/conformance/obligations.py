"""Obligations: the input words that a completeness proof needs to see applied in given states.

The proof verifies transitions one after another, and `verified_at[state, input]` says when. Any
test that reaches an obligation's state through transitions verified before its deadline serves it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import lean_kernel, sized
from statewalk.algorithms.refinement import NEVER
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of, totals

TREE = 0
"""When the state cover's transitions are verified: they define the states."""

FIRST = 1
"""The earliest deadline. It allows only the state cover, so its tests start with a reset."""

_MOST_GATHERED = 500_000


class Obligations(NamedTuple):
    """Word i is `symbols[begin[i]:end[i]]`, and is applied in `state[i]`."""

    symbols: Ints
    begin: Longs
    end: Longs
    state: Ints
    deadline: Ints

    @classmethod
    def packed(cls, symbols: Ints, offsets: Longs, state: Ints | Longs) -> "Obligations":
        """Words laid end to end, with the first deadline."""
        deadline = np.full(len(state), FIRST, dtype=np.int32)
        return cls(symbols, offsets[:-1], offsets[1:], state.astype(np.int32), deadline)

    @classmethod
    def joined(cls, *parts: "Obligations") -> "Obligations":
        shifts = offsets_of(np.array([len(part.symbols) for part in parts]))
        moved = [
            part._replace(begin=part.begin + shift, end=part.end + shift)
            for part, shift in zip(parts, shifts[:-1], strict=True)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    @property
    def lengths(self) -> Longs:
        return self.end - self.begin

    def only(self, rows: Ints | Longs | Flags | slice) -> "Obligations":
        symbols, begin, end, state, deadline = self
        return Obligations(symbols, begin[rows], end[rows], state[rows], deadline[rows])

    def by_state(self, state_count: int) -> "Grouped":
        order, starts = grouped_by(self.state, state_count)
        return Grouped(self.only(order), starts)


NO_OBLIGATIONS = Obligations.packed(
    np.empty(0, np.int32), np.zeros(1, np.int64), np.empty(0, np.int32)
)


class Grouped(NamedTuple):
    """Obligations in order of their state, and where each state's begin."""

    obligations: Obligations
    starts: Longs


def past_verified(obligations: Obligations, target: Ints, verified_at: Ints) -> Obligations:
    """The same obligations, each moved past the leading transitions that are verified in time."""
    moved = obligations._replace(begin=obligations.begin.copy(), state=obligations.state.copy())
    sized(_skip_verified, 3 * len(moved.state))(moved, target, verified_at)
    return moved.only(moved.begin < moved.end)


@lean_kernel
def _skip_verified(obligations: Obligations, target: Ints, verified_at: Ints) -> None:
    symbols, begin, end, state, deadline = obligations
    for row in range(len(state)):
        while begin[row] < end[row]:
            symbol = symbols[begin[row]]
            if verified_at[state[row], symbol] >= deadline[row]:
                break
            state[row] = target[state[row], symbol]
            begin[row] += 1


class Extension:
    """For each state: its own words, and each followed input with its target's words after it.

    Words that are prefixes of others are dropped, and hand on their deadline. A followed
    input's words are due at its entry in `due`; `NEVER` there means it is not followed.
    """

    def __init__(self, own: Obligations, after: Obligations, target: Ints, due: Ints) -> None:
        state_count = len(target)
        self._own, self._after = own.by_state(state_count), after.by_state(state_count)
        self._target, self._due = target, due

        def through_inputs(per_state: Longs) -> Longs:
            total: Longs = np.where(due != NEVER, per_state[target], 0).sum(axis=1)
            return total

        def symbols_by_state(obligations: Obligations) -> Longs:
            return totals(obligations.state, obligations.lengths, state_count).astype(np.int64)

        words_after = np.maximum(np.diff(self._after.starts), 1)
        self.most_words = through_inputs(words_after) + np.diff(self._own.starts)
        self.most_symbols = through_inputs(symbols_by_state(after) + words_after)
        self.most_symbols += symbols_by_state(own)

    def of_states(self, first: int = 0, stop: int | None = None) -> Obligations:
        most_words, most_symbols = self.most_words[first:stop], self.most_symbols[first:stop]
        words, symbols = int(most_words.sum()), int(most_symbols.sum())
        offsets = np.zeros(words + 1, dtype=np.int64)
        state, deadline = np.empty((2, words), dtype=np.int32)
        out = Obligations(
            np.empty(symbols, dtype=np.int32), offsets[:-1], offsets[1:], state, deadline
        )
        nodes = max(int(most_symbols.max()) + 1, self._target.shape[1])
        trie = _Trie(*np.empty((7, nodes), dtype=np.int32))
        extend, stop = sized(_extend, 5 * symbols), first + len(most_words)
        count = extend(first, stop, self._own, self._after, self._target, self._due, trie, out)
        return out._replace(symbols=out.symbols[: offsets[count]]).only(slice(count))


def gathered(
    at_states: Callable[[int, int], Obligations], target: Ints, *, per_state: int
) -> Obligations:
    """The obligations of all states. They mostly repeat, so prefixes go a range at a time."""
    state_count = len(target)
    at_once = max(1, _MOST_GATHERED // per_state)
    if at_once >= state_count:
        return at_states(0, state_count)
    ranges = range(0, state_count, at_once)
    return Obligations.joined(
        *(without_prefixes(at_states(first, first + at_once), target) for first in ranges)
    )


def without_prefixes(obligations: Obligations, target: Ints) -> Obligations:
    """Without the words that are prefixes of others."""
    leaves = Extension(obligations, NO_OBLIGATIONS, target, np.full_like(target, NEVER)).of_states()
    return Obligations._make(column.copy() for column in leaves)  # copying frees the unused room


class _Trie(NamedTuple):
    """Node 0 is the root, so 0 also means 'no child' and 'no sibling'."""

    symbol: Ints
    parent: Ints
    child: Ints
    sibling: Ints
    depth: Ints
    deadline: Ints
    first_step: Ints
    """By symbol: the root's child, since the root can have thousands."""


@lean_kernel
def _extend(
    first: int,
    stop: int,
    own: Grouped,
    after: Grouped,
    target: Ints,
    due: Ints,
    trie: _Trie,
    out: Obligations,
) -> int:
    count = 0
    for state in range(first, stop):
        trie.child[0] = trie.depth[0] = 0
        size = 1
        for symbol in range(target.shape[1]):
            trie.first_step[symbol] = 0
            deadline = due[state, symbol]
            if deadline != NEVER:
                node, size = _descend(trie, size, 0, symbol, deadline)
                reached = target[state, symbol]
                for row in range(after.starts[reached], after.starts[reached + 1]):
                    size = _insert(trie, size, node, after.obligations, row, deadline)
        for row in range(own.starts[state], own.starts[state + 1]):
            size = _insert(trie, size, 0, own.obligations, row, own.obligations.deadline[row])
        count = _write_leaves(trie, size, state, out, count)
    return count


@lean_kernel
def _insert(trie: _Trie, size: int, node: int, words: Obligations, row: int, deadline: int) -> int:
    for index in range(words.begin[row], words.end[row]):
        node, size = _descend(trie, size, node, words.symbols[index], deadline)
    return size


@lean_kernel
def _descend(trie: _Trie, size: int, node: int, symbol: int, deadline: int) -> tuple[int, int]:
    child = trie.child[node] if node else trie.first_step[symbol]
    while child and trie.symbol[child] != symbol:
        child = trie.sibling[child]
    if child:
        trie.deadline[child] = min(trie.deadline[child], deadline)
        return child, size
    trie.symbol[size], trie.parent[size], trie.child[size] = symbol, node, 0
    trie.sibling[size], trie.child[node] = trie.child[node], size
    trie.depth[size], trie.deadline[size] = trie.depth[node] + 1, deadline
    if not node:
        trie.first_step[symbol] = size
    return size, size + 1


@lean_kernel
def _write_leaves(trie: _Trie, size: int, state: int, out: Obligations, count: int) -> int:
    for node in range(1, size):  # parents come before their children
        child = heir = trie.child[node]
        if child:
            while child:
                if trie.deadline[child] < trie.deadline[heir]:
                    heir = child
                child = trie.sibling[child]
            trie.deadline[heir] = trie.deadline[node]
            continue
        out.state[count], out.deadline[count] = state, trie.deadline[node]
        out.end[count] = out.begin[count] + trie.depth[node]
        above = node
        for index in range(out.end[count] - 1, out.begin[count] - 1, -1):
            out.symbols[index] = trie.symbol[above]
            above = trie.parent[above]
        count += 1
    return count
