"""Which of two measures leads to better suites? (Ibias, Griñán and Núñez, 2019, Algorithm 3)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

from statewalk.api.generate import generate
from statewalk.api.generators.budgeted import OwnFitness
from statewalk.calls.machines import as_machine
from statewalk.formats.files import PathLike
from statewalk.model.effort import Effort
from statewalk.model.errors import OptionError
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import counting, stage
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.scoring import mutation_score
from statewalk.semantics.walks import walks_of

Measure: TypeAlias = str | OwnFitness

_WITHOUT_FITNESS = ("random", "greedy")


class MeasureScore(NamedTuple):
    """How the suites for one measure did."""

    name: str
    wins: float
    """The share of the trials in which its suite caught more faults than the other's."""
    mutation_score: float
    """The mean of `scores`."""
    scores: tuple[float, ...]
    """One for each trial: the first model with each seed, then the next model."""


@dataclass(frozen=True)
class MeasureComparison:
    """How the suites for each of two measures did."""

    measures: tuple[MeasureScore, MeasureScore]

    def as_json(self) -> dict[str, Any]:
        return {"measures": [measure._asdict() for measure in self.measures]}


@stage("Comparing measures")
def compare_measures(
    models: Iterable[Model | PathLike],
    first: Measure,
    second: Measure,
    *,
    budget: int,
    seeds: int = 1,
    crossover: str | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> MeasureComparison:
    """Evolve a suite of `budget` steps by each measure, for each model and each of `seeds` seeds.

    A measure is a `fitness` of the genetic method, or the method `random` or `greedy`.
    """
    given = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    machines = [as_machine(model, needed_for="comparing measures") for model in given]
    if not machines or seeds < 1:
        raise OptionError("comparing measures needs at least one model and one seed")

    def caught(measure: Measure, machine: Machine, seed: int) -> float:
        options: dict[str, Any] = {"method": "genetic", "fitness": measure, "crossover": crossover}
        if isinstance(measure, str) and measure.lower() in _WITHOUT_FITNESS:
            options = {"method": measure}
        suite = generate(machine, budget=budget, effort=effort, seed=seed, **options)
        return mutation_score(FaultSpace(machine), walks_of(machine, suite.tests), seed=seed).value

    trials = counting("Comparing", [*product(machines, range(seed, seed + seeds))], "trials")
    pairs = [(caught(first, *trial), caught(second, *trial)) for trial in trials]

    def summary(measure: Measure, side: int) -> MeasureScore:
        name = measure if isinstance(measure, str) else getattr(measure, "__name__", "own")
        scores = tuple(pair[side] for pair in pairs)
        wins = fmean(pair[side] > pair[1 - side] for pair in pairs)
        return MeasureScore(name, wins, fmean(scores), scores)

    return MeasureComparison((summary(first, 0), summary(second, 1)))
