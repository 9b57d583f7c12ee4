"""The search for a faulty machine that passes the tests, without listing the machines.

It starts from a machine with every cell open and runs all tests at once. Each stops at the first
open cell that it needs. The choice that leaves the least to search is given each value in turn,
and a test that must fail rules out every machine with the decisions so far.

Filling cells alone is slow where many messages pass between two external outputs, since few tests
get far enough to fail. Guesses start the tests at many nodes at once, and incompatible positions
fail them before the output is due.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import compiled, lean_kernel
from statewalk.algorithms.rng import below, new_rng
from statewalk.analyses.context.partial_run import (
    VISITS,
    WAITING,
    WORK,
    PartialRun,
    fill,
    run,
    undo,
)
from statewalk.analyses.context.product_automaton import STABLE, ProductAutomaton
from statewalk.analyses.context.simulation import (
    CONFORMS,
    FIRST_OPEN,
    FROM_THE_START,
    OPEN,
    REPLY_BITS,
    REPLY_MASK,
    STEPS,
    PairQueue,
    shortest_failure,
)
from statewalk.analyses.context.tree_product import (
    WEIGHT_OF_A_STEP,
    Incompatibility,
    TreeOfTests,
    TreeProduct,
    product_with_tests,
)
from statewalk.model.arrays import Ints, Longs, offsets_of

_EXHAUSTED, _PAUSED, _FOUND, _DEAD_END = -1, -2, -3, -4
_SLICE = 20_000_000
"""The work of one call of the kernel. Between calls, Python can take an interrupt."""
_ROOT = 0
_ALL = 2**30
_CHOICE, _TRIED, _FIRST, _VISITS_BEFORE, _TIERS_BEFORE, _SERIAL = range(6)
_REFUTED_AT, _REFUTED_UNDER = range(2)
_WORK_TO_SET_UP = 60_000
"""What the Python around a search costs, in steps of a kernel."""
_WORK_OF_A_PAIR = 2
_MOST_GUESSES = 24
"""Each guess is tried out before every decision, so only the weightiest nodes get one."""
_MOST_POSITIONS_GUESSED = 12
"""A guess among more would branch wider than filling a cell does."""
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
    within: ProductAutomaton
    """Machines that fail against this one are left out."""


class _Decisions(NamedTuple):
    """The cells, then the guesses. A guess holds a state, and a position within its node."""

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
    tests: TreeProduct
    incompatible: Incompatibility
    choices: _Decisions
    partial: PartialRun
    stack: _Stack


class SurvivorSearch:
    """A pass, in a seeded order, over the machines with up to `tiers` tiers of states."""

    def __init__(
        self,
        automaton: ProductAutomaton,
        domain: FaultDomain,
        words: Sequence[Ints],
        *,
        tiers: int,
        seed: int,
    ) -> None:
        self._tests, self._incompatible = product_with_tests(automaton, TreeOfTests.of(words))
        self._choices = _choices(domain, self._tests, self._incompatible)
        self._shape = len(domain.tier), automaton.questions
        self._rng = new_rng(seed)
        self._arguments = (
            *(automaton, PairQueue.of(automaton, len(domain.tier))),
            *(domain.within, PairQueue.of(domain.within, len(domain.tier))),
            *FROM_THE_START,
            tiers,
        )
        self.work = _WORK_TO_SET_UP + _WORK_OF_A_PAIR * len(self._incompatible.table)
        self.start_over()

    def start_over(self) -> None:
        """Begin another pass, in a new order."""
        partial = PartialRun.start(self._tests, self._incompatible, *self._shape)
        depth, options = len(self._choices.starts), len(self._choices.values)
        stack = _Stack(
            levels=np.zeros((depth, _SERIAL + 1), dtype=np.int64),
            depth=np.zeros(1, dtype=np.int64),
            refuted=np.full((options, _REFUTED_UNDER + 1), depth, dtype=np.int64),
            looked=np.full(len(partial.waiting), -1, dtype=np.int64),
            rng=self._rng,
        )
        self._pass = _Pass(self._tests, self._incompatible, self._choices, partial, stack)
        self.work += options
        self.exhausted = False
        """Whether the pass has ended. If it gave no machine, there is none."""

    def survivors(self, work: int) -> Iterator[Ints]:
        """Faulty machines that pass, with their unused cells open, until the work reaches this."""
        *_, partial, stack = self._pass
        resume: Callable[..., int] = compiled(_resume)
        while not self.exhausted and self.work < work:
            partial.counters[WORK] = self.work
            outcome = resume(self._pass, *self._arguments, min(work, self.work + _SLICE))
            self.work, self.exhausted = partial.counters.item(WORK), outcome == _EXHAUSTED
            if outcome == _FOUND:
                yield partial.cells[0].copy()
                # Its neighbours would mostly fall to the same test, so skip some of them.
                stop = stack.depth[0] + 1
                stack.levels[stop - below(stack.rng, (stop + 1) // 2) : stop, _TRIED] = _ALL

    def decisions(self) -> Ints:
        """The machine that the search is at, after each cell that it filled."""
        *_, partial, stack = self._pass
        cells, order = partial.cells[0], stack.levels[1 : stack.depth[0], _CHOICE]
        order = order[order < len(cells)]
        machines = np.full((len(order), len(cells)), OPEN, dtype=np.int32)
        machines[:, order] = np.where(np.tri(len(order)), cells[order], OPEN)
        return machines


def _choices(domain: FaultDomain, tests: TreeProduct, incompatible: Incompatibility) -> _Decisions:
    """Worth a guess are the nodes with much tested below them, and few stable positions."""
    possible = (tests.asks == STABLE) & ~incompatible.table[incompatible.row + incompatible.column]
    counts = np.bincount(tests.node[possible], minlength=len(tests.sure))
    few = (counts <= _MOST_POSITIONS_GUESSED) & (np.diff(tests.first) <= REPLY_MASK)
    nodes = np.flatnonzero(tests.sure & few)
    nodes = np.sort(nodes[np.argsort(-tests.weight[nodes], kind="stable")[:_MOST_GUESSES]])
    positions = np.flatnonzero(possible & np.isin(tests.node, nodes))
    states = np.arange(len(domain.tier))
    guesses = (positions - tests.first[tests.node[positions]])[:, None] | states << REPLY_BITS
    return _Decisions(
        np.concatenate([domain.values, guesses.ravel().astype(np.int32)]),
        offsets_of(np.concatenate([np.diff(domain.starts), counts[nodes] * len(states)])),
        domain.tier,
        nodes,
    )


@lean_kernel
def _resume(
    search: _Pass,
    automaton: ProductAutomaton,
    queue: PairQueue,
    within: ProductAutomaton,
    within_queue: PairQueue,
    no_symbols: Ints,
    one_test: Longs,
    tiers: int,
    work: int,
) -> int:
    tests, incompatible, choices, partial, stack = search
    levels, counters, cells = stack.levels, partial.counters, partial.cells
    while counters[WORK] < work:
        level, used = int(stack.depth[0]), 1
        if level == _ROOT:
            if counters[VISITS] or not run(tests, incompatible, partial, 0, 0):
                return _EXHAUSTED
        else:
            used = _try_next_value(search, level, tiers)
        if used == 0:
            stack.depth[0] -= 1
            continue

        queue.counters[STEPS] = within_queue.counters[STEPS] = 0
        choice = _DEAD_END
        if shortest_failure(within, cells, 0, no_symbols, one_test, 0, within_queue) == CONFORMS:
            choice = _best_choice(search, level, used, tiers)
        if choice == OPEN:  # every test has passed
            if shortest_failure(automaton, cells, 0, no_symbols, one_test, 0, queue) == CONFORMS:
                choice = (
                    _DEAD_END
                    if queue.counters[FIRST_OPEN] == OPEN
                    else int(queue.counters[FIRST_OPEN])
                )
            elif within_queue.counters[FIRST_OPEN] == OPEN:
                return _FOUND
            else:
                choice = int(within_queue.counters[FIRST_OPEN])
        counters[WORK] += queue.counters[STEPS] + within_queue.counters[STEPS] + len(stack.looked)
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
            search.partial.counters[WORK] += 1
            levels[level, _SERIAL] = search.partial.counters[WORK]
            return max(used, tier + 1)
    return 0


@lean_kernel
def _best_choice(search: _Pass, level: int, used: int, tiers: int) -> int:
    """The choice to decide next: `_DEAD_END` if one has no value left, `OPEN` if no test waits."""
    _, _, choices, partial, stack = search
    cell_count, serial = len(stack.looked), stack.levels[level, _SERIAL]
    best, least, guess, fewest = OPEN, np.inf, 0, _ALL
    while fewest > 1:
        choice, most = OPEN, 0
        for cell in range(cell_count):
            fresh = partial.cells[0, cell] == OPEN and stack.looked[cell] != serial
            if fresh and partial.weight[cell] > most:
                choice, most = cell, partial.weight[cell]
        if choice != OPEN:
            stack.looked[choice] = serial
        elif best == OPEN or guess == len(choices.node) or fewest <= _GUESS_ABOVE:
            break
        else:
            choice, guess = cell_count + guess, guess + 1
            if partial.arrival[choices.node[guess - 1]] >= 0:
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
    choices, counters = search.choices, search.partial.counters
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
    tests, incompatible, choices, partial, stack = search
    at = stack.refuted[option, _REFUTED_AT]
    if at <= level and stack.refuted[option, _REFUTED_UNDER] == stack.levels[at, _SERIAL]:
        return False
    value, visits = int(choices.values[option]), int(partial.counters[VISITS])
    if choice < len(stack.looked):
        passes = fill(tests, incompatible, partial, choice, value)
    else:
        position = tests.first[choices.node[choice - len(stack.looked)]] + (value & REPLY_MASK)
        passes = run(tests, incompatible, partial, position, value >> REPLY_BITS)
    if not passes:
        _take_back(search, choice, visits)
        stack.refuted[option, _REFUTED_AT] = level
        stack.refuted[option, _REFUTED_UNDER] = stack.levels[level, _SERIAL]
    return passes


@lean_kernel
def _take_back(search: _Pass, choice: int, visits: int) -> None:
    if choice < len(search.stack.looked):
        search.partial.cells[0, choice] = OPEN
    undo(search.tests, search.incompatible, search.partial, visits)
