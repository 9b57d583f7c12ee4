"""Any machine in its minimal observable form, where the trace so far decides the state."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from statewalk.algorithms.separation import minimised
from statewalk.model.arrays import Flags, Ints
from statewalk.model.errors import LimitError, Location
from statewalk.model.machine import ANY_OUTPUT, Machine

_State = TypeVar("_State", bound=Hashable)

MAX_SUBSETS = 20_000


class Observable(NamedTuple):
    """Tables indexed `[state, input, branch]`, with `UNSPECIFIED` targets on unused branches.

    A deterministic machine has one branch. Any other has a branch for each output, and a last
    one for the outputs that it does not name.
    """

    states: tuple[str, ...]
    initial: int
    target: Ints
    output: Ints
    overlap: Flags
    """As `Machine.overlap`."""


def observable(machine: Machine) -> Observable:
    """Where a trace leaves several states possible, an input is specified if all have it."""
    if not machine.deterministic:
        machine.require_disjoint_outputs("a complete suite for a non-deterministic model")
    branches = 1 if machine.deterministic else len(machine.outputs) + 1
    minimal = minimised(machine if machine.deterministic else _over_pairs(machine, branches))
    shape = len(minimal.states), len(machine.inputs), branches
    target, output = (each.reshape(shape) for each in minimal.table[:2])
    return Observable(minimal.states, minimal.initial, target, output, machine.overlap)


def explored(
    initial: _State,
    moves: Callable[[_State], Iterable[tuple[int, int, _State]]],
    *,
    most: int,
    what: str,
    where: Location | None = None,
) -> tuple[list[_State], Ints]:
    """The states that moves of input, output and target reach, and a `Machine`'s four columns."""
    states, numbers = [initial], {initial: 0}
    transitions = []
    for source, state in enumerate(states):
        for symbol, output, target in moves(state):
            if numbers.setdefault(target, len(states)) == len(states):
                states.append(target)
            transitions.append((source, symbol, numbers[target], output))
        if len(states) > most:
            raise LimitError(f"{what} is past the limit of {most:,} states", where=where)
    return states, np.array(transitions, dtype=np.int32).reshape(-1, 4).T.copy()


def _over_pairs(machine: Machine, branches: int) -> Machine:
    """The subset construction: a deterministic machine that reads an input and an output."""
    rows: list[dict[int, list[tuple[int, int]]]] = [defaultdict(list) for _ in machine.states]
    columns = machine.source, machine.input, machine.output, machine.target
    for source, symbol, output, target in zip(*(each.tolist() for each in columns), strict=True):
        outputs = range(branches) if output == ANY_OUTPUT else [output]
        rows[source][symbol] += [(each, target) for each in outputs]

    def moves(subset: frozenset[int]) -> Iterable[tuple[int, int, frozenset[int]]]:
        for symbol in sorted(set.intersection(*(set(rows[state]) for state in subset))):
            targets = defaultdict(set)
            for output, target in (move for state in subset for move in rows[state][symbol]):
                targets[output].add(target)
            for output in sorted(targets):
                yield symbol * branches + output, output, frozenset(targets[output])

    subsets, transitions = explored(
        frozenset({machine.initial}),
        moves,
        most=len(machine.states) + MAX_SUBSETS,
        what="the model's observable form, which has a state for each set of possible states,",
        where=Location(machine.origin.file),
    )
    names = tuple(" or ".join(machine.states[each] for each in sorted(one)) for one in subsets)
    pairs = tuple(map(str, range(len(machine.inputs) * branches)))
    return Machine(machine.name, names, pairs, tuple(map(str, range(branches))), 0, *transitions)
