"""Every suite's failures are shrunk, and no verdict changes by it."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

import statewalk
from statewalk import Test
from statewalk.model.guarantees import NoGuarantee
from statewalk.model.suite import ListedTests, Suite
from tests.random_machines import random_machine
from tests.running.test_failures import Simulated, table_of
from tests.seeking.queue_adapter import Lifo, Q
from tests.seeking.test_stream import QUEUE, first

pytest_plugins = ["pytester"]

TESTS = first(3, QUEUE)


def suite(tests=TESTS, **options):
    return Suite(ListedTests(tests), "own", NoGuarantee(""), QUEUE, **options)


class Counting(Lifo):
    resets = 0

    def reset(self):
        self.resets += 1
        super().reset()


def assert_smallest(fault):
    assert fault.inputs == ("put", "put", "get")
    assert sorted(abs(args["x"]) for args in fault.args[:2]) == [0, 1]


def test_it_is_shrunk_and_counts_as_it_ran():
    shrunk, plain = (statewalk.run(suite(), Lifo(), max_reruns=most) for most in (None, 0))
    assert_smallest(shrunk.failures[0])
    assert plain.failures[0].original is None
    assert (shrunk.verdicts, shrunk.steps, plain.notes) == (plain.verdicts, plain.steps, ())


@pytest.mark.parametrize("on_executor", [False, True])
def test_with_jobs(on_executor):
    with ThreadPoolExecutor(2) as pool:
        result = statewalk.run(suite(), Lifo, jobs=2, executor=pool if on_executor else None)
    assert_smallest(*result.failures)


def test_the_replay_shows_the_same():
    (fault,) = statewalk.run(suite(), Lifo()).failures
    (again,) = statewalk.run(suite(), Lifo(), only=[fault.test]).failures
    assert (again.inputs, again.args, again.original) == (fault.inputs, fault.args, fault.original)


def test_a_results_file_keeps_both_forms(tmp_path):
    result = statewalk.run(suite(), Lifo(), results=tmp_path / "results.jsonl")
    merged = statewalk.merge(tmp_path / "results.jsonl")
    assert merged.failures[0].original == result.failures[0].original is not None
    assert (merged.failures[0].args, merged.steps) == (result.failures[0].args, result.steps)


def test_reruns_are_bounded():
    system = Counting()
    result = statewalk.run(suite(TESTS[:1]), system, max_reruns=2)
    assert system.resets == 1 + 1 + 2  # the test, the check for flakiness, the variants
    assert "--max-reruns" in result.notes[0]


def test_never_without_a_reset():
    system = Counting()
    assert not statewalk.run(suite(TESTS[:1], reset=False), system)
    assert system.resets == 1


def test_a_tests_own_expectation_stays():
    own = Test(("get", "put", "get"), (None, None, "item(8)"), ({}, {"x": 7}, {}))
    (fault,) = statewalk.run(suite([own]), Q()).failures
    assert (fault.inputs, fault.expected, fault.original) == (own.inputs, "item(8)", None)


def test_it_does_not_shrink_into_a_known_failure(tmp_path):
    class Doubling(Q):
        def put(self, x):
            return super().put(2 * x)

    known = tmp_path / "known.csv"
    known.write_text("state,input,observed\ns,get,item(2)\n")
    test = Test(("put", "get"), None, ({"x": 9}, {}))
    (fault,) = statewalk.run(suite([test]), Doubling(), known_failures=known).failures
    assert fault.observed == "item(4)"


def test_under_pytest(pytester):
    pytester.makepyfile(
        """
        import pytest
        from tests.seeking.queue_adapter import Lifo
        from tests.seeking.test_shrinking import suite

        @pytest.mark.statewalk(suite())
        def test_queue(walk):
            walk.run(Lifo())
        """
    )
    result = pytester.runpytest()
    result.assert_outcomes(failed=len(TESTS))
    result.stdout.fnmatch_lines(["*shrunk from*", "*3  s *get*<--"])


@pytest.mark.parametrize("method", ["tour", "complete"])
@pytest.mark.parametrize("seed", range(3))
def test_every_wrong_target_that_shows_gets_a_cause(method, seed):
    rng, machine = Random(seed), random_machine(6, 3, 2, seed=seed)
    tests, table = statewalk.generate(machine, method=method), table_of(machine)
    for place, (target, output) in table.items():
        wrong = rng.choice([state for state in machine.states if state != target])
        system = Simulated(table | {place: (wrong, output)}, machine.states[machine.initial])
        for fault in statewalk.run(tests, system).failures:
            named = f"state {place[0]!r}, input {place[1]!r} leads" in fault.cause
            assert named or "earlier steps" in fault.cause
