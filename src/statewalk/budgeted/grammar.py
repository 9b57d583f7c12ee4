"""Deriving, crossing and mutating suites with the grammar of a machine.

A state is a non-terminal, with a rule for each of its transitions. The papers' grammar also lets
a test end anywhere. Their program does not, and short tests catch less than a random walk.
"""

from typing import NamedTuple

import numpy as np

from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.rng import below, uniform
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Floats, Ints, Longs
from statewalk.model.machine import Machine
from statewalk.model.suite import Walks

_NONE = -1
_CUT_ATTEMPTS = 30


class Grammar(NamedTuple):
    graph: WalkGraph
    source: Ints
    ending: Floats
    """For each state, the chance that a test ends there."""
    room: int
    restart: int

    @classmethod
    def of(cls, machine: Machine, budget: Budget) -> "Grammar":
        """A test ends only in a state that it cannot leave, after two steps there on average."""
        exits = machine.source[machine.source != machine.target]
        trapped = np.bincount(exits, minlength=len(machine.states)) == 0
        graph, ending = WalkGraph.of(machine), trapped * budget.reset / 3
        return cls(graph, machine.source.copy(), ending, budget.room, budget.restart)


def random_walks(machine: Machine, budget: Budget, rng: Longs) -> Walks:
    return sized(derived, 10 * budget.steps)(Grammar.of(machine, budget), rng)


@kernel
def derived(grammar: Grammar, rng: Longs) -> Walks:
    """A random suite that uses up the budget."""
    draft = _new_draft(grammar.room)
    tests, _ = _derive(grammar, draft, 0, grammar.room, rng)
    return _finished(draft, tests)


@kernel
def offspring(
    grammar: Grammar,
    mother: Walks,
    father: Walks,
    cross: bool,
    same_length: bool,
    mutation_chance: float,
    rng: Longs,
) -> tuple[Walks, Walks]:
    """Two suites that have swapped the ends of two tests at a common state, then mutated.

    With `same_length` the ends must be equally long (the thesis's Algorithm 2). Otherwise they
    are cropped or extended to fit (its Algorithm 3).
    """
    cut = other_cut = _NONE
    given, taken = mother.transitions[:0], father.transitions[:0]
    for _ in range(_CUT_ATTEMPTS if cross else 0):
        step = below(rng, len(mother.transitions))
        end = _end_of_test(mother, step)
        state = grammar.source[mother.transitions[step]]
        other_cut = _matching_step(grammar, father, state, (end - step) * same_length, rng)
        if other_cut != _NONE:
            cut, given = step, mother.transitions[step:end]
            taken = father.transitions[other_cut : _end_of_test(father, other_cut)]
            break
    return (
        _child(grammar, mother, cut, taken, mutation_chance, rng),
        _child(grammar, father, other_cut, given, mutation_chance, rng),
    )


@lean_kernel
def _end_of_test(suite: Walks, step: int) -> int:
    test = 0
    while suite.offsets[test] <= step:
        test += 1
    return int(suite.offsets[test])


@lean_kernel
def _matching_step(grammar: Grammar, suite: Walks, state: int, length: int, rng: Longs) -> int:
    """A random step that starts in `state` and, unless it is 0, `length` from its test's end."""
    found, matches = _NONE, 0
    for test in range(len(suite.offsets) - 1):
        start, end = suite.offsets[test], suite.offsets[test + 1]
        if length:
            start, end = max(start, end - length), end - length + 1
        for step in range(start, end):
            if grammar.source[suite.transitions[step]] == state:
                matches += 1
                if below(rng, matches) == 0:
                    found = step
    return found


@kernel
def _child(
    grammar: Grammar, parent: Walks, cut: int, graft: Ints, mutation_chance: float, rng: Longs
) -> Walks:
    graph = grammar.graph
    draft = _new_draft(grammar.room)
    tests = length = 0
    # Each test of the parent hands its own cost on, with whatever the earlier ones left.
    room = -grammar.restart
    for test in range(len(parent.offsets) - 1):
        start, end = int(parent.offsets[test]), int(parent.offsets[test + 1])
        room += grammar.restart + end - start
        crossed, mutated = start <= cut < end, uniform(rng) < mutation_chance
        kept = start if mutated else cut if crossed else end
        for step in range(start, kept):
            draft.transitions[length] = parent.transitions[step]
            length += 1
        room -= kept - start
        for transition in graft[: len(graft) * (crossed and not mutated)]:
            if graph.to_end[graph.target[transition]] >= room:
                break
            draft.transitions[length] = transition
            length, room = length + 1, room - 1
        draft.offsets[tests + 1] = length
        if crossed or mutated:
            tests, room = _derive(grammar, draft, tests, room, rng)
            length = int(draft.offsets[tests])
        else:
            tests, room = tests + 1, room - grammar.restart
    return _finished(draft, tests)


@kernel
def _new_draft(steps: int) -> Walks:
    draft = Walks(np.empty(steps, dtype=np.int32), np.empty(steps + 2, dtype=np.int64))
    draft.offsets[0] = draft.offsets[1] = 0
    return draft


@kernel
def _finished(draft: Walks, tests: int) -> Walks:
    return Walks(draft.transitions[: draft.offsets[tests]], draft.offsets[: tests + 1].copy())


@lean_kernel
def _derive(grammar: Grammar, draft: Walks, tests: int, room: int, rng: Longs) -> tuple[int, int]:
    """Spend `room` on the open test that follows `tests` finished ones, then on new tests.

    Returns the number of finished tests, and the room that a further one would have.
    """
    graph = grammar.graph
    length = int(draft.offsets[tests + 1])
    while True:
        begun = length > draft.offsets[tests]
        state = graph.target[draft.transitions[length - 1]] if begun else graph.initial
        can_end = begun and graph.to_end[state] == 0 and room > grammar.restart
        ends = can_end and uniform(rng) < grammar.ending[state]
        move = _NONE if ends else _random_move(graph, state, room, rng)
        if move != _NONE:
            draft.transitions[length] = move
            length, room = length + 1, room - 1
        elif begun:
            tests, room = tests + 1, room - grammar.restart
            draft.offsets[tests] = length
        else:
            return tests, room


@lean_kernel
def _random_move(graph: WalkGraph, state: int, room: int, rng: Longs) -> int:
    """A transition after which the test can still end in time."""
    start = graph.starts[state]
    degree = graph.starts[state + 1] - start
    slot = below(rng, degree)
    for _ in range(degree):
        move = int(graph.leaving[start + slot])
        if graph.to_end[graph.target[move]] < room:
            return move
        slot = (slot + 1) % degree
    return _NONE
