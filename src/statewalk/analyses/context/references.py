"""Non-deterministic machines that describe a component by what its context lets through."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.graphs import closure
from statewalk.algorithms.observable import explored, observable
from statewalk.analyses.context.product_automaton import FAILED, STABLE, UNTESTED, ProductAutomaton
from statewalk.analyses.context.system import MAX_STATES, States, WiredSystem
from statewalk.model.arrays import Flags, Ints
from statewalk.model.machine import UNSPECIFIED, Machine

_TRAP = -1


def chaos_composition(system: WiredSystem) -> tuple[Machine, list[States]]:
    """The context around a component that may reply anything, and its states."""

    def moves(states: States) -> Iterator[tuple[int, int, States]]:
        for symbol, message in enumerate(system.entries):
            for after, output, _ in system.answers_for_any_component(states, message):
                yield symbol, output, after

    states, transitions = explored(system.initial, moves, most=MAX_STATES, what="the context")
    names = tuple(map(system.context_name, states))
    return Machine(
        "chaos_in_context", names, system.inputs, system.outputs, 0, *transitions
    ), states


def approximation(system: WiredSystem, automaton: ProductAutomaton) -> Machine:
    """The loosest behaviour, over external and own inputs, that keeps the system right.

    An external input gets `null`, or `fail` if no replies could give the right output any more.
    What the context would never send is unspecified, which stands for the paper's trap state.
    """
    component, can_answer = system.component, _can_still_answer(automaton)
    null, fail = len(component.outputs), len(component.outputs) + 1

    def moves(position: int) -> Iterator[tuple[int, int, int]]:
        if position == _TRAP:
            return
        row, asks = automaton.moves[position].tolist(), automaton.asks.item(position)
        if asks != STABLE:
            for reply, after in enumerate(row[: automaton.replies]):
                if after >= 0 and can_answer[after]:
                    yield automaton.inputs + asks, reply, after
            return
        for symbol, after in enumerate(row[: automaton.inputs]):
            if after >= 0 and can_answer[after]:
                yield symbol, null, after
            elif after != UNTESTED:
                yield symbol, fail, _TRAP

    positions, transitions = explored(
        0, moves, most=len(automaton.asks) + 1, what="the approximation"
    )
    inputs = _distinct(system.inputs, component.inputs)
    outputs = _distinct(component.outputs, ("null", "fail"))
    return _minimal(f"{component.name}_approximation", len(positions), inputs, outputs, transitions)


def loosest_component(system: WiredSystem, automaton: ProductAutomaton) -> Machine:
    """Every component that is right in the context, livelocks aside, is a reduction of this.

    A state is the set of positions at which the component may be asked next.
    """
    asks, rows = automaton.asks.tolist(), automaton.moves.tolist()

    def sent(position: int) -> set[int]:
        is_stable = position != FAILED and asks[position] == STABLE
        return set(rows[position][: automaton.inputs]) - {UNTESTED} if is_stable else set()

    def next_asked(positions: set[int]) -> frozenset[int] | None:
        found = closure(positions, sent)
        return None if FAILED in found else frozenset(p for p in found if asks[p] != STABLE)

    def moves(positions: frozenset[int] | None) -> Iterator[tuple[int, int, frozenset[int] | None]]:
        for question in sorted({asks[position] for position in positions or ()}):
            asked = [position for position in positions or () if asks[position] == question]
            for reply in range(automaton.replies):
                yield question, reply, next_asked({rows[position][reply] for position in asked})

    sets, transitions = explored(next_asked({0}), moves, most=MAX_STATES, what="the local model")
    source, question, target, _ = transitions
    losing = np.array([positions is None for positions in sets])
    while True:
        options = np.zeros((2, len(sets), automaton.questions), dtype=bool)
        options[losing[target].astype(int), source, question] = True
        if not (forced := (options[1] & ~options[0]).any(axis=1) & ~losing).any():
            break
        losing |= forced
    component = system.component
    kept = transitions[:, ~losing[target]]
    return _minimal(f"{component.name}_local", len(sets), component.inputs, component.outputs, kept)


def _can_still_answer(automaton: ProductAutomaton) -> Flags:
    can_answer: Flags = automaton.asks == STABLE
    replies = automaton.moves[:, : automaton.replies]
    while (more := (can_answer[replies.clip(0)] & (replies >= 0)).any(axis=1) & ~can_answer).any():
        can_answer |= more
    return can_answer


def _minimal(
    name: str, states: int, inputs: tuple[str, ...], outputs: tuple[str, ...], transitions: Ints
) -> Machine:
    names = tuple(map(str, range(states)))
    form = observable(Machine(name, names, inputs, outputs, 0, *transitions))
    present = form.target != UNSPECIFIED
    source, symbol, _ = np.argwhere(present).T.astype(np.int32)
    numbered = tuple(f"q{number + 1}" for number in range(len(form.states)))
    columns = source, symbol, form.target[present], form.output[present]
    return Machine(name, numbered, inputs, outputs, form.initial, *columns)


def _distinct(names: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
    """Both lists as one, with a prime on each later name that is taken."""
    for name in more:
        while name in names:
            name += "'"
        names = (*names, name)
    return names
