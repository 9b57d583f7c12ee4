"""What tests catch in a class that does not unfold: changes to its own code."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import Location, ModelError
from statewalk.model.progress import counting
from statewalk.model.suite import ListedTests, Test, Tests, Walks
from statewalk.mutation.class_faults import KINDS, Mutant, class_faults
from statewalk.mutation.fault_report import FaultReport, Rate, Survivor, catching, curve_of
from statewalk.seeking.tests import seeking_tests
from statewalk.semantics.classes.model import ClassModel
from statewalk.semantics.coverage import Coverage
from statewalk.semantics.walks import not_traces


class ClassJudge:
    """A `Judge`. No fault is proven equivalent: one that no search catches is undecided."""

    def __init__(self, model: ClassModel, effort: Effort, seed: int) -> None:
        self.graph, self._model, self._seed = model.control, model, seed
        self._steps = by_effort(effort, low=500, normal=3_000, high=30_000)
        self._coverage = Coverage(model)
        self._faults = list(class_faults(model.code))
        self._mutants = [Mutant(model.code, fault) for fault in self._faults]

    def follow(self, tests: Iterable[Test], file: str | None) -> list[Test]:
        tests, right = list(tests), Mutant(self._model.code, None)
        reasons = ((n, test, self._coverage.monitor.replay(test)) for n, test in enumerate(tests))
        if strays := [each for each in reasons if each[2]]:
            raise not_traces(strays, file)
        if any(right.caught_at(test) is not None for test in tests):
            raise ModelError(
                f"{self._model.name} cannot stand in for its system, so it has no mutants to catch",
                where=Location(self._model.origin.file),
                hint="Let its actions take keys or ids, and not the model's own objects.",
            )
        return tests

    def walks(self, suite: Sequence[Test]) -> Walks:
        taken = map(self._coverage.taken, suite)
        return Walks.of([[each for step in steps for each in step] for steps in taken])

    def only(self, suite: Sequence[Test], tests: Sequence[int]) -> list[Test]:
        return [suite[test] for test in tests]

    def rate(self, suite: Sequence[Test]) -> Rate:
        return Rate(len(self._kills(suite)), len(self._faults))

    def report(self, suite: Sequence[Test], most_survivors: int) -> FaultReport:
        kills, faults = self._kills(suite), self._faults
        shown = self._witnesses(kills)
        alive = sorted(set(range(len(faults))) - kills.keys(), key=lambda x: (x not in shown, x))
        of_kind = {kind: [n for n, x in enumerate(faults) if x.kind == kind] for kind in KINDS}
        steps = sum(len(test.inputs) for test in suite)
        kills_at = np.bincount(np.array(list(kills.values()), dtype=np.int64), minlength=steps)
        survivors = [self._survivor(n, shown.get(n)) for n in alive[:most_survivors]]
        return FaultReport(
            Rate(len(kills), len(faults)),
            {kind: Rate(len(kills.keys() & each), len(each)) for kind, each in of_kind.items()},
            tuple(survivors),
            curve_of(kills_at, len(faults)),
            len(alive) - len(shown),
        )

    def caught(self, suite: Sequence[Test]) -> list[list[int]]:
        return [list(self._kills([test])) for test in suite]

    def killing_tests(self, suites: Sequence[Sequence[Test]]) -> Tests:
        kills = self._kills([test for suite in suites for test in suite])
        longest = dict(sorted(self._witnesses(kills).values()))
        return ListedTests(self._sought[test].first(steps) for test, steps in longest.items())

    def _survivor(self, number: int, witness: tuple[int, int] | None) -> Survivor:
        fault = self._faults[number]
        test = None if witness is None else self._sought[witness[0]].first(witness[1])
        return Survivor(
            fault.description + " (undecided: it may be equivalent)" * (test is None),
            fault.method,
            fault.line,
            f"{fault.description[0].upper()}{fault.description[1:]}.",
            "It changes no reply in any test.",
            catching(None if test is None else list(test.actions())),
        )

    def _kills(self, suite: Sequence[Test]) -> dict[int, int]:
        """The step of the suite that first catches each fault."""
        starts = list(accumulate((len(test.inputs) for test in suite), initial=0))
        mutants = counting("Trying the faults", self._mutants, "faults")
        firsts = {number: _first(mutant, suite) for number, mutant in enumerate(mutants)}
        return {n: starts[first[0]] + first[1] - 1 for n, first in firsts.items() if first}

    def _witnesses(self, killed: Iterable[int]) -> dict[int, tuple[int, int]]:
        alive = sorted(set(range(len(self._mutants))).difference(killed))
        survivors = counting("Seeking tests for the survivors", alive, "faults")
        return {n: first for n in survivors if (first := _first(self._mutants[n], self._sought))}

    @cached_property
    def _sought(self) -> list[Test]:
        tests, steps = [], 0
        for test in seeking_tests(self._model, seed=self._seed):
            tests.append(test)
            if (steps := steps + len(test.inputs)) >= self._steps:
                break
        return tests


def _first(mutant: Mutant, tests: Sequence[Test]) -> tuple[int, int] | None:
    """The first test that catches it, and the steps that this takes."""
    steps = enumerate(map(mutant.caught_at, tests))
    return next(((number, step + 1) for number, step in steps if step is not None), None)
