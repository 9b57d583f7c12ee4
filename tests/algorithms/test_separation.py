from itertools import combinations, product

import numpy as np
import pytest

from statewalk.algorithms.refinement import NEVER, refine
from statewalk.algorithms.separation import (
    distances_by_search,
    equivalence_classes,
    minimised,
    write_separator,
)
from statewalk.model.machine import Machine
from tests.random_machines import random_machine


def hard_to_separate(seed, *, partial=False):
    """Mostly one output, so that separators are long and some states are equivalent."""
    rng = np.random.default_rng(seed)
    shape = int(rng.integers(1, 14)), int(rng.integers(1, 3))
    target = rng.integers(-partial, shape[0], size=shape)
    output = rng.choice([0, 1, -1 if partial else 0], p=[0.75, 0.15, 0.1], size=shape)
    return Machine.from_table(target, output)


def distances_by_definition(machine):
    target, output, _ = machine.table
    states, inputs = range(len(machine.states)), range(len(machine.inputs))
    distance = np.full((len(states), len(states)), NEVER)
    for _, a, b, x in product(range(len(states) * 2), states, states, inputs):
        if target[a, x] >= 0 and target[b, x] >= 0:
            split = output[a, x] != output[b, x] and min(output[a, x], output[b, x]) >= 0
            via_x = 1 if split else distance[target[a, x], target[b, x]] + 1
            distance[a, b] = min(distance[a, b], via_x)
    return distance


@pytest.mark.parametrize("seed", range(60))
def test_refinement_finds_the_shortest_separators(seed):
    machine = hard_to_separate(seed)
    expected = distances_by_definition(machine)
    assert (distances_by_search(*machine.table[:2]) == expected).all()
    order, gap = refine(*machine.table[:2])
    for first, last in combinations(range(len(order)), 2):
        assert gap[first + 1 : last + 1].min() == expected[order[first], order[last]]
    assert (equivalence_classes(machine) == (expected == NEVER).argmax(axis=1)).all()


@pytest.mark.parametrize("seed", range(40))
def test_partial_machines_are_separated_by_specified_words_only(seed):
    machine = hard_to_separate(seed, partial=True)
    expected = distances_by_definition(machine)
    assert (distances_by_search(*machine.table[:2]) == expected).all()
    target, output, _ = machine.table
    for other in np.flatnonzero(expected[0] != NEVER):
        word, pair = np.full(expected[0, other], -1), [0, other]
        write_separator(target, output, expected, *pair, word, 0)
        for symbol in word:
            answers, pair = set(output[pair, symbol]), target[pair, symbol]
            assert min(symbol, *pair) >= 0
        assert len(answers - {-1}) == 2


def test_minimising_merges_copies_and_drops_what_is_unreachable():
    target, output, _ = random_machine(6, 3, 3, seed=1).table
    doubled = Machine.from_table(np.vstack([target + 6, target, target]), np.vstack([output] * 3))
    smaller = minimised(doubled)
    assert len(smaller.states) == 6
    both = Machine.from_table(
        np.vstack([target, smaller.table.target + 6]), np.vstack([output, smaller.table.output])
    )
    assert distances_by_definition(both)[0, 6 + smaller.initial] == NEVER
