"""The measures that can guide the genetic method, each as a function to maximise."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import TypeAlias

import numpy as np

from statewalk.measures.coverage import KINDS, WAYS, SequenceCoverage, label_numbers
from statewalk.measures.diversity import Sample, bmi, diameter, label_weights
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import OptionError
from statewalk.model.machine import Machine
from statewalk.model.suite import Test, WalkedTests, Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killing import SURVIVED, Simulator

Fitness: TypeAlias = Callable[[Walks], float]

DIAMETERS = ("input-diameter", "output-diameter", "io-diameter")
COVERAGES = {f"{kind}-{way}": (kind, way) for kind in KINDS for way in WAYS}


def named_fitness(name: str, machine: Machine, *, effort: Effort, seed: int) -> Fitness:
    if name in COVERAGES:
        kind, way = COVERAGES[name]
        coverage = SequenceCoverage(machine, kind)
        return lambda walks: coverage.share(walks, way)
    if name == "mutation":
        space = FaultSpace(machine)
        count = by_effort(effort, low=100, normal=1_000, high=10_000)
        faults = space.some_transfers(count, np.random.default_rng(abs(seed)))
        return lambda walks: int(np.sum(Simulator(space, walks).first_kills(faults) != SURVIVED))
    labels = label_numbers(machine)
    if name == "bmi":
        weights = label_weights(np.bincount(labels))
        return lambda walks: -bmi(labels[walks.transitions], weights)
    symbol = (machine.input, machine.output, labels)[DIAMETERS.index(name)]
    sample = by_effort(effort, low=Sample(8, 256), normal=Sample(32, 512), high=Sample(64, 2048))
    return lambda walks: diameter(sample.of(walks), symbol)


def own_fitness(function: Callable[[Sequence[Test]], float], machine: Machine) -> Fitness:
    """A user's function of a suite's tests."""

    def fitness(walks: Walks) -> float:
        value = function(list(WalkedTests.of(machine, walks)))
        if not isinstance(value, Real) or not math.isfinite(value):
            raise OptionError(
                f"the fitness function returned {value!r}",
                hint="It must return a finite number, higher for a better suite.",
            )
        return float(value)

    return fitness
