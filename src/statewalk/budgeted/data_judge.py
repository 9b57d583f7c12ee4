"""What tests catch in a model with data, and what they miss that some test could catch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from statewalk.algorithms.set_cover import greedy_order
from statewalk.budgeted.budget import UNLIMITED, Budget
from statewalk.budgeted.data_witnesses import Witnesses
from statewalk.budgeted.selection import best_few
from statewalk.model.arrays import Ints
from statewalk.model.data_model import DataModel
from statewalk.model.effort import Effort, by_effort
from statewalk.model.progress import counting
from statewalk.model.suite import ListedTests, Test, Tests, Walks
from statewalk.mutation.data_faults import KINDS, data_faults
from statewalk.mutation.data_killing import (
    Mutant,
    TakenTest,
    as_test,
    run_of,
    runs_of,
    walks_of_runs,
)
from statewalk.mutation.fault_report import (
    FaultReport,
    Rate,
    Survivor,
    catching,
    curve_of,
    in_words,
)
from statewalk.semantics.data.steps import DataSemantics


class DataJudge:
    """A `Judge`. Each surviving fault is proven equivalent, given a witness, or left undecided."""

    def __init__(self, model: DataModel, effort: Effort, seed: int) -> None:
        self.graph, self._model = model.control, model
        self._semantics = DataSemantics(model)
        most = by_effort(effort, low=300, normal=3_000, high=30_000)
        self._faults, self._listed = data_faults(model, most=most, seed=seed)
        self._mutants = [Mutant(self._semantics, fault) for fault in self._faults]
        self._witnesses = Witnesses(self._semantics, self._mutants, effort)

    def follow(self, tests: Iterable[Test], file: str | None) -> list[TakenTest]:
        return runs_of(self._semantics, tests, file)

    def walks(self, suite: Sequence[TakenTest]) -> Walks:
        return walks_of_runs(suite)

    def only(self, suite: Sequence[TakenTest], tests: Sequence[int]) -> list[TakenTest]:
        return [suite[test] for test in tests]

    def rate(self, suite: Sequence[TakenTest]) -> Rate:
        return self.report(suite, 0).overall

    def report(self, suite: Sequence[TakenTest], most_survivors: int) -> FaultReport:
        kills, alive = self._outcome(suite)

        def rate(*kinds: str) -> Rate:
            caught, missed = (sum(self._faults[f].kind in kinds for f in x) for x in (kills, alive))
            return Rate(caught, caught + missed, self._listed)

        steps = sum(len(run.steps) for run in suite)
        kills_at = np.bincount(np.array(list(kills.values()), dtype=np.int64), minlength=steps)
        worst = sorted(alive, key=lambda fault: fault not in self._witnesses.of)[:most_survivors]
        return FaultReport(
            rate(*KINDS),
            {kind: rate(kind) for kind in KINDS},
            tuple(self._survivor(fault, suite) for fault in worst),
            curve_of(kills_at, len(kills) + len(alive)),
            sum(fault not in self._witnesses.of for fault in alive),
        )

    def caught(self, suite: Sequence[TakenTest]) -> list[Ints]:
        return self._caught(suite, range(len(self._faults)))

    def killing_tests(self, suites: Sequence[Sequence[TakenTest]]) -> Tests:
        _, alive = self._outcome([run for suite in suites for run in suite])
        needed = self._needed(self._witnesses.runs, alive, UNLIMITED)
        return ListedTests(as_test(run) for run in needed)

    def strongest(self, covering: Iterable[Test], budget: Budget) -> list[Test]:
        """The best of some tests, of their beginnings, and of witnesses for what they miss."""
        runs = self.follow(covering, None)
        self._outcome(runs)
        cuts = (self._cut(run, budget) for run in (*runs, *self._witnesses.runs))
        candidates = [cut for cut in cuts if cut.steps]
        needed = self._needed(candidates, range(len(self._faults)), budget)
        needed += _taking_the_rest(needed, candidates, budget)
        return [as_test(run) for run in needed]

    def _cut(self, run: TakenTest, budget: Budget) -> TakenTest:
        """The test if it fits, or else its longest beginning that does and may end."""
        ends = [
            length
            for length, step in enumerate(run.steps[: budget.room], 1)
            if not self.graph.final or step.outcome.after.state in self.graph.final
        ]
        return run_of(run.steps[: max(ends, default=0)])

    def _caught(self, runs: Sequence[TakenTest], faults: Sequence[int]) -> list[Ints]:
        return [np.array(sorted(each), np.int32) for each in self._kills(runs, faults)]

    def _kills(
        self, runs: Sequence[TakenTest], faults: Iterable[int], *, once: bool = False
    ) -> Iterator[dict[int, int]]:
        """For each test, the step at which it catches each fault: `once`, if no earlier one has."""
        by_cell: dict[tuple[int, str], list[int]] = {}
        for fault in faults:
            by_cell.setdefault(self._mutants[fault].cell, []).append(fault)
        for run in counting("Trying the faults", runs, "tests"):
            kills: dict[int, int] = {}
            for cell in filter(by_cell.__contains__, run.in_cell):
                steps = {fault: self._mutants[fault].caught_at(run) for fault in by_cell[cell]}
                kills |= {fault: step for fault, step in steps.items() if step is not None}
                if once:
                    by_cell[cell] = [fault for fault, step in steps.items() if step is None]
            yield kills

    def _needed(
        self, runs: Sequence[TakenTest], faults: Sequence[int], budget: Budget
    ) -> list[TakenTest]:
        lengths = [len(run.steps) for run in runs]
        return [runs[test] for test in best_few(lengths, self._caught(runs, faults), budget)]

    def _outcome(self, suite: Sequence[TakenTest]) -> tuple[dict[int, int], list[int]]:
        """The step that first catches each fault, and the survivors not proven equivalent."""
        faults = range(len(self._faults))
        starts = accumulate((len(run.steps) for run in suite), initial=0)
        by_test = zip(starts, self._kills(suite, faults, once=True), strict=False)
        kills = {fault: start + step for start, each in by_test for fault, step in each.items()}
        missed = [fault for fault in faults if fault not in kills]
        self._witnesses.settle(missed, suite)
        return kills, [fault for fault in missed if fault not in self._witnesses.equivalent]

    def _survivor(self, number: int, suite: Sequence[TakenTest]) -> Survivor:
        fault, doubt = self._faults[number], ""
        if number in self._witnesses.by_chance:
            doubt = " (undecided: it shows only if the system happens to choose certain values)"
        elif number not in self._witnesses.of:
            doubt = " (undecided: it may be equivalent)"
        mutant, actions = self._mutants[number], None
        if (run := self._witnesses.of.get(number)) and (last := mutant.caught_at(run)) is not None:
            actions = [step.action for step in run.steps[: last + 1]]
        change = fault.description.removeprefix(self._model.describe(fault.transition))
        if fault.kind == "guard":
            change += f"; the model has `{self._model.rule_texts(fault.transition)[0]}`"
        return Survivor(
            fault.description + doubt,
            self._model.transition_id(fault.transition),
            self._model.origin.of_transition(fault.transition).line,
            f"{in_words(self.graph, fault.transition)}{change}.",
            _why_missed(mutant, suite),
            catching(actions),
        )


def _why_missed(mutant: Mutant, suite: Sequence[TakenTest]) -> str:
    steps = [run.steps[number] for run in suite for number in run.in_cell.get(mutant.cell, ())]
    if not steps:
        return "No test sends this input in this state."
    if all(mutant.passing(step.before, step) == step.outcome.after for step in steps):
        return "With the values that the tests use here, it does just what the model does."
    return "It leaves a wrong state or value in some test, but no later step shows that."


def _taking_the_rest(
    chosen: list[TakenTest], candidates: list[TakenTest], budget: Budget
) -> list[TakenTest]:
    """More tests that fit, for transitions not yet taken: their outputs may be wrong too."""
    runs = [*chosen, *candidates]
    taken = [sorted({step.outcome.fired[0] for step in run.steps}) for run in runs]
    costs = [budget.cost(len(run.steps), 1) for run in runs]
    left = budget.after(walks_of_runs(chosen)).steps
    more = [runs[n] for n in greedy_order(taken, costs, budget=left, besides=range(len(chosen)))]
    return more if budget.reset else more[:1]
