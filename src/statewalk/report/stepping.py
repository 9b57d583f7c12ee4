"""A recorded test as the page steps through it."""

from collections.abc import Sequence
from typing import NamedTuple

from statewalk.model.suite import Test
from statewalk.report.listing import line_keys
from statewalk.running.failures import Failure
from statewalk.semantics.coverage import Coverage


class ShownStep(NamedTuple):
    state: str
    call: str
    output: str | None
    transitions: Sequence[int]
    """Several where the replies leave open which was taken; none once the test leaves the model."""
    values: str
    """The variables before the step."""
    active: Sequence[int]
    """The states that the model may be in before it."""
    lines: Sequence[str]
    """Those of a class's source that it runs."""


def as_test(failure: Failure) -> Test:
    """The failure's steps, with the reply to the last left to the model."""
    return Test(failure.inputs, (*failure.outputs, None), failure.args)


def shown_steps(coverage: Coverage, test: Test) -> list[ShownStep]:
    model, monitor, shown = coverage.model, coverage.monitor, []
    numbers = model.control.state_index
    monitor.replay(test)
    trace = monitor.trace()
    for number, (action, reply) in enumerate(test.steps()):
        step = trace[number] if number < len(trace) else None
        at, *others = configurations = step.configurations if step else monitor.configurations
        values = {} if others else monitor.semantics.variables(at)
        fired = step.possibly_fired if step else ()
        names = {name for each in configurations for name in monitor.semantics.active_states(each)}
        shown.append(
            ShownStep(
                monitor.state(configurations),
                str(action),
                reply,
                model.transition_numbers(fired),
                ", ".join(map("=".join, values.items())),
                sorted(numbers[name] for name in names if name in numbers),
                line_keys(model, fired),
            )
        )
    return shown
