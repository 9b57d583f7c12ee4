"""Usage models, and slow answers about them written from the definitions."""

import itertools
import math
import random

import numpy as np

import statewalk


def random_model(states, seed, *, degree=3, leak=0.15):
    """Every state can end a use at `exit`. Arcs may loop, and may run side by side."""
    rng = random.Random(seed)
    builder = statewalk.ModelBuilder(initial="s0").final("exit")
    for state in range(states):
        weights = [rng.random() + 0.05 for _ in range(rng.randint(1, degree))]
        for number, weight in enumerate(weights):
            share = (1 - leak) * weight / sum(weights)
            builder.transition(
                f"s{state}", f"i{number}", f"s{rng.randrange(states)}", probability=share
            )
        builder.transition(f"s{state}", "quit", "exit", probability=leak)
    return builder.build()


def dense(machine, probability=None):
    moves = np.zeros((len(machine.states),) * 2)
    weights = machine.probability if probability is None else probability
    np.add.at(moves, (machine.source, machine.target), weights)
    return moves


def chance_of_ending(machine, probability):
    """With these weights on the transitions, of a use that gets to a final state."""
    moves = dense(machine, probability)
    visits = np.linalg.inv(np.eye(len(moves)) - moves)[machine.initial]
    return visits[list(machine.final)].sum()


def paths_above(machine, least):
    """Every path with at least this probability, as its inputs."""
    found, waiting = {}, [((), machine.initial, 1.0)]
    while waiting:
        inputs, state, chance = waiting.pop()
        if state in machine.final:
            found[inputs] = chance
        for t in np.flatnonzero(machine.source == state):
            if (further := chance * machine.probability[t]) >= least * (1 - 1e-9):
                waiting.append(
                    ((*inputs, machine.inputs[machine.input[t]]), machine.target[t], further)
                )
    return found


def covers(rows, sizes, column_sets):
    return all(
        len({tuple(row[c] for c in columns) for row in rows})
        == math.prod(sizes[c] for c in columns)
        for columns in column_sets
    )


def windows(count, strength):
    return [
        range(start, min(start + strength, count)) for start in range(max(1, count - strength + 1))
    ]


def fewest_conflicting(count, consistent):
    for size in range(1, count + 1):
        if any(not consistent(items) for items in itertools.combinations(range(count), size)):
            return size
    return None


def load_text(tmp_path, text, name="model.yaml"):
    (tmp_path / name).write_text(text)
    return statewalk.load(tmp_path / name)
