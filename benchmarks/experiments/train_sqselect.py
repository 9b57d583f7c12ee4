"""Generate SqSelect's data, train its 6-12-3-1 network, and write the weights that ship.

python -m benchmarks.experiments.train_sqselect
"""

import json
from importlib.resources import files
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.stats import rankdata

from benchmarks.harness import Report
from statewalk.analyses.masking import sqselect
from statewalk.analyses.masking.distributions import uniform_channel
from statewalk.analyses.masking.frontier import Frontier
from statewalk.analyses.masking.spectrum import Spectrum
from tests.random_machines import random_machine

FAMILIES, MACHINES, LONGEST = 400, 100, 4
ALPHAS = np.arange(101) / 10
SIZES = 6, 12, 3, 1
# The paper's grid, with smaller alphabets added because real models have them.
GRID = [
    sqselect.Shape(states, most, fewest, inputs, outputs)
    for states, most, fewest, inputs, outputs in product(
        range(10, 101, 10), (5, 10, 15, 20), (1, 5, 10), *[(5, 10, 20, 30, 40, 50)] * 2
    )
    if fewest <= most <= inputs
]


def measures(machine):
    """For each length, the collision probability and then Squeeziness at every α."""
    channel, frontier = uniform_channel(machine, LONGEST), Frontier.ones(1)
    for _ in range(LONGEST):
        frontier = frontier.extended(channel, frontier.work(channel), ahead=10**6)
        sizes = np.add.reduceat(frontier.value, frontier.offsets[:-1]).astype(int)
        counts = np.bincount(sizes, np.exp2(frontier.log_count)).round()
        sizes = np.flatnonzero(counts)
        counts, total = counts[sizes], counts[sizes] @ sizes
        with np.errstate(invalid="ignore", divide="ignore"):
            bits = np.log2(sizes ** ALPHAS[:, None] @ counts / total) / (ALPHAS - 1)
        bits[ALPHAS == 1] = Spectrum.of(sizes, counts).mean(1)
        yield [counts @ (sizes * (sizes - 1)) / max(total * (total - 1), 1), *bits]


def best_alphas(figures):
    """By Pearson and by Spearman, the α that correlates best, or the middle of those that tie."""
    for columns in (figures, rankdata(figures.round(12), axis=0)):
        correlations = np.corrcoef(columns.T)[0, 1:]
        yield np.median(ALPHAS[correlations > correlations.max() - 1e-9])


def dataset(rng):
    """Rows of a family's number, its six numbers, and its two best values of α."""
    for family, index in enumerate(rng.choice(len(GRID), FAMILIES, replace=False)):
        shape = GRID[index]
        degrees = shape.fewest_transitions, shape.most_transitions
        machines = (
            random_machine(
                shape.states, shape.inputs, shape.outputs, seed=seed, transitions_per_state=degrees
            )
            for seed in rng.integers(2**32, size=MACHINES)
        )
        figures = np.array([list(measures(machine)) for machine in machines])
        for length in range(1, LONGEST + 1):
            yield family, *shape, length, *best_alphas(figures[:, length - 1])


def layers_of(flat):
    layers = []
    for above, below in pairwise(SIZES):
        weights, bias, flat = np.split(flat, [above * below, (above + 1) * below])
        layers.append((weights.reshape(above, below), bias))
    return layers


def loss_and_gradient(flat, features, targets, decay=3e-3):
    layers = layers_of(flat)
    values = sqselect.activations(layers, features)
    errors = values[-1] - targets[:, None]
    slope, gradient = 2 * errors / len(errors), []
    for (weights, _), before in zip(layers[::-1], values[-2::-1], strict=True):
        gradient[:0] = (before.T @ slope).ravel(), slope.sum(axis=0)
        slope = slope @ weights.T * np.where(before > 0, 1, sqselect.LEAK)
    return np.mean(errors**2) + decay * flat @ flat, np.concatenate(gradient) + 2 * decay * flat


def train(features, targets, rng):
    """The best of several starts, judged by training loss alone."""
    count = sum((above + 1) * below for above, below in pairwise(SIZES))
    fits = (
        minimize(
            loss_and_gradient,
            rng.normal(0, 0.5, count),
            (features, targets),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": 500},
        )
        for _ in range(5)
    )
    return layers_of(min(fits, key=lambda fit: fit.fun).x.round(4))


def fitted(features, targets, held, rng):
    """The network, and mean squared errors on the held-out rows."""
    layers = train(features[~held], targets[~held], rng)
    with_bias = np.column_stack([features, np.ones(len(features))])
    predictions = {
        "network": sqselect.activations(layers, features)[-1][:, 0].clip(0, ALPHAS[-1]),
        "linear": with_bias @ np.linalg.lstsq(with_bias[~held], targets[~held])[0],
        "constant": targets[~held].mean(),
    }
    losses = {name: np.mean((each - targets)[held] ** 2) for name, each in predictions.items()}
    return {
        "held_out_loss": {name: round(float(loss), 3) for name, loss in losses.items()},
        "layers": [[part.tolist() for part in layer] for layer in layers],
    }


def main():
    rng = np.random.default_rng(0)
    rows = np.array(list(dataset(rng)))
    # Whole families are held out, so no length of a test family is seen in training.
    numbers, held = rows[:, 1:7], rows[:, 0] >= 0.7 * FAMILIES
    lowest, highest = numbers.min(axis=0).astype(int), numbers.max(axis=0).astype(int)
    features = sqselect.scaled(numbers, lowest, highest)
    fits = {
        name: fitted(features, targets, held, rng)
        for name, targets in zip(("pearson", "spearman"), rows[:, 7:].T, strict=True)
    }
    stored = {"lowest": lowest.tolist(), "highest": highest.tolist(), "largest_alpha": ALPHAS[-1]}
    path = Path(str(files(sqselect.__package__) / sqselect.WEIGHTS_FILE))
    path.write_text(json.dumps(stored | fits) + "\n")
    Report(Path()).table(
        f"Held-out mean squared error, {held.sum()} of {len(rows)} rows",
        ["Correlation", "Network", "Linear", "Constant"],
        [[name, *fit["held_out_loss"].values()] for name, fit in fits.items()],
    )


if __name__ == "__main__":
    main()
