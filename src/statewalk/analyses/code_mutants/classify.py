"""Finding the hard-to-kill mutants with few executions (Ibias and Núñez, 2020).

Each rule fills in some `UNTRIED` cells of the matrix that it is given. It asks for trials in
rounds that depend only on earlier results, so any number of workers gives the same answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewalk.analyses.code_mutants.kills import (
    KILLED,
    SURVIVED,
    UNKNOWN,
    UNTRIED,
    Execute,
    KillMatrix,
    Trial,
)
from statewalk.model.arrays import Flags

_SMALLEST_ROUND, _ROUNDS = 16, 500


class Classes(NamedTuple):
    """A flag per mutant. Those in none of the three are easy."""

    hard: Flags
    never_killed: Flags
    undecided: Flags


def fill(matrix: KillMatrix, execute: Execute) -> None:
    """Run every test on every mutant."""
    _run(
        matrix,
        execute,
        [Trial(m, np.flatnonzero(r == UNTRIED)) for m, r in enumerate(matrix.cells)],
    )


def by_cap(matrix: KillMatrix, execute: Execute, cap: int) -> Classes:
    """Exactly the mutants that 1 to `cap` tests kill. The likeliest killers run first."""
    cells, start = matrix.cells, 0
    killed, tried = np.zeros(len(matrix.tests)), np.zeros(len(matrix.tests))
    open_cells = cells == UNTRIED
    caps = [None if unknown else cap for unknown in matrix.count(UNKNOWN)]
    while start < len(cells):
        stop = start + min(start + 1, max(_SMALLEST_ROUND, len(cells) // _ROUNDS))
        order = np.argsort(-(killed + 0.1) / (tried + 0.2), kind="stable")
        mutants = range(start, min(stop, len(cells)))
        _run(matrix, execute, [Trial(m, order[open_cells[m][order]], caps[m]) for m in mutants])
        # A mutant that nothing kills says nothing about which tests are strong.
        telling = (cells[start:stop] == KILLED).any(axis=1)
        ran = np.where(open_cells[start:stop], cells[start:stop], UNTRIED)[telling]
        killed += (ran == KILLED).sum(axis=0)
        tried += (ran != UNTRIED).sum(axis=0)
        start = stop

    fewest, unseen = matrix.count(KILLED), matrix.count(UNKNOWN) + matrix.count(UNTRIED)
    most = fewest + unseen
    if matrix.detected is not None:
        fewest = np.maximum(fewest, matrix.detected)
    never = np.maximum(fewest, most) == 0
    hard = (fewest > 0) & (np.maximum(fewest, most) <= cap) & matrix.lists_all_tests
    easy = (fewest > cap) & matrix.lists_all_tests
    return Classes(hard, never, ~(hard | never | easy))


def by_swarm(
    matrix: KillMatrix,
    execute: Execute,
    tests_per_agent: int,
    share: float,
    rng: np.random.Generator,
) -> Classes:
    """The mutants whose kills stay in the lowest `share` of the range seen: a heuristic.

    Each round has one agent for each mutant still in that part of the range.
    """
    undecided = matrix.count(UNKNOWN) > 0
    waiting = [rng.permutation(np.flatnonzero(row == UNTRIED)) for row in matrix.cells]
    left, kills = matrix.count(UNTRIED), np.zeros(len(waiting), dtype=np.int64)
    final, promising = np.zeros_like(undecided), ~undecided
    while promising.any():
        trials = [
            Trial(m, waiting[m][:tests_per_agent]) for m in np.flatnonzero(promising).tolist()
        ]
        _run(matrix, execute, trials)
        for mutant, tests, _ in trials:
            waiting[mutant] = waiting[mutant][len(tests) :]
            left[mutant] -= len(tests)
            kills[mutant] += np.count_nonzero(matrix.cells[mutant][tests])
        # Never-killed mutants are listed apart, so they do not set the minimum.
        least = kills[kills > 0].min(initial=kills.max())
        bound = least + (kills.max() - least) * share + 1e-9
        final |= ~undecided & (kills + left <= bound) & ((kills > 0) | (left == 0))
        promising = (kills <= bound) & ~final & ~undecided
    never = (matrix.cells == SURVIVED).all(axis=1)
    if matrix.detected is not None:  # a report need not name the tests that killed a mutant
        undecided |= matrix.detected & (never | (not matrix.lists_all_tests))
    return Classes(final & ~never & ~undecided, never & ~undecided, undecided)


def _run(matrix: KillMatrix, execute: Execute, trials: Sequence[Trial]) -> None:
    trials = [trial for trial in trials if len(trial.tests)]
    for (mutant, tests, _), outcomes in zip(trials, execute(trials), strict=True):
        matrix.cells[mutant][tests[: len(outcomes)]] = outcomes
