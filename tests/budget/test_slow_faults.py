"""Where a fault takes many steps to show, fewer faults are run."""

import numpy as np
import pytest

import statewalk
from statewalk.analyses.code_mutants import model_kills
from statewalk.budgeted import judges
from statewalk.mutation import scoring
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killing import Simulator
from statewalk.mutation.live_faults import LiveFaults
from statewalk.semantics.walks import walks_of
from tests.random_machines import random_machine
from tests.shapes import counter


def with_walks(machine, method="hsi"):
    return FaultSpace(machine), walks_of(machine, statewalk.generate(machine, method=method))


def steps_until_settled(machine, rest, other):
    target, output, _ = machine.table
    for steps, taken in enumerate(rest, 1):
        state, symbol = machine.source[taken], machine.input[taken]
        if other == state or output[other, symbol] != output[state, symbol]:
            return steps
        other = target[other, symbol]
    return len(rest)


@pytest.mark.parametrize("machine", [counter(16), random_machine(12, 3, 3, seed=1)])
def test_the_estimate_is_near_the_mean_of_all_trials(machine):
    space, walks = with_walks(machine)
    trials = [
        steps_until_settled(machine, test[start:], other)
        for test in np.split(walks.transitions, walks.offsets[1:-1])
        for start in range(len(test))
        for other in range(len(machine.states))
    ]
    assert Simulator(space, walks).steps_per_trial == pytest.approx(np.mean(trials), rel=0.2)


def test_a_sampled_score_says_so_and_is_near_the_exact_one(monkeypatch):
    space, walks = with_walks(counter(20))
    few = walks.take(np.arange(3))
    exact = scoring.mutation_score(space, few)
    monkeypatch.setattr(scoring, "_MOST_STEPS", 1_000)
    monkeypatch.setattr(scoring, "_STEPS_OF_A_SAMPLE", 10_000)
    sampled = scoring.mutation_score(space, few)
    assert exact.exact
    assert not sampled.exact
    assert sampled.value == pytest.approx(exact.value, abs=0.05)


def test_room_for_few_columns_keeps_as_many_faults_on_fewer_transitions():
    live = LiveFaults.of(FaultSpace(counter(200)), 0, most_columns=2)
    assert live.alive.sum() == pytest.approx(2 * 400, rel=0.25)


def test_a_small_sample_selects_nearly_as_well(monkeypatch):
    machine = counter(30)
    suite = statewalk.generate(machine, method="hsi")
    by_all = statewalk.select(machine, suite, budget=200)
    monkeypatch.setattr(judges, "_MOST_STEPS", 40_000)
    by_sample = statewalk.select(machine, suite, budget=200)
    assert by_sample.rate.exact
    assert by_sample.rate.value > 0.9 * by_all.rate.value


def test_the_mutants_of_a_model_are_sampled_where_they_take_long(monkeypatch):
    machine = counter(20)
    suite = statewalk.generate(machine, method="hsi")
    assert not statewalk.mutants(machine, suite).notes
    monkeypatch.setattr(model_kills, "_MOST_STEPS", 20_000)
    sampled = statewalk.mutants(machine, suite)
    assert "sample" in sampled.notes[0]
    assert 10 < len(sampled.matrix.mutants) < 400
