"""Grammar-guided genetic programming of suites (Ibias, Griñán and Núñez, 2019, and later)."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from statewalk.algorithms.jit import job_of, sized
from statewalk.algorithms.rng import new_rng, uniform
from statewalk.algorithms.threads import interruptibly
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.grammar import Grammar, derived, offspring
from statewalk.model.arrays import Longs
from statewalk.model.errors import LimitError
from statewalk.model.machine import Machine
from statewalk.model.progress import counting
from statewalk.model.suite import Walks

POPULATION = 100
FEWEST_EPOCHS, MOST_EPOCHS = 20, 100
MOST_STEPS = 2_000_000


class Crossover(NamedTuple):
    same_length: bool
    chance: float
    mutation_chance: float


CROSSOVERS = {"standard": Crossover(True, 0.9, 0.05), "improved": Crossover(False, 0.75, 0.1)}


class _Rated(NamedTuple):
    fitness: float
    suite: Walks


def evolve(
    machine: Machine,
    budget: Budget,
    fitness: Callable[[Walks], float],
    crossover: Crossover,
    seed: int,
) -> tuple[Walks, int]:
    """The suite of the highest fitness that turned up, and the number of epochs."""
    if budget.steps > MOST_STEPS:
        raise LimitError(
            f"the genetic method keeps {POPULATION} suites, of at most {MOST_STEPS:,} steps",
            hint="Lower --budget, or leave out --method.",
        )
    with job_of(20 * POPULATION * FEWEST_EPOCHS * budget.steps):
        grammar = Grammar.of(machine, budget)
        return interruptibly(lambda: _evolve(grammar, fitness, crossover, new_rng(seed)))


def _evolve(
    grammar: Grammar, fitness: Callable[[Walks], float], crossover: Crossover, rng: Longs
) -> tuple[Walks, int]:
    derive, breed = sized(derived, grammar.room), sized(offspring, grammar.room)
    suites = [derive(grammar, rng) for _ in range(POPULATION)]
    if not len(suites[0].transitions):
        return suites[0], 0
    parents = [_Rated(fitness(suite), suite) for suite in suites]
    best, best_epoch = max(parents, key=_fitness), 0
    for epoch in counting("Evolving suites", range(1, MOST_EPOCHS + 1), "possible epochs"):
        pairs = iter(sorted(parents, key=lambda _: uniform(rng)))
        children = [
            _Rated(fitness(child), child)
            for mother, father in zip(pairs, pairs, strict=True)
            for child in breed(
                grammar,
                mother.suite,
                father.suite,
                uniform(rng) < crossover.chance,
                crossover.same_length,
                crossover.mutation_chance,
                rng,
            )
        ]
        if (fittest := max(children, key=_fitness)).fitness > best.fitness:
            best, best_epoch = fittest, epoch
        if epoch >= FEWEST_EPOCHS and epoch - best_epoch >= 0.2 * epoch:
            break
        parents = _next_generation(parents, children, rng)
    return best.suite, epoch


def _next_generation(parents: list[_Rated], children: list[_Rated], rng: Longs) -> list[_Rated]:
    """Children above their mean, some below it, and the best parents in the places left."""
    mean = fmean(map(_fitness, children))
    spread = max(map(_fitness, children)) - mean
    kept = [child for child in children if child.fitness >= mean - uniform(rng) * spread]
    return kept + sorted(parents, key=_fitness, reverse=True)[: POPULATION - len(kept)]


def _fitness(rated: _Rated) -> float:
    return rated.fitness
