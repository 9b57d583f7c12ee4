"""The stream of tests that follows a table's default suite."""

from dataclasses import replace

import pytest

import statewalk
from statewalk.api.stream import Stream
from statewalk.calls.request import Request
from statewalk.model.suite import ListedTests
from statewalk.mutation.certify import certify
from tests.random_machines import random_machine


@pytest.mark.parametrize("inputs", [2, 3, 5])
def test_each_guarantee_that_it_reaches_is_true_and_it_repeats_nothing(inputs):
    machine = random_machine(4, inputs, 2, seed=3)
    suite = statewalk.generate(machine)
    stream = Stream(suite, Request(), steps=5_000)
    tests = list(stream.tests())
    assert tests[: len(suite)] == list(suite)
    beginnings = set()
    for test in tests:
        assert test.inputs not in beginnings
        beginnings |= {test.inputs[:length] for length in range(len(test.inputs) + 1)}
    reached = list(stream.reached.items())[:3]
    assert [claim.extra_states for _, claim in reached] == [0, 1, 2]
    for count, claim in reached:
        run = replace(suite, tests=ListedTests(tests[:count]))
        assert certify(machine, run, extra_states=claim.extra_states).verdict == "complete"


def test_going_on_to_one_extra_state_builds_on_the_first_suite():
    machine = random_machine(12, 5, 3, seed=1)
    first, alone = (statewalk.generate(machine, extra_states=extra) for extra in (0, 1))
    stream = Stream(first, Request(), steps=2 * alone.steps)
    spent = [0, *(stream.spent for _ in stream.tests())]
    assert spent[list(stream.reached)[1]] < alone.steps + 0.7 * first.steps
