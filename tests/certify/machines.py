"""Small seeded machines of every kind, and completeness decided by listing all implementations."""

from functools import cache
from itertools import product

import numpy as np

from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.suite import Test
from tests.support import machine_of

ABSENT = -1

KINDS = {
    "complete": {},
    "partial": {"missing": 0.25},
    "any output": {"any_output": 0.3, "missing": 0.1},
    "choice": {"choice": 0.4},
    "everything": {"choice": 0.4, "missing": 0.15, "any_output": 0.15},
}


def small_machine(rng, states, inputs=2, outputs=2, *, missing=0.0, any_output=0.0, choice=0.0):
    """The keywords are chances: of no transition, of any output, and of a second transition."""
    transitions = [
        (state, symbol, rng.randrange(states), output)
        for state, symbol in product(range(states), range(inputs))
        if rng.random() >= missing
        for _ in range(1 + (rng.random() < choice))
        for output in [ANY_OUTPUT if rng.random() < any_output else rng.randrange(outputs)]
    ]
    return machine_of(transitions, states=states, inputs=inputs, outputs=outputs)


def random_tests(rng, machine, count, longest):
    return [
        Test(tuple(rng.choices(machine.inputs, k=rng.randint(1, longest)))) for _ in range(count)
    ]


def after(model, states, symbol, output):
    """The model's states after a step: None if the input is unspecified, empty if it is wrong."""
    rows = [
        t for t in range(model.transition_count)
        if model.source[t] in states and model.input[t] == symbol
    ]  # fmt: skip
    if {model.source[t] for t in rows} != set(states):
        return None
    return frozenset(int(model.target[t]) for t in rows if model.output[t] in (output, ANY_OUTPUT))


@cache
def all_machines(states, inputs, outputs, deterministic):
    """Targets indexed `[machine, state, input, output]`."""
    cells = [
        cell
        for cell in product(range(ABSENT, states), repeat=outputs)
        if 0 < outputs - cell.count(ABSENT) <= (1 if deterministic else outputs)
    ]
    picks = np.indices([len(cells)] * (states * inputs), dtype=np.int8).reshape(states * inputs, -1)
    return np.array(cells, dtype=np.int8)[picks.T].reshape(-1, states, inputs, outputs)


def as_targets(machine):
    shape = 1, len(machine.states), len(machine.inputs), len(machine.outputs)
    targets = np.full(shape, ABSENT, dtype=np.int8)
    targets[0, machine.source, machine.input, machine.output] = machine.target
    return targets


def _advance(model, machines, reached, symbol):
    """Which machines go wrong on an input, and where they and the model can be afterwards."""
    wrong = np.zeros(len(machines), dtype=bool)
    following = {}
    for (states, state), there in reached.items():
        for output in range(machines.shape[3]):
            targets = machines[:, state, symbol, output]
            next_states = after(model, states, symbol, output)
            if next_states:
                for target in range(machines.shape[1]):
                    if (arriving := there & (targets == target)).any():
                        key = next_states, target
                        following[key] = following.get(key, False) | arriving
            elif next_states is not None:
                wrong |= there & (targets != ABSENT)
    return wrong, following


def _start(model, machines, start=None):
    model_state, state = start or (model.initial, 0)
    return {(frozenset({model_state}), state): np.ones(len(machines), dtype=bool)}


def passing(model, machines, tests):
    for test in tests:
        reached = _start(model, machines)
        for name in test.inputs:
            wrong, reached = _advance(model, machines, reached, model.input_index[name])
            if wrong.any():
                machines = machines[~wrong]
                reached = {key: there[~wrong] for key, there in reached.items()}
    return machines


def any_faulty(model, machines, start=None):
    seen = fresh = _start(model, machines, start)
    while fresh:
        reached, fresh = dict(fresh), {}
        for symbol in range(len(model.inputs)):
            wrong, following = _advance(model, machines, reached, symbol)
            if wrong.any():
                return True
            for key, there in following.items():
                if (there & ~seen.get(key, np.False_)).any():
                    seen[key] = fresh[key] = seen.get(key, False) | there
    return False


def complete_by_enumeration(model, tests, state_bound):
    sizes = state_bound, len(model.inputs), len(model.outputs) + 1
    machines = all_machines(*sizes, model.deterministic)
    return not any_faulty(model, passing(model, machines, tests))
