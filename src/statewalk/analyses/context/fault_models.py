"""The fault models of Petrenko, Yevtushenko and von Bochmann (1996), each as a search problem."""

from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from statewalk.algorithms.observable import observable
from statewalk.algorithms.separation import minimised
from statewalk.analyses.context.composition import Composed
from statewalk.analyses.context.product_automaton import (
    ANYTHING,
    ProductAutomaton,
    direct_product,
    product_in_context,
)
from statewalk.analyses.context.proving import ProofTask
from statewalk.analyses.context.references import chaos_composition, loosest_component
from statewalk.analyses.context.search import FaultDomain
from statewalk.analyses.context.simulation import REPLY_BITS
from statewalk.analyses.context.single_faults import SingleFaults
from statewalk.conformance.complete import InseparableStatesError, complete_suite
from statewalk.model.arrays import Flags, Ints, offsets_of
from statewalk.model.errors import LimitError
from statewalk.model.machine import ANY_OUTPUT, Machine

MAX_VALUES = 20_000_000


class FaultModels:
    """For components with up to `extra_states` more states than the minimal one."""

    def __init__(self, composed: Composed, extra_states: int) -> None:
        self._system = composed.system
        self._component = minimised(self._system.component)
        self.state_bound = len(self._component.states) + extra_states
        self.expected = observable(composed.machine)
        self._separating_words = cache(partial(_complete_words, composed.machine))

    @cached_property
    def context_states(self) -> int:
        """Those that the context can be in between external inputs, whatever the component."""
        return len(chaos_composition(self._system)[1])

    @cached_property
    def local_model(self) -> Machine:
        return loosest_component(self._system, product_in_context(self._system, self.expected))

    def explicit(self) -> ProofTask:
        return self._through_context(livelock_is_fault=True)

    def approximation(self) -> ProofTask:
        """A component that ignores external inputs is a reduction of the approximation exactly
        if it never fails, though it may livelock."""
        return self._through_context(livelock_is_fault=False)

    def approximation_universal(self) -> ProofTask:
        return self._through_context(livelock_is_fault=False, universal=True)

    def local(self) -> ProofTask:
        automaton = direct_product(observable(self.local_model), len(self._component.outputs))
        task = self._of_components(automaton, _all_values(self.state_bound, automaton))
        return replace(task, separating_words=lambda _: [])  # those are external inputs

    def chaos(self) -> ProofTask:
        """Any machine over the external symbols that is a reduction of the chaos composition."""
        automaton = self._from_outside()
        within = direct_product(observable(chaos_composition(self._system)[0]), automaton.replies)
        allowed = _all_values(self.state_bound * self.context_states, automaton)
        domain = _domain(allowed, within=within)
        return ProofTask(
            automaton, domain, self.state_bound, self._separating_words, self.context_states
        )

    def fault_function(self) -> ProofTask:
        automaton = self._from_outside()
        domain = _domain(self.chaos_with_states(automaton), tiers=self.state_bound)
        return ProofTask(automaton, domain, self.state_bound, self._separating_words)

    def chaos_with_states(self, automaton: ProductAutomaton) -> Flags:
        """The context around a component that may reply anything and go to any of its states.

        Indexed by state, input, target and output, with the component's state counting fastest.
        """
        system, count = self._system, self.state_bound
        contexts = {states: index for index, states in enumerate(chaos_composition(system)[1])}
        allowed = ~_all_values(count * len(contexts), automaton)
        blocks = allowed.reshape(
            len(contexts), count, automaton.questions, len(contexts), count, -1
        )
        for states, index in contexts.items():
            for symbol, message in enumerate(system.entries):
                for after, output, asked in system.answers_for_any_component(states, message):
                    outputs = slice(None) if output == ANY_OUTPUT else slice(output, output + 1)
                    moves = np.True_ if asked else np.eye(count, dtype=bool)[:, :, None]
                    blocks[index, :, symbol, contexts[after], :, outputs] |= moves
        allowed[~allowed.any(axis=(2, 3))] = True
        return allowed

    def _from_outside(self) -> ProductAutomaton:
        """An output that the context does not name may also be none of those that it does."""
        system = self._system
        return direct_product(self.expected, len(system.outputs) + bool(system.unnamed_outputs))

    def _through_context(self, *, livelock_is_fault: bool, universal: bool = False) -> ProofTask:
        system = self._system
        automaton = product_in_context(
            system,
            self.expected,
            livelock_is_fault=livelock_is_fault,
            universal=universal,
            guesses_outputs=True,
        )
        allowed = _all_values(self.state_bound, automaton)
        heard = automaton.questions - len(system.unnamed_outputs)
        allowed[:, :heard, :, len(system.replies) : automaton.replies - universal] = False
        # What the context says leaves the component's state as it is.
        allowed[:, heard:] &= np.eye(self.state_bound, dtype=bool)[:, None, :, None]
        return self._of_components(automaton, allowed)

    def _of_components(self, automaton: ProductAutomaton, allowed: Flags) -> ProofTask:
        domain = _domain(allowed)
        faults = SingleFaults(self._component, automaton, self.state_bound)
        return ProofTask(
            automaton, domain, self.state_bound, self._separating_words, single_faults=faults
        )


def _complete_words(machine: Machine, extra_states: int) -> list[Ints]:
    """The inputs of the machine's own complete suite, if it has one of the usual kind."""
    try:
        suite = complete_suite(machine, extra_states=extra_states, effort="low")
    except (InseparableStatesError, LimitError):
        return []
    numbers = machine.input_index
    return [np.array([numbers[name] for name in test.inputs], dtype=np.int32) for test in suite]


def _all_values(states: int, automaton: ProductAutomaton) -> Flags:
    shape = states, automaton.questions, states, automaton.replies
    if (
        max(states * states * automaton.questions * automaton.replies, states * len(automaton.asks))
        > MAX_VALUES
    ):
        raise LimitError(
            f"searching machines of {states:,} states in this context needs tables past the "
            f"limit of {MAX_VALUES:,} entries",
            hint="Lower --extra-states, model a smaller part of the context, or test the composed "
            "machine (`statewalk compose -o`) as an ordinary model.",
        )
    return np.ones(shape, dtype=bool)


def _domain(
    allowed: Flags, *, tiers: int | None = None, within: ProductAutomaton = ANYTHING
) -> FaultDomain:
    states = len(allowed)
    _, _, target, reply = np.nonzero(allowed)
    values = (target << REPLY_BITS | reply).astype(np.int32)
    tier = np.arange(states, dtype=np.int32) % (tiers or states)
    return FaultDomain(values, offsets_of(allowed.sum(axis=(2, 3)).ravel()), tier, within)
