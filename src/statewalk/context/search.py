"""The search for a faulty machine that passes the tests, without listing the machines.

It starts from a machine with every cell open and runs all tests at once. Each stops at the first
open cell that it needs. The awaited cell with the fewest values left is given each in turn, and
a wrong output anywhere rules out every machine with the cells decided so far.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.algorithms.rng import below, new_rng
from statewalk.context.arena import RESTING, UNTESTED, Arena
from statewalk.context.play import (
    CONFORMS,
    FROM_THE_START,
    OPEN,
    REPLY_BITS,
    Frontier,
    converse,
    exposure,
)
from statewalk.model.arrays import Ints, Longs

_EXHAUSTED, _PAUSED, _FOUND, _DEAD_END = -1, -2, -3, -4
_SLICE = 20_000_000
_ROOT = 0
_LEVEL, _TOKENS, _WORK = range(3)
_CELL, _TRIED, _FIRST, _TOKENS_BEFORE, _TIERS_BEFORE, _SERIAL = range(6)


class FaultDomain(NamedTuple):
    """The machines that might be the implementation."""

    values: Ints
    starts: Longs
    """Cell c may hold `values[starts[c]:starts[c + 1]]`."""
    tier: Ints
    """By state. Tiers are interchangeable, so a machine is only tried with them in order of use."""
    within: Arena
    """Machines that fail in this arena are left out."""


class _Tree(NamedTuple):
    """The tests, with common prefixes joined."""

    child: Ints
    weight: Longs
    """By node, roughly how much is tested below it."""


class _Stack(NamedTuple):
    cells: Ints
    waiting: Ints
    """By cell, the last token that waits for it. A token is a test stopped in mid-conversation."""
    weight: Longs
    tokens: Ints
    """Each is a tree node, a place, a cell, and the token before it on that cell."""
    levels: Longs
    """One for each decided cell. Its serial number changes with each value that it takes."""
    refuted: Longs
    """By option of the domain: the level, and its serial number, under which a test refuted it."""
    looked: Longs
    """By cell, the serial number under which its values were last counted."""
    running: Ints
    counters: Longs
    rng: Longs


class EscapeSearch:
    """One pass, in a seeded order, over the machines with up to `tiers` tiers of states."""

    def __init__(
        self, arena: Arena, domain: FaultDomain, words: Sequence[Ints], *, tiers: int, seed: int
    ) -> None:
        tests = _tree_of(words, arena.inputs)
        cell_count, node_count = len(domain.starts) - 1, len(tests.child)
        self._stack = stack = _Stack(
            cells=np.full((1, cell_count), OPEN, dtype=np.int32),
            waiting=np.full(cell_count, -1, dtype=np.int32),
            weight=np.zeros(cell_count, dtype=np.int64),
            tokens=np.empty((node_count * cell_count, 4), dtype=np.int32),
            levels=np.zeros((cell_count + 1, _SERIAL + 1), dtype=np.int64),
            refuted=np.full((len(domain.values), 2), cell_count + 1, dtype=np.int64),
            looked=np.full(cell_count, -1, dtype=np.int64),
            running=np.empty((node_count, 3), dtype=np.int32),
            counters=np.zeros(3, dtype=np.int64),
            rng=new_rng(seed),
        )
        rooms = (Frontier.for_arena(each, len(domain.tier)) for each in (arena, domain.within))
        self._arguments = (
            arena,
            domain,
            tests,
            stack,
            *rooms,
            *FROM_THE_START,
            tiers,
        )
        self.exhausted = False
        """Whether the pass has ended. If it gave no machine, there is none."""

    @property
    def work(self) -> int:
        return self._stack.counters.item(_WORK)

    def escapes(self, work: int) -> Iterator[Ints]:
        """Faulty machines that pass, with their unused cells open, until the work is spent."""
        stack = self._stack
        resume: Callable[..., int] = compiled(_resume)
        while not self.exhausted and self.work < work:
            outcome = resume(*self._arguments, min(work, self.work + _SLICE))
            self.exhausted = outcome == _EXHAUSTED
            if outcome == _FOUND:
                yield stack.cells[0].copy()
                # Its neighbours would mostly fall to the same test, so skip some of them.
                level = stack.counters[_LEVEL]
                stack.levels[level - below(stack.rng, level // 2 + 1) + 1 : level + 1, _TRIED] = (
                    2**30
                )

    def decisions(self) -> Ints:
        """The machine that the search is at, after each decision that led to it."""
        order = self._stack.levels[1 : self._stack.counters[_LEVEL], _CELL]
        machines = np.full((len(order), len(self._stack.waiting)), OPEN, dtype=np.int32)
        machines[:, order] = np.where(np.tri(len(order)), self._stack.cells[0, order], OPEN)
        return machines


def _tree_of(words: Sequence[Ints], inputs: int) -> _Tree:
    child = [[-1] * inputs]
    weight = [0]
    for word in words:
        node = 0
        for position, symbol in enumerate(word.tolist()):
            if child[node][symbol] < 0:
                child[node][symbol] = len(child)
                child.append([-1] * inputs)
                weight.append(0)
            node = child[node][symbol]
            weight[node] += min(len(word) - position, 4)
    return _Tree(np.array(child, dtype=np.int32), np.array(weight, dtype=np.int64))


@lean_kernel
def _resume(
    arena: Arena,
    domain: FaultDomain,
    tests: _Tree,
    stack: _Stack,
    room: Frontier,
    domain_room: Frontier,
    no_symbols: Ints,
    one_test: Longs,
    tiers: int,
    work: int,
) -> int:
    levels, counters, cells = stack.levels, stack.counters, stack.cells
    while counters[_WORK] < work:
        level, used = int(counters[_LEVEL]), 1
        if level == _ROOT:
            if counters[_WORK] or not _run(arena, tests, stack, 0, 0, 0):
                return _EXHAUSTED
        else:
            used = _try_next_value(arena, domain, tests, stack, level, tiers)
        if used == 0:
            counters[_LEVEL] -= 1
            continue

        room.tally[1] = domain_room.tally[1] = 0
        cell = _DEAD_END
        if exposure(domain.within, cells, 0, no_symbols, one_test, 0, domain_room) == CONFORMS:
            cell = _tightest_cell(arena, domain, tests, stack, level, min(used + 1, tiers))
        if cell == OPEN:  # every test has passed
            if exposure(arena, cells, 0, no_symbols, one_test, 0, room) == CONFORMS:
                cell = _DEAD_END if room.tally[2] == OPEN else int(room.tally[2])
            elif domain_room.tally[2] == OPEN:
                return _FOUND
            else:
                cell = int(domain_room.tally[2])
        counters[_WORK] += room.tally[1] + domain_room.tally[1] + len(stack.weight)
        if cell != _DEAD_END:
            counters[_LEVEL] = level = level + 1
            options = int(domain.starts[cell + 1] - domain.starts[cell])
            levels[level, _CELL], levels[level, _TIERS_BEFORE] = cell, used
            levels[level, _TRIED], levels[level, _FIRST] = 0, below(stack.rng, options)
            levels[level, _TOKENS_BEFORE] = counters[_TOKENS]
    return _PAUSED


@lean_kernel
def _try_next_value(
    arena: Arena, domain: FaultDomain, tests: _Tree, stack: _Stack, level: int, tiers: int
) -> int:
    """Give the level's cell its next value that no test refutes; return the tiers in use, or 0."""
    levels = stack.levels
    cell, used = int(levels[level, _CELL]), int(levels[level, _TIERS_BEFORE])
    first, count = int(domain.starts[cell]), int(domain.starts[cell + 1] - domain.starts[cell])
    _undo(tests, stack, cell, int(levels[level, _TOKENS_BEFORE]))
    while levels[level, _TRIED] < count:
        option = first + (levels[level, _TRIED] + levels[level, _FIRST]) % count
        levels[level, _TRIED] += 1
        if _takes(arena, domain, tests, stack, cell, option, level - 1, min(used + 1, tiers)):
            stack.counters[_WORK] += 1
            levels[level, _SERIAL] = stack.counters[_WORK]
            return max(used, int(domain.tier[domain.values[option] >> REPLY_BITS]) + 1)
    return 0


@lean_kernel
def _tightest_cell(
    arena: Arena, domain: FaultDomain, tests: _Tree, stack: _Stack, level: int, tiers: int
) -> int:
    """The awaited cell with the fewest values left, `_DEAD_END` if that is none, or `OPEN`."""
    best, fewest, tokens = OPEN, len(domain.values) + 1, int(stack.counters[_TOKENS])
    serial = stack.levels[level, _SERIAL]
    while fewest > 1:
        cell, most = OPEN, 0
        for other in range(len(stack.weight)):
            fresh = stack.cells[0, other] == OPEN and stack.looked[other] != serial
            if fresh and stack.weight[other] > most:
                cell, most = other, stack.weight[other]
        if cell == OPEN:
            break
        stack.looked[cell] = serial
        count, option = 0, int(domain.starts[cell])
        while option < domain.starts[cell + 1] and count < fewest:
            if _takes(arena, domain, tests, stack, cell, option, level, tiers):
                _undo(tests, stack, cell, tokens)
                count += 1
            option += 1
        if count < fewest:
            best, fewest = cell, count
    return best if fewest else _DEAD_END


@lean_kernel
def _takes(
    arena: Arena,
    domain: FaultDomain,
    tests: _Tree,
    stack: _Stack,
    cell: int,
    option: int,
    level: int,
    tiers: int,
) -> bool:
    """Give a cell a value and let its tests go on. If one fails, undo that and remember it."""
    value, refuted_at = domain.values[option], stack.refuted[option, 0]
    if domain.tier[value >> REPLY_BITS] >= tiers:
        return False
    if refuted_at <= level and stack.refuted[option, 1] == stack.levels[refuted_at, _SERIAL]:
        return False
    tokens, before = stack.tokens, int(stack.counters[_TOKENS])
    stack.cells[0, cell] = value
    token, state = int(stack.waiting[cell]), cell // arena.questions
    while token >= 0:
        if not _run(arena, tests, stack, int(tokens[token, 0]), int(tokens[token, 1]), state):
            _undo(tests, stack, cell, before)
            stack.refuted[option, 0], stack.refuted[option, 1] = level, stack.levels[level, _SERIAL]
            return False
        token = int(tokens[token, 3])
    return True


@lean_kernel
def _undo(tests: _Tree, stack: _Stack, cell: int, tokens_before: int) -> None:
    stack.cells[0, cell] = OPEN
    for token in range(stack.counters[_TOKENS] - 1, tokens_before - 1, -1):
        awaited = stack.tokens[token, 2]
        stack.waiting[awaited] = stack.tokens[token, 3]
        stack.weight[awaited] -= tests.weight[stack.tokens[token, 0]]
    stack.counters[_TOKENS] = tokens_before


@lean_kernel
def _run(arena: Arena, tests: _Tree, stack: _Stack, node: int, place: int, state: int) -> bool:
    """Go on with the tests below a node until each ends or waits. False if one fails."""
    running = stack.running
    running[0, 0], running[0, 1], running[0, 2] = node, place, state
    count = 1
    while count:
        count -= 1
        stack.counters[_WORK] += 1
        node = int(running[count, 0])
        place, state = converse(
            arena, stack.cells, 0, int(running[count, 1]), int(running[count, 2])
        )
        if place < UNTESTED:
            return False
        if place == UNTESTED:
            continue
        if arena.asks[place] == RESTING:
            for symbol in range(arena.inputs):
                if tests.child[node, symbol] >= 0:
                    running[count, 0] = tests.child[node, symbol]
                    running[count, 1], running[count, 2] = arena.moves[place, symbol], state
                    count += 1
        else:
            cell, token = state * arena.questions + arena.asks[place], stack.counters[_TOKENS]
            stack.tokens[token, 0], stack.tokens[token, 1] = node, place
            stack.tokens[token, 2], stack.tokens[token, 3] = cell, stack.waiting[cell]
            stack.waiting[cell] = token
            stack.weight[cell] += tests.weight[node]
            stack.counters[_TOKENS] += 1
    return True
