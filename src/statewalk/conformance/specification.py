"""A minimal machine, with what every complete method needs to know about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.reachability import ways_in
from statewalk.algorithms.refinement import NEVER, Refinement, refine
from statewalk.algorithms.separation import distances_by_search, minimised
from statewalk.conformance.obligations import NO_OBLIGATIONS, Obligations
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.effort import Effort
from statewalk.model.errors import LimitError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine

MAX_PAIRWISE_STATES = 15_000


@dataclass(frozen=True, eq=False)
class Specification:
    """The tables are indexed `[state, input]`.

    The state cover is a breadth-first tree: the shortest word that reaches each state.
    """

    machine: Machine
    target: Ints
    output: Ints
    depth: Ints
    entered_by: Ints
    """The cell of the tree transition into each state, or -1 for the initial state."""

    @classmethod
    def of(cls, model: Machine) -> "Specification":
        machine = minimised(model)
        depth, edge = ways_in(machine)
        cells = np.append(machine.source * len(machine.inputs) + machine.input, np.int32(-1))
        # Writable copies give every kernel one signature, and so one compilation.
        target, output, _ = machine.with_disjoint_outputs().table
        return cls(machine, target.copy(), output.copy(), depth, cells[edge])

    @property
    def state_count(self) -> int:
        return len(self.depth)

    @property
    def input_count(self) -> int:
        return len(self.machine.inputs)

    @property
    def patience(self) -> int:
        """The work with no gain after which a search stops. A small machine has few suites to try;
        from about 60 transitions, this is more than any effort allows.
        """
        return 1_100 * max(1, self.machine.transition_count) ** 3

    @cached_property
    def specified(self) -> Flags:
        specified: Flags = self.target != UNSPECIFIED
        return specified

    @cached_property
    def frontier(self) -> Flags:
        """The transitions outside the tree: those whose targets tests must verify."""
        frontier = self.specified.copy()
        frontier.reshape(-1)[self.entered_by[self.entered_by >= 0]] = False
        return frontier

    @cached_property
    def arrivals(self) -> Longs:
        """How many frontier transitions enter each state."""
        return np.bincount(self.target[self.frontier], minlength=self.state_count)

    @cached_property
    def stays(self) -> Flags:
        """The transitions that loop on their state."""
        stays: Flags = self.target == np.arange(self.state_count)[:, None]
        return stays

    @cached_property
    def sinks(self) -> Flags:
        return np.asarray((self.stays | ~self.specified).all(axis=1))

    @cached_property
    def fully_specified(self) -> bool:
        return bool((self.output != ANY_OUTPUT).all())

    @cached_property
    def refinement(self) -> Refinement:
        return refine(self.target, self.output)

    @cached_property
    def distances(self) -> Ints:
        """For each pair of states, the length of its shortest separator, or `NEVER`."""
        if self.state_count > MAX_PAIRWISE_STATES:
            raise LimitError(
                f"this compares all pairs of {self.state_count:,} states, and the limit is "
                f"{MAX_PAIRWISE_STATES:,} states",
                hint="The default method has no such limit once every state has a transition "
                "with an output on every input; `otherwise` gives them in one line.",
            )
        return distances_by_search(self.target, self.output)

    @cached_property
    def inseparable_pair(self) -> tuple[str, str] | None:
        """Two states that differ only in what they leave unspecified, if there are such."""
        if self.fully_specified:
            return None
        alike = np.triu(self.distances == NEVER, 1)
        first, second = np.unravel_index(alike.argmax(), alike.shape)
        return (self.machine.states[first], self.machine.states[second]) if alike.any() else None


class Job(NamedTuple):
    """What a complete method is asked to do."""

    spec: Specification
    extra_states: int
    reset_cost: int
    effort: Effort
    seed: int
    passed: Obligations = NO_OBLIGATIONS
    """Tests that have run already. The suite may rely on them, and then includes them."""
