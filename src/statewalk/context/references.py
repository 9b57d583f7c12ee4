"""Non-deterministic machines that describe a component by what its context lets through."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.observable import explored, observable
from statewalk.context.arena import FAILED, RESTING, UNTESTED, Arena
from statewalk.context.system import MAX_STATES, States, WiredSystem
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


def approximation(system: WiredSystem, arena: Arena) -> Machine:
    """The loosest behaviour, over external and own inputs, that keeps the system right.

    An external input gets `null`, or `fail` if no replies could give the right output any more.
    What the context would never send is unspecified, which stands for the paper's trap state.
    """
    component, hopeful = system.component, _can_still_answer(arena)
    null, fail = len(component.outputs), len(component.outputs) + 1

    def moves(place: int) -> Iterator[tuple[int, int, int]]:
        if place == _TRAP:
            return
        row, asks = arena.moves[place].tolist(), arena.asks.item(place)
        if asks != RESTING:
            for reply, after in enumerate(row[: arena.replies]):
                if after >= 0 and hopeful[after]:
                    yield arena.inputs + asks, reply, after
            return
        for symbol, after in enumerate(row[: arena.inputs]):
            if after >= 0 and hopeful[after]:
                yield symbol, null, after
            elif after != UNTESTED:
                yield symbol, fail, _TRAP

    places, transitions = explored(0, moves, most=len(arena.asks) + 1, what="the approximation")
    inputs = _distinct(system.inputs, component.inputs)
    outputs = _distinct(component.outputs, ("null", "fail"))
    return _minimal(f"{component.name}_approximation", len(places), inputs, outputs, transitions)


def loosest_component(system: WiredSystem, arena: Arena) -> Machine:
    """Every component that is right in the context, livelocks aside, is a reduction of this.

    A state is the set of places at which the component may be asked next.
    """
    asks, rows = arena.asks.tolist(), arena.moves.tolist()

    def next_asked(places: set[int]) -> frozenset[int] | None:
        waiting = list(places)
        for place in waiting:
            if place == FAILED:
                return None
            if asks[place] == RESTING:
                waiting += (fresh := set(rows[place][: arena.inputs]) - places - {UNTESTED})
                places |= fresh
        return frozenset(place for place in places if asks[place] != RESTING)

    def moves(places: frozenset[int] | None) -> Iterator[tuple[int, int, frozenset[int] | None]]:
        for question in sorted({asks[place] for place in places or ()}):
            asked = [place for place in places or () if asks[place] == question]
            for reply in range(arena.replies):
                yield question, reply, next_asked({rows[place][reply] for place in asked})

    sets, transitions = explored(next_asked({0}), moves, most=MAX_STATES, what="the local model")
    source, question, target, _ = transitions
    doomed = np.array([places is None for places in sets])
    while True:
        options = np.zeros((2, len(sets), arena.questions), dtype=bool)
        options[doomed[target].astype(int), source, question] = True
        if not (cornered := (options[1] & ~options[0]).any(axis=1) & ~doomed).any():
            break
        doomed |= cornered
    component = system.component
    kept = transitions[:, ~doomed[target]]
    return _minimal(f"{component.name}_local", len(sets), component.inputs, component.outputs, kept)


def _can_still_answer(arena: Arena) -> Flags:
    hopeful: Flags = arena.asks == RESTING
    replies = arena.moves[:, : arena.replies]
    while (more := (hopeful[replies.clip(0)] & (replies >= 0)).any(axis=1) & ~hopeful).any():
        hopeful |= more
    return hopeful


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
