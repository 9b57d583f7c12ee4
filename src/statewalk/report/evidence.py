"""What the tests showed of each transition and each requirement."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Longs
from statewalk.model.guarantees import Goals
from statewalk.model.kinds import Model
from statewalk.model.suite import Test
from statewalk.report.stepping import as_test
from statewalk.running.failures import Failure, Fault, output_names, symptom_of
from statewalk.running.results import Batch
from statewalk.semantics.coverage import Coverage

_TESTS_KEPT_FOR_A_REQUIREMENT = 5


class Fate(IntEnum):
    """The report's script knows these by their order."""

    COVERED = 0
    ONLY_IN_FAILING_TESTS = 1
    UNTESTED = 2
    UNDECIDED = 3
    UNREACHABLE = 4


class OpenGoal(NamedTuple):
    """One that no test covers, and why."""

    name: str
    fate: Fate
    reason: str
    transition: int | None


class Witness(NamedTuple):
    """A test, and its first step that bears on a requirement."""

    number: int
    test: Test
    step: int
    observed: str | None = None
    """What the system did instead, if the test failed there."""

    @property
    def failed(self) -> bool:
        return self.observed is not None


@dataclass
class Requirement:
    transitions: list[int] = field(default_factory=list)
    passing_tests: int = 0
    failing_tests: int = 0
    """Those that failed on one of its transitions."""
    witnesses: list[Witness] = field(default_factory=list)

    def add(self, witness: Witness) -> None:
        self.failing_tests += witness.failed
        self.passing_tests += not witness.failed
        seen = self.failing_tests if witness.failed else self.passing_tests
        if seen <= _TESTS_KEPT_FOR_A_REQUIREMENT:
            self.witnesses.append(witness)


class Evidence:
    def __init__(self, model: Model, batches: Iterable[Batch]) -> None:
        self._model, self._tags = model, model.control.tags
        self.coverage = Coverage(model)
        self.before_failures, self.failures = np.zeros((2, model.transition_count), dtype=np.int64)
        self.requirements: dict[str, Requirement] = {}
        self.goals: list[OpenGoal] = []
        self.known: dict[Hashable, Fault] = {}
        """The shortest failure for each entry in the list of known failures."""
        self._outputs = output_names(model)
        for transition, tags in sorted(self._tags.items()):
            for tag in tags:
                self.requirements.setdefault(tag, Requirement()).transitions.append(transition)
        for batch in batches:
            self.coverage.add(list(batch.passing_runs()))
            for number, test, failure in batch:
                if failure is not None:
                    self._add_failure(failure.unshrunk)
                    if failure.known:
                        self._add_known(failure)
                elif self.requirements:
                    self._add_witnesses(number, [test, *batch.other_runs.get(number, ())])

    def name_open_goals(self, named: Goals) -> None:
        """List those that the suite names, and the transitions that the coverage leaves out."""
        model, unreachable = self._model, self.coverage.unreachable
        left_out = {model.transition_id(t): why for t, why in unreachable.items()}
        numbers = transition_numbers(model) if left_out or named.unmet else {}
        fates = {
            Fate.UNDECIDED: named.undecided,
            Fate.UNREACHABLE: {**named.unreachable, **left_out},
        }
        self.goals = [
            OpenGoal(name, fate, why, numbers.get(name))
            for fate, goals in fates.items()
            for name, why in goals.items()
        ]

    @property
    def fates(self) -> Longs:
        fates = np.full(len(self.coverage.passes), Fate.UNTESTED, dtype=np.int64)
        for goal in self.goals:
            if goal.transition is not None:
                fates[goal.transition] = goal.fate
        fates[self.before_failures + self.failures > 0] = Fate.ONLY_IN_FAILING_TESTS
        fates[self.coverage.passes > 0] = Fate.COVERED
        return fates

    def _add_witnesses(self, number: int, runs: Iterable[Test]) -> None:
        met: set[str] = set()
        for run in runs:
            for step, transitions in enumerate(self.coverage.taken(run)):
                for tag in self._tags_of(transitions) - met:
                    met.add(tag)
                    self.requirements[tag].add(Witness(number, run, step))

    def _add_failure(self, failure: Failure) -> None:
        test, last = as_test(failure), len(failure.inputs) - 1
        np.add.at(self.before_failures, list(chain(*self.coverage.taken(test)[:last])), 1)
        steps = self.coverage.monitor.trace()[last:]
        failed = self._model.transition_numbers(steps[0].possibly_fired if steps else ())
        np.add.at(self.failures, failed, 1)
        for tag in self._tags_of(failed):
            self.requirements[tag].add(Witness(failure.test, test, last, failure.observed))

    def _add_known(self, failure: Failure) -> None:
        key = failure.excuse or symptom_of(failure, self._outputs)
        self.known[key] = Fault.joined([self.known.get(key), Fault(**vars(failure))])

    def _tags_of(self, transitions: Iterable[int]) -> set[str]:
        return {tag for transition in transitions for tag in self._tags.get(transition, ())}


def transition_numbers(model: Model) -> dict[str, int]:
    """By the ids that suites and scores use."""
    ids = model.control.transition_ids(), model.transition_ids()
    return {name: number for names in ids for number, name in enumerate(names)}
