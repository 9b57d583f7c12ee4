import math

import pytest

from statewalk.algorithms.jit import compiled
from statewalk.analyses.masking import frontier, thinning
from statewalk.analyses.masking.distributions import channel_by_inputs, uniform_channel
from statewalk.analyses.masking.exact import exact_means
from statewalk.analyses.masking.thinning import estimated_means
from tests.random_machines import random_machine

LENGTH = 8


def cases(count):
    compiled(frontier._extend)
    for seed in range(count):
        degrees = (2, 5) if seed % 3 == 1 else None
        machine = random_machine(
            25, 5, 5, seed=seed, transitions_per_state=degrees, sink=bool(degrees)
        )
        if seed % 3 == 2:
            yield seed, channel_by_inputs(machine, LENGTH, {"i0": 3})
        else:
            yield seed, uniform_channel(machine, LENGTH)


def estimate_and_truth(channel, alpha, seed):
    totals = {LENGTH: channel.totals(LENGTH)[-1]}
    estimate = estimated_means(channel, totals, alpha, work=1e5, seed=seed)[LENGTH]
    return estimate, exact_means(channel, [LENGTH], [alpha], budget=1e10)[LENGTH][0]


@pytest.mark.parametrize("alpha", [0, 1, 3])
def test_95_percent_intervals_hold_the_truth_that_often(alpha):
    results = [estimate_and_truth(channel, alpha, seed) for seed, channel in cases(60)]
    sampled = [(each, truth) for each, truth in results if each.method == "sampled"]
    assert len(sampled) >= 40
    # 95% intervals fall this short less than one time in a hundred.
    assert sum(not each.low <= truth <= each.high for each, truth in sampled) <= 6
    assert sum(each.high - each.low < 0.1 * abs(truth) for each, truth in sampled) > 35


@pytest.mark.parametrize("alpha", [5, 50, math.inf])
def test_bounds_always_hold(alpha):
    for seed, channel in cases(15):
        estimate, truth = estimate_and_truth(channel, alpha, seed)
        assert estimate.method != "sampled"
        assert estimate.low - 1e-9 <= truth <= estimate.high + 1e-9


@pytest.mark.parametrize("alpha", [0, 1, 3, math.inf])
def test_a_run_that_thins_nothing_is_exact(alpha):
    channel = uniform_channel(random_machine(3, 3, 2, seed=4), LENGTH)
    estimate, truth = estimate_and_truth(channel, alpha, 0)
    assert estimate.exact
    assert estimate.value == pytest.approx(truth)


def test_threads_give_the_same_estimate(monkeypatch):
    (_, channel), found = next(cases(1)), []
    totals = {LENGTH: channel.totals(LENGTH)[LENGTH]}
    for few_edges in (math.inf, 0):
        monkeypatch.setattr(thinning, "_FEW_EDGES", few_edges)
        found.append(estimated_means(channel, totals, 1, work=1e5, seed=0)[LENGTH])
    assert found[0] == found[1] and found[0].method == "sampled"
