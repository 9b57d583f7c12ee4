"""Machines unlike random ones, for tests and benchmarks."""

import numpy as np

from statewalk.model.machine import UNSPECIFIED, Machine
from tests.random_machines import random_machine


def counter(states):
    """Up and down. Only the two ends answer differently, so faults take long to show."""
    state = np.arange(states)
    target = np.column_stack([np.minimum(state + 1, states - 1), np.maximum(state - 1, 0)])
    return Machine.from_table(target, np.column_stack([state == states - 1, 2 * (state == 0)]))


def lock(states, keys=4, seed=1):
    """A combination lock: a wrong key leads back to the start, and only the last one shows."""
    state, right = np.arange(states), np.random.default_rng(seed).integers(keys, size=states)
    target, output = np.zeros((2, states, keys), dtype=int)
    target[state, right], output[-1, right[-1]] = (state + 1) % states, 1
    return Machine.from_table(target, output)


def sinks(states):
    """A ring, each state of which can quit to a sink of its own."""
    ring = np.arange(states // 2)
    sink = ring + len(ring)
    target = np.vstack([np.column_stack([np.roll(ring, -1), sink]), np.column_stack([sink, sink])])
    output = np.ones_like(target)
    output[ring, 0], output[sink, 0] = 0, ring + 2
    return Machine.from_table(target, output)


def many_inputs(inputs):
    """Five states, each with one input that leaves it and one that tells it from the others."""
    state = np.arange(5)
    target, output = np.repeat(state[:, None], inputs, axis=1), np.zeros((5, inputs), dtype=int)
    target[state, state], output[state, state + 5] = np.roll(state, -1), 1
    return Machine.from_table(target, output)


def sparse(states, seed=1):
    """Each state has two of twelve inputs, so most pairs of states share none."""
    rng, state = np.random.default_rng(seed), np.arange(states)
    onward, other = rng.permuted(np.tile(np.arange(12), (states, 1)), axis=1).T[:2]
    target = np.full((states, 12), UNSPECIFIED)
    target[state, onward], target[state, other] = np.roll(state, -1), rng.permutation(states)
    return Machine.from_table(target, rng.integers(3, size=target.shape))


def product(states, seed=1):
    """Independent components of ten states, each with inputs of its own: 10, 100, 1,000..."""
    state, targets, outputs = np.arange(states), [], []
    for digit in range(round(np.log10(states))):
        table, own = random_machine(10, 3, 2, seed=seed + digit).table, state // 10**digit % 10
        targets.append(state[:, None] + (table.target[own] - own[:, None]) * 10**digit)
        outputs.append(table.output[own])
    return Machine.from_table(np.hstack(targets), np.hstack(outputs))
