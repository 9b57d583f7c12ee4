import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

from statewalk.analyses.masking import collisions, exact
from statewalk.analyses.masking.api import masking
from statewalk.analyses.masking.distributions import channel_by_inputs, uniform_channel
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.suite import ListedTests, Suite, Test
from tests.masking import reference
from tests.masking.reference import machines, traces, with_classes
from tests.random_machines import random_machine
from tests.support import machine_of

alphas = st.sampled_from([0, 0.5, 1, 2, 2.7, 20, math.inf])
lengths = st.integers(1, 4)


@pytest.mark.parametrize(
    ("sizes", "bits"),
    [
        ([5, 1], 1.9349),
        ([3, 3], 1.5850),
        ([2] * 7 + [1] * 2, 0.875),
        ([7] + [1] * 9, 1.2282),
        ([3, 1], 1.1887),
        ([3, 2, 1], 1.1258),
    ],
)
def test_the_papers_values(sizes, bits):
    assert masking(with_classes(sizes), length=1).squeeziness.value == approx(bits, abs=5e-5)


def test_the_papers_collision_probability():
    assert masking(with_classes([3, 1]), length=1).collision_probability == approx(0.5)


@given(machines(), lengths, alphas)
def test_uniform_figures_follow_their_definitions(machine, length, alpha):
    assume(traces(machine, 1))
    result = masking(machine, length=range(1, length + 1), alpha=alpha)
    assert len(result.lengths) == sum(bool(traces(machine, k + 1)) for k in range(length))
    for at in result.lengths:
        pairs = traces(machine, at.length)
        sizes = reference.class_sizes(pairs)
        assert at.squeeziness.exact
        assert at.squeeziness.value == approx(reference.squeeziness(pairs, alpha), abs=1e-9)
        assert at.collision_probability == approx(reference.collision_probability(pairs))
        assert 2**at.worst_case.value == approx(max(sizes))
        assert 2**at.log2_drr.value == approx(len(pairs) / len(sizes))
        assert at.normalised.value * at.worst_case.value == approx(at.squeeziness.value, abs=1e-9)


@given(machines(), lengths, alphas, st.lists(st.sampled_from([0, 0.3, 1, 7]), min_size=3))
def test_weighted_inputs_follow_the_definitions(machine, length, alpha, drawn):
    weights, pairs = dict(zip(machine.inputs, drawn, strict=False)), traces(machine, length)

    def weigh(inputs):
        return math.prod(map(weights.get, inputs))

    assume(any(weigh(inputs) for inputs, _ in pairs))
    result = masking(machine, length=length, alpha=alpha, distribution=weights)
    assert result.squeeziness.value == approx(reference.squeeziness(pairs, alpha, weigh), abs=1e-9)
    assert result.collision_probability == approx(reference.collision_probability(pairs, weigh))
    assert 2 ** result.lengths[0].worst_case.value == approx(max(reference.class_sizes(pairs)))


@pytest.mark.parametrize("alpha", [0, 1, 2, math.inf])
def test_observed_sequences_weigh_by_their_frequency(alpha):
    machine, rng = random_machine(4, 3, 2, seed=1), np.random.default_rng(0)
    seen = [tuple(rng.choice(machine.inputs, rng.integers(1, 6)).tolist()) for _ in range(60)]
    suite = Suite(ListedTests(map(Test, seen)), "given", NO_GUARANTEE)
    weigh, pairs = Counter(each[:3] for each in seen).__getitem__, traces(machine, 3)
    result = masking(machine, length=3, alpha=alpha, observed=suite)
    assert result.squeeziness.value == approx(reference.squeeziness(pairs, alpha, weigh))
    assert result.collision_probability == approx(reference.collision_probability(pairs, weigh))


def test_transitions_with_no_probability_share_what_is_left():
    machine = replace(with_classes([2, 1]), probability=np.array([0.5, np.nan, np.nan]))
    result = masking(machine, length=1, distribution="model")
    assert result.squeeziness.value == approx(1.5 - reference.entropy([3, 1], 1))


@given(machines(deterministic=False), st.integers(1, 3))
def test_nondeterministic_figures_follow_their_definitions(machine, length):
    assume(pairs := traces(machine, length))
    by_input, by_output = reference.class_sizes(pairs, 0), reference.class_sizes(pairs, 1)
    (at,) = masking(machine, length=length).lengths
    assert at.squeeziness.value == approx(reference.nondeterministic_squeeziness(pairs), abs=1e-9)
    if machine.deterministic:
        assert at.alternative is None
    else:
        assert at.alternative.value == approx(reference.alternative_squeeziness(pairs), abs=1e-9)
    assert 2**at.worst_case.value == approx(max(by_input) * max(by_output))
    assert 2**at.log2_drr.value == approx(len(by_input) / len(by_output))
    assert at.collision_probability == approx(reference.collision_probability(pairs))


@given(machines(deterministic=False) | machines(), lengths)
def test_there_is_a_true_example_whenever_inputs_collide(machine, length):
    assume(pairs := traces(machine, length))
    example = masking(machine, length=length).example
    assert (example is not None) == (max(reference.class_sizes(pairs)) > 1)
    if example:
        assert example.first != example.second
        assert {(example.first, example.outputs), (example.second, example.outputs)} <= pairs


@given(machines(), lengths, st.sampled_from([1, 0.2]))
def test_pairs_are_weighed_as_enumeration_weighs_them(machine, length, weight):
    assume(pairs := traces(machine, length))
    channel = channel_by_inputs(machine, length, {"i0": weight})
    scale = channel.totals(length)[-1] - math.log2(sum(weight ** i.count("i0") for i, _ in pairs))
    expected = sum(
        weight ** (a + b).count("i0") for a, x in pairs for b, y in pairs if a != b and x == y
    )
    found = collisions.colliding_weights(channel, length, budget=1e9)[length]
    assert 2 ** (found - 2 * scale) == approx(expected)


@settings(max_examples=30)
@given(machines(), lengths)
def test_the_ways_for_large_machines_agree(machine, length):
    assume(pairs := traces(machine, length))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collisions, "_MOST_STATES", 0)
        patch.setattr(exact, "_MOST_BINS", 0)
        patch.setattr(exact, "_BLOCK_CELLS", 1)
        result = masking(machine, length=length)
    assert result.squeeziness.value == approx(reference.squeeziness(pairs, 1), abs=1e-9)
    assert result.collision_probability == approx(reference.collision_probability(pairs))


def test_length_15_is_exact_and_its_two_methods_agree():
    machine = random_machine(25, 5, 5, seed=0)
    result = masking(machine, length=15)
    assert result.squeeziness.exact
    by_pairs = collisions.colliding_weights(uniform_channel(machine, 15), 15, budget=4e9)[15]
    assert result.collision_probability == approx(2**by_pairs / (5**15 * (5**15 - 1)))


def whole_number_squares(machine, length):
    """Σ m², in Python's unbounded integers."""
    target, output = (column.tolist() for column in machine.table[:2])
    pairs = Counter({(0, 0): 1})
    for _ in range(length):
        before, pairs = pairs, Counter()
        for (p, q), count in before.items():
            for one, shown in zip(target[p], output[p], strict=True):
                for other, also in zip(target[q], output[q], strict=True):
                    pairs[one, other] += count * (shown == also)
    return pairs.total()


def test_collisions_are_exact_at_length_1000():
    machine, total = random_machine(6, 5, 5, seed=2), 5**1000
    squares = whole_number_squares(machine, 1000)
    (at,) = masking(machine, length=1000, alpha=2, effort="low").lengths
    assert at.squeeziness.exact and at.log2_collision.exact
    assert at.squeeziness.value == approx(math.log2(squares) - math.log2(total), rel=1e-10)
    expected = math.log2(squares - total) - math.log2(total * (total - 1))
    assert at.log2_collision.value == approx(expected, rel=1e-10)


def test_one_collision_among_very_many_sequences_is_not_lost():
    # i0 and i1 look alike at first, and stay so only for as long as i0 follows.
    rows = [(0, 0, 1, 0), (0, 1, 2, 0), (1, 0, 1, 0), (2, 0, 2, 0), (1, 1, 1, 1), (2, 1, 2, 2)]
    (at,) = masking(machine_of(rows), length=2000).lengths
    assert at.log2_collision.value == approx(1 - 4000)
    assert at.worst_case.value == approx(1)


def test_a_light_path_survives_a_heavy_one_that_ends():
    heavy = [(state, i, state + 1, 0) for state in range(2, 402) for i in range(8)]
    rows = [(0, 0, 1, 0), (1, 0, 1, 0), (0, 1, 2, 0), (1, 1, 1, 0), *heavy]
    (at,) = masking(machine_of(rows), length=410).lengths
    assert at.squeeziness.exact
    assert at.squeeziness.value == approx(409)


@pytest.mark.parametrize("alpha", [0, 1e-300, 1 - 1e-15, 1, 80, 100, 1e6, 1e308, math.inf])
def test_nothing_overflows(alpha):
    result = masking(with_classes([5, 1]), length=[1, 10, 500], alpha=alpha, effort="low")
    json.dumps(result.as_json(), allow_nan=False)
    # Steps are independent, so their Squeeziness adds up.
    single = result.lengths[0].squeeziness.value
    assert math.log2(3) - 1e-9 <= single <= math.log2(5) + 1e-9
    for at in result.lengths:
        assert at.squeeziness.low - 1e-6 <= single * at.length <= at.squeeziness.high + 1e-6


@pytest.mark.parametrize("length", [3, 15, 70])
def test_the_histogram_holds_large_masses_and_counts(length):
    """In the first, all inputs collide. In the second none do, and there are 2^length classes."""
    alike, apart = (machine_of([(0, 0, 0, 0), (0, 1, 0, output)]) for output in (0, 1))
    assert masking(alike, length=length).squeeziness.value == approx(length)
    assert masking(apart, length=length).squeeziness.value == approx(0)
