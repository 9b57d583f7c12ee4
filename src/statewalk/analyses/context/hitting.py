"""Short tests that every known faulty machine fails: a set cover, improved by annealing."""

import math
import random
from bisect import bisect_left

import numpy as np

from statewalk.algorithms.jit import compiled
from statewalk.analyses.context.product_automaton import ProductAutomaton
from statewalk.analyses.context.simulation import (
    CONFORMS,
    STEPS,
    SURVIVES,
    PairQueue,
    failing_steps,
    shortest_failure,
)
from statewalk.model.arrays import Ints, Longs, offsets_of

_NO_WORD = np.zeros(0, dtype=np.int32)
_START_TEMPERATURE = 1.0
"""In steps: how much longer a change may typically make the suite at first."""
_WORK_OF_A_CALL = 1_500
"""What a step of Python costs, in steps of a kernel."""
_CALLS_IN_A_SEARCH = 3
_ENTRIES_IN_A_STEP = 4
"""Of an array that numpy goes through."""

# The moves of the annealing. Most are small edits to one test, which are cheap to repair. Only
# splicing two tests or cutting one short can do away with a whole test.
_TESTS_CHANGED = 1, 1, 2
_CHANCE_TO_KEEP_A_DONOR = 0.5
"""That the test which gives up its end in a splice keeps its beginning."""
_CHANCE_TO_CUT = 0.3
_MOST_INSERTED, _MOST_DELETED = 2, 3


class HittingSuite:
    def __init__(
        self, automaton: ProductAutomaton, states: int, *, reset_cost: int, rng: random.Random
    ) -> None:
        self._automaton = automaton
        self._queue = PairQueue.of(automaton, states)
        self._reset_cost = reset_cost
        self._rng = rng
        self._known = np.zeros((0, states * automaton.questions), dtype=np.int32)
        self.words: list[Ints] = []
        self._fails_at = np.zeros((0, 0), dtype=np.int32)
        """By test and known machine, the step that fails."""
        self._failures: Longs = np.zeros(0, dtype=np.int64)
        self.work = 0

    def cost(self, words: list[Ints]) -> int:
        return sum(len(word) + self._reset_cost for word in words if len(word))

    def catch(self, machines: Ints) -> None:
        """Extend the tests until each of these machines fails, if it can without an open cell."""
        passing = np.arange(len(machines))
        for word in self.words:
            if len(passing):
                passing = self._passing(machines, passing, word)
        faulty = [row for row in passing.tolist() if self._exposing(machines, row, [_NO_WORD])]
        if faulty:
            fresh = np.arange(len(faulty)) + len(self._known)
            self._known = np.concatenate([self._known, machines[faulty]])
            unfailed = np.full((len(self.words), len(faulty)), SURVIVES, dtype=np.int32)
            self._fails_at = np.concatenate([self._fails_at, unfailed], axis=1)
            words = list(self.words)
            self._repair(words, fresh, math.inf)
            self.adopt(words)

    def add(self, words: list[Ints]) -> None:
        self.adopt([*self.words, *words])

    def first_faulty(self, machines: Ints) -> Ints:
        """Of machines that each extend the one before, the first that can fail a test, if any."""
        first = bisect_left(
            range(len(machines)),
            True,
            key=lambda row: bool(self._exposing(machines, row, [_NO_WORD])),
        )
        return machines[first : first + 1]

    def shorten(self, moves: int) -> None:
        """Change a test, repair what that lets through, and keep the result unless much longer."""
        self._trim()
        best = self.words
        for move in range(moves if self.words else 0):
            temperature = _START_TEMPERATURE * (1 - move / moves)
            allowed = self.cost(self.words) - temperature * math.log(1 - self._rng.random())
            words = list(self.words)
            changed = self._rng.sample(
                range(len(words)), min(len(words), self._rng.choice(_TESTS_CHANGED))
            )
            uncaught = self._failing_only(changed)
            self._mutate(words, changed)
            for test in changed:
                uncaught = self._passing(self._known, uncaught, words[test])
            if self._repair(words, uncaught, allowed):
                self.adopt(words)
                self._trim()
                best = min(self.words, best, key=self.cost)
        self.adopt(best)

    def _mutate(self, words: list[Ints], changed: list[int]) -> None:
        rng, word = self._rng, words[changed[0]]
        cut = rng.randrange(len(word))
        if len(changed) == 2:
            other = words[changed[1]]
            other_cut = rng.randrange(len(other))
            words[changed[1]] = (
                other[:other_cut] if rng.random() < _CHANCE_TO_KEEP_A_DONOR else _NO_WORD
            )
            words[changed[0]] = np.concatenate([word[: rng.choice((cut, None))], other[other_cut:]])
        elif rng.random() < _CHANCE_TO_CUT:
            words[changed[0]] = word[: rng.choice((0, cut))]
        else:
            inserted = rng.choices(
                range(self._automaton.inputs), k=rng.randrange(_MOST_INSERTED + 1)
            )
            rest = word[cut + rng.randrange(_MOST_DELETED + 1) :]
            parts = word[:cut], np.array(inserted, dtype=np.int32), rest
            words[changed[0]] = np.concatenate(parts)

    def _repair(self, words: list[Ints], uncaught: Longs, allowed: float) -> bool:
        """Give each passing machine its cheapest test. False if that costs more than allowed."""
        while len(uncaught) and self.cost(words) + 1 <= allowed:
            row = uncaught.item(self._rng.randrange(len(uncaught)))
            if not words or len(words[-1]):
                words.append(_NO_WORD)
            found = self._exposing(self._known, row, words)
            assert found, "only faulty machines are known"
            test, more = found
            if self._reset_cost and not len(words[test]):
                used = [index for index, word in enumerate(words) if len(word)]
                other = self._exposing(self._known, row, [words[index] for index in used])
                if other and len(other[1]) <= len(more) + self._reset_cost:
                    test, more = used[other[0]], other[1]
            words[test] = np.concatenate([words[test], np.array(more, dtype=np.int32)])
            uncaught = self._passing(self._known, uncaught, words[test])
        return not len(uncaught) and self.cost(words) <= allowed

    def _exposing(
        self, machines: Ints, row: int, words: list[Ints]
    ) -> tuple[int, list[int]] | None:
        """The test that is quickest to extend until it fails, and the inputs for that."""
        symbols = np.concatenate([_NO_WORD, *words])
        offsets = offsets_of(np.array(list(map(len, words)), dtype=np.int64))
        turn = self._rng.randrange(self._automaton.inputs)
        self._queue.counters[STEPS] = 0
        entry = compiled(shortest_failure)(
            self._automaton, machines, row, symbols, offsets, turn, self._queue
        )
        self.work += (
            _CALLS_IN_A_SEARCH * _WORK_OF_A_CALL + len(symbols) + self._queue.counters.item(STEPS)
        )
        return None if entry == CONFORMS else self._queue.word_to(entry)

    def _steps(self, machines: Ints, rows: Longs, word: Ints) -> Ints:
        steps = np.empty(len(rows), dtype=np.int32)
        compiled(failing_steps)(self._automaton, machines, rows, word, steps)
        self.work += _WORK_OF_A_CALL + len(rows) * len(word)
        return steps

    def _passing(self, machines: Ints, rows: Longs, word: Ints) -> Longs:
        passing: Longs = rows[self._steps(machines, rows, word) == SURVIVES]
        return passing

    def _failing_only(self, tests: list[int]) -> Longs:
        return np.flatnonzero((self._fails_at[tests] != SURVIVES).sum(axis=0) == self._failures)

    def adopt(self, words: list[Ints]) -> None:
        kept = {id(word): row for word, row in zip(self.words, self._fails_at, strict=True)}
        everyone = np.arange(len(self._known))
        self.words = [word for word in words if len(word)]
        rows = [
            kept[id(word)] if id(word) in kept else self._steps(self._known, everyone, word)
            for word in self.words
        ]
        self._fails_at = np.array(rows, dtype=np.int32).reshape(len(rows), len(everyone))
        self._failures = (self._fails_at != SURVIVES).sum(axis=0)
        self.work += _WORK_OF_A_CALL + self._fails_at.size // _ENTRIES_IN_A_STEP

    def _trim(self) -> None:
        """Cut each test after the last step that is the only one some machine fails."""
        while True:
            alone = self._fails_at[:, self._failures == 1]
            needed = np.where(alone == SURVIVES, 0, alone).max(axis=1, initial=0).tolist()
            spare = [test for test, word in enumerate(self.words) if needed[test] < len(word)]
            if not spare:
                return
            test = self._rng.choice(spare)
            words = list(self.words)
            words[test] = words[test][: needed[test]]
            self.adopt(words)
