"""Do diversity and coverage lead to suites that catch more faults?"""

import math
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import correlation, fmean

import click
import numpy as np

import statewalk
from benchmarks.budget_subjects import (
    FRACTIONS,
    caught,
    paper_machines,
    real_machines,
)
from benchmarks.harness import Report
from statewalk import Machine
from statewalk.algorithms.jit import job_of
from statewalk.algorithms.rng import new_rng
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.fitness import named_fitness
from statewalk.budgeted.genetic import CROSSOVERS
from statewalk.budgeted.grammar import random_walks
from statewalk.calls.request import FITNESS_NAMES
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killing import SURVIVED, Simulator
from statewalk.mutation.scoring import mutation_score
from statewalk.semantics.walks import walks_of

# Percent of mutants killed, from Tables I and II of Ibias, Vazquez-Gomis and Benito-Parejo (2021).
_THEIR_KILLS = {
    "labels": (37.8, 37.4, 36.7),
    "transitions": (38.2, 37.2, 36.7),
    "states": (36.6, 38.3, 37.3),
    "inputs": (36.6, 36.7, 36.8),
}
_table = Report(Path()).table


@click.group(help=__doc__)
@click.pass_context
def main(context: click.Context) -> None:
    context.with_resource(job_of(math.inf))


@main.command()
@click.option("--on", default="set2", help="For the diameters: a set, or gptsg's Tests folder.")
def papers(on: str) -> None:
    """Repeat the main experiments of the papers, beside their figures."""
    if not (machines := paper_machines(on, 100)):
        raise click.UsageError(f"{on} is neither a set nor a folder with test*/graph.fst")
    _table("Picking the better of two random suites", ("finding", "ours", "paper"), _picking())
    header = "measures", "won", "lost", "caught", "caught by the other", "paper"
    _table(f"Diameters on {on}, 100 steps", header, _diameters(machines))
    header = "fitness", "wins against random", "caught", "caught, by state", "paper"
    _table("Genetic against random, coverage machines, 1,000 steps", header, _coverage())


@main.command()
@click.option("--longest", default=2_000, help="The longest complete suite to evolve for.")
@click.argument("fitnesses", nargs=-1)
def real(longest: int, fitnesses: tuple[str, ...]) -> None:
    """The default against every genetic variant on the real machines, or only some FITNESSES.

    Where the complete suite is longer than --longest, no variant is run: each is credited
    with every fault, so the last column is an upper bound.
    """
    subjects = list(real_machines())
    small = [subject for subject in subjects if subject[2] <= longest]

    variants = [
        {"fitness": f, "crossover": c} for f in fitnesses or FITNESS_NAMES for c in CROSSOVERS
    ]

    def rows() -> Iterator[list[str]]:
        if not fitnesses:
            ours, overall = _means(small, {}), fmean(_means(subjects, {}))
            yield _percents("default", *ours, fmean(ours), overall)
        with ProcessPoolExecutor() as pool:
            results = pool.map(partial(_means, small), variants)
            for variant, found in zip(variants, results, strict=True):
                bound = 1 - (1 - fmean(found)) * len(small) / len(subjects)
                yield _percents(", ".join(variant.values()), *found, fmean(found), bound)

    header = "method", "a tenth", "a quarter", "half", "mean", f"all {len(subjects)} machines"
    _table(f"Faults caught on {len(small)} real machines", header, rows())


def _means(subjects: list[tuple[str, Machine, int]], options: dict[str, str]) -> list[float]:
    return [
        fmean(caught(machine, steps // fraction, **options) for _, machine, steps in subjects)
        for fraction in FRACTIONS
    ]


def _picking() -> Iterator[list[str]]:
    for name, their_rate, their_correlation in (("set2", 62.5, -0.37), ("set3", 75.1, -0.65)):
        picks: dict[str, list[float]] = {"bmi": [], "input-diameter": []}
        correlations = []
        for number, machine in enumerate(paper_machines(name, 100)):
            space, rng = FaultSpace(machine), new_rng(number)
            suites = [random_walks(machine, Budget(100), rng) for _ in range(100)]
            scores = [mutation_score(space, suite).value for suite in suites]
            for measure, outcomes in picks.items():
                rated = list(map(named_fitness(measure, machine, effort="normal", seed=0), suites))
                agreement = np.diff(rated)[::2] * np.diff(scores)[::2]
                outcomes += (agreement[agreement != 0] > 0).tolist()
                if measure == "bmi":
                    correlations.append(-correlation(rated, scores))
        yield [f"{name}: lower BMI wins", f"{fmean(picks['bmi']):.1%}", f"{their_rate}%"]
        theirs = "46.7%" if name == "set2" else "-"
        yield [
            f"{name}: wider input diameter wins",
            f"{fmean(picks['input-diameter']):.1%}",
            theirs,
        ]
        yield [
            f"{name}: BMI against score, Pearson",
            f"{fmean(correlations):.2f}",
            their_correlation,
        ]


def _diameters(machines: list[Machine]) -> Iterator[list[str]]:
    for first, second, crossover, theirs in (
        ("input-diameter", "random", "standard", "75.3%; 47.1% and 43.9%"),
        ("input-diameter", "output-diameter", "standard", "49%; 47.3% and 47.5%"),
        ("bmi", "input-diameter", "improved", "most often"),
    ):
        compared = statewalk.compare_measures(
            machines, first, second, budget=100, crossover=crossover
        )
        one, other = compared.measures
        shares = one.wins, other.wins, one.mutation_score, other.mutation_score
        yield [*_percents(f"{first} against {second}", *shares), theirs]


def _coverage() -> Iterator[list[str]]:
    machines = paper_machines("coverage", 20)
    theirs = {
        f"{kind}-{way}": f"{kills}%"
        for kind, figures in _THEIR_KILLS.items()
        for way, kills in enumerate(figures, 1)
    }
    baseline = [caught(machine, 1_000, method="random") for machine in machines]
    for name, their_kills in {"random": "-", **theirs, "mutation": "36.6%", "default": "-"}.items():
        suites = [statewalk.generate(m, budget=1_000, **_options(name)) for m in machines]
        scores = [suite.details["mutation_score"] for suite in suites]
        wins = "-" if name == "random" else f"{_wins(scores, baseline):.0%}"
        by_state = fmean(map(_caught_by_state, machines, suites))
        yield [name, wins, f"{fmean(scores):.1%}", f"{by_state:.1%}", their_kills]


def _caught_by_state(machine: Machine, suite: statewalk.Suite) -> float:
    """The score when a fault's state is drawn first, as seems to be the paper's way."""
    space = FaultSpace(machine)
    faults = space.transfers_on(space.reachable)
    killed = Simulator(space, walks_of(machine, suite.tests)).first_kills(faults) != SURVIVED
    degree = np.bincount(machine.source)[machine.source[faults.transition[:, 0]]]
    return float(np.average(killed, weights=1 / degree))


def _options(name: str) -> dict[str, str]:
    named = {"default": {}, "random": {"method": "random"}}
    return named.get(name, {"method": "genetic", "fitness": name})


def _wins(ours: list[float], theirs: list[float]) -> float:
    """The share of machines won, a tie counting as half."""
    return float(np.mean(np.sign(np.subtract(ours, theirs))) + 1) / 2


def _percents(name: str, *shares: float) -> list[str]:
    return [name, *(f"{share:.1%}" for share in shares)]


if __name__ == "__main__":
    main()
