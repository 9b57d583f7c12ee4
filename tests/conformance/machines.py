"""Seeded machines that are hard on generators."""

from statewalk.model.machine import Machine


def awkward_machine(rng, states, inputs):
    """Often with few outputs, a sink, equivalent states, or something left unspecified."""
    shape = states, inputs
    target = rng.integers(states, size=shape)
    output = (rng.random(shape) < rng.choice([0.25, 0.5])).astype(int)
    if rng.random() < 0.3:
        target[rng.random(shape) < 0.3] = target[-1] = states - 1
    for table in (target, output):
        if rng.random() < 0.2:
            table[rng.random(shape) < 0.15] = -1
    return Machine.from_table(target, output)
