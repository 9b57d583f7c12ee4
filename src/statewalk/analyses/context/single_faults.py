"""The component with one wrong output or one wrong target."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.algorithms.threads import interruptibly
from statewalk.analyses.context.product_automaton import ProductAutomaton
from statewalk.analyses.context.simulation import (
    CONFORMS,
    FIRST_OPEN,
    FROM_THE_START,
    OPEN,
    REPLY_BITS,
    PairQueue,
    shortest_failure,
)
from statewalk.model.arrays import Ints
from statewalk.model.machine import Machine
from statewalk.model.progress import stage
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
    """Candidates number the initial state 0, so it swaps numbers with the model's state 0."""

    def __init__(self, component: Machine, automaton: ProductAutomaton, states: int) -> None:
        self.component = component
        self._unnamed_reply = automaton.replies
        self._number = np.arange(len(component.states), dtype=np.int32)
        self._number[[0, component.initial]] = component.initial, 0
        # Where the model is silent, stay and give the last reply, which is null if there is one.
        cells = np.repeat(np.arange(states, dtype=np.int32) << REPLY_BITS, automaton.questions)
        self.right: Ints = cells | (automaton.replies - 1)
        self.cell = self._number[component.source] * automaton.questions + component.input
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


@stage("Finding the faults that the context hides")
def tolerated_faults(
    component: Machine, automaton: ProductAutomaton, transitions: list[int]
) -> tuple[Tolerated, ...] | None:
    """The faults of these transitions that no test can show, or None if that is too much work."""
    states = len(component.states)
    faults_to_try = len(transitions) * (states + len(component.outputs))
    work = faults_to_try * (len(automaton.asks) + states * automaton.questions)
    if work > MAX_WORK:
        return None
    single, queue = SingleFaults(component, automaton, states), PairQueue.of(automaton, states)
    single.right[np.setdiff1d(np.arange(len(single.right)), single.cell)] = OPEN
    failure = sized(shortest_failure, work)

    def tolerated_on(transition: int) -> Tolerated:
        faults, candidates = single.of(transition)
        hidden = [
            fault
            for row, fault in enumerate(faults)
            if failure(automaton, candidates, row, *FROM_THE_START, 0, queue) == CONFORMS
            and queue.counters[FIRST_OPEN] == OPEN
        ]
        target, output = component.target[transition], component.output[transition]
        targets = tuple(component.states[each.target] for each in hidden if each.target != target)
        outputs = tuple(component.outputs[each.output] for each in hidden if each.output != output)
        return Tolerated(component.transition_id(transition), targets, outputs)

    found = interruptibly(lambda: [*map(tolerated_on, transitions)])
    return tuple(each for each in found if each.targets or each.outputs)
