"""Complete suites for deterministic machines."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.graphs import UNREACHED
from statewalk.algorithms.reachability import reachable_states, ways_out
from statewalk.conformance.harmonised import FEW_WORDS, harmonised_identifiers
from statewalk.conformance.methods import METHODS
from statewalk.conformance.obligations import Obligations
from statewalk.conformance.sizing import estimated_symbols
from statewalk.conformance.specification import Job, Specification
from statewalk.conformance.walks import walked_tests
from statewalk.model.effort import Effort
from statewalk.model.errors import ModelError
from statewalk.model.guarantees import Complete
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite
from statewalk.model.words import counted, listed
from statewalk.semantics.walks import walks_of


class InseparableStatesError(ModelError):
    """Two states differ only in what they leave unspecified, so neither can be identified."""


def complete_suite(
    machine: Machine,
    *,
    method: str | None = None,
    extra_states: int = 0,
    effort: Effort = "normal",
    reset_cost: int = 0,
    seed: int = 0,
    passed: Suite | None = None,
) -> Suite:
    """Tests that every deterministic implementation fails if it differs from the machine and has
    at most `extra_states` more states than the machine's minimal form. Needs a reliable reset.

    The suite includes the `passed` one if that leaves fewer steps still to run.
    """
    method = method or "complete"
    spec = Specification.of(machine)
    if pair := spec.inseparable_pair:
        raise InseparableStatesError(
            f"the {method} method must tell every two states apart, and no specified input "
            f"sequence tells {pair[0]!r} from {pair[1]!r}"
            + " by outputs that overlap no other"
            * bool(len(machine.overlap)),
            where=machine.origin.of_state(machine.state_index[pair[1]]),
            hint="Leave out --method to count states instead, or give the two a transition "
            "on which they answer differently.",
        )
    job = Job(spec, extra_states, reset_cost + _typical_way_out(machine), effort, seed)
    estimated_symbols(job)
    if passed is not None:
        transitions, offsets = walks_of(machine, passed.tests)
        initial = np.full(len(offsets) - 1, spec.machine.initial)
        job = job._replace(passed=Obligations.packed(machine.input[transitions], offsets, initial))
    state_bound = spec.state_count + extra_states
    partial = machine.dont_care or not spec.fully_specified
    return Suite(
        walked_tests(machine, spec, METHODS[method](job).parts),
        method=method,
        claim=Complete.of(extra_states, state_bound, partial=partial),
        model=machine,
        seed=seed,
        notes=tuple(_notes(machine, spec, state_bound)),
    )


def rough_steps(machine: Machine) -> float:
    """The default suite's size before any shortening, at a fraction of its cost; 0 if unknown."""
    spec = Specification.of(machine)
    if not spec.fully_specified:
        return 0
    return estimated_symbols(Job(spec, 0, 0, "low", 0), harmonised_identifiers(spec, FEW_WORDS))


def _typical_way_out(machine: Machine) -> int:
    """Steps from a state to a final one: each test pays them, as it pays for a reset."""
    return round(float(np.maximum(ways_out(machine).distance, 0).mean()))


def _notes(machine: Machine, spec: Specification, state_bound: int) -> Iterator[str]:
    if (written := len(machine.states)) > state_bound:
        yield (
            f"Without unreachable and equivalent states the model has "
            f"{counted(spec.state_count, 'state')}, not {written:,}, and the guarantee counts from "
            f"that. If the system has all of them, add --extra-states {written - spec.state_count}."
        )
    if machine.final:
        trapped = np.flatnonzero(
            reachable_states(machine) & (ways_out(machine).distance == UNREACHED)
        )
        if names := [repr(machine.states[state]) for state in trapped]:
            yield f"No final state can be reached from {listed(names)}, so some tests end there."
