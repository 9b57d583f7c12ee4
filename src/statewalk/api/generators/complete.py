"""`generate` for complete suites and checking sequences."""

from dataclasses import replace

from statewalk.algorithms.threads import interruptibly
from statewalk.calls.machines import as_machine, for_model, require_outputs
from statewalk.calls.request import Request
from statewalk.conformance.endings import ending_in_final
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite


def generate(model: Model, request: Request) -> Suite:
    machine = as_machine(model, needed_for="a complete suite", overlapping=True)
    if not (machine.outputs or request.method or request.extra_states):
        from statewalk.api.generators import covering

        tour = covering.generate(machine, replace(request, method="tour"))
        note = "No transition has an output, so no suite can be complete. This is a tour."
        return replace(tour, notes=(note, *tour.notes))
    require_outputs(machine, needed_for="a complete suite")
    return for_model(
        _complete(machine, request) if request.reset else _one_sequence(machine, request)
    )


def _complete(machine: Machine, request: Request) -> Suite:
    from statewalk.conformance.complete import InseparableStatesError, complete_suite

    named = request.method not in (None, "complete")
    if named or machine.deterministic:
        try:
            return complete_suite(
                machine,
                method=request.method,
                extra_states=request.extra_states,
                effort=request.effort,
                reset_cost=request.reset_cost,
                seed=request.seed,
            )
        except InseparableStatesError:
            if named:
                raise
    from statewalk.conformance.state_counting import reduction_suite

    suite = reduction_suite(
        machine,
        extra_states=request.extra_states,
        effort=request.effort,
        reset_cost=request.reset_cost,
        seed=request.seed,
    )
    return ending_in_final(suite, machine)


def _one_sequence(machine: Machine, request: Request) -> Suite:
    from statewalk.conformance.checking_sequence import checking_sequence

    if request.method not in (None, "complete"):
        raise OptionError(
            f"the {request.method} method needs a reset",
            hint="With --no-reset, leave out --method for a checking sequence, or use the weaker "
            "--method tour.",
        )
    suite = interruptibly(
        lambda: checking_sequence(
            machine, extra_states=request.extra_states, effort=request.effort, seed=request.seed
        )
    )
    return ending_in_final(suite, machine)
