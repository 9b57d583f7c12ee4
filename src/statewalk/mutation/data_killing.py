"""Running tests on a model with data, and on its faults."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from statewalk.measures.traces import not_traces
from statewalk.model.data_model import DataModel
from statewalk.model.errors import LimitError, ModelError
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
    first_in_cell: Mapping[tuple[int, str], int]
    """The step that first gives each input in each state."""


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


def walks_of_runs(runs: Sequence[Run]) -> Walks:
    """The walks through the control graph."""
    return Walks.of([[step.outcome.transition for step in run.steps] for run in runs])


def as_test(stepper: Stepper, run: Run) -> Test:
    """A run as a suite writes it."""
    args = tuple({k: stepper.spelled(v) for k, v in step.args.items()} for step in run.steps)
    outputs = tuple(stepper.output_text(step.outcome) for step in run.steps)
    return Test(tuple(step.symbol for step in run.steps), outputs, args if any(args) else None)


class Mutant(Stepper):
    """The model with one fault."""

    def __init__(self, model: DataModel, fault: DataFault) -> None:
        super().__init__(model)
        effects = list(model.effects)
        for transition, effect in fault.effects.items():
            effects[transition] = effect
        self._effects, self._fault = tuple(effects), fault
        self._cell = int(model.control.source[fault.transition]), model.input_of(fault.transition)

    def caught_at(self, run: Run) -> int | None:
        """The step, from 0, at which a test catches the fault."""
        if (start := run.first_in_cell.get(self._cell, len(run.steps))) >= len(run.steps):
            return None
        at = run.steps[start].before
        for number in range(start, len(run.steps)):
            before, symbol, args, expected = run.steps[number]
            if at == before and (at.state, symbol) != self._cell:
                at = expected.after
                continue
            given = self.outcome(at, symbol, args)
            if given is None or _differ(expected, given):
                return number
            at = given.after
        return None

    def outcome(self, at: Configuration, symbol: str, args: Mapping[str, Any]) -> Outcome | None:
        try:
            outcomes = self.outcomes(at, symbol, args)
        except LimitError:  # the fault makes a value grow without end
            return None
        for outcome in outcomes:
            if outcome.transition == self._fault.transition:
                return outcome._replace(after=outcome.after._replace(state=self._fault.target))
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
    first_in_cell: dict[tuple[int, str], int] = {}
    for number, symbol in enumerate(test.inputs):
        written = test.args[number] if test.args else {}
        args = {k: stand_ins.get(v, v) if isinstance(v, str) else v for k, v in written.items()}
        outcomes = stepper.outcomes(at, symbol, args)
        if not outcomes:
            raise _StrayError(f"at step {number + 1}, {_refusal(model, at, symbol, written)}.")
        if len(outcomes) > 1:
            raise ModelError(
                f"{model.describe(outcomes[1].transition)} and "
                f"{model.describe(outcomes[0].transition)} are both enabled at a step of a test, "
                "and this needs a deterministic model",
                where=model.origin.of_transition(outcomes[1].transition),
                hint="Give them disjoint guards.",
            )
        stated, text = test.outputs and test.outputs[number], stepper.output_text(outcomes[0])
        if stated and text and not _agree(stated, text, names_only=model.needs_following):
            raise _StrayError(
                f"at step {number + 1}, it expects {stated!r} where the model gives {text!r}."
            )
        first_in_cell.setdefault((at.state, symbol), number)
        steps.append(Step(at, symbol, args, outcomes[0]))
        at = outcomes[0].after
    return Run(steps, first_in_cell)


def _agree(stated: str, text: str, *, names_only: bool) -> bool:
    return stated == text or (names_only and stated.partition("(")[0] == text.partition("(")[0])


def _refusal(model: DataModel, at: Configuration, symbol: str, args: Mapping[str, Any]) -> str:
    parameters = model.parameters.get(symbol, {})
    if parameters.keys() != args.keys():
        return f"{symbol!r} takes the arguments ({', '.join(parameters)}), not ({', '.join(args)})"
    values = ", ".join(f"{name}={value!r}" for name, value in args.items())
    call = f"{symbol}({values})" if args else repr(symbol)
    return f"state {model.states[at.state]!r} has no transition enabled for {call}"
