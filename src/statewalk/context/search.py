"""The search for a faulty machine that passes the tests, without listing the machines.

It starts from a machine with every cell open and runs all tests at once. Each stops at the first
open cell that it needs. The choice that leaves the least to search is given each value in turn,
and a test that must fail rules out every machine with the decisions so far.

Filling cells alone is slow where conversations are long, since few tests get far enough to fail.
Guesses start the tests in many places at once, and clashes fail them before a conversation ends.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.algorithms.rng import below, new_rng
from statewalk.context.arena import RESTING, Arena
from statewalk.context.play import (
    CONFORMS,
    FROM_THE_START,
    OPEN,
    REPLY_BITS,
    REPLY_MASK,
    Frontier,
    exposure,
)
from statewalk.context.progress import VISITS, WAITING, WORK, Progress, fill, run, undo
from statewalk.context.unfolding import WEIGHT_OF_A_STEP, Clashes, Tree, Unfolding, unfolded
from statewalk.model.arrays import Ints, Longs, offsets_of

_EXHAUSTED, _PAUSED, _FOUND, _DEAD_END = -1, -2, -3, -4
_SLICE = 20_000_000
_ROOT = 0
_ALL = 2**30
_CHOICE, _TRIED, _FIRST, _VISITS_BEFORE, _TIERS_BEFORE, _SERIAL = range(6)
_WORK_TO_SET_UP = 60_000
_MOST_GUESSES = 24
_MOST_PLACES_GUESSED = 12
_GUESS_ABOVE = 2
"""Guesses are not looked at once a choice has this few values."""
_PRICE_OF_A_GUESS = 2.5
"""It fills no cell, so it leaves more to search."""
_STEPS_TO_HALVE = 7 * WEIGHT_OF_A_STEP
"""The more of the tests wait, the sooner a machine fails. This many halve what is left to do."""


class FaultDomain(NamedTuple):
    """The machines that might be the implementation."""

    values: Ints
    starts: Longs
    """Cell c may hold `values[starts[c]:starts[c + 1]]`."""
    tier: Ints
    """By state. Tiers are interchangeable, so a machine is only tried with them in order of use."""
    within: Arena
    """Machines that fail in this arena are left out."""


class _Choices(NamedTuple):
    """The cells, then the guesses. A guess holds a state, and a place counted within its node."""

    values: Ints
    starts: Longs
    tier: Ints
    node: Longs
    """By guess."""


class _Stack(NamedTuple):
    levels: Longs
    """One for each decision. Its serial number changes with each value that it takes."""
    depth: Longs
    refuted: Longs
    """By value of a choice: the level, and its serial number, under which a test refuted it."""
    looked: Longs
    """By cell, the serial number under which its values were last counted."""
    rng: Longs


class _Pass(NamedTuple):
    tests: Unfolding
    clashes: Clashes
    choices: _Choices
    progress: Progress
    stack: _Stack


class EscapeSearch:
    """A pass, in a seeded order, over the machines with up to `tiers` tiers of states."""

    def __init__(
        self, arena: Arena, domain: FaultDomain, words: Sequence[Ints], *, tiers: int, seed: int
    ) -> None:
        self._tests, self._clashes = unfolded(arena, Tree.of(words))
        self._choices = _choices(domain, self._tests, self._clashes)
        self._shape = len(domain.tier), arena.questions
        self._rng = new_rng(seed)
        self._arguments = (
            *(arena, Frontier.for_arena(arena, len(domain.tier))),
            *(domain.within, Frontier.for_arena(domain.within, len(domain.tier))),
            *FROM_THE_START,
            tiers,
        )
        self.work = _WORK_TO_SET_UP + 2 * len(self._clashes.table)
        self.start_over()

    def start_over(self) -> None:
        """Begin another pass, in a new order."""
        progress = Progress.start(self._tests, self._clashes, *self._shape)
        depth, options = len(self._choices.starts), len(self._choices.values)
        stack = _Stack(
            levels=np.zeros((depth, _SERIAL + 1), dtype=np.int64),
            depth=np.zeros(1, dtype=np.int64),
            refuted=np.full((options, 2), depth, dtype=np.int64),
            looked=np.full(len(progress.waiting), -1, dtype=np.int64),
            rng=self._rng,
        )
        self._pass = _Pass(self._tests, self._clashes, self._choices, progress, stack)
        self.work += options
        self.exhausted = False
        """Whether the pass has ended. If it gave no machine, there is none."""

    def escapes(self, work: int) -> Iterator[Ints]:
        """Faulty machines that pass, with their unused cells open, until the work reaches this."""
        *_, progress, stack = self._pass
        resume: Callable[..., int] = compiled(_resume)
        while not self.exhausted and self.work < work:
            progress.counters[WORK] = self.work
            outcome = resume(self._pass, *self._arguments, min(work, self.work + _SLICE))
            self.work, self.exhausted = progress.counters.item(WORK), outcome == _EXHAUSTED
            if outcome == _FOUND:
                yield progress.cells[0].copy()
                # Its neighbours would mostly fall to the same test, so skip some of them.
                stop = stack.depth[0] + 1
                stack.levels[stop - below(stack.rng, (stop + 1) // 2) : stop, _TRIED] = _ALL

    def decisions(self) -> Ints:
        """The machine that the search is at, after each cell that it filled."""
        *_, progress, stack = self._pass
        cells, order = progress.cells[0], stack.levels[1 : stack.depth[0], _CHOICE]
        order = order[order < len(cells)]
        machines = np.full((len(order), len(cells)), OPEN, dtype=np.int32)
        machines[:, order] = np.where(np.tri(len(order)), cells[order], OPEN)
        return machines


def _choices(domain: FaultDomain, tests: Unfolding, clashes: Clashes) -> _Choices:
    """Worth a guess are the nodes with much tested below them, and few places to rest at."""
    possible = (tests.asks == RESTING) & ~clashes.table[clashes.row + clashes.column]
    counts = np.bincount(tests.node[possible], minlength=len(tests.sure))
    few = (counts <= _MOST_PLACES_GUESSED) & (np.diff(tests.first) <= REPLY_MASK)
    nodes = np.flatnonzero(tests.sure & few)
    nodes = np.sort(nodes[np.argsort(-tests.weight[nodes], kind="stable")[:_MOST_GUESSES]])
    places = np.flatnonzero(possible & np.isin(tests.node, nodes))
    states = np.arange(len(domain.tier))
    guesses = (places - tests.first[tests.node[places]])[:, None] | states << REPLY_BITS
    return _Choices(
        np.concatenate([domain.values, guesses.ravel().astype(np.int32)]),
        offsets_of(np.concatenate([np.diff(domain.starts), counts[nodes] * len(states)])),
        domain.tier,
        nodes,
    )


@lean_kernel
def _resume(
    search: _Pass,
    arena: Arena,
    room: Frontier,
    within: Arena,
    within_room: Frontier,
    no_symbols: Ints,
    one_test: Longs,
    tiers: int,
    work: int,
) -> int:
    tests, clashes, choices, progress, stack = search
    levels, counters, cells = stack.levels, progress.counters, progress.cells
    while counters[WORK] < work:
        level, used = int(stack.depth[0]), 1
        if level == _ROOT:
            if counters[VISITS] or not run(tests, clashes, progress, 0, 0):
                return _EXHAUSTED
        else:
            used = _try_next_value(search, level, tiers)
        if used == 0:
            stack.depth[0] -= 1
            continue

        room.tally[1] = within_room.tally[1] = 0
        choice = _DEAD_END
        if exposure(within, cells, 0, no_symbols, one_test, 0, within_room) == CONFORMS:
            choice = _best_choice(search, level, used, tiers)
        if choice == OPEN:  # every test has passed
            if exposure(arena, cells, 0, no_symbols, one_test, 0, room) == CONFORMS:
                choice = _DEAD_END if room.tally[2] == OPEN else int(room.tally[2])
            elif within_room.tally[2] == OPEN:
                return _FOUND
            else:
                choice = int(within_room.tally[2])
        counters[WORK] += room.tally[1] + within_room.tally[1] + len(stack.looked)
        if choice != _DEAD_END:
            stack.depth[0] = level = level + 1
            options = int(choices.starts[choice + 1] - choices.starts[choice])
            levels[level, _CHOICE], levels[level, _TIERS_BEFORE] = choice, used
            levels[level, _TRIED], levels[level, _FIRST] = 0, below(stack.rng, options)
            levels[level, _VISITS_BEFORE] = counters[VISITS]
    return _PAUSED


@lean_kernel
def _try_next_value(search: _Pass, level: int, tiers: int) -> int:
    """Give the level's choice its next value that no test refutes; return the tiers used, or 0."""
    levels, choices = search.stack.levels, search.choices
    choice, used = int(levels[level, _CHOICE]), int(levels[level, _TIERS_BEFORE])
    first, count = choices.starts[choice], choices.starts[choice + 1] - choices.starts[choice]
    _take_back(search, choice, int(levels[level, _VISITS_BEFORE]))
    while levels[level, _TRIED] < count:
        option = first + (levels[level, _TRIED] + levels[level, _FIRST]) % count
        levels[level, _TRIED] += 1
        tier = int(choices.tier[choices.values[option] >> REPLY_BITS])
        if tier <= min(used, tiers - 1) and _takes(search, choice, option, level - 1):
            search.progress.counters[WORK] += 1
            levels[level, _SERIAL] = search.progress.counters[WORK]
            return max(used, tier + 1)
    return 0


@lean_kernel
def _best_choice(search: _Pass, level: int, used: int, tiers: int) -> int:
    """The choice to decide next: `_DEAD_END` if one has no value left, `OPEN` if no test waits."""
    _, _, choices, progress, stack = search
    cell_count, serial = len(stack.looked), stack.levels[level, _SERIAL]
    best, least, guess, fewest = OPEN, np.inf, 0, _ALL
    while fewest > 1:
        choice, most = OPEN, 0
        for cell in range(cell_count):
            fresh = progress.cells[0, cell] == OPEN and stack.looked[cell] != serial
            if fresh and progress.weight[cell] > most:
                choice, most = cell, progress.weight[cell]
        if choice != OPEN:
            stack.looked[choice] = serial
        elif best == OPEN or guess == len(choices.node) or fewest <= _GUESS_ABOVE:
            break
        else:
            choice, guess = cell_count + guess, guess + 1
            if progress.arrival[choices.node[guess - 1]] >= 0:
                continue
        count, left = _left_to_search(search, choice, level, used, tiers, least)
        if left < least:
            best, least, fewest = choice, left, count
    return best if fewest else _DEAD_END


@lean_kernel
def _left_to_search(
    search: _Pass, choice: int, level: int, used: int, tiers: int, enough: float
) -> tuple[int, float]:
    """A choice's values that no test refutes, and an estimate of the work that they lead to."""
    choices, counters = search.choices, search.progress.counters
    visits, count, left = int(counters[VISITS]), 0, 0.0
    price = 1.0 if choice < len(search.stack.looked) else _PRICE_OF_A_GUESS
    for option in range(choices.starts[choice], choices.starts[choice + 1]):
        tier = choices.tier[choices.values[option] >> REPLY_BITS]
        counters[WAITING] = 0
        if tier <= min(used, tiers - 1) and _takes(search, choice, option, level):
            _take_back(search, choice, visits)
            count += 1
            alike = tiers - used if tier == used else 1
            left += price * alike * 0.5 ** (counters[WAITING] / _STEPS_TO_HALVE)
            if left >= enough:
                break
    return count, left


@lean_kernel
def _takes(search: _Pass, choice: int, option: int, level: int) -> bool:
    """Give a choice a value and let the tests go on. If one fails, undo that and remember it."""
    tests, clashes, choices, progress, stack = search
    refuted_at = stack.refuted[option, 0]
    if refuted_at <= level and stack.refuted[option, 1] == stack.levels[refuted_at, _SERIAL]:
        return False
    value, visits = int(choices.values[option]), int(progress.counters[VISITS])
    if choice < len(stack.looked):
        passes = fill(tests, clashes, progress, choice, value)
    else:
        place = tests.first[choices.node[choice - len(stack.looked)]] + (value & REPLY_MASK)
        passes = run(tests, clashes, progress, place, value >> REPLY_BITS)
    if not passes:
        _take_back(search, choice, visits)
        stack.refuted[option, 0], stack.refuted[option, 1] = level, stack.levels[level, _SERIAL]
    return passes


@lean_kernel
def _take_back(search: _Pass, choice: int, visits: int) -> None:
    if choice < len(search.stack.looked):
        search.progress.cells[0, choice] = OPEN
    undo(search.tests, search.clashes, search.progress, visits)
