"""The shortest checking sequence of several attempts, for a machine that has one."""

import random
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.algorithms.reachability import states_that_reach
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.separation import distances_by_search
from statewalk.conformance.resetless.experiments import Experiments, Separator
from statewalk.conformance.resetless.routes import Routes
from statewalk.conformance.resetless.search import ConvergenceGraph, refuting_word
from statewalk.conformance.resetless.walk import MAX_STEPS, SequenceDraft, SequenceProver
from statewalk.model.arrays import Ints
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine, Word

MAX_STATES = 5_000


def shortest_found(
    machine: Machine,
    effort: Effort,
    rng: random.Random,
    *,
    most_steps: int = MAX_STEPS,
    prove: Callable[[SequenceDraft, list[list[Separator]]], None] | None = None,
) -> list[int]:
    """A checking sequence for a minimal machine. `prove` writes one for extra states."""
    _require_way_back(machine)
    distances = _distances(machine)
    routes = Routes(machine)
    steps_allowed = by_effort(effort, low=0, normal=6_000, high=200_000)
    width = by_effort(effort, low=2, normal=6, high=24)

    def attempt() -> list[int]:
        separators = Experiments(routes, distances, rng).separators
        walk = SequenceDraft(routes, most_steps)
        if prove:
            prove(walk, separators)
        else:
            if len(separators[machine.initial]) > 1:
                walk.send(_word_only_start_passes(machine))
            SequenceProver(walk, separators, width=width).prove()
        return walk.inputs

    best = attempt()
    for _ in range(min(steps_allowed // (len(best) + 500), 100)):
        with suppress(ModelError, LimitError):
            best = min(best, attempt(), key=len)
    return best


def _require_way_back(machine: Machine) -> None:
    if len(trapped := np.flatnonzero(~states_that_reach(machine, [machine.initial]))):
        raise ModelError(
            f"a checking sequence must come back to every state, and no path leads from "
            f"{machine.states[trapped[0]]!r} back to {machine.states[machine.initial]!r}",
            where=machine.origin.of_state(trapped[0]),
        )


def _distances(machine: Machine) -> Ints:
    if len(machine.states) > MAX_STATES:
        raise LimitError(
            f"a checking sequence takes up to {MAX_STATES:,} states, and this model has "
            f"{len(machine.states):,}",
            where=Location(machine.origin.file),
        )
    distances = distances_by_search(machine.table.target, machine.table.output)
    if len(alike := np.argwhere(np.triu(distances == NEVER, k=1))):
        first, second = alike[0]
        raise ModelError(
            f"a checking sequence must tell all states apart, and no specified inputs tell "
            f"{machine.states[first]!r} from {machine.states[second]!r}",
            where=machine.origin.of_state(first),
        )
    return distances


def _word_only_start_passes(machine: Machine) -> Word:
    """A word whose answer rules out as many other starting states as can be."""
    target, output, _ = machine.table
    states = np.arange(len(target), dtype=np.int32)
    word, width = np.zeros(40, dtype=np.int32), 40
    length = sized(refuting_word, width * target.size)(
        ConvergenceGraph(target.copy(), output.copy(), states),
        machine.initial,
        np.delete(states, machine.initial),
        False,
        np.zeros(len(states)),
        width,
        word,
    )
    return tuple(word[:length].tolist())


def only_start_passes(machine: Machine, inputs: list[int]) -> bool:
    """Whether a correct system that started in any other state would give a wrong answer."""
    routes = Routes(machine)
    state, others = machine.initial, set(range(len(machine.states))) - {machine.initial}
    for symbol in inputs:
        answer = routes.output[state][symbol]
        state = routes.target[state][symbol]
        others = {
            routes.target[other][symbol]
            for other in others
            if answer == ANY_OUTPUT or routes.output[other][symbol] in (answer, ANY_OUTPUT)
        }
        if not others or others & {state, UNSPECIFIED}:
            break
    return not others
