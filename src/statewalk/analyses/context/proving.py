"""Grow a suite until no faulty machine survives it, then shorten it and prove it again."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from statewalk.analyses.context.hitting import HittingSuite
from statewalk.analyses.context.product_automaton import ProductAutomaton
from statewalk.analyses.context.search import FaultDomain, SurvivorSearch
from statewalk.analyses.context.simulation import OPEN
from statewalk.analyses.context.single_faults import SingleFaults
from statewalk.model.arrays import Ints
from statewalk.model.effort import Effort, by_effort

# At low effort, in steps of a test.
_PATIENCE = 1_000_000
_WORK_TO_PROVE = 400_000_000
_WORK_TO_SHORTEN = 40_000_000

_SURVIVORS_AT_ONCE = 60
"""Each new set of tests costs a fresh search, but one test often catches many survivors."""
_PROBES = 24
"""Short restarts of a stalled search, which sample the machines where it lingers."""
_WORK_OF_A_PROBE = 6_000
"""For each cell."""
_STALLS_BEFORE_SEPARATING = 2
"""Separating words end a stall more surely than pruning tests, but make the suite longer."""
_STALLS_BEFORE_DEEPER = 5
"""Then they come from the suite for one extra state, which is several times longer again."""
_MOVES = 400
"""Of annealing between two proofs. More would fit the tests only to the machines known."""
_MOVES_PER_STEP = 20
"""A short suite has few changes to try."""


@dataclass(frozen=True)
class ProofTask:
    automaton: ProductAutomaton
    domain: FaultDomain
    state_bound: int
    """On the component."""
    separating_words: Callable[[int], list[Ints]]
    """A complete suite of the expected machine for so many extra states. It shortens the proof."""
    tiers_per_state: int = 1
    single_faults: SingleFaults | None = None


class ProvenTests(NamedTuple):
    words: list[Ints]
    proven_states: int
    """The tests catch every faulty machine of the domain for a component of this size."""


def proven_tests(task: ProofTask, *, effort: Effort, reset_cost: int, seed: int) -> ProvenTests:
    scale = by_effort(effort, low=1, normal=10, high=100)
    refinement = _Refinement(task, patience=_PATIENCE * scale, reset_cost=reset_cost, seed=seed)
    refinement.catch_single_faults()
    until = refinement.work + _WORK_TO_PROVE * scale
    for states in range(1, task.state_bound + 1):
        if not refinement.complete_for(states, until=until):
            return ProvenTests(refinement.exercising_all(refinement.suite.words), states - 1)
    words = refinement.shortest(until=refinement.work + _WORK_TO_SHORTEN * scale, tries=2 * scale)
    return ProvenTests(refinement.exercising_all(words), task.state_bound)


class _Refinement:
    def __init__(self, task: ProofTask, *, patience: int, reset_cost: int, seed: int) -> None:
        self._task = task
        self._patience = patience
        """The work that one pass of the search gets before it is helped with more tests."""
        self._rng = random.Random(seed)
        self.suite = HittingSuite(
            task.automaton, len(task.domain.tier), reset_cost=reset_cost, rng=self._rng
        )
        self._searched = 0

    @property
    def work(self) -> int:
        return self._searched + self.suite.work

    def catch_single_faults(self) -> None:
        if faults := self._task.single_faults:
            for transition in range(faults.component.transition_count):
                self.suite.catch(faults.of(transition)[1])

    def exercising_all(self, words: list[Ints]) -> list[Ints]:
        """Extend the tests to take every transition that can be taken.

        The proof skips one on which no named output is wrong, but the real one may still crash.
        """
        self.suite.adopt(words)
        if faults := self._task.single_faults:
            self.suite.catch(faults.with_unnamed_output())
        return self.suite.words

    def complete_for(self, states: int, *, until: int, under: float = math.inf) -> bool:
        """Add tests until none survives. False if the work or their cost reaches a limit first."""
        suite, stalls = self.suite, 0
        while self.work < until and suite.cost(suite.words) < under:
            search = self._search(states)
            survivors = self._follow(search, min(self._patience << stalls, until - self.work))
            if search.exhausted and not survivors:
                return True
            if survivors:
                suite.catch(self._filled(np.array(survivors)))
            if not search.exhausted and len(survivors) < _SURVIVORS_AT_ONCE:
                self._add_pruning_tests(search)
                if stalls >= _STALLS_BEFORE_SEPARATING:
                    self._add_separating_words(extra_states=int(stalls >= _STALLS_BEFORE_DEEPER))
                stalls += 1
        return False

    def shortest(self, *, until: int, tries: int) -> list[Ints]:
        """Shortening lets unknown machines through, and catching those makes them known."""
        suite, best, failures = self.suite, self.suite.words, 0
        while self.work < until and failures < tries:
            suite.shorten(moves=min(_MOVES, _MOVES_PER_STEP * sum(map(len, best))))
            failures += 1
            if self.complete_for(self._task.state_bound, until=until, under=suite.cost(best)):
                best, failures = suite.words, 0
        return best

    def _follow(self, search: SurvivorSearch, work: int) -> list[Ints]:
        before = search.work
        survivors = list(islice(search.survivors(before + work), _SURVIVORS_AT_ONCE))
        self._searched += search.work - before
        return survivors

    def _add_pruning_tests(self, search: SurvivorSearch) -> None:
        """Add tests that fail, while they are still open, the machines where passes linger.

        Such tests may catch nothing new, but each cuts off whole branches of the proof.
        """
        lingering = []
        for _ in range(_PROBES):
            lingering.append(self.suite.first_faulty(search.decisions()))
            search.start_over()
            self._follow(search, _WORK_OF_A_PROBE * len(self._task.domain.starts))
        self.suite.catch(np.concatenate(lingering))

    def _add_separating_words(self, *, extra_states: int) -> None:
        """Make the suite half as long again with some that it lacks."""
        suite = self.suite
        have = {word[:length].tobytes() for word in suite.words for length in range(len(word) + 1)}
        separating = self._task.separating_words(extra_states)
        spare = [word for word in separating if word.tobytes() not in have]
        self._rng.shuffle(spare)
        costs = np.cumsum([len(word) for word in spare])
        suite.add(spare[: 1 + np.searchsorted(costs, sum(map(len, suite.words)) // 2)])

    def _search(self, states: int) -> SurvivorSearch:
        task, words = self._task, self.suite.words
        tiers, seed = states * task.tiers_per_state, self._rng.getrandbits(32)
        search = SurvivorSearch(task.automaton, task.domain, words, tiers=tiers, seed=seed)
        self._searched += search.work
        return search

    def _filled(self, machines: Ints) -> Ints:
        """Any value will do in an open cell, since neither the tests nor the fault reach it."""
        values, starts, *_ = self._task.domain
        draws = np.random.default_rng(self._rng.getrandbits(32)).random(machines.shape)
        picks = starts[:-1] + (draws * np.diff(starts)).astype(np.int64)
        return np.where(machines == OPEN, values[picks], machines)
