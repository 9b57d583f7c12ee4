"""`generate` for complete suites and checking sequences."""

from collections import Counter
from dataclasses import replace
from math import inf

import numpy as np

from statewalk.algorithms.threads import interruptibly
from statewalk.calls.machines import as_machine, for_model, require_outputs
from statewalk.calls.request import Request
from statewalk.conformance.endings import ending_in_final
from statewalk.model.columns import Numbering
from statewalk.model.effort import Effort
from statewalk.model.errors import OptionError
from statewalk.model.guarantees import Guarantee, NoGuarantee
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.suite import ListedTests, Suite, Test, WalkedTests
from statewalk.model.words import counted

_STEPS_PER_TRANSITION, _SMALL_MODEL = 30, 50
"""A practical suite for a model of up to 50 transitions. A larger model's tests are longer too,
so from there the allowance grows with the square of its size."""
_FEWEST_STEPS_PER_TRACE = 2


def generate(model: Model, request: Request) -> Suite:
    machine = as_machine(model, needed_for="a complete suite", overlapping=True)
    if not (machine.outputs or request.method or request.extra_states):
        return _tour(machine, request)
    require_outputs(machine, needed_for="a complete suite")
    return for_model(
        complete(machine, request) if request.reset else _one_sequence(machine, request)
    )


def _tour(machine: Machine, request: Request) -> Suite:
    """For a machine with no outputs, whose states no test can tell apart by its replies."""
    from statewalk.api.generators import covering

    request = replace(request, method="tour")
    note = "No transition has an output, so this is a tour."
    if machine.deterministic:
        tour = covering.generate(machine, request)
        note += " It is complete if the adapter reports the system's state."
        return replace(tour, notes=(note, *tour.notes))
    # It is planned as if a test could choose, by an input for each of the system's choices.
    ways: Counter[tuple[int, int]] = Counter()
    symbols, codes = Numbering(), []
    for cell in zip(machine.source.tolist(), machine.input.tolist(), strict=True):
        codes.append(symbols[f"{ways[cell]}:{machine.inputs[cell[1]]}"])
        ways[cell] += 1
    steered = replace(machine, inputs=tuple(symbols), input=np.array(codes, np.int32))
    walks = covering.generate(steered, request)
    inputs = (tuple(symbol.partition(":")[2] for symbol in test.inputs) for test in walks)
    guarantee = (
        "None for sure: the tests take each transition that a test can only if the system chooses "
        "as they were planned, and a test ends where it may have chosen otherwise."
    )
    note += " Only the system's reported state can show which way it chose."
    tests = ListedTests(list(map(Test, dict.fromkeys(inputs))))
    return Suite(tests, "tour", NoGuarantee(guarantee), machine, request.seed, notes=(note,))


def complete(
    machine: Machine, request: Request, *, most_steps: float = inf, passed: Suite | None = None
) -> Suite:
    """With no method named, a partial model may get the single-fault suite instead.

    Where states must be counted, it refuses a suite that is sure to be past `most_steps`.
    """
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
                passed=passed,
            )
        except InseparableStatesError:
            if named:
                raise
        if not (request.method or request.extra_states):
            return _practical(machine, request)
    return _counting_states(machine, request, most_steps)


def _counting_states(machine: Machine, request: Request, most_steps: float) -> Suite:
    from statewalk.conformance.state_counting import reduction_suite

    suite = reduction_suite(
        machine,
        extra_states=request.extra_states,
        effort=request.effort,
        reset_cost=request.reset_cost,
        seed=request.seed,
        most_traces=most_steps / _FEWEST_STEPS_PER_TRACE,
    )
    return ending_in_final(suite, machine)


def _practical(machine: Machine, request: Request) -> Suite:
    """The complete suite, unless counting states puts it out of all proportion to the model."""
    from statewalk.conformance.state_counting import TooManyTracesError
    from statewalk.mutation.faults import FaultSpace

    if not FaultSpace(machine).listable:
        return _counting_states(machine, request, inf)
    size = machine.transition_count
    most_steps = _STEPS_PER_TRANSITION * size * max(1, size / _SMALL_MODEL)
    try:
        suite = _counting_states(machine, request, most_steps)
    except TooManyTracesError as error:
        return _single_faults(machine, request, error.size)
    if suite.steps > most_steps:
        return _single_faults(machine, request, counted(suite.steps, "step"))
    return suite


def _single_faults(machine: Machine, request: Request, complete_size: str) -> Suite:
    from statewalk.budgeted.budget import UNLIMITED
    from statewalk.budgeted.strongest import strongest_walks
    from statewalk.conformance.priority import likeliest_first
    from statewalk.conformance.specification import Specification
    from statewalk.mutation.faults import FaultSpace

    # With no final states, it also aims at the faults after which no test could end.
    space = FaultSpace(replace(machine, final=()))
    budget = replace(UNLIMITED, steps=2**60, reset_cost=request.reset_cost)
    # More attempts save a few steps, but would make even a small model wait for compiled code.
    effort: Effort = "normal" if request.effort == "high" else "low"
    walks = strongest_walks(space, budget, effort=effort, seed=request.seed)
    guarantee = (
        "Catches every single fault that any test can: one transition with a wrong output or a "
        "wrong target. It assumes that the system resets reliably and fails on an input that its "
        "state lacks, and promises nothing about several faults at once or extra states."
    )
    first, second = Specification.of(machine).inseparable_pair or ("", "")
    remedy = (
        "Give every transition an output, or add an input that reports the state"
        if machine.complete
        else "Say what the other inputs must do, as with `otherwise: {output: refused}`"
    )
    note = (
        f"A complete suite needs {complete_size}, since no input sequence that the model specifies "
        f"tells {first!r} from {second!r}. {remedy}, and it becomes cheap. --method complete asks "
        "for it as it is."
    )
    tests = WalkedTests.of(machine, likeliest_first(machine, walks))
    suite = Suite(tests, "single-fault", Guarantee(guarantee), machine, request.seed, notes=(note,))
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
