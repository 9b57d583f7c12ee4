"""The default run finds faults that a covering suite passes, and shrinks them."""

import sys
from itertools import islice

import pytest

import statewalk
from benchmarks import ttl_faults
from statewalk.seeking.tests import seeking_tests
from statewalk.semantics.classes.model import ClassModel
from tests.seeking import queue_adapter
from tests.seeking.test_stream import QUEUE
from tests.support import EXAMPLES, ROOT

CACHE = statewalk.load(ROOT / "benchmarks/models/ttl_cache.yaml")


def test_a_sound_cache_passes():
    assert statewalk.run(CACHE, ttl_faults.Cache()).steps > 1_900


@pytest.mark.parametrize("fault", ttl_faults.FAULTS)
def test_each_fault_of_a_cache(fault):
    (found,) = statewalk.run(CACHE, ttl_faults.Cache(fault), fail_fast=True).failures
    assert len(found.inputs) <= 10


@pytest.mark.parametrize("system", [queue_adapter.Lifo, queue_adapter.Constant])
def test_a_queue_that_mixes_up_its_items(system):
    assert statewalk.run(QUEUE, system(), method="cover")
    assert not statewalk.run(QUEUE, system(), fail_fast=True)


class Shelf:
    def __init__(self):
        self.items = {}

    @statewalk.action(key=list("abcde"), value=[(0, 0), (1, 2), (10, 20)])
    def put(self, key, value):
        self.items[key] = value

    @statewalk.action(key=lambda self: sorted(self.items))
    def take(self, key):
        return self.items.pop(key)


class KeepsTheFirst:
    def reset(self):
        self.items = {}

    def put(self, key, value):
        self.items.setdefault(key, value)

    def take(self, key):
        return self.items.pop(key)


@pytest.mark.parametrize("seed", range(3))
def test_a_classs_arguments_are_simplified(seed):
    (fault,) = statewalk.run(Shelf, KeepsTheFirst(), seed=seed, fail_fast=True).failures
    assert fault.inputs == ("put", "put", "take")
    assert {args["key"] for args in fault.args} == {"a"}
    assert sorted(tuple(args["value"]) for args in fault.args[:2]) == [(0, 0), (1, 2)]


def test_collections_grow_far_past_where_a_random_walk_goes():
    class Pile:
        def __init__(self):
            self.items = []

        @statewalk.action()
        def push(self):
            self.items.append(0)

        @statewalk.action()
        def clear(self):
            self.items = []

    tests = islice(seeking_tests(ClassModel(Pile), seed=0), 8)
    assert any("push " * 20 in " ".join(test.inputs) for test in tests)


def test_a_value_that_the_system_chose_is_sent_only_by_its_name(write):
    model = write(
        "tickets.yaml",
        """
        initial: s
        variables: {ticket: 0, kept: 0}
        inputs: {show: {number: int}, keep: {amount: int}}
        transitions:
          - {from: s, input: draw, to: s, output: 'got(?ticket)'}
          - {from: s, input: keep, do: kept = amount * 2, to: s, output: kept(kept)}
          - {from: s, input: show, when: number == ticket, to: s, output: right}
          - {from: s, input: show, when: number != ticket, to: s, output: wrong}
        """,
    )
    tests = islice(seeking_tests(statewalk.load(model), seed=0), 3)
    sent = {value for test in tests for args in test.args for value in args.values()}
    assert "?ticket" in sent
    assert all(isinstance(each, str) or abs(each) < 2**60 for each in sent)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="later versions may mend the faults")
def test_the_example_finds_two_faults_in_cpython():
    folder = EXAMPLES / "buffered_file"
    model, adapter = f"{folder / 'model.py'}:File", folder / "adapter.py"
    assert statewalk.run(model, f"{adapter}:InC")
    faults = statewalk.run(model, f"{adapter}:InPython", max_reruns=0).failures
    assert {fault.kind for fault in faults} == {"output", "exception"}


def test_positions_reach_the_end_of_a_long_sequence():
    class Items:
        def __init__(self):
            self.items = []

        @statewalk.action()
        def add(self):
            self.items.append("x")

        @statewalk.action(place=range(10**6))
        def has(self, place):
            return place < len(self.items)

    (test,) = islice(seeking_tests(ClassModel(Items), seed=0), 1, 2)
    length = lasts = 0
    for name, args in test.actions():
        lasts += length > 10 and args == {"place": length - 1}
        length += name == "add"
    assert lasts >= 5


def test_a_test_ends_early_once_the_models_state_is_slow_to_copy():
    class Ledger:
        def __init__(self):
            self.rows = []

        @statewalk.action()
        def add(self):
            self.rows.append([[], [], []])

    model = ClassModel(Ledger)
    assert 10 < len(next(seeking_tests(model, seed=0)).inputs) < 50
    assert len(next(seeking_tests(model, seed=0, reset_cost=6)).inputs) == 60
