"""Grow a suite until no faulty machine escapes it, then shorten it and prove it again."""

import random
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from statewalk.context.arena import Arena
from statewalk.context.hitting import HittingSuite
from statewalk.context.play import OPEN
from statewalk.context.search import EscapeSearch, FaultDomain
from statewalk.context.single_faults import SingleFaults
from statewalk.model.arrays import Ints
from statewalk.model.effort import Effort, by_effort

# At low effort, in steps of a test.
_PATIENCE = 3_000_000
_WORK_TO_PROVE = 150_000_000
_WORK_TO_SHORTEN = 30_000_000

_ESCAPES_AT_ONCE = 60
_FIRST_PROBES = 24
_MOVES = 400


@dataclass(frozen=True)
class ProofTask:
    arena: Arena
    domain: FaultDomain
    state_bound: int
    """On the component."""
    tiers_per_state: int = 1
    single_faults: SingleFaults | None = None


class ProvenTests(NamedTuple):
    words: list[Ints]
    proven_states: int
    """The tests catch every faulty machine of the domain for a component of this size."""


def proven_tests(task: ProofTask, *, effort: Effort, reset_cost: int, seed: int) -> ProvenTests:
    scale = by_effort(effort, low=1, normal=10, high=100)
    prover = _Prover(task, patience=_PATIENCE * scale, reset_cost=reset_cost, seed=seed)
    prover.catch_single_faults()
    until = prover.work + _WORK_TO_PROVE * scale
    for states in range(1, task.state_bound + 1):
        if not prover.complete_for(states, until=until):
            return ProvenTests(prover.suite.words, states - 1)
    words = prover.shortest(until=prover.work + _WORK_TO_SHORTEN * scale, tries=2 + scale // 2)
    return ProvenTests(words, task.state_bound)


class _Prover:
    def __init__(self, task: ProofTask, *, patience: int, reset_cost: int, seed: int) -> None:
        self._task = task
        self._patience = patience
        """The work that one pass of the search gets before it is helped with more tests."""
        self._rng = random.Random(seed)
        self.suite = HittingSuite(
            task.arena, len(task.domain.tier), reset_cost=reset_cost, rng=self._rng
        )
        self._searched = 0

    @property
    def work(self) -> int:
        return self._searched + self.suite.work

    def catch_single_faults(self) -> None:
        if faults := self._task.single_faults:
            for transition in range(faults.component.transition_count):
                self.suite.catch(faults.of(transition)[1])

    def complete_for(self, states: int, *, until: int) -> bool:
        """Add tests until none escapes. False if the work reaches `until` first."""
        patience, probes = self._patience, _FIRST_PROBES
        while self.work < until:
            search = self._search(states)
            while True:
                escapes, lingering = self._follow(search, min(patience, until - self.work), probes)
                # Among conforming machines no test can help, so starting over would only lose work.
                helpless = 4 * sum(map(len, lingering)) < probes
                if search.exhausted or escapes or not helpless or self.work >= until:
                    break
            if search.exhausted and not escapes:
                return True
            if escapes:
                self.suite.catch(self._filled(np.array(escapes)))
            if not helpless and not search.exhausted:
                self.suite.catch(np.concatenate(lingering))
                self._ease_search(states, probes, until)
                patience, probes = patience * 5 // 4, 2 * probes
        return False

    def shortest(self, *, until: int, tries: int) -> list[Ints]:
        """Shortening lets unknown machines through, and catching those makes them known."""
        suite, best, failures = self.suite, self.suite.words, 0
        while self.work < until and failures < tries:
            suite.shorten(moves=min(_MOVES, 20 * sum(map(len, best))))
            failures += 1
            if (
                suite.cost(suite.words) < suite.cost(best)
                and self.complete_for(self._task.state_bound, until=until)
                and suite.cost(suite.words) < suite.cost(best)
            ):
                best, failures = suite.words, 0
        return best

    def _follow(self, search: EscapeSearch, work: int, stops: int) -> tuple[list[Ints], list[Ints]]:
        """The machines that escape, and at each stop the earliest faulty one under search."""
        escapes: list[Ints] = []
        lingering, before = [], search.work
        for stop in range(1, stops + 1):
            found = search.escapes(before + work * stop // stops)
            escapes += islice(found, _ESCAPES_AT_ONCE - len(escapes))
            if search.exhausted or len(escapes) == _ESCAPES_AT_ONCE:
                break
            lingering.append(self.suite.first_faulty(search.decisions()))
        self._searched += search.work - before
        return escapes, lingering

    def _ease_search(self, states: int, probes: int, until: int) -> None:
        """Add tests that fail, while they are still open, the machines where searches linger.

        Such tests may catch nothing new, but each cuts off whole branches of the proof.
        """
        for _ in range(probes):
            if self.work < until:
                work = 2_000 * len(self._task.domain.starts)
                for machine in self._follow(self._search(states), work, 1)[1]:
                    self.suite.catch(machine)

    def _search(self, states: int) -> EscapeSearch:
        task, words = self._task, self.suite.words
        self._searched += len(task.domain.values) + 30 * sum(map(len, words))
        tiers, seed = states * task.tiers_per_state, self._rng.getrandbits(32)
        return EscapeSearch(task.arena, task.domain, words, tiers=tiers, seed=seed)

    def _filled(self, machines: Ints) -> Ints:
        """Any value will do in an open cell, since neither the tests nor the fault reach it."""
        values, starts, *_ = self._task.domain
        draws = np.random.default_rng(self._rng.getrandbits(32)).random(machines.shape)
        picks = starts[:-1] + (draws * np.diff(starts)).astype(np.int64)
        return np.where(machines == OPEN, values[picks], machines)
