"""`generate` for a component that is reached through its context."""

from statewalk.analyses.context.api import system_of
from statewalk.analyses.context.composition import Composed
from statewalk.analyses.context.suites import suite_in_context
from statewalk.calls.request import Request
from statewalk.model.kinds import Model
from statewalk.model.suite import Suite


def generate(model: Model, request: Request) -> Suite:
    return suite_in_context(
        Composed(system_of(model, request.context, request.wiring)),
        fault_model=(request.fault_model or "explicit").lower(),
        extra_states=request.extra_states,
        effort=request.effort,
        reset_cost=request.reset_cost,
        seed=request.seed,
    )
