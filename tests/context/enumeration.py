"""Every component of a size, run in a context straight from the definitions."""

from dataclasses import replace
from itertools import product

import numpy as np

from statewalk.model.machine import ANY_OUTPUT
from tests.random_machines import random_machine

LIVELOCK = -2


def named(letter, count):
    return tuple(f"{letter}{number + 1}" for number in range(count))


def random_pair(seed, *, states, context_states, symbols):
    """A component over u and z, and a context over x, y, u and z. They may livelock."""
    x, y, u, z = (named(letter, symbols) for letter in "xyuz")
    component = random_machine(states, symbols, symbols, seed=2 * seed)
    context = random_machine(context_states, 2 * symbols, 2 * symbols, seed=2 * seed + 1)
    return replace(component, inputs=u, outputs=z), replace(context, inputs=x + z, outputs=y + u)


def with_unnamed_outputs(context, seed):
    """The context without some external outputs, and each real context that fits that model."""
    external = [index for index, name in enumerate(context.outputs) if name.startswith("y")]
    candidates = np.flatnonzero(np.isin(context.output, external))
    chosen = np.random.default_rng(seed).permutation(candidates)[:2]

    def giving(said, outputs):
        output = context.output.copy()
        output[chosen] = said
        return replace(context, output=output, outputs=outputs)

    choices = product([*external, len(context.outputs)], repeat=len(chosen))
    real = [giving(said, (*context.outputs, "other")) for said in choices]
    return giving(ANY_OUTPUT, context.outputs), real


def fits(observed, expected):
    return (observed == expected) | ((expected == ANY_OUTPUT) & (observed != LIVELOCK))


def all_components(model, states):
    """Targets and outputs, indexed `[machine, state, input]`."""
    cells, outputs = states * len(model.inputs), len(model.outputs)
    values = np.indices([states * outputs] * cells).reshape(cells, -1).T
    return np.divmod(values.reshape(-1, states, len(model.inputs)), outputs)


class Systems:
    """The composed machine of each component, whose state is `context * states + component`."""

    def __init__(self, model, context, targets, outputs):
        self.inputs = [name for name in context.inputs if name not in model.outputs]
        count, states, _ = targets.shape
        self.start = context.initial * states
        shape = count, len(context.states) * states, len(self.inputs)
        self.target, self.output = np.zeros(shape, dtype=int), np.full(shape, LIVELOCK)
        asks = np.array([model.input_index.get(name, -1) for name in context.outputs] + [-1])
        hears = np.array([context.input_index[name] for name in model.outputs])
        for state, (column, name) in product(range(shape[1]), enumerate(self.inputs)):
            rows = np.arange(count)
            outer, inner = np.full((2, count), np.array(divmod(state, states))[:, None])
            symbol = np.full(count, context.input_index[name])
            for _ in range(shape[1] * len(model.inputs) + 2):
                said, outer = (
                    context.table.output[outer, symbol],
                    context.table.target[outer, symbol],
                )
                done = asks[said] < 0
                self.target[rows[done], state, column] = (outer * states + inner)[done]
                self.output[rows[done], state, column] = said[done]
                rows, outer, inner, asked = (
                    each[~done] for each in (rows, outer, inner, asks[said])
                )
                symbol, inner = hears[outputs[rows, inner, asked]], targets[rows, inner, asked]

    @classmethod
    def of(cls, model, context):
        assert model.initial == 0
        return cls(model, context, model.table.target[None], model.table.output[None])

    def answers(self, inputs):
        rows = np.arange(len(self.target))
        state, answers = np.full(len(rows), self.start), []
        for column in map(self.inputs.index, inputs):
            answers.append(self.output[rows, state, column])
            state = self.target[rows, state, column]
        return np.array(answers).T

    def passing(self, right, tests):
        passes = np.ones(len(self.target), dtype=bool)
        for test in tests:
            passes &= fits(self.answers(test.inputs), right.answers(test.inputs)).all(axis=1)
        return passes

    def faults(self, right):
        """Which can give a wrong output, and which can livelock before they do."""
        count, states, inputs = self.target.shape
        seen = np.zeros((count, right.target.shape[1], states), dtype=bool)
        seen[:, right.start, self.start] = True
        wrong, livelocks = np.zeros((2, count), dtype=bool)
        fresh = seen.copy()
        while fresh.any():
            row, expected, state = np.nonzero(fresh)
            fresh[:] = False
            for column in range(inputs):
                output = self.output[row, state, column]
                same = fits(output, right.output[0, expected, column])
                livelocks[row[output == LIVELOCK]] = True
                wrong[row[~same & (output != LIVELOCK)]] = True
                after = row, right.target[0, expected, column], self.target[row, state, column]
                fresh[tuple(each[same] for each in after)] = True
            fresh &= ~seen
            seen |= fresh
        return wrong, livelocks
