"""Where a test may go and end, as arrays for kernels."""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED
from statewalk.algorithms.reachability import ways_out
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import Machine

NO_WAY = 2**30


class WalkGraph(NamedTuple):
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
    def of(cls, machine: Machine) -> "WalkGraph":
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
