"""One test that gives a complete suite's guarantee on a system that cannot be reset."""

import random
from functools import partial

from statewalk.algorithms.separation import minimised
from statewalk.conformance.resetless.shortest import only_start_passes, shortest_found
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError, ModelError
from statewalk.model.guarantees import Complete
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, Test, WalkedTests
from statewalk.model.words import counted
from statewalk.semantics.walks import walks_of

_TOUR = (
    "The weaker choice is --method tour, which takes every transition but does not check where "
    "each leads."
)
_ONLINE = "The weaker choice is `statewalk run --online`, a tour that follows the system's choices."


def checking_sequence(
    machine: Machine, *, extra_states: int = 0, effort: Effort = "normal", seed: int = 0
) -> Suite:
    """One test that every faulty implementation within the bound fails, with no reset."""
    prove = None
    if extra_states:
        from statewalk.conformance.checking_extra_states import prove_with_extra_states

        prove = partial(prove_with_extra_states, extra_states=extra_states, effort=effort)
    try:
        minimal = minimised(machine).with_disjoint_outputs()
        inputs = shortest_found(minimal, effort, random.Random(seed), prove=prove)
    except (ModelError, LimitError) as error:
        fewer = "Lower --extra-states. " if extra_states and isinstance(error, LimitError) else ""
        error.hint = fewer + (_TOUR if machine.deterministic else _ONLINE)
        raise
    state_bound = len(minimal.states) + extra_states
    confirms_start = not extra_states and only_start_passes(minimal, inputs)
    sentence = _guarantee(machine, state_bound, extra_states, confirms_start)
    claim = Complete(sentence, extra_states, state_bound)
    tests = [Test(tuple(map(machine.inputs.__getitem__, inputs)))] if inputs else []
    return Suite(
        WalkedTests.of(machine, walks_of(machine, tests)),
        method="checking-sequence",
        claim=claim,
        model=machine,
        seed=seed,
        details={"reset": False, **claim.as_json(), "confirms_start": confirms_start},
        reset=False,
    )


def _guarantee(machine: Machine, state_bound: int, extra_states: int, confirms_start: bool) -> str:
    start = machine.states[machine.initial]
    claim = (
        f"With no reset, a pass proves that a deterministic system with at most "
        f"{counted(state_bound, 'state')} behaves as the model"
    )
    if confirms_start:
        return f"{claim}; it must start in {start!r}, and fails if it does not."
    start_up = ", or in start-up states that it never returns to" if extra_states else ""
    return (
        f"{claim} from then on; it must start in {start!r}, but a pass does not rule out that it "
        f"started in another state{start_up}."
    )
