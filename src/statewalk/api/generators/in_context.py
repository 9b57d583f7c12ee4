"""`generate` for a component that is reached through its context."""

from statewalk.api.compose import system_of
from statewalk.api.generators.request import Request
from statewalk.context.composition import Composed
from statewalk.context.suites import suite_in_context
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
