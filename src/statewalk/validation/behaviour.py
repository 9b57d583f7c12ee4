"""Inputs with several transitions or with none, and states that behave alike."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from statewalk.algorithms.separation import equivalence_classes
from statewalk.model.arrays import Flags, Ints
from statewalk.model.machine import ANY_OUTPUT, Machine
from statewalk.model.words import counted, listed
from statewalk.validation.problems import Problem

_MOST_NAMED = 6


def conflicts(machine: Machine) -> Iterator[Problem]:
    """Several transitions on one input in one state, unless probabilities choose among them."""
    if machine.deterministic:
        return
    order = machine.outgoing[0]
    changes = (np.diff(machine.source[order]) != 0) | (np.diff(machine.input[order]) != 0)
    bounds = np.flatnonzero(np.concatenate(([True], changes, [True])))
    for cell in np.flatnonzero(np.diff(bounds) > 1).tolist():
        rivals = order[bounds[cell] : bounds[cell + 1]]
        if machine.probability is None or np.isnan(machine.probability[rivals]).any():
            yield _conflict(machine, rivals.tolist())


def _conflict(machine: Machine, rivals: list[int]) -> Problem:
    def named(transition: int) -> str:
        line = machine.origin.of_transition(transition).line
        return machine.describe(transition) + (f" (line {line})" if line else "")

    state, symbol = machine.states[machine.source[rivals[0]]], machine.input[rivals[0]]
    message = (
        f"state {state!r} has conflicting transitions on {machine.inputs[symbol]!r}: "
        f"{listed(list(map(named, rivals)))}"
    )
    where, outputs = machine.origin.of_transition(rivals[1]), machine.output[rivals].tolist()
    overlap = len(machine.overlap) and np.triu(machine.overlap[np.ix_(outputs, outputs)], 1).any()
    if len(set(outputs)) == len(outputs) and ANY_OUTPUT not in outputs and not overlap:
        hint = "The system may then take either. If that is not meant, remove one or add guards."
        return Problem("conflict", message, where, "warning", hint)
    hint = "No output shows which was taken. If that is not meant, remove one or add guards."
    return Problem("conflict", message, where, "warning", hint)


def missing_inputs(
    machine: Machine, reachable: Flags, timers: Collection[str] = ()
) -> Iterator[Problem]:
    """The `timers` stand among the inputs, but are never missing."""
    if machine.complete:
        return
    order, starts = machine.outgoing
    inputs, final = machine.input[order].tolist(), set(machine.final)
    no_inputs = set(map(machine.inputs.index, timers))
    for state in np.flatnonzero(reachable).tolist():
        given = no_inputs.union(inputs[starts[state] : starts[state + 1]])
        count = len(machine.inputs) - len(given)
        if not count or (state in final and given == no_inputs):
            continue
        absent = (repr(name) for index, name in enumerate(machine.inputs) if index not in given)
        names = list(islice(absent, _MOST_NAMED))
        if count > len(names):
            names.append(counted(count - len(names), "more input"))
        yield Problem(
            "missing-input",
            f"state {machine.states[state]!r} has no transition on "
            f"{listed(names, most=len(names))}",
            machine.origin.of_state(state),
            "note",
            "A missing input is not tested. Add a transition, or an 'otherwise' for all of them.",
        )


def behaviour_classes(machine: Machine) -> Ints:
    """Equal for equivalent states. Moore states differ by their own outputs too."""
    classes = equivalence_classes(machine)
    if not machine.state_outputs:
        return classes
    pairs = np.column_stack((classes, machine.state_outputs))
    return np.unique(pairs, axis=0, return_inverse=True)[1].ravel().astype(np.int32)


def equivalent_states(machine: Machine, classes: Ints, reachable: Flags) -> Iterator[Problem]:
    shared = reachable & (np.bincount(classes[reachable], minlength=len(classes))[classes] > 1)
    groups: dict[int, list[int]] = {}
    for state in np.flatnonzero(shared).tolist():
        groups.setdefault(int(classes[state]), []).append(state)
    for group in groups.values():
        yield Problem(
            "equivalent",
            f"states {listed([repr(machine.states[state]) for state in group])} are equivalent: "
            "no inputs tell them apart",
            machine.origin.of_state(group[1]),
            "warning",
            "Complete suites treat them as one. If they differ, add an output that shows it.",
        )
