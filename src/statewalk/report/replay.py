"""A recorded test as the page steps through it."""

from collections.abc import Sequence
from typing import NamedTuple

from statewalk.model.suite import Test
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


def as_test(failure: Failure) -> Test:
    """The failure's steps, with the reply to the last left to the model."""
    return Test(failure.inputs, (*failure.outputs, None), failure.args)


def shown_steps(coverage: Coverage, test: Test) -> list[ShownStep]:
    monitor, shown = coverage.monitor, []
    monitor.replay(test)
    trace = monitor.trace()
    for number, (action, reply) in enumerate(test.steps()):
        step = trace[number] if number < len(trace) else None
        at, *others = configurations = step.configurations if step else monitor.configurations
        values = {} if others else monitor.semantics.variables(at)
        fired = coverage.model.transition_numbers(step.possibly_fired if step else ())
        text = ", ".join(map("=".join, values.items()))
        shown.append(ShownStep(monitor.state(configurations), str(action), reply, fired, text))
    return shown
