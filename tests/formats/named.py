"""Machines by name, so that tests can compare them whatever their numbering."""

import math
from collections import Counter


def transitions(machine):
    return [machine.describe(index) for index in range(machine.transition_count)]


def initial(machine):
    return machine.states[machine.initial]


def final(machine):
    return {machine.states[state] for state in machine.final}


def moore_outputs(machine):
    outputs = zip(machine.states, machine.state_outputs or (), strict=False)
    return {state: machine.outputs[output] for state, output in outputs if output >= 0}


def content(machine):
    """Everything that a model says, but for its own name and its Moore outputs."""

    def row(index):
        probability = math.nan if machine.probability is None else machine.probability[index]
        return (
            machine.states[machine.source[index]],
            machine.inputs[machine.input[index]],
            machine.states[machine.target[index]],
            machine.output_of(index),
            machine.ids.get(index),
            machine.tags.get(index),
            None if math.isnan(probability) else probability,
            machine.origin.descriptions.transitions.get(index),
        )

    rows = Counter(map(row, range(machine.transition_count)))
    return set(machine.states), set(machine.inputs), initial(machine), final(machine), rows
