from itertools import product

import numpy as np
import pytest

from statewalk.measures.coverage import KINDS, WAYS, SequenceCoverage, label_numbers
from statewalk.measures.diversity import Sample, bmi, diameter, label_weights
from statewalk.model.suite import Walks
from tests.budget import naive


def test_coverage_agrees_with_listing_every_run():
    for rng, machine in naive.machines(80):
        suite = naive.random_suite(rng, machine)
        for kind, way in product(KINDS, WAYS):
            found = SequenceCoverage(machine, kind).share(Walks.of(suite), way)
            assert found == naive.coverage(machine, suite, kind, way)


def test_bmi_agrees_with_the_sum_over_pairs_of_tests():
    for rng, machine in naive.machines(80):
        suite, labels = naive.random_suite(rng, machine), label_numbers(machine)
        found = bmi(labels[Walks.of(suite).transitions], label_weights(np.bincount(labels)))
        assert found == pytest.approx(naive.bmi(machine, suite))


def test_bmi_of_two_tests_that_share_two_unique_labels():
    assert bmi(np.array([0, 1, 1, 0]), label_weights(np.array([1, 1]))) == 2


def test_diameter_agrees_with_the_plain_greedy_chain():
    for rng, machine in naive.machines(40):
        suite = naive.random_suite(rng, machine, tests=5, longest=20)
        for symbol in (machine.input, machine.output):
            expected = naive.diameter([symbol[walk].tolist() for walk in suite])
            assert diameter(Walks.of(suite), symbol) == pytest.approx(expected)


def test_copies_of_one_test_are_less_diverse_than_different_tests():
    symbol, tests = np.arange(30, dtype=np.int32), np.arange(30).reshape(3, 10).tolist()
    assert (
        diameter(Walks.of([tests[0]] * 3), symbol) < 0.2 < 0.7 < diameter(Walks.of(tests), symbol)
    )


def test_a_sample_keeps_within_its_limits():
    walks = Walks.of([[test] * (test + 1) for test in range(10)])
    assert naive.as_lists(Sample(2, 100).of(walks)) == [[0], [5] * 6]
    assert naive.as_lists(Sample(2, 6).of(walks)) == [[0], [5] * 3]
