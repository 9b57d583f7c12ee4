"""The measures as the papers define them, over every trace."""

import math
from collections import Counter, defaultdict

import numpy as np
from hypothesis import strategies as st

from tests.support import machine_of


def with_classes(sizes):
    """One state, whose outputs come from these numbers of inputs."""
    outputs = [output for output, size in enumerate(sizes) for _ in range(size)]
    return machine_of([(0, symbol, 0, output) for symbol, output in enumerate(outputs)])


def machines(*, deterministic=True):
    row = st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 3), st.integers(0, 2))
    key = (lambda each: each[:2]) if deterministic else (lambda each: each)
    return st.lists(row, min_size=4, max_size=12, unique_by=key).map(machine_of)


def traces(machine, length):
    """Every pair of an input sequence and an output sequence, by name."""
    runs = {(machine.initial, (), ())}
    for _ in range(length):
        runs = {
            (
                machine.target[t],
                (*ins, machine.inputs[machine.input[t]]),
                (*outs, machine.output_of(t)),
            )
            for state, ins, outs in runs
            for t in np.flatnonzero(machine.source == state)
        }
    return {run[1:] for run in runs}


def entropy(weights, alpha):
    total = sum(weights)
    chances = [weight / total for weight in weights if weight]
    if alpha == 1:
        return -sum(p * math.log2(p) for p in chances)
    if alpha == math.inf:
        return -math.log2(max(chances))
    return math.log2(sum(p**alpha for p in chances)) / (1 - alpha)


def squeeziness(pairs, alpha, weigh=lambda inputs: 1):
    by_output = defaultdict(float)
    for inputs, outputs in pairs:
        by_output[outputs] += weigh(inputs)
    return entropy([weigh(i) for i, _ in pairs], alpha) - entropy(by_output.values(), alpha)


def collision_probability(pairs, weigh=lambda inputs: 1):
    weighed = [(weigh(pair[0]), pair) for pair in pairs]
    draws = [(v * w, a[1] == b[1]) for v, a in weighed for w, b in weighed if a != b]
    return sum(weight for weight, same in draws if same) / (sum(w for w, _ in draws) or 1)


def class_sizes(pairs, side=1):
    return list(Counter(pair[side] for pair in pairs).values())


def nondeterministic_squeeziness(pairs):
    by_input, by_output = class_sizes(pairs, 0), class_sizes(pairs, 1)
    lost = sum(size * math.log2(size) for size in by_output) / len(by_input)
    return lost + sum(size * math.log2(size) for size in by_input) / len(by_output)


def alternative_squeeziness(pairs):
    """Definition 16, with uniform outputs, and inputs by Equation 5.6 scaled to sum to 1."""
    image = {outputs for _, outputs in pairs}
    of_output, of_input = dict.fromkeys(image, 1 / len(image)), defaultdict(float)
    for inputs, outputs in pairs:
        of_input[inputs] += of_output[outputs]
    return entropy(of_output.values(), 1) - entropy(of_input.values(), 1)
