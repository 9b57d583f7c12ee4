"""The stream of tests that follows a table's default suite."""

from itertools import islice

import statewalk
from statewalk.api.stream import default_tests
from tests.random_machines import random_machine


def test_it_holds_the_suite_for_each_number_of_extra_states_and_repeats_nothing():
    machine = random_machine(4, 3, 2, seed=3)
    suites = [statewalk.generate(machine, extra_states=extra) for extra in (0, 1)]
    words = [test.inputs for test in islice(default_tests(machine), sum(map(len, suites)))]
    assert words[: len(suites[0])] == [test.inputs for test in suites[0]]
    for index, word in enumerate(words):
        assert not any(earlier[: len(word)] == word for earlier in words[:index])
    for test in suites[1]:
        assert any(word[: len(test.inputs)] == test.inputs for word in words)
