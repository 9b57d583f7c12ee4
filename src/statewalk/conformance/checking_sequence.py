"""One test that gives a complete suite's guarantee on a system that cannot be reset."""

import random
from contextlib import suppress

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.algorithms.reachability import states_that_reach
from statewalk.algorithms.refinement import NEVER
from statewalk.algorithms.separation import distances_by_search, minimised
from statewalk.conformance.resetless.experiments import Experiments
from statewalk.conformance.resetless.routes import Routes, Word
from statewalk.conformance.resetless.search import Graph, refuting_word
from statewalk.conformance.resetless.walk import MAX_STEPS, Prover, Walk
from statewalk.measures.traces import walks_of
from statewalk.model.arrays import Ints
from statewalk.model.effort import Effort, by_effort
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine
from statewalk.model.suite import Suite, Test, WalkedTests
from statewalk.model.words import counted

MAX_STATES = 5_000

_TOUR = (
    "The weaker choice is --method tour, which takes every transition but does not check where "
    "each leads."
)
_ONLINE = "The weaker choice is `statewalk run --online`, a tour that follows the system's choices."


def checking_sequence(
    machine: Machine, *, extra_states: int = 0, effort: Effort = "normal", seed: int = 0
) -> Suite:
    """One test that every faulty implementation within the bound fails, with no reset."""
    try:
        minimal = minimised(machine)
        inputs = shortest_found(minimal, extra_states, effort, random.Random(seed))
    except (ModelError, LimitError) as error:
        fewer = "Lower --extra-states. " if extra_states and isinstance(error, LimitError) else ""
        error.hint = fewer + (_TOUR if machine.deterministic else _ONLINE)
        raise
    state_bound = len(minimal.states) + extra_states
    confirms_start = not extra_states and only_start_passes(minimal, inputs)
    tests = [Test(tuple(map(machine.inputs.__getitem__, inputs)))] if inputs else []
    return Suite(
        WalkedTests.of(machine, walks_of(machine, tests)),
        method="checking-sequence",
        guarantee=_guarantee(machine, state_bound, extra_states, confirms_start),
        model=machine,
        seed=seed,
        details={
            "reset": False,
            "extra_states": extra_states,
            "state_bound": state_bound,
            "confirms_start": confirms_start,
        },
    )


def shortest_found(
    machine: Machine,
    extra_states: int,
    effort: Effort,
    rng: random.Random,
    *,
    most_steps: int = MAX_STEPS,
) -> list[int]:
    """The inputs of a checking sequence for a minimal machine."""
    _require_way_back(machine)
    distances = _distances(machine)
    routes = Routes(machine)
    steps_allowed = by_effort(effort, low=0, normal=6_000, high=200_000)
    width = by_effort(effort, low=2, normal=6, high=24)

    def attempt() -> list[int]:
        trials = Experiments(routes, distances, rng).trials
        walk = Walk(routes, most_steps)
        if extra_states:
            from statewalk.conformance.resetless.extra_states import prove_with_extra_states

            prove_with_extra_states(walk, trials, extra_states, effort=effort)
        else:
            if len(trials[machine.initial]) > 1:
                walk.send(_word_only_start_passes(machine))
            Prover(walk, trials, width=width).prove()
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
        Graph(target.copy(), output.copy(), states),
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


def _guarantee(machine: Machine, state_bound: int, extra_states: int, confirms_start: bool) -> str:
    start = machine.states[machine.initial]
    claim = (
        f"With no reset, a pass proves that a deterministic system with at most "
        f"{counted(state_bound, 'state')} behaves as the model"
    )
    if confirms_start:
        return f"{claim}; it must start in {start!r}, and fails if it does not."
    start_up = ", or in start-up states that it never returns to" if extra_states else ""
    return (
        f"{claim} from then on; it must start in {start!r}, but a pass does not rule out that it "
        f"started in another state{start_up}."
    )
