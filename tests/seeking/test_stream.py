"""The stream of fault-seeking tests: valid, new, repeatable, and endless where it can be."""

from itertools import islice
from pathlib import Path

import pytest

import statewalk
from statewalk.model.guarantees import NoGuarantee
from statewalk.model.suite import ListedTests, Suite, Test
from statewalk.seeking.tests import seeking_tests
from tests.seeking import queue_adapter
from tests.support import EXAMPLES, machine_of, monitor_of

QUEUE = statewalk.load(Path(__file__).with_name("queue.yaml"))


def first(count, model, **options):
    return list(islice(seeking_tests(model, **{"seed": 0, **options}), count))


def passes(model, tests, adapter):
    return bool(
        statewalk.run(Suite(ListedTests(tests), "seeking", NoGuarantee(""), model), adapter)
    )


def test_items_differ_so_that_mix_ups_show():
    tests = first(1, QUEUE)
    assert passes(QUEUE, tests, queue_adapter.Q())
    assert not passes(QUEUE, tests, queue_adapter.Lifo())
    assert not passes(QUEUE, tests, queue_adapter.Constant())


def test_the_seed_decides():
    assert first(3, QUEUE) == first(3, QUEUE) != first(3, QUEUE, seed=1)


@pytest.mark.parametrize("path", sorted((EXAMPLES / "models").glob("*.yaml")), ids=lambda p: p.stem)
def test_tests_keep_to_the_model_and_end_where_they_may(path):
    model = statewalk.load(path)
    monitor, tests = monitor_of(model), first(3, model)
    assert len(tests) == 3
    for test in tests:
        assert test.outputs is None or monitor.replay(test) == ""
        assert test.outputs is None or all(map(monitor.semantics.may_end, monitor.configurations))


def test_it_ends_once_every_test_has_run():
    two_steps = machine_of([(0, 0, 1, 0), (0, 1, 1, 0), (1, 0, 2, 0), (1, 1, 2, 0)])
    tests = first(9, two_steps, after=[Test(("i0", "i1")), Test(("i1",))])
    assert sorted(test.inputs for test in tests) == [("i0", "i0"), ("i1", "i0"), ("i1", "i1")]


def test_no_test_is_the_beginning_of_an_earlier_one():
    lengths = [len(test.inputs) for test in first(6, machine_of([(0, 0, 0, 0)]))]
    assert len(lengths) == 6
    assert lengths == sorted(set(lengths))


def test_dear_resets_make_tests_longer():
    assert len(first(1, QUEUE, reset_cost=100)[0].inputs) >= 1_000
