"""Whether a suite catches every faulty implementation within a bound on its states."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from statewalk.algorithms.observable import explored
from statewalk.algorithms.sat import Formula, OutOfEffortError
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import OptionError
from statewalk.model.machine import Machine
from statewalk.model.suite import Test
from statewalk.model.words import counted
from statewalk.mutation.escape.copies import only_copies
from statewalk.mutation.escape.difference import differing_machine
from statewalk.mutation.escape.encoding import Unknown
from statewalk.mutation.escape.partial_machine import PartialMachine
from statewalk.mutation.escape.reference import Reference, Row, bits, reference_of
from statewalk.mutation.escape.subtrees import Subtrees
from statewalk.mutation.escape.witness import exposing_trace, single_fault_that_escapes


@dataclass(frozen=True)
class Certificate:
    """What `certify` proved, or that it could prove neither."""

    verdict: Literal["complete", "incomplete", "undecided"]
    state_bound: int | None
    """None if the model was too large even to count its states."""
    machine: Machine | None = None
    """If incomplete: a machine that passes every test, though the model does not allow it."""
    test: Test | None = None
    """If incomplete: a shortest test that exposes it, with the outputs that it gives."""

    @property
    def summary(self) -> str:
        """The verdict in a sentence."""
        if self.machine and self.test and self.test.outputs:
            return (
                f"Incomplete: a faulty machine with {counted(len(self.machine.states), 'state')} "
                f"passes every test. On {' '.join(self.test.inputs)} its last output is "
                f"{self.test.outputs[-1]!r}, which the model does not allow."
            )
        if self.verdict == "complete" and self.state_bound:
            return (
                f"Complete: every faulty machine with at most "
                f"{counted(self.state_bound, 'state')} fails a test."
            )
        return "Undecided: the search ran out of effort, which proves nothing either way."

    def as_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"verdict": self.verdict, "state_bound": self.state_bound}
        if (machine := self.machine) and self.test:
            result["machine"] = {
                "initial": machine.states[machine.initial],
                "transitions": list(map(machine.describe, range(machine.transition_count))),
            }
            result["test"] = {"inputs": self.test.inputs, "observed": self.test.outputs}
        return result


def certify(
    machine: Machine, tests: Iterable[Test], *, extra_states: int = 0, effort: Effort = "normal"
) -> Certificate:
    """Search for an implementation that passes the tests though the model does not allow it.

    Implementations accept every input, and have at most `extra_states` more states than the
    minimal model. Those of a deterministic model are deterministic. Those of any other may
    choose between outputs, and pass if every choice does. Only specified inputs are judged, and
    a test ends at the first that is not.
    """
    if extra_states < 0:
        raise OptionError(f"extra_states is {extra_states}, and cannot be negative")
    scale = by_effort(effort, low=1, normal=10, high=200)
    state_bound = None
    try:
        reference = reference_of(machine)
        state_bound = len(reference.rows) + extra_states
        subtrees = Subtrees(reference, tests, machine.input_index, work=3_000_000 * scale)
        formula = Formula(clauses=min(scale, 40) * 600_000, conflicts=30_000 * scale)
        escaped = _escaping_machine(subtrees, state_bound, formula)
    except OutOfEffortError:
        return Certificate("undecided", state_bound)
    if escaped is None:
        return Certificate("complete", state_bound)
    return Certificate("incomplete", state_bound, *_named(machine, reference, *escaped))


def _escaping_machine(
    subtrees: Subtrees, state_bound: int, formula: Formula
) -> tuple[list[Row], int, list[str]] | None:
    """Its rows, its initial state, and names for its states."""
    model_names = subtrees.reference.names
    if mutant := single_fault_that_escapes(subtrees):
        return mutant, 0, model_names
    subtrees.spend(state_bound**2)
    partial = PartialMachine(subtrees, state_bound, only_copies)
    if found := differing_machine(Unknown(formula, partial)):
        names = [model_names[state] for state in partial.pinned]
        for number in range(state_bound - len(names)):
            names.append(_unused(f"other{number + 1}", names))
        return *found, names
    return None


def _named(
    model: Machine, reference: Reference, rows: list[Row], initial: int, names: list[str]
) -> tuple[Machine, Test]:
    """The reachable part of a faulty machine, and the test that exposes it."""
    outputs = (*model.outputs, _unused("unexpected", model.outputs))

    def moves(state: int) -> Iterator[tuple[int, int, int]]:
        for symbol, step in rows[state].items():
            for output, (_, target) in zip(bits(step.outputs), step.branches, strict=True):
                yield symbol, output, target

    order, columns = explored(initial, moves, most=len(rows), what="the faulty machine")
    states = tuple(names[state] for state in order)
    faulty = Machine(f"{model.name}_faulty", states, model.inputs, outputs, 0, *columns)

    trace = exposing_trace(reference, rows, initial)
    assert trace, "the machine that was found conforms"
    inputs = tuple(model.inputs[io_pair.symbol] for io_pair in trace)
    return faulty, Test(inputs, tuple(outputs[io_pair.output] for io_pair in trace))


def _unused(name: str, taken: Iterable[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
