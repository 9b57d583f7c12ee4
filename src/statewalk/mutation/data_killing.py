"""Running tests on a model with data, and on its faults."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from statewalk.model.errors import LimitError, ModelError
from statewalk.model.semantics import Action, Outcome, written
from statewalk.model.suite import Test, Walks
from statewalk.mutation.data_faults import DataFault
from statewalk.semantics.data.patterns import exclude_each_other
from statewalk.semantics.data.steps import Configuration, DataSemantics
from statewalk.semantics.monitor import Monitor
from statewalk.semantics.walks import not_traces


class Taken(NamedTuple):
    """A step that the model can take in only one way."""

    action: Action
    before: Configuration
    outcome: Outcome


class TakenTest(NamedTuple):
    """A test as the model takes it."""

    steps: list[Taken]
    in_cell: Mapping[tuple[int, str], list[int]]
    """The steps that give each input in each state."""


def run_of(steps: list[Taken]) -> TakenTest:
    in_cell: dict[tuple[int, str], list[int]] = {}
    for number, step in enumerate(steps):
        in_cell.setdefault((step.before.state, step.action.input), []).append(number)
    return TakenTest(steps, in_cell)


def runs_of(
    semantics: DataSemantics, tests: Iterable[Test], file: str | None = None
) -> list[TakenTest]:
    """Follow each test. Raises `SuiteError` if one is not a trace of the model."""
    monitor, runs, strays = Monitor(semantics), [], []
    for index, test in enumerate(tests):
        why = monitor.replay(test)
        if monitor.chosen and not why:  # faults are judged on stand-ins
            why = monitor.replay(Test.of(test.actions()))
        if why:
            strays.append((index, test, why))
        elif monitor.choice:
            first, second, *_ = monitor.choice.possibly_fired
            raise ModelError(
                f"{semantics.model.describe(second)} and {semantics.model.describe(first)} are "
                "both enabled at a step of a test, and this needs a deterministic model",
                where=semantics.model.origin.of_transition(second),
                hint="Give them disjoint guards.",
            )
        else:
            runs.append(run_of([Taken(action, *ways[0]) for action, ways in monitor.trace()]))
    if strays:
        raise not_traces(strays, file)
    return runs


def walks_of_runs(runs: Sequence[TakenTest]) -> Walks:
    """The walks through the control graph."""
    return Walks.of([[step.outcome.fired[0] for step in run.steps] for run in runs])


def as_test(run: TakenTest) -> Test:
    """A run as a suite writes it."""
    outputs = [written(step.outcome.reply) for step in run.steps]
    return Test.of([step.action for step in run.steps], outputs)


class Mutant:
    """The model with one fault."""

    def __init__(self, semantics: DataSemantics, fault: DataFault) -> None:
        model = semantics.model
        self.fault = fault
        self.cell = int(model.control.source[fault.transition]), model.input_of(fault.transition)
        self._right = semantics
        self._wrong = semantics.with_effects(fault.effects) if fault.effects else semantics

    def caught_at(self, run: TakenTest) -> int | None:
        """The step, from 0, at which a test catches the fault."""
        end = self.after(run)
        return end if isinstance(end, int) else None

    def after(self, run: TakenTest) -> int | Configuration:
        """The step that catches the fault, or else where the test leaves the faulty system."""
        steps, rejoined = run.steps, 0
        for start in run.in_cell.get(self.cell, ()):
            if start < rejoined:
                continue
            at = steps[start].before
            for number in range(start, len(steps)):
                if (after := self.passing(at, steps[number])) is None:
                    return number
                if (at := after) == steps[number].outcome.after:
                    rejoined = number + 1
                    break
            else:
                return at
        end: Configuration = steps[-1].outcome.after if steps else self._right.initial
        return end

    def passing(self, at: Configuration, step: Taken) -> Configuration | None:
        """Where a step takes the faulty system, unless it shows the fault."""
        given = self.outcome(at, step.action)
        return (
            None
            if given is None or exclude_each_other(step.outcome.reply, given.reply)
            else given.after
        )

    def outcome(self, at: Configuration, action: Action) -> Outcome | None:
        semantics = self._wrong if (at.state, action.input) == self.cell else self._right
        try:
            outcomes = semantics.step(at, action)
        except LimitError:  # the fault makes a value grow without end
            return None
        for outcome in outcomes:
            if self.fault.transition in outcome.fired:
                return outcome._replace(after=outcome.after._replace(state=self.fault.target))
        return outcomes[0] if outcomes else None
