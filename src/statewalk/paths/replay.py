"""Turning planned paths into tests, by running each on the whole model."""

from collections.abc import Mapping, Sequence

from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import names_in
from statewalk.model.stepping import Configuration, Outcome, Stepper
from statewalk.model.suite import Test
from statewalk.paths.space import Path


def replayed(stepper: Stepper, path: Path) -> Test:
    """The test for a path. Raises `ModelError` if at some step the model could do otherwise."""
    model, at = stepper.model, stepper.initial
    inputs, outputs, arguments = [], [], []
    for edge in path:
        symbol = model.input_of(edge.move)
        args = dict(zip(model.parameters_of(edge.move), edge.args, strict=True))
        outcomes = stepper.outcomes(at, symbol, args)
        (planned,) = (outcome for outcome in outcomes if outcome.transition == edge.move)
        if rivals := [outcome for outcome in outcomes if outcome[1:] != planned[1:]]:
            raise _overlap(model, at, args, planned, rivals[0])
        inputs.append(symbol)
        outputs.append(stepper.output_text(planned))
        arguments.append({name: stepper.spelled(value) for name, value in args.items()})
        at = planned.after
    return Test(tuple(inputs), tuple(outputs), tuple(arguments) if any(arguments) else None)


def overlap_text(model: DataModel, pair: Sequence[int], values: Mapping[str, Value]) -> str:
    """Two transitions that are both enabled, with the values that matter to their guards."""
    read = names_in(*(model.effects[transition].guard for transition in pair))
    witness = ", ".join(f"{name} = {value_text(values[name])}" for name in read if name in values)
    first, second = map(model.transition_id, sorted(pair))
    state = model.states[model.control.source[pair[0]]]
    return (
        f"in state {state!r}, input {model.input_of(pair[0])!r} enables both {first} and {second}"
        + (f" when {witness}" if witness else "")
    )


def _overlap(
    model: DataModel, at: Configuration, args: Mapping[str, Value], *outcomes: Outcome
) -> ModelError:
    pair = [outcome.transition for outcome in outcomes]
    return ModelError(
        overlap_text(model, pair, dict(zip(model.variables, at.values, strict=True)) | dict(args)),
        where=model.origin.of_transition(max(pair)),
        hint="Make their guards disjoint. If the system is free to choose, no fixed test can "
        "steer it: use `statewalk run --online`.",
    )
