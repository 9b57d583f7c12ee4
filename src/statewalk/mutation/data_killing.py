"""Running tests on a model with data, and on its faults."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from statewalk.measures.traces import not_traces
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError, ModelError
from statewalk.model.outputs import fits
from statewalk.model.replies import Capture
from statewalk.model.stepping import Configuration, Outcome, Stepper
from statewalk.model.suite import Test, Walks
from statewalk.mutation.data_faults import DataFault


class Step(NamedTuple):
    before: Configuration
    symbol: str
    args: Mapping[str, Any]
    outcome: Outcome


class Run(NamedTuple):
    """A test as the model takes it."""

    steps: list[Step]
    in_cell: Mapping[tuple[int, str], list[int]]
    """The steps that give each input in each state."""


def run_of(steps: list[Step]) -> Run:
    in_cell: dict[tuple[int, str], list[int]] = {}
    for number, step in enumerate(steps):
        in_cell.setdefault((step.before.state, step.symbol), []).append(number)
    return Run(steps, in_cell)


class _StrayError(Exception):
    pass


def runs_of(model: DataModel, tests: Iterable[Test], *, file: str | None = None) -> list[Run]:
    """Follow each test. Raises `SuiteError` if one is not a trace of the model."""
    stepper, runs, strays = Stepper(model), [], []
    for index, test in enumerate(tests):
        try:
            runs.append(_run(stepper, test))
        except _StrayError as reason:
            strays.append((index, test, str(reason)))
    if strays:
        raise not_traces(strays, file)
    return runs


def step_of(
    stepper: Stepper, at: Configuration, symbol: str, args: Mapping[str, Any]
) -> Step | None:
    """None if no transition is enabled."""
    model, outcomes = stepper.model, stepper.outcomes(at, symbol, args)
    if len(outcomes) > 1:
        raise ModelError(
            f"{model.describe(outcomes[1].transition)} and "
            f"{model.describe(outcomes[0].transition)} are both enabled at a step of a test, "
            "and this needs a deterministic model",
            where=model.origin.of_transition(outcomes[1].transition),
            hint="Give them disjoint guards.",
        )
    return Step(at, symbol, args, outcomes[0]) if outcomes else None


def walks_of_runs(runs: Sequence[Run]) -> Walks:
    """The walks through the control graph."""
    return Walks.of([[step.outcome.transition for step in run.steps] for run in runs])


def as_test(stepper: Stepper, run: Run) -> Test:
    """A run as a suite writes it."""
    args = tuple({k: stepper.spelled(v) for k, v in step.args.items()} for step in run.steps)
    outputs = tuple(stepper.output_text(step.outcome) for step in run.steps)
    return Test(tuple(step.symbol for step in run.steps), outputs, args if any(args) else None)


class Mutant:
    """The model with one fault."""

    def __init__(self, stepper: Stepper, fault: DataFault) -> None:
        model = stepper.model
        self.fault = fault
        self.cell = int(model.control.source[fault.transition]), model.input_of(fault.transition)
        self._right = stepper
        self._wrong = stepper.with_effects(fault.effects) if fault.effects else stepper

    def caught_at(self, run: Run) -> int | None:
        """The step, from 0, at which a test catches the fault."""
        end = self.after(run)
        return end if isinstance(end, int) else None

    def after(self, run: Run) -> int | Configuration:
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
        return steps[-1].outcome.after if steps else self._right.initial

    def passing(self, at: Configuration, step: Step) -> Configuration | None:
        """Where a step takes the faulty system, unless it shows the fault."""
        given = self.outcome(at, step.symbol, step.args)
        return None if given is None or _differ(step.outcome, given) else given.after

    def outcome(self, at: Configuration, symbol: str, args: Mapping[str, Any]) -> Outcome | None:
        stepper = self._wrong if (at.state, symbol) == self.cell else self._right
        try:
            outcomes = stepper.outcomes(at, symbol, args)
        except LimitError:  # the fault makes a value grow without end
            return None
        for outcome in outcomes:
            if outcome.transition == self.fault.transition:
                return outcome._replace(after=outcome.after._replace(state=self.fault.target))
        return outcomes[0] if outcomes else None


def _differ(expected: Outcome, given: Outcome) -> bool:
    """Whether no reply could satisfy both. Ignored and captured values match any."""
    if expected.replies is None or given.replies is None or expected.replies == given.replies:
        return False
    shapes = ([(name, len(values)) for name, values in o.replies or ()] for o in (expected, given))
    return next(shapes) != next(shapes) or any(
        left != right and not any(isinstance(value, Capture | None) for value in (left, right))
        for (_, lefts), (_, rights) in zip(expected.replies, given.replies, strict=True)
        for left, right in zip(lefts, rights, strict=True)
    )


def _run(stepper: Stepper, test: Test) -> Run:
    model, at = stepper.model, stepper.initial
    stand_ins = model.stand_ins_by_text
    steps: list[Step] = []
    for number, symbol in enumerate(test.inputs):
        written = test.args[number] if test.args else {}
        args = {k: stand_ins.get(v, v) if isinstance(v, str) else v for k, v in written.items()}
        if not (step := step_of(stepper, at, symbol, args)):
            raise _StrayError(f"at step {number + 1}, {_refusal(model, at, symbol, written)}.")
        stated, text = test.outputs and test.outputs[number], stepper.output_text(step.outcome)
        if stated and text and not _agree(stated, text, model):
            raise _StrayError(
                f"at step {number + 1}, it expects {stated!r} where the model gives {text!r}."
            )
        steps.append(step)
        at = step.outcome.after
    return run_of(steps)


def _agree(stated: str, text: str, model: DataModel) -> bool:
    return stated == text or (model.needs_following and (fits(stated, text) or fits(text, stated)))


def _refusal(model: DataModel, at: Configuration, symbol: str, args: Mapping[str, Any]) -> str:
    parameters = model.parameters.get(symbol, {})
    if parameters.keys() != args.keys():
        return f"{symbol!r} takes the arguments ({', '.join(parameters)}), not ({', '.join(args)})"
    values = ", ".join(f"{name}={value!r}" for name, value in args.items())
    call = f"{symbol}({values})" if args else repr(symbol)
    return f"state {model.states[at.state]!r} has no transition enabled for {call}"
