"""The component with one wrong output or one wrong target."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.context.arena import Arena
from statewalk.context.play import CONFORMS, REPLY_BITS, Frontier, exposure
from statewalk.model.arrays import Ints
from statewalk.model.machine import Machine


class Fault(NamedTuple):
    transition: int
    target: int
    output: int


class SingleFaults:
    """Candidates number the initial state 0, so it changes places with the state of that number."""

    def __init__(self, component: Machine, arena: Arena, states: int) -> None:
        self.component = component
        self._arena = arena
        self._states = states
        self._number = np.arange(len(component.states), dtype=np.int32)
        self._number[[0, component.initial]] = component.initial, 0
        # Where the model is silent, stay and give the last reply, which is null if there is one.
        cells = np.repeat(np.arange(states, dtype=np.int32) << REPLY_BITS, arena.questions)
        self.right: Ints = cells | (arena.replies - 1)
        self._cell = self._number[component.source] * arena.questions + component.input
        self.right[self._cell] = self._number[component.target] << REPLY_BITS | component.output

    def of(self, transition: int) -> tuple[list[Fault], Ints]:
        """The faults of one transition, and the candidate for each."""
        component = self.component
        target, output = component.target.item(transition), component.output.item(transition)
        faults = [Fault(transition, target, each) for each in range(len(component.outputs))]
        faults += [Fault(transition, each, output) for each in range(len(component.states))]
        faults = [fault for fault in faults if fault != (transition, target, output)]
        candidates = np.tile(self.right, (len(faults), 1))
        candidates[:, self._cell[transition]] = [
            self._number[fault.target] << REPLY_BITS | fault.output for fault in faults
        ]
        return faults, candidates

    def tolerated(self, transitions: list[int]) -> Iterator[Fault]:
        """The faults of these transitions that no test through the context can show."""
        room = Frontier.for_arena(self._arena, self._states)
        from_the_start = np.zeros(0, dtype=np.int32), np.zeros(2, dtype=np.int64)
        expose = sized(exposure, len(transitions) * self._states**2 * self._arena.inputs * 20)
        for transition in transitions:
            faults, candidates = self.of(transition)
            for row, fault in enumerate(faults):
                if expose(self._arena, candidates, row, *from_the_start, 0, room) == CONFORMS:
                    yield fault
