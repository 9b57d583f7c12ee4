"""Suites for a component in its context, each with exactly what it guarantees."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.threads import interruptibly
from statewalk.analyses.context.composition import Composed
from statewalk.analyses.context.fault_models import FaultModels
from statewalk.analyses.context.proving import ProofTask, proven_tests
from statewalk.analyses.context.system import WiredSystem
from statewalk.conformance.complete import InseparableStatesError, complete_suite
from statewalk.conformance.endings import ending_in_final
from statewalk.conformance.state_counting import reduction_suite
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, check_choice
from statewalk.model.guarantees import Guarantee, NoGuarantee
from statewalk.model.machine import ANY_OUTPUT, Machine, Origin
from statewalk.model.suite import ListedTests, Suite, Test, Tests, WalkedTests
from statewalk.model.words import counted
from statewalk.semantics.walks import walks_of

_NO_WRONG_OUTPUT = "never makes the system give a wrong output, though it might livelock"
_RIGHT_OR_LIVELOCKS = "makes the system behave as the composed model or leave an input unanswered"


class _FaultModel(NamedTuple):
    task: Callable[[FaultModels], ProofTask] | None
    promise: str
    """What is true of a component that passes."""


FAULT_MODELS = {
    "explicit": _FaultModel(FaultModels.explicit, "makes the system behave as the composed model"),
    "black-box": _FaultModel(None, _RIGHT_OR_LIVELOCKS),
    "chaos": _FaultModel(FaultModels.chaos, _RIGHT_OR_LIVELOCKS),
    "fault-function": _FaultModel(FaultModels.fault_function, _RIGHT_OR_LIVELOCKS),
    "approximation": _FaultModel(FaultModels.approximation, _NO_WRONG_OUTPUT),
    "approximation-universal": _FaultModel(FaultModels.approximation_universal, _NO_WRONG_OUTPUT),
    "local": _FaultModel(FaultModels.local, _NO_WRONG_OUTPUT),
}


def suite_in_context(
    composed: Composed,
    *,
    fault_model: str = "explicit",
    extra_states: int = 0,
    effort: Effort = "normal",
    reset_cost: int = 0,
    seed: int = 0,
) -> Suite:
    check_choice("fault model", fault_model, FAULT_MODELS)
    composed.require_no_livelock()
    models, (task_of, promise) = FaultModels(composed, extra_states), FAULT_MODELS[fault_model]
    system = composed.system
    machine = _as_stored(models.local_model if fault_model == "local" else composed.machine, system)
    proven, single_faults = models.state_bound, False
    if task_of is None:
        tests = _black_box(machine, models, effort=effort, reset_cost=reset_cost, seed=seed).tests
    else:
        task = task_of(models)
        words, proven = interruptibly(
            lambda: proven_tests(task, effort=effort, reset_cost=reset_cost, seed=seed)
        )
        single_faults = task.single_faults is not None and system.component.complete
        # Those are tried with only one of the outputs that the context might give.
        single_faults &= fault_model == "local" or not system.unnamed_outputs
        tests = _tests(machine, sorted(word.tolist() for word in words))

    details = {
        "fault_model": fault_model,
        "state_bound": models.state_bound,
        "proven": proven == models.state_bound,
        "proven_states": proven,
    }
    suite = Suite(
        tests,
        method="in-context",
        claim=_guarantee(composed, promise, proven, single_faults and proven < models.state_bound),
        model=machine,
        seed=seed,
        details=details,
        repeats=1 if fault_model == "local" else None,
        in_context=fault_model != "local",
        notes=tuple(_notes(composed, fault_model, proven, models.state_bound)),
    )
    return ending_in_final(suite, machine)


def _as_stored(machine: Machine, system: WiredSystem) -> Machine:
    """With what it was made from, and without unused outputs, which no file would keep."""
    used = np.setdiff1d(machine.output, [ANY_OUTPUT])
    output = np.where(machine.output == ANY_OUTPUT, ANY_OUTPUT, used.searchsorted(machine.output))
    return replace(
        machine,
        outputs=tuple(machine.outputs[index] for index in used),
        output=output.astype(np.int32),
        origin=Origin(parts=tuple((each.origin, each.digest) for each in system.machines)),
    )


def _black_box(
    machine: Machine, models: FaultModels, *, effort: Effort, reset_cost: int, seed: int
) -> Suite:
    states = models.state_bound * models.context_states
    extra = states - len(models.expected.states)
    try:
        try:
            return complete_suite(
                machine, extra_states=extra, effort=effort, reset_cost=reset_cost, seed=seed
            )
        except InseparableStatesError:
            return reduction_suite(
                machine, extra_states=extra, effort=effort, reset_cost=reset_cost, seed=seed
            )
    except LimitError as error:
        error.hint = (
            f"As a black box the system may have {states:,} states, {extra:,} more than the "
            "composed model. Leave out --fault-model: the default needs no such margin."
        )
        raise


def _tests(machine: Machine, words: Iterable[list[int]]) -> Tests:
    tests = ListedTests(Test(tuple(machine.inputs[symbol] for symbol in word)) for word in words)
    return WalkedTests.of(machine, walks_of(machine, tests)) if machine.deterministic else tests


def _guarantee(composed: Composed, promise: str, proven: int, single_faults: bool) -> Guarantee:
    bounds = [f"has at most {counted(proven, 'state')}"] * bool(proven)
    bounds += ["differs from its minimal model in one output or target"] * single_faults
    if not bounds:
        return NoGuarantee("None: the search ran out of effort before it proved anything.")
    system = composed.system
    trusted = f"the context is {'deterministic and ' * bool(system.unnamed_outputs)}as modelled"
    if not all(machine.complete for machine in system.machines[1:]):
        trusted += " and fails the test on a message it has no transition for"
    return Guarantee(
        f"A component that passes {promise}, provided that it is deterministic, gives only "
        f"outputs that its model names and {' or '.join(bounds)}, {trusted}, and the system "
        "resets reliably."
    )


def _notes(composed: Composed, fault_model: str, proven: int, state_bound: int) -> Iterator[str]:
    if proven < state_bound:
        yield (
            f"The search ran out of effort: whether these tests catch every faulty component with "
            f"{counted(state_bound, 'state')} is undecided. A higher --effort searches longer."
        )
    total = composed.system.component.transition_count
    if hidden := total - len(composed.exercised):
        yield (
            f"The context never exercises {hidden:,} of the component's {total:,} transitions; "
            "`statewalk compose` lists them."
        )
    if composed.unhandled:
        yield (
            f"Inputs are left untested where a message has no transition "
            f"({counted(len(composed.unhandled), 'place')}): {composed.unhandled[0]}."
        )
    if fault_model == "local":
        yield ("These tests go to the component itself, so run them with an adapter for it alone.")
