"""The Squeeziness papers' correlations with the collision probability, beside ours.

python -m benchmarks.experiments.masking [FOLDER]

FOLDER is one of the authors' `Tests` folders, whose machines then replace our random ones.
"""

import math
import sys
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr

import statewalk
from benchmarks.budget_subjects import published_arcs
from benchmarks.harness import CORPUS, Report
from statewalk.analyses.masking.distributions import uniform_channel
from statewalk.analyses.masking.meter import Meter
from statewalk.analyses.masking.spectrum import Spectrum
from statewalk.model.machine import UNSPECIFIED, Machine
from tests.support import machine_of

ALPHAS = (0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 10, 100, math.inf)

# Ibias, Hierons and Núñez (2019), tables 1 and 2, first runs: Squeeziness, DRR, normalised.
SIMULATED = {
    (10_000, 100): (0.97, 0.76, 0.96),
    (10_000, 200): (0.97, 0.82, 0.95),
    (10_000, 10_000): (0.97, 0.71, 0.43),
    (100_000, 500): (0.98, 0.84, 0.97),
    (2_000_000, 5_000): (0.98, 0.81, 0.97),
    (200_000_000, 2_000): (0.97, 0.80, 0.97),
}
# The same paper, means of tables 3 and 4: Pearson and Spearman, for Squeeziness and then DRR.
GROUPED = {(500, 10): (0.75, 0.72, 0.63, 0.61), (900, 30): (0.77, 0.75, 0.68, 0.66)}
# Ibias and Núñez (2020), table 1: Pearson at α = 0, 1, 2, 3 and infinity, by states.
RENYI = {
    10: (0.49, 0.58, 0.67, 0.69, 0.57),
    30: (0.70, 0.76, 0.80, 0.80, 0.61),
    50: (0.76, 0.82, 0.84, 0.83, 0.52),
    70: (0.80, 0.85, 0.88, 0.87, 0.59),
}
RENYI_ALPHAS = (0, 1, 2, 3, math.inf)


def beside(ours, theirs):
    return [f"{one:.2f} ({other:.2f})" for one, other in zip(ours, theirs, strict=True)]


def simulated(rng, total, largest):
    """Random class sizes that add up to `total`, and their measures."""
    drawn = rng.integers(1, largest + 1, size=3 * total // largest + 50)
    counts = np.bincount(np.diff(np.minimum(drawn.cumsum(), total), prepend=0))
    sizes = np.arange(len(counts))
    spectrum = Spectrum.of(sizes, counts)
    collision = counts @ (sizes * (sizes - 1.0)) / (total * (total - 1))
    bits = spectrum.mean(1)
    return collision, bits, 2 ** spectrum.mean(0), bits / spectrum.mean(math.inf)


def papers_machine(rng, states):
    """Five inputs and outputs, a chain through the states, and a last state that deadlocks.

    The authors' tools count a sequence that deadlocks early, which their definition does not.
    A loop on the last state with an output of its own has that effect.
    """
    target, output = (rng.integers(n, size=(states, 5), dtype=np.int32) for n in (states, 5))
    target[:-1, 0] = np.arange(1, states)
    target[-1] = UNSPECIFIED
    target[-1, 0], output[-1, 0] = states - 1, 5
    return Machine.from_table(target, output)


def published_machine(path):
    """One of the authors' machines, with the same loop on its last state."""
    arcs = published_arcs(path)
    last = max(target for _, _, target, _ in arcs)
    return machine_of([*arcs, (last, arcs[0][1], last, 0)])


def measured(machines, length):
    """The collision probabilities, and each α's Squeeziness."""
    rows = []
    for machine in machines:
        meter = Meter(uniform_channel(machine, length), [length], ALPHAS)
        bits = [meter.mean(length, alpha).value for alpha in ALPHAS]
        rows.append([2 ** meter.collision(length).value, *bits])
    collision, *bits = np.array(rows).T
    return collision, dict(zip(ALPHAS, bits, strict=True))


def simulation_rows(rng):
    for (total, largest), theirs in SIMULATED.items():
        figures = np.array([simulated(rng, total, largest) for _ in range(200)])
        yield total, largest, *beside(np.corrcoef(figures.T)[0, 1:], theirs)


def grouped_rows(rng):
    for (count, size), theirs in GROUPED.items():
        collision, bits = measured((papers_machine(rng, 25) for _ in range(count)), 10)
        groups = np.arange(count).reshape(-1, size)
        ours = [
            np.mean([correlate(collision[group], measure[group])[0] for group in groups])
            for measure in (bits[1], 2 ** bits[0])
            for correlate in (pearsonr, spearmanr)
        ]
        yield count, size, *beside(ours, theirs)


def by_alpha(collision, bits):
    """Pearson's correlation at the paper's values of α, and the best α by each correlation."""
    pearson, spearman = (
        {alpha: correlate(collision, bits[alpha])[0] for alpha in ALPHAS}
        for correlate in (pearsonr, spearmanr)
    )
    best = [f"{max(ALPHAS, key=each.get):g}" for each in (pearson, spearman)]
    return [pearson[alpha] for alpha in RENYI_ALPHAS], best


def renyi_rows(rng, folder=None):
    for states, theirs in RENYI.items():
        machines = (papers_machine(rng, states) for _ in range(500))
        if folder:
            machines = map(published_machine, Path(folder).glob(f"{states}/test*/graph.fst"))
        ours, best = by_alpha(*measured(machines, 10))
        yield f"{states} states", *beside(ours, theirs), *best
    paths = sorted((CORPUS / "machines" / "mealy").glob("*.dot"))
    real = [m for m in map(statewalk.load, paths) if m.deterministic and m.complete]
    if real := [machine for machine in real if not machine.name.startswith("random")]:
        ours, best = by_alpha(*measured(real, 3))
        yield f"{len(real)} real machines, length 3", *(f"{each:.2f}" for each in ours), *best


def main():
    report, rng = Report(Path()), np.random.default_rng(0)
    print("Correlations with the collision probability. The papers' are in brackets.")
    header = ["Inputs", "Largest class", "Squeeziness", "DRR", "Normalised"]
    report.table("Simulated classes, Pearson", header, simulation_rows(rng))
    header = ["Machines", "Group", "Sq, Pearson", "Sq, Spearman", "DRR, Pearson", "DRR, Spearman"]
    report.table("Machines of 25 states at length 10", header, grouped_rows(rng))
    header = ["Machines", *(f"α = {a:g}" for a in RENYI_ALPHAS), "Best α", "Best by Spearman"]
    report.table("Rényi's Squeeziness, Pearson", header, renyi_rows(rng, *sys.argv[1:]))


if __name__ == "__main__":
    main()
