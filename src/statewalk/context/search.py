"""The search for a faulty machine that passes the tests, without listing the machines.

It starts from a machine with every cell open and runs all tests at once. Each stops at the first
open cell that it needs. The cell that most tests wait for is given each of its values in turn,
and a wrong output anywhere rules out every machine with the cells decided so far.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.algorithms.rng import below, new_rng
from statewalk.context.arena import RESTING, UNTESTED, Arena
from statewalk.context.play import CONFORMS, OPEN, REPLY_BITS, Frontier, converse, exposure
from statewalk.model.arrays import Ints, Longs

_EXHAUSTED, _PAUSED, _FOUND, _DEAD_END = -1, -2, -3, -4
_SLICE = 20_000_000
_LEVEL, _TOKENS, _WORK = 0, 1, 2


class Domain(NamedTuple):
    """The machines that might be the implementation."""

    values: Ints
    starts: Longs
    """Cell c may hold `values[starts[c]:starts[c + 1]]`."""
    tier: Ints
    """By state. Tiers are interchangeable, so a machine is only tried with them in order of use."""
    within: Arena
    """Machines that fail in this arena are left out."""


class _Tests(NamedTuple):
    child: Ints
    weight: Longs


class _Stack(NamedTuple):
    cells: Ints
    waiting: Ints
    """By cell, the last token that waits for it. A token is a test stopped in mid-conversation."""
    weight: Longs
    tokens: Ints
    """Each is a tree node, a place, a cell, and the token before it on that cell."""
    levels: Ints
    """Each is a cell, the values tried, the first to try, and the tokens and tiers before it."""
    running: Ints
    counters: Longs
    rng: Longs


class Search:
    """One pass over the machines with up to `tiers` tiers of states."""

    def __init__(
        self, arena: Arena, domain: Domain, words: Sequence[Ints], *, tiers: int, seed: int
    ) -> None:
        tests = _tree(words, arena.inputs)
        cell_count, node_count = len(domain.starts) - 1, len(tests.child)
        self._stack = stack = _Stack(
            cells=np.full((1, cell_count), OPEN, dtype=np.int32),
            waiting=np.full(cell_count, -1, dtype=np.int32),
            weight=np.zeros(cell_count, dtype=np.int64),
            tokens=np.empty((node_count * cell_count, 4), dtype=np.int32),
            levels=np.zeros((cell_count + 1, 5), dtype=np.int32),
            running=np.empty((node_count, 3), dtype=np.int32),
            counters=np.array([-1, 0, 0]),
            rng=new_rng(seed),
        )
        rooms = (Frontier.for_arena(each, len(domain.tier)) for each in (arena, domain.within))
        empty_test = np.zeros(0, dtype=np.int32), np.zeros(2, dtype=np.int64)
        self._arguments = arena, domain, tests, stack, *rooms, *empty_test, tiers
        self.exhausted = False
        """Whether the pass has ended. If it gave no machine, there is none."""

    @property
    def work(self) -> int:
        return self._stack.counters.item(_WORK)

    def escapes(self, work: int) -> Iterator[Ints]:
        """Faulty machines that pass, with their unused cells open, until the work is spent."""
        stack = self._stack
        while not self.exhausted and self.work < work:
            outcome = compiled(_resume)(*self._arguments, min(work, self.work + _SLICE))
            self.exhausted = outcome == _EXHAUSTED
            if outcome == _FOUND:
                yield stack.cells[0].copy()
                # Its neighbours would mostly fall to the same test, so skip some of them.
                level = stack.counters[_LEVEL]
                stack.levels[level - below(stack.rng, level // 2 + 1) + 1 : level + 1, 1] = 2**30


def _tree(words: Sequence[Ints], inputs: int) -> _Tests:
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
    return _Tests(np.array(child, dtype=np.int32), np.array(weight, dtype=np.int64))


@lean_kernel
def _resume(
    arena: Arena,
    domain: Domain,
    tests: _Tests,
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
        if level < 0:
            if not _run(arena, tests, stack, 0, 0, 0):
                return _EXHAUSTED
        else:
            used = _try_next_value(arena, domain, tests, stack, level, tiers)
            if not used:
                counters[_LEVEL] -= 1
                if level == 0:
                    return _EXHAUSTED
                continue

        cell = _most_awaited(stack)
        outside = exposure(domain.within, cells, 0, no_symbols, one_test, 0, domain_room)
        if outside != CONFORMS:
            cell = _DEAD_END
        elif cell == OPEN:
            room.tally[1] = 0
            if exposure(arena, cells, 0, no_symbols, one_test, 0, room) == CONFORMS:
                cell = _DEAD_END if room.tally[2] == OPEN else int(room.tally[2])
            elif domain_room.tally[2] == OPEN:
                return _FOUND
            else:
                cell = int(domain_room.tally[2])
            counters[_WORK] += room.tally[1]
        counters[_WORK] += domain_room.tally[1] + len(stack.weight) // 4
        domain_room.tally[1] = 0
        if cell != _DEAD_END:
            level += 1
            counters[_LEVEL] = level
            levels[level, 0], levels[level, 1] = cell, 0
            levels[level, 2] = below(stack.rng, int(domain.starts[cell + 1] - domain.starts[cell]))
            levels[level, 3], levels[level, 4] = counters[_TOKENS], used
        elif level < 0:
            return _EXHAUSTED
    return _PAUSED


@lean_kernel
def _try_next_value(
    arena: Arena, domain: Domain, tests: _Tests, stack: _Stack, level: int, tiers: int
) -> int:
    """Give the level's cell its next value that no test refutes; return the tiers in use, or 0."""
    levels, tokens = stack.levels, stack.tokens
    cell, used = int(levels[level, 0]), int(levels[level, 4])
    first, count = int(domain.starts[cell]), int(domain.starts[cell + 1] - domain.starts[cell])
    while True:
        while stack.counters[_TOKENS] > levels[level, 3]:
            stack.counters[_TOKENS] -= 1
            last = stack.counters[_TOKENS]
            stack.waiting[tokens[last, 2]] = tokens[last, 3]
            stack.weight[tokens[last, 2]] -= tests.weight[tokens[last, 0]]
        if levels[level, 1] >= count:
            stack.cells[0, cell] = OPEN
            return 0
        value = domain.values[first + (levels[level, 1] + levels[level, 2]) % count]
        levels[level, 1] += 1
        tier = int(domain.tier[value >> REPLY_BITS])
        if tier > used or tier >= tiers:
            continue
        stack.cells[0, cell] = value
        token, state = int(stack.waiting[cell]), cell // arena.questions
        while token >= 0 and _run(
            arena, tests, stack, int(tokens[token, 0]), int(tokens[token, 1]), state
        ):
            token = int(tokens[token, 3])
        if token < 0:
            return max(used, tier + 1)


@lean_kernel
def _run(arena: Arena, tests: _Tests, stack: _Stack, node: int, place: int, state: int) -> bool:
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


@lean_kernel
def _most_awaited(stack: _Stack) -> int:
    best, most = OPEN, 0
    for cell in range(len(stack.weight)):
        if stack.cells[0, cell] == OPEN and stack.weight[cell] > most:
            best, most = cell, stack.weight[cell]
    return best
