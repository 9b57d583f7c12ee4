"""Turning planned paths into tests, and naming two transitions that are both enabled."""

from collections.abc import Mapping, Sequence

from statewalk.model.data_model import DataModel
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.text import value_text
from statewalk.model.expressions.tree import Expression, names_in
from statewalk.model.suite import Test
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.graph import Path
from statewalk.semantics.monitor import Monitor

AS_PLANNED = ", provided that the system chooses as the tests were planned"


def planned_tests(semantics: DataSemantics, paths: Sequence[Path]) -> tuple[list[Test], list[str]]:
    """A test for each path, and a note on each overlap of guards at which the system may leave it.

    The model judges such a test while it runs, so it states no outputs.
    """
    monitor, model = Monitor(semantics), semantics.model
    tests, notes = [], dict[tuple[int, ...], str]()
    for path in paths:
        tests.append(monitor.completed([semantics.action(edge.action) for edge in path]))
        if monitor.choice is not None:
            action, ((at, first), *others) = monitor.choice
            pair = first.fired + next(each for _, each in others if each[:2] != first[:2]).fired
            values = dict(zip(model.variables, at.values, strict=True)) | dict(action.args)
            notes.setdefault(pair, f"Either way passes: {overlap_text(model, pair, values)}.")
    return tests, list(notes.values())


def overlap_text(model: DataModel, pair: Sequence[int], values: Mapping[str, Value]) -> str:
    """Two transitions that are both enabled, with the values that matter to their guards."""
    when = witness_text([model.effects[transition].guard for transition in pair], values)
    first, second = map(model.transition_id, sorted(pair))
    state = model.states[model.control.source[pair[0]]]
    return (
        f"in state {state!r}, input {model.input_of(pair[0])!r} enables both {first} and {second}"
        + when
    )


def witness_text(conditions: Sequence[Expression], values: Mapping[str, Value]) -> str:
    """` when tries = 3`, with those of the values that the conditions read."""
    read = [name for name in names_in(*conditions) if name in values]
    return " when " * bool(read) + ", ".join(f"{n} = {value_text(values[n])}" for n in read)
