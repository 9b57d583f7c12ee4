"""SqSelect (Ibias and Núñez, 2021): the α whose Squeeziness best follows collisions.

`benchmarks/experiments/train_sqselect.py` writes the weights.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from statewalk.model.arrays import Floats
from statewalk.model.machine import Machine

Correlation: TypeAlias = Literal["pearson", "spearman"]

WEIGHTS_FILE = "sqselect.json"
LEAK = 0.01


class Shape(NamedTuple):
    """What SqSelect knows of a machine. Transitions are counted per state."""

    states: int
    most_transitions: int
    fewest_transitions: int
    inputs: int
    outputs: int

    @classmethod
    def of(cls, machine: Machine) -> "Shape":
        degrees = np.bincount(machine.source)
        degrees = degrees[degrees > 0]  # the paper's families leave out their sink
        most, fewest = (int(degrees.max()), int(degrees.min())) if len(degrees) else (1, 1)
        return cls(len(machine.states), most, fewest, len(machine.inputs), len(machine.outputs))


def scaled(numbers: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Rows of six numbers on a log scale from -1 to 1, held within the trained range."""
    logs = np.log(np.clip(numbers, lowest, highest) / lowest)
    return np.asarray(2 * logs / np.log(highest / lowest) - 1)


def activations(layers: Sequence[Sequence[Floats]], features: Floats) -> list[Floats]:
    """The input and each layer's output. All layers but the last are leaky ReLUs."""
    values = [features]
    for depth, (weights, bias) in enumerate(layers, start=1):
        sums = values[-1] @ weights + bias
        values.append(sums if depth == len(layers) else np.maximum(sums, LEAK * sums))
    return values


def predicted_alphas(shape: Shape, lengths: Sequence[int], correlation: Correlation) -> list[float]:
    stored = trained()
    numbers = np.array([[*shape, length] for length in lengths], dtype=np.float64)
    features = scaled(numbers, np.array(stored["lowest"]), np.array(stored["highest"]))
    layers = [list(map(np.array, layer)) for layer in stored[correlation]["layers"]]
    alphas = activations(layers, features)[-1][:, 0].clip(0, stored["largest_alpha"])
    return [round(alpha, 1) for alpha in alphas.tolist()]


def outside_training(shape: Shape, length: int) -> list[str]:
    """The numbers for which the nearest trained value has to stand in."""
    names = [name.replace("_", " ") for name in (*Shape._fields, "length")]
    ranges = zip(names, (*shape, length), trained()["lowest"], trained()["highest"], strict=True)
    return [f"{name} {low} to {high}" for name, n, low, high in ranges if not low <= n <= high]


@cache
def trained() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_bytes()))
