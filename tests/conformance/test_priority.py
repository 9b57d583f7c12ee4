"""The order of a suite's tests."""

from collections import Counter

import numpy as np
import pytest

import statewalk
from statewalk.conformance import plans, priority
from statewalk.model.suite import Walks
from tests.random_machines import random_machine


@pytest.mark.parametrize("method", ["complete", "wp"])
def test_ordering_a_sample_of_each_part_loses_and_repeats_no_test(method, monkeypatch):
    machine = random_machine(8, 3, 2, seed=1)
    monkeypatch.setattr(plans, "_PART_SYMBOLS", 300)
    monkeypatch.setattr(plans, "MAX_CHAINED_SYMBOLS", 300)
    suites = []
    for ranked in 0, 100, 10**6:
        monkeypatch.setattr(priority, "_MOST_STEPS_RANKED", ranked)
        suite = statewalk.generate(machine, method=method, extra_states=1)
        suites.append(tests := list(suite))
        assert (len(tests), sum(len(test.inputs) for test in tests)) == (len(suite), suite.steps)
    assert Counter(suites[0]) == Counter(suites[1]) == Counter(suites[2])
    assert suites[0] != suites[1] != suites[2]


def test_new_changes_of_state_come_before_repeats_and_sinks():
    builder = statewalk.ModelBuilder("door", initial="a")
    for source, symbol, target in "axb", "bxa", "ayc", "cyb", "azd", "dzd":
        builder.transition(source, symbol, target, output="ok")
    machine = builder.build()
    dead, there_and_back, other_way = [4, 5, 5, 5], [0, 1, 0, 1], [2, 3, 1, 0]
    walks = Walks.of([dead, there_and_back, other_way, [2, 3]])
    ordered = priority.likeliest_first(machine, walks)
    first, *_, last, _ = np.split(ordered.transitions, ordered.offsets[1:])
    assert (first.tolist(), last.tolist()) == (other_way, dead)
