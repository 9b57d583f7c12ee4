"""The component with one wrong output or one wrong target."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.context.arena import Arena
from statewalk.context.play import CONFORMS, FROM_THE_START, OPEN, REPLY_BITS, Frontier, exposure
from statewalk.model.arrays import Ints
from statewalk.model.machine import Machine
from statewalk.model.words import listed

MAX_WORK = 20_000_000_000


class SingleFault(NamedTuple):
    target: int
    output: int


@dataclass(frozen=True)
class Tolerated:
    """Any one of these wrong targets or outputs on the transition changes nothing outside."""

    transition: str
    targets: tuple[str, ...]
    outputs: tuple[str, ...]

    def __str__(self) -> str:
        kinds = ("target", self.targets), ("output", self.outputs)
        ways = (
            f"wrong {kind}{'s' * (len(names) > 1)} {listed(names)}"
            for kind, names in kinds
            if names
        )
        return f"{self.transition}: {'; '.join(ways)}"


class SingleFaults:
    """Candidates number the initial state 0, so it changes places with the state of that number."""

    def __init__(self, component: Machine, arena: Arena, states: int) -> None:
        self.component = component
        self._unnamed_reply = arena.replies
        self._number = np.arange(len(component.states), dtype=np.int32)
        self._number[[0, component.initial]] = component.initial, 0
        # Where the model is silent, stay and give the last reply, which is null if there is one.
        cells = np.repeat(np.arange(states, dtype=np.int32) << REPLY_BITS, arena.questions)
        self.right: Ints = cells | (arena.replies - 1)
        self.cell = self._number[component.source] * arena.questions + component.input
        self.right[self.cell] = self._number[component.target] << REPLY_BITS | component.output

    def of(self, transition: int) -> tuple[list[SingleFault], Ints]:
        """The faults of one transition, and the candidate for each."""
        component = self.component
        target, output = component.target.item(transition), component.output.item(transition)
        faults = [SingleFault(target, each) for each in range(len(component.outputs))]
        faults += [SingleFault(each, output) for each in range(len(component.states))]
        faults = [fault for fault in faults if fault != (target, output)]
        candidates = np.tile(self.right, (len(faults), 1))
        candidates[:, self.cell[transition]] = [
            self._number[fault.target] << REPLY_BITS | fault.output for fault in faults
        ]
        return faults, candidates

    def with_unnamed_output(self) -> Ints:
        """For each transition, the candidate that gives there an output that no model names."""
        candidates = np.tile(self.right, (len(self.cell), 1))
        candidates[np.arange(len(self.cell)), self.cell] = self._unnamed_reply
        return candidates


def tolerated_faults(
    component: Machine, arena: Arena, transitions: list[int]
) -> tuple[Tolerated, ...] | None:
    """The faults of these transitions that no test can show, or None if that is too much work."""
    states = len(component.states)
    faults_to_try = len(transitions) * (states + len(component.outputs))
    work = faults_to_try * (len(arena.asks) + states * arena.questions)
    if work > MAX_WORK:
        return None
    single, room = SingleFaults(component, arena, states), Frontier.for_arena(arena, states)
    single.right[np.setdiff1d(np.arange(len(single.right)), single.cell)] = OPEN
    expose = sized(exposure, work)
    tolerated = []
    for transition in transitions:
        faults, candidates = single.of(transition)
        hidden = [
            fault
            for row, fault in enumerate(faults)
            if expose(arena, candidates, row, *FROM_THE_START, 0, room) == CONFORMS
            and room.tally[2] == OPEN
        ]
        target, output = component.target[transition], component.output[transition]
        targets = tuple(component.states[each.target] for each in hidden if each.target != target)
        outputs = tuple(component.outputs[each.output] for each in hidden if each.output != output)
        if hidden:
            tolerated.append(Tolerated(component.transition_id(transition), targets, outputs))
    return tuple(tolerated)
