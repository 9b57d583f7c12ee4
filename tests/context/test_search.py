"""The search, with its pruning and guesses, against running every machine."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

from statewalk.algorithms.jit import compiled
from statewalk.algorithms.observable import observable
from statewalk.analyses.context import search
from statewalk.analyses.context.composition import Composed
from statewalk.analyses.context.product_automaton import (
    ANYTHING,
    direct_product,
    product_in_context,
)
from statewalk.analyses.context.simulation import (
    CONFORMS,
    FROM_THE_START,
    OPEN,
    REPLY_BITS,
    REPLY_MASK,
    SURVIVES,
    PairQueue,
    failing_steps,
    shortest_failure,
)
from statewalk.analyses.context.system import WiredSystem
from tests.certify.machines import KINDS, small_machine
from tests.context.enumeration import random_pair

VALUES = np.array([to << REPLY_BITS | reply for to in range(3) for reply in range(2)], np.int32)
EVERY_MACHINE = VALUES[np.indices([6] * 6).reshape(6, -1).T].copy()
DOMAIN = search.FaultDomain(
    np.tile(VALUES, 6), np.arange(7) * 6, np.arange(3, dtype=np.int32), ANYTHING
)


def in_context(rng):
    """An input that livelocks is unspecified, so some of these automata are partial."""
    component, context = random_pair(rng.getrandbits(20), states=3, context_states=3, symbols=2)
    system = WiredSystem(component, [context])
    return product_in_context(system, observable(Composed(system).machine))


def direct(rng):
    return direct_product(observable(small_machine(rng, 3, **KINDS["everything"])), 2)


def surviving(automaton, words):
    rows = np.arange(len(EVERY_MACHINE))
    for word in words:
        steps = np.empty(len(rows), dtype=np.int32)
        compiled(failing_steps)(automaton, EVERY_MACHINE, rows, word, steps)
        rows = rows[steps == SURVIVES]
    if len(rows) > 1_500:
        return None
    queue, failure = PairQueue.of(automaton, 3), compiled(shortest_failure)
    return {
        row
        for row in rows.tolist()
        if failure(automaton, EVERY_MACHINE, row, *FROM_THE_START, 0, queue) != CONFORMS
    }


def completions(cells):
    """With the two later states in either order."""
    swapped = np.array([0, 2, 1])[cells >> REPLY_BITS] << REPLY_BITS | cells & REPLY_MASK
    swapped = np.where(cells == OPEN, OPEN, swapped)[[0, 1, 4, 5, 2, 3]]
    for machine in cells, swapped:
        options = (range(6) if each == OPEN else [VALUES.tolist().index(each)] for each in machine)
        for picks in product(*options):
            yield sum(pick * 6 ** (5 - cell) for cell, pick in enumerate(picks))


@pytest.mark.parametrize("automaton_of", [in_context, direct])
@pytest.mark.parametrize("guessing", [False, True])
def test_a_pass_finds_exactly_the_faulty_machines_that_pass(
    automaton_of, guessing, monkeypatch, cases=12
):
    monkeypatch.setattr(search, "below", lambda *_: 0)  # skips no neighbours of a survivor
    monkeypatch.setattr(search, "compiled", lambda kernel: kernel)
    if guessing:
        monkeypatch.setattr(search, "_PRICE_OF_A_GUESS", 0.001)
        monkeypatch.setattr(search, "_GUESS_ABOVE", 0)
        monkeypatch.setattr(search, "_MOST_GUESSES", 5)
    rng, outcomes = random.Random(cases), Counter()
    while outcomes[True] < cases:
        automaton = automaton_of(rng)
        words = [
            np.array(rng.choices(range(2), k=rng.randint(2, 7)), dtype=np.int32)
            for _ in range(rng.randint(3, 9))
        ]
        if (expected := surviving(automaton, words)) is not None:
            one_pass = search.SurvivorSearch(automaton, DOMAIN, words, tiers=3, seed=0)
            assert {
                row for cells in one_pass.survivors(10**9) for row in completions(cells)
            } == expected
            outcomes[bool(expected)] += 1
