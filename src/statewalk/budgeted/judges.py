"""One way to ask what tests catch, whichever kind of model they are for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from statewalk.algorithms.jit import job_of
from statewalk.algorithms.packed_sets import PackedSets, Sets
from statewalk.budgeted.budget import UNLIMITED
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort
from statewalk.model.errors import Location, ModelError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import ListedTests, Test, Tests, WalkedTests, Walks
from statewalk.mutation.fault_report import FaultReport, Rate, has_code_faults
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killing import Simulator
from statewalk.mutation.live_faults import LiveFaults
from statewalk.mutation.scoring import fault_report, mutation_score
from statewalk.semantics.kinds import semantics_of
from statewalk.semantics.unfolding import Unfolded, unfolded
from statewalk.semantics.walks import walks_of

Followed = TypeVar("Followed")

_MOST_STEPS = 200_000_000
"""Of faulty machines, to find what each test catches. Past this, the faults are sampled."""
_STEPS_TO_START_A_TRIAL = 2


class Judge(Protocol[Followed]):
    """`Followed` is a suite as the judge holds it, once it is known to fit the model."""

    @property
    def graph(self) -> Machine: ...

    def follow(self, tests: Iterable[Test], file: str | None) -> Followed: ...

    def walks(self, suite: Followed) -> Walks:
        """The tests as walks through `graph`."""

    def only(self, suite: Followed, tests: Sequence[int]) -> Followed: ...

    def rate(self, suite: Followed) -> Rate: ...

    def report(self, suite: Followed, most_survivors: int) -> FaultReport: ...

    def caught(self, suite: Followed) -> Sets | PackedSets:
        """For each test, the numbers of the single faults that it catches."""

    def killing_tests(self, suites: Sequence[Followed]) -> Tests:
        """Tests for the faults that survive all these suites."""


def judge_of(model: Model, *, effort: Effort, seed: int) -> Judge[Any]:
    if isinstance(model, Machine):
        return PlainJudge(FaultSpace(model), effort, seed)
    if semantics_of(model).timed:
        raise ModelError(
            "the faults of a model with timers are not counted, so it has no mutation score",
            where=Location(model.origin.file),
            hint="`generate` with no options covers its transitions and checks its timers.",
        )
    if has_code_faults(model):
        from statewalk.budgeted.class_judge import ClassJudge

        return ClassJudge(model, effort, seed)
    if not isinstance(model, DataModel):
        return _UnfoldedJudge(unfolded(model), effort, seed)
    from statewalk.budgeted.data_judge import DataJudge

    return DataJudge(model, effort, seed)


@dataclass(frozen=True)
class PlainJudge:
    space: FaultSpace
    effort: Effort
    seed: int

    @property
    def graph(self) -> Machine:
        return self.space.machine

    def follow(self, tests: Iterable[Test], file: str | None) -> Walks:
        return walks_of(self.graph, tests, file=file)

    def walks(self, suite: Walks) -> Walks:
        return suite

    def only(self, suite: Walks, tests: Sequence[int]) -> Walks:
        return suite.take(np.array(tests, dtype=np.int64))

    def rate(self, suite: Walks) -> Rate:
        return mutation_score(self.space, suite, seed=self.seed)

    def report(self, suite: Walks, most_survivors: int) -> FaultReport:
        return fault_report(
            self.space, suite, most_survivors=most_survivors, effort=self.effort, seed=self.seed
        )

    def caught(self, suite: Walks) -> PackedSets:
        per_trial = max(_STEPS_TO_START_A_TRIAL, Simulator(self.space, suite).steps_per_trial)
        per_column = per_trial * max(1, len(suite.transitions))
        live_faults = LiveFaults.of(self.space, self.seed, most_columns=_MOST_STEPS / per_column)
        with job_of(per_column * len(live_faults.wrong)):
            return live_faults.caught_by(self.space, suite)

    def killing_tests(self, suites: Sequence[Walks]) -> Tests:
        from statewalk.budgeted.strongest import strongest_walks

        walks = strongest_walks(
            self.space, UNLIMITED, besides=Walks.joined(suites), effort=self.effort, seed=self.seed
        )
        return WalkedTests.of(self.graph, walks)


class _UnfoldedJudge(PlainJudge):
    """For a model with no expressions to change, the faults are those of its table."""

    def __init__(self, machine: Unfolded, effort: Effort, seed: int) -> None:
        super().__init__(FaultSpace(machine), effort, seed)
        self._unfolded = machine

    def follow(self, tests: Iterable[Test], file: str | None) -> Walks:
        return super().follow(self._unfolded.machine_tests(ListedTests(tests)), file)

    def killing_tests(self, suites: Sequence[Walks]) -> Tests:
        return self._unfolded.model_tests(super().killing_tests(suites))
