"""What tests catch in a model with data, with a solver to settle the faults that survive."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from statewalk.algorithms.set_cover import greedy_order
from statewalk.model.arrays import Ints
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort, by_effort
from statewalk.model.expressions.tree import TRUE
from statewalk.model.stepping import Stepper
from statewalk.model.suite import ListedTests, Test, Tests, Walks
from statewalk.mutation.data_faults import KINDS, data_faults
from statewalk.mutation.data_killing import Mutant, Run, as_test, runs_of, walks_of_runs
from statewalk.mutation.fault_report import FaultReport, Rate, Survivor, curve_of
from statewalk.mutation.side_by_side import side_by_side
from statewalk.paths.goals import CoverageTask, Goal
from statewalk.paths.survey import Survey, WorkLimits
from statewalk.search.budget import UNLIMITED, Budget
from statewalk.search.selection import best_few

_WORK_OF_A_PROOF = 4_000


class DataJudge:
    """A `Judge`. Each surviving fault is proven equivalent, given a witness, or left undecided."""

    def __init__(self, model: DataModel, effort: Effort, seed: int) -> None:
        self.graph, self._model, self._effort = model.control, model, effort
        self._stepper = Stepper(model)
        most = by_effort(effort, low=300, normal=3_000, high=30_000)
        self._faults, self._listed = data_faults(model, most=most, seed=seed)
        self._work_left = by_effort(effort, low=100_000, normal=1_000_000, high=30_000_000)
        self._witness: dict[int, Run] = {}
        self._witnesses: list[Run] = []
        self._equivalent: set[int] = set()
        self._examined: set[int] = set()

    def follow(self, tests: Iterable[Test], file: str | None) -> list[Run]:
        return runs_of(self._model, tests, file=file)

    def walks(self, suite: Sequence[Run]) -> Walks:
        return walks_of_runs(suite)

    def only(self, suite: Sequence[Run], tests: Sequence[int]) -> list[Run]:
        return [suite[test] for test in tests]

    def rate(self, suite: Sequence[Run]) -> Rate:
        return self.report(suite, 0).overall

    def report(self, suite: Sequence[Run], most_survivors: int) -> FaultReport:
        kills, alive = self._outcome(suite)

        def rate(*kinds: str) -> Rate:
            caught, missed = (sum(self._faults[f].kind in kinds for f in x) for x in (kills, alive))
            return Rate(caught, caught + missed, self._listed)

        steps = sum(len(run.steps) for run in suite)
        kills_at = np.bincount(np.array(list(kills.values()), dtype=np.int64), minlength=steps)
        worst = sorted(alive, key=lambda fault: fault not in self._witness)[:most_survivors]
        return FaultReport(
            rate(*KINDS),
            {kind: rate(kind) for kind in KINDS},
            tuple(map(self._survivor, worst)),
            curve_of(kills_at, len(kills) + len(alive)),
            sum(fault not in self._witness for fault in alive),
        )

    def caught(self, suite: Sequence[Run]) -> list[Ints]:
        return self._caught(suite, range(len(self._faults)))

    def killing_tests(self, suites: Sequence[Sequence[Run]]) -> Tests:
        _, alive = self._outcome([run for suite in suites for run in suite])
        needed = self._needed(self._witnesses, alive, UNLIMITED)
        return ListedTests(as_test(self._stepper, run) for run in needed)

    def strongest(self, covering: Iterable[Test], budget: Budget) -> list[Test]:
        """The best of some tests, of their beginnings, and of witnesses for what they miss."""
        runs = self.follow(covering, None)
        self._outcome(runs)
        cuts = (self._cut(run, budget) for run in (*runs, *self._witnesses))
        candidates = [cut for cut in cuts if cut.steps]
        needed = self._needed(candidates, range(len(self._faults)), budget)
        needed += _taking_the_rest(needed, candidates, budget)
        return [as_test(self._stepper, run) for run in needed]

    @cached_property
    def _mutants(self) -> list[Mutant]:
        return [Mutant(self._model, fault) for fault in self._faults]

    def _cut(self, run: Run, budget: Budget) -> Run:
        """The test if it fits, or else its longest beginning that does and may end."""
        ends = [
            length
            for length, step in enumerate(run.steps[: budget.room], 1)
            if not self.graph.final or step.outcome.after.state in self.graph.final
        ]
        return run._replace(steps=run.steps[: max(ends, default=0)])

    def _caught(self, runs: Sequence[Run], faults: Sequence[int]) -> list[Ints]:
        return [
            np.array([f for f in faults if self._mutants[f].caught_at(run) is not None], np.int32)
            for run in runs
        ]

    def _needed(self, runs: Sequence[Run], faults: Sequence[int], budget: Budget) -> list[Run]:
        lengths = [len(run.steps) for run in runs]
        return [runs[test] for test in best_few(lengths, self._caught(runs, faults), budget)]

    def _outcome(self, suite: Sequence[Run]) -> tuple[dict[int, int], list[int]]:
        """The step that first catches each fault, and the survivors not proven equivalent."""
        starts = list(accumulate((len(run.steps) for run in suite), initial=0))
        kills, missed = {}, []
        for fault, mutant in enumerate(self._mutants):
            for start, run in zip(starts, suite, strict=False):
                if (step := mutant.caught_at(run)) is not None:
                    kills[fault] = start + step
                    break
            else:
                missed.append(fault)
                self._settle(fault)
        return kills, [fault for fault in missed if fault not in self._equivalent]

    def _settle(self, fault: int) -> None:
        if fault in self._examined:
            return
        self._examined.add(fault)
        mutant = self._mutants[fault]
        run = next((r for r in reversed(self._witnesses) if mutant.caught_at(r) is not None), None)
        if run is None and (run := self._search(fault)):
            self._witnesses.append(run)
        if run:
            self._witness[fault] = run

    def _search(self, fault: int) -> Run | None:
        if self._work_left <= 0:
            return None
        both = side_by_side(self._model, self._faults[fault])
        goal = Goal("the fault shows", tuple((move, TRUE) for move in both.catching))
        scale = by_effort(self._effort, low=1, normal=2, high=20)
        limits = WorkLimits(
            glance=1_000, search=10_000 * scale, solving=500_000 * scale, depth=10 * scale
        )
        survey = Survey(CoverageTask(both, [goal]), limits).settle()
        self._work_left -= survey.space.work + 50 * both.transition_count + _WORK_OF_A_PROOF
        if survey.unreachable:
            self._equivalent.add(fault)
        if not (path := survey.paths.get(0)):
            return None
        path = path + (survey.ending(path[-1].target) or [])
        inputs = tuple(both.input_of(edge.move) for edge in path)
        args = (zip(both.parameters_of(e.move), e.args, strict=True) for e in path)
        (run,) = self.follow([Test(inputs, None, tuple(map(dict, args)))], None)
        return run if self._mutants[fault].caught_at(run) is not None else None

    def _survivor(self, number: int) -> Survivor:
        fault = self._faults[number]
        return Survivor(
            fault.description
            + " (undecided: it may be equivalent)" * (number not in self._witness),
            self._model.transition_id(fault.transition),
            self._model.origin.of_transition(fault.transition).line,
        )


def _taking_the_rest(chosen: list[Run], candidates: list[Run], budget: Budget) -> list[Run]:
    """More tests that fit, for transitions not yet taken: their outputs may be wrong too."""
    runs = [*chosen, *candidates]
    taken = [sorted({step.outcome.transition for step in run.steps}) for run in runs]
    costs = [budget.cost(len(run.steps), 1) for run in runs]
    left = budget.after(walks_of_runs(chosen)).steps
    more = [runs[n] for n in greedy_order(taken, costs, budget=left, besides=range(len(chosen)))]
    return more if budget.reset else more[:1]
