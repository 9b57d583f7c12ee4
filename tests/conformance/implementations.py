"""Faulty implementations and their verdicts, from the definitions and nothing of statewalk's.

A batch of implementations is a pair of arrays, targets and outputs, indexed
`[implementation, state, input]`. State 0 is initial.
"""

import numpy as np


def every_implementation(states, inputs, outputs):
    choices = np.indices([states * outputs] * (states * inputs), dtype=np.int8)
    return np.divmod(choices.reshape(states * inputs, -1).T.reshape(-1, states, inputs), outputs)


def mutants(machine, count, extra_states, rng):
    """Copies with up to four faults; an extra state starts as the twin of another."""
    assert machine.initial == 0
    states, inputs = machine.table.target.shape
    targets, outputs = (np.tile(table, (count, 1, 1)) for table in machine.table[:2])
    each = np.arange(count)
    for _ in range(extra_states):
        source, symbol = rng.integers(states, size=count), rng.integers(inputs, size=count)
        copied = targets[each, source, symbol]
        targets = np.concatenate([targets, targets[each, copied][:, None]], axis=1)
        outputs = np.concatenate([outputs, outputs[each, copied][:, None]], axis=1)
        targets[each, source, symbol] = states
        states += 1
    for fault in range(4):
        hit = each[rng.random(count) < 0.5**fault]
        state = rng.integers(states, size=len(hit))
        if extra_states and fault == 0:
            state[:] = states - 1
        symbol, transfer = rng.integers(inputs, size=len(hit)), rng.random(len(hit)) < 0.9
        for table, values, chosen in (
            (targets, states, transfer),
            (outputs, len(machine.outputs), ~transfer),
        ):
            table[hit[chosen], state[chosen], symbol[chosen]] = rng.integers(
                values, size=chosen.sum()
            )
    return targets, outputs


def passing(implementations, suite):
    targets, outputs = implementations
    inputs, answers = suite.model.inputs, suite.model.outputs
    alive = np.arange(len(targets))
    for test in suite:
        state = np.zeros(len(alive), dtype=int)
        for name, expected in zip(test.inputs, test.outputs, strict=True):
            symbol = inputs.index(name)
            if expected is not None:
                right = outputs[alive, state, symbol] == answers.index(expected)
                alive, state = alive[right], state[right]
            state = targets[alive, state, symbol]
    return list(zip(targets[alive].tolist(), outputs[alive].tolist(), strict=True))


def conforms(implementation, machine):
    targets, outputs = implementation
    model_targets, model_outputs = (table.tolist() for table in machine.table[:2])
    pairs = [(machine.initial, 0)]
    seen = set(pairs)
    for expected, actual in pairs:
        for symbol, reached in enumerate(model_targets[expected]):
            if model_outputs[expected][symbol] not in (-1, outputs[actual][symbol]):
                return False
            if reached >= 0 and (pair := (reached, targets[actual][symbol])) not in seen:
                seen.add(pair)
                pairs.append(pair)
    return True


def escaping(implementations, suite):
    return [each for each in passing(implementations, suite) if not conforms(each, suite.model)]
