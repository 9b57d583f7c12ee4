"""Setting a class apart from others, each by the word that is estimated to add the fewest steps."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import lean_kernel
from statewalk.algorithms.separation import differ, separating_length, write_separator
from statewalk.conformance.obligations import Grouped, Obligations
from statewalk.conformance.on_the_fly.tree import (
    NONE,
    Successors,
    Tree,
    TreeFullError,
    append,
    leaf_in,
    set_successor,
    successor,
)
from statewalk.conformance.specification import Job, Specification
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import UNSPECIFIED

_LEFT, _RIGHT, _NEXT_SYMBOL, _ESTIMATE = range(4)


class _Known(NamedTuple):
    """A shortcut, which changes no choice: the classes of one state mostly get the same words."""

    words: Successors
    """The words chosen so far, as a tree. They are numbered by its nodes."""
    word_count: Longs
    apart_by: Ints
    """By two states: a word that separates them, and follows the second's cover word."""
    follows: Ints
    """By word: the class that it was last seen to follow."""
    prefixes: Ints

    @classmethod
    def of(cls, spec: Specification, room: int) -> "_Known":
        words, (follows, prefixes) = Successors.of(spec, room), np.empty((2, room), dtype=np.int32)
        words.symbol[0] = follows[0] = NONE
        apart_by = np.zeros((spec.state_count, spec.state_count), dtype=np.int32)
        return cls(words, np.ones(1, dtype=np.int64), apart_by, follows, prefixes)


class Chooser(NamedTuple):
    """What choosing a word reads, and its working memory."""

    output: Ints
    distances: Ints
    reset_cost: int
    identifiers: Grouped
    """A splitting tree's, if new words are to come from there and not from the estimates."""
    known: _Known
    rivals: Ints
    word: Ints
    choice: Ints
    """By class: the next input of the best word, or `NONE` where a shortest separator is best."""
    frames: Longs
    path: Ints
    """For SPYH: the two classes at each step after a transition, and the next input to follow."""

    @classmethod
    def of(cls, job: Job, identifiers: Obligations, room: int) -> "Chooser":
        spec = job.spec
        # A word runs along the tree, and then passes each pair of states at most once.
        lengths = 2 * room, room + spec.state_count**2, room
        rivals, word, choice = (np.empty(length, dtype=np.int32) for length in lengths)
        frames = np.empty((room, 4), dtype=np.int64)
        given = spec.output, spec.distances, job.reset_cost, identifiers.by_state(spec.state_count)
        return cls(
            *given,
            _Known.of(spec, room),
            rivals,
            word,
            choice,
            frames,
            np.empty((room, 3), dtype=np.int32),
        )


@lean_kernel
def separate(tree: Tree, by: Chooser, class_: int, count: int) -> None:
    """Set the class apart from each of the first `count` rivals that is in another state."""
    state, next_sifting = int(tree.classes.state[class_]), 0
    for index in range(count):
        rival = int(by.rivals[index])
        if _is_known_apart(by.known, class_, state, rival) or tree.classes.state[rival] == state:
            continue
        if _choose(tree, by, class_, rival) and len(by.identifiers.obligations.state):
            length = _write_harmonised(tree, by, state, tree.classes.state[rival])
        else:
            length = _write_choice(tree, by, class_, rival)
        for side in range(2):
            append(tree, rival if side else class_, by.word, length)
        _note(by.known, class_, by.word, length)
        if index < next_sifting or _is_known_apart(by.known, class_, state, rival):
            continue
        # One word usually sets many rivals apart, and following it is far quicker than choosing
        # again. In a counter it never does, so this is tried ever less often.
        if _sift(tree, by, class_, index, count, length) < 2:
            next_sifting = 2 * index


@lean_kernel
def _is_known_apart(known: _Known, class_: int, state: int, rival: int) -> bool:
    return bool(
        rival < len(known.apart_by) and known.follows[known.apart_by[state, rival]] == class_
    )


@lean_kernel
def _note(known: _Known, class_: int, word: Ints, length: int) -> None:
    """Number the word's prefixes, and remember that they follow the class."""
    prefix = 0
    for index in range(length):
        longer = successor(known.words, prefix, word[index])
        if longer == NONE:
            longer = known.word_count[0]
            if longer == len(known.follows):
                raise TreeFullError
            known.word_count[0] += 1
            known.words.symbol[longer] = NONE
            set_successor(known.words, prefix, word[index], longer)
        prefix = known.prefixes[index] = longer
        known.follows[prefix] = class_


@lean_kernel
def _sift(tree: Tree, by: Chooser, class_: int, first: int, stop: int, length: int) -> int:
    """Remember the rivals in the cover that the word sets apart as they are, and count them."""
    state, found = int(tree.classes.state[class_]), 0
    for place in range(first, stop):
        rival = int(by.rivals[place])
        if rival >= len(tree.target) or _is_known_apart(by.known, class_, state, rival):
            continue
        one, other, reached = state, rival, rival
        for index in range(length):
            symbol = by.word[index]
            reached = successor(tree.classes.after, reached, symbol)
            if reached == NONE or one == other:
                break
            if differ(by.output[one, symbol], by.output[other, symbol]):
                by.known.apart_by[state, rival] = by.known.prefixes[index]
                found += 1
                break
            one, other = int(tree.target[one, symbol]), int(tree.target[other, symbol])
    return found


@lean_kernel
def _choose(tree: Tree, by: Chooser, left: int, right: int) -> int:
    """Search the words that follow both classes, depth first, for the best place to leave them.

    Returns the steps that this is estimated to add: 0 if the two are apart already. The estimates
    are those of Soucha and Bogdanov, and ties go to the longer way along such words.
    """
    after, state, frames = tree.classes.after, tree.classes.state, by.frames
    level, symbol = 0, 0
    estimate = 0
    while True:
        left_start, right_start = _start_cost(tree, by, left), _start_cost(tree, by, right)
        one, other = int(state[left]), int(state[right])
        if symbol == 0:
            estimate = 2 * int(by.distances[one, other]) + left_start + right_start
            by.choice[left] = NONE
        left_next = right_next = NONE
        while symbol < after.input_count:
            left_next, right_next = successor(after, left, symbol), successor(after, right, symbol)
            tested = left_next != NONE or right_next != NONE
            if tested and _can_separate(tree, by, one, other, symbol):
                if left_next != NONE and right_next != NONE:
                    break
                cost = 1 + (left_start if left_next == NONE else right_start)
                if not differ(by.output[one, symbol], by.output[other, symbol]):
                    cost += 2  # the least that the rest can cost, which spares most look-ups
                    if cost < estimate:
                        rest = by.distances[tree.target[one, symbol], tree.target[other, symbol]]
                        cost += 2 * int(rest) - 2
                    if cost < estimate:
                        ends = leaf_in(tree, right if left_next == NONE else left) != NONE
                        cost += 1 if ends else _start_cost(tree, by, max(left_next, right_next))
                if cost < estimate:
                    estimate, by.choice[left] = cost, symbol
            symbol += 1
        if symbol < after.input_count:
            if not differ(by.output[one, symbol], by.output[other, symbol]):
                frames[level, _LEFT], frames[level, _RIGHT] = left, right
                frames[level, _NEXT_SYMBOL], frames[level, _ESTIMATE] = symbol + 1, estimate
                level, left, right, symbol = level + 1, left_next, right_next, 0
                continue
            by.choice[left] = symbol
            for above in range(level):
                by.choice[frames[above, _LEFT]] = frames[above, _NEXT_SYMBOL] - 1
            return 0
        if level == 0:
            return estimate
        level -= 1
        left, right, symbol = (
            frames[level, _LEFT],
            frames[level, _RIGHT],
            frames[level, _NEXT_SYMBOL],
        )
        if estimate <= frames[level, _ESTIMATE]:
            by.choice[left] = symbol - 1
        else:
            estimate = frames[level, _ESTIMATE]


@lean_kernel
def _start_cost(tree: Tree, by: Chooser, class_: int) -> int:
    """Nothing where a test ends in the class; else a new test, up to its shortest word."""
    if leaf_in(tree, class_) != NONE:
        return 0
    return int(tree.nodes.depth[tree.classes.shortest[class_]]) + by.reset_cost


@lean_kernel
def _can_separate(tree: Tree, by: Chooser, one: int, other: int, symbol: int) -> bool:
    """Whether some separator of the two states begins with this input."""
    one_next, other_next = tree.target[one, symbol], tree.target[other, symbol]
    if one_next == UNSPECIFIED or other_next == UNSPECIFIED:
        return False
    return bool(one_next != other_next) or differ(by.output[one, symbol], by.output[other, symbol])


@lean_kernel
def _write_choice(tree: Tree, by: Chooser, left: int, right: int) -> int:
    """The chosen inputs, then a shortest separator if they need one. Returns the length."""
    after, length = tree.classes.after, 0
    one, other = int(tree.classes.state[left]), int(tree.classes.state[right])
    while left != NONE and right != NONE and by.choice[left] != NONE:
        symbol = by.word[length] = by.choice[left]
        length += 1
        if differ(by.output[one, symbol], by.output[other, symbol]):
            return length
        one, other = int(tree.target[one, symbol]), int(tree.target[other, symbol])
        left, right = successor(after, left, symbol), successor(after, right, symbol)
    write_separator(tree.target, by.output, by.distances, one, other, by.word, length)
    return length + int(by.distances[one, other])


@lean_kernel
def _write_harmonised(tree: Tree, by: Chooser, state: int, rival: int) -> int:
    """The word on which the splitting tree parts two states. Returns its length."""
    words, starts = by.identifiers
    for row in range(starts[state], starts[state + 1]):
        begin, end = words.begin[row], words.end[row]
        length = separating_length(tree.target, by.output, words.symbols, begin, end, state, rival)
        for index in range(length):
            by.word[index] = words.symbols[begin + index]
        if length:
            return length
    raise AssertionError
