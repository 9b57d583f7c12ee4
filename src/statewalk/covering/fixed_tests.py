"""Turning planned paths into tests, and naming two transitions that no fixed test can part."""

from collections.abc import Mapping, Sequence

from statewalk.model.data_model import DataModel
from statewalk.model.errors import ModelError
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import names_in
from statewalk.model.suite import Test
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.graph import Path
from statewalk.semantics.monitor import Monitor

AS_PLANNED = ", provided that the system chooses as the tests were planned"
NO_FIXED_TEST = (
    "If the system is free to choose, no fixed test can steer it: use `statewalk run --online`."
)


def fixed_test(semantics: DataSemantics, path: Path) -> Test:
    """The test for a path. Raises `ModelError` if at some step the model could do otherwise."""
    monitor, model = Monitor(semantics), semantics.model
    test = monitor.completed([semantics.action(edge.action) for edge in path])
    if monitor.choice is None:
        return test
    action, ((at, first), *others) = monitor.choice
    rival = next(each for _, each in others if each[:2] != first[:2])
    values = dict(zip(model.variables, at.values, strict=True)) | dict(action.args)
    raise ModelError(
        overlap_text(model, first.fired + rival.fired, values),
        where=model.origin.of_transition(max(first.fired + rival.fired)),
        hint=f"Make their guards disjoint. {NO_FIXED_TEST}",
    )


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
