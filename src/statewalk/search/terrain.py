"""Where a test may go and end, and what a suite costs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED
from statewalk.algorithms.reachability import ways_out
from statewalk.model.arrays import Ints, Longs
from statewalk.model.errors import OptionError
from statewalk.model.machine import Machine
from statewalk.model.suite import Walks

NO_WAY = 2**30


@dataclass(frozen=True)
class Budget:
    """Steps to spend. Every test pays `reset_cost`; without `reset` there is only one test."""

    steps: int
    reset_cost: int = 0
    reset: bool = True

    def __post_init__(self) -> None:
        if self.steps < 0 or self.reset_cost < 0:
            raise OptionError("neither the budget nor the reset cost can be negative")

    def cost(self, steps: int, tests: int) -> int:
        return steps + tests * self.reset_cost

    def after(self, walks: Walks) -> "Budget":
        """What these tests leave."""
        tests = len(walks.offsets) - 1
        left = self.steps - self.cost(len(walks.transitions), tests)
        return Budget(left if self.reset or not tests else 0, self.reset_cost, self.reset)

    @property
    def room(self) -> int:
        """The steps open to the first test."""
        return max(0, self.steps - self.reset_cost)

    @property
    def restart(self) -> int:
        """What each further test costs before its first step."""
        return self.reset_cost if self.reset else self.steps


UNLIMITED = Budget(2**40)


class Terrain(NamedTuple):
    """A machine for kernels that walk it. State s has `leaving[starts[s]:starts[s + 1]]`."""

    initial: int
    leaving: Ints
    starts: Longs
    target: Ints
    to_end: Ints
    """Steps from each state to one where a test may end, or `NO_WAY`."""
    way_out: Ints
    """The first of those steps."""

    @classmethod
    def of(cls, machine: Machine) -> "Terrain":
        to_end, way_out = ways_out(machine)
        to_end = np.where(to_end == UNREACHED, NO_WAY, to_end)
        leaving, starts = map(np.array, machine.outgoing)
        return cls(machine.initial, leaving, starts, machine.target.copy(), to_end, way_out)

    def ended(self, walk: list[int]) -> list[int] | None:
        """A walk taken on to where a test may end, if it can be."""
        state = self.target[walk[-1]]
        if self.to_end[state] == NO_WAY:
            return None
        while self.to_end[state]:
            walk = [*walk, int(self.way_out[state])]
            state = self.target[walk[-1]]
        return walk
