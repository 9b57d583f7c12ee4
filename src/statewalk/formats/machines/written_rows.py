"""A machine's transitions by name, in the form that every writer starts from."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from statewalk.formats.machines.labels import Label, names_cell
from statewalk.model.arrays import Ints
from statewalk.model.columns import Column
from statewalk.model.machine import ANY_OUTPUT, Machine


class Details(NamedTuple):
    id: str
    tags: tuple[str, ...]
    probability: str
    """Empty where none is given."""
    description: str

    def cells(self) -> dict[str, str]:
        """Those that are given, as text under the model file's keys."""
        cells = self._asdict() | {"tags": names_cell(self.tags)}
        return {key: text for key, text in cells.items() if text}


def named_rows(
    machine: Machine, spell: Callable[[str], str] = str
) -> Iterator[tuple[str, str, str, str]]:
    """Source, input, target and output, with `spell` applied once to each name.

    The output is empty where any is accepted, or where the target state already gives it.
    """
    states = list(map(spell, machine.states))
    return zip(
        Column(states, machine.source).cells(),
        Column(list(map(spell, machine.inputs)), machine.input).cells(),
        Column(states, machine.target).cells(),
        Column(list(map(spell, machine.outputs)), _own_outputs(machine)).cells(),
        strict=True,
    )


def labelled_steps(machine: Machine) -> tuple[list[Label], Ints]:
    """The distinct pairs of input and output, and which one each transition has."""
    outputs = [None, *machine.outputs]
    keys = machine.input.astype(np.int64) * len(outputs) + _own_outputs(machine) + 1
    distinct, codes = np.unique(keys, return_inverse=True)
    pairs = (divmod(key, len(outputs)) for key in distinct.tolist())
    return [Label(machine.inputs[i], outputs[o]) for i, o in pairs], codes.astype(np.int32)


def _own_outputs(machine: Machine) -> Ints:
    if not machine.state_outputs:
        return machine.output
    entered = np.array(machine.state_outputs, np.int32)[machine.target]
    return np.where(entered == ANY_OUTPUT, machine.output, np.int32(ANY_OUTPUT))


def details_of(machine: Machine) -> dict[int, Details]:
    """For the transitions that have an id, tags, a probability or a description."""
    probabilities = [] if machine.probability is None else machine.probability.tolist()
    given = {index: repr(p) for index, p in enumerate(probabilities) if not math.isnan(p)}
    described = machine.origin.descriptions.transitions
    return {
        index: Details(
            machine.ids.get(index, ""),
            machine.tags.get(index, ()),
            given.get(index, ""),
            described.get(index, ""),
        )
        for index in sorted({*machine.ids, *machine.tags, *given, *described})
    }


def state_outputs(machine: Machine) -> dict[str, str]:
    """A Moore machine's outputs, by state."""
    outputs = zip(machine.states, machine.state_outputs or (), strict=False)
    return {state: machine.outputs[output] for state, output in outputs if output != ANY_OUTPUT}


def unused_states(machine: Machine) -> list[str]:
    """States that no transition starts from or leads to."""
    return _unused(machine.states, np.append(machine.source, machine.target))


def unused_inputs(machine: Machine) -> list[str]:
    return _unused(machine.inputs, machine.input)


def _unused(names: tuple[str, ...], uses: np.ndarray) -> list[str]:
    return [names[index] for index in np.flatnonzero(np.bincount(uses, minlength=len(names)) == 0)]
