"""Grow a suite until no faulty machine escapes it, then shorten it and prove it again."""

import logging
import random
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from statewalk.context.arena import Arena
from statewalk.context.hitting import HittingSuite
from statewalk.context.play import OPEN
from statewalk.context.search import Domain, Search
from statewalk.context.single_faults import SingleFaults
from statewalk.model.arrays import Ints
from statewalk.model.effort import Effort, by_effort

_ESCAPES_AT_ONCE = 60

_log = logging.getLogger("statewalk")


@dataclass(frozen=True)
class Problem:
    arena: Arena
    domain: Domain
    state_bound: int
    """On the component."""
    tiers_per_state: int = 1
    single_faults: SingleFaults | None = None


class Outcome(NamedTuple):
    words: list[Ints]
    proven_states: int
    """The tests catch every faulty machine of the domain for a component of this size."""


def proven_tests(problem: Problem, *, effort: Effort, reset_cost: int, seed: int) -> Outcome:
    prover = _Prover(problem, reset_cost, seed)
    scale = by_effort(effort, low=1, normal=10, high=100)
    prover.catch_single_faults()
    for states in range(1, problem.state_bound + 1):
        if not prover.complete_for(states, until=200_000_000 * scale):
            return Outcome(prover.suite.words, states - 1)
    return Outcome(prover.shortest(scale), problem.state_bound)


class _Prover:
    def __init__(self, problem: Problem, reset_cost: int, seed: int) -> None:
        self._problem = problem
        self._rng = random.Random(seed)
        self.suite = HittingSuite(
            problem.arena, len(problem.domain.tier), reset_cost=reset_cost, rng=self._rng
        )
        self._searched = 0

    @property
    def work(self) -> int:
        return self._searched + self.suite.work

    def catch_single_faults(self) -> None:
        if faults := self._problem.single_faults:
            for transition in range(faults.component.transition_count):
                self.suite.catch(faults.of(transition)[1])

    def complete_for(self, states: int, *, until: int) -> bool:
        """Add tests until none escapes. False if the work reaches `until` first."""
        problem = self._problem
        while self.work < until:
            search = Search(
                problem.arena,
                problem.domain,
                self.suite.words,
                tiers=states * problem.tiers_per_state,
                seed=self._rng.getrandbits(32),
            )
            escapes = list(islice(search.escapes(until - self.work), _ESCAPES_AT_ONCE))
            self._searched += search.work
            if not escapes:
                return search.exhausted
            self.suite.catch(self._filled(np.array(escapes)))
        return False

    def shortest(self, scale: int) -> list[Ints]:
        """Shortening lets unknown machines through, and catching those makes them known."""
        suite, best = self.suite, self.suite.words
        until = self.work + 100_000_000 * scale
        stalled = 0
        while self.work < until and stalled < 2 + scale:
            suite.shorten(moves=400)
            stalled += 1
            if suite.cost(suite.words) >= suite.cost(best):
                continue
            if self.complete_for(self._problem.state_bound, until=until):
                if suite.cost(suite.words) < suite.cost(best):
                    best, stalled = suite.words, 0
        return best

    def _filled(self, machines: Ints) -> Ints:
        """Any value will do in an open cell, since neither the tests nor the fault reach it."""
        values, starts, *_ = self._problem.domain
        draws = np.random.default_rng(self._rng.getrandbits(32)).random(machines.shape)
        picks = starts[:-1] + (draws * np.diff(starts)).astype(np.int64)
        return np.where(machines == OPEN, values[picks], machines)
