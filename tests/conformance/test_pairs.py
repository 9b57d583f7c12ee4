"""Suites for one extra state from pairs of transitions, even where others are smaller."""

from dataclasses import replace

import numpy as np
import pytest

import statewalk
from statewalk.conformance import smallest
from statewalk.conformance.complete import InseparableStatesError, complete_suite
from statewalk.conformance.harmonised import cheaper_harmonised
from statewalk.conformance.pairs.walk import pair_tests
from statewalk.conformance.specification import Job, Specification
from statewalk.model.suite import WalkedTests, Walks
from statewalk.mutation.certify import certify
from tests.conformance.implementations import escaping, every_implementation
from tests.conformance.machines import awkward_machine
from tests.random_machines import random_machine

NO_LIMITS = {"most_steps": 10**6, "most_work": 10**10}


@pytest.fixture
def always_pairs(monkeypatch):
    def pairs(job, plan, identifiers):
        if job.spec.state_count < 2:
            return plan
        tests = pair_tests(job, cheaper_harmonised(job.spec), identifiers, **NO_LIMITS)
        return replace(plan, cost=10**9).or_tests(job, tests)

    monkeypatch.setenv("STATEWALK_JIT", "always")
    monkeypatch.setattr(smallest, "_or_pairs", pairs)


def with_random_walks(suite, rng):
    """Steps that no plan chose, so that the evidence meets every kind of path."""
    machine, walks = suite.model, []
    for _ in range(rng.integers(1, 40)):
        state, walk = machine.initial, []
        while len(walk) < 12 and len(ways := np.flatnonzero(machine.source == state)):
            walk.append(rng.choice(ways))
            state = machine.target[walk[-1]]
        walks.append(walk)
    return replace(suite, tests=WalkedTests.of(machine, Walks.of(walks)))


def suites(seeds, most_states, most_inputs):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        machine = awkward_machine(
            rng, int(rng.integers(2, most_states + 1)), int(rng.integers(2, most_inputs + 1))
        )
        options = {"effort": "low", "reset_cost": int(rng.choice([0, 0, 3, 50])), "seed": seed}
        try:
            first = complete_suite(machine, **options)
        except InseparableStatesError:
            continue
        passed = [None, first, with_random_walks(first, rng)][seed % 3]
        yield complete_suite(machine, extra_states=1, passed=passed, **options)


def test_no_implementation_of_two_states_and_an_extra_one_escapes(always_pairs):
    everything = every_implementation(3, 2, 2)
    found = [each for each in suites(range(45), 2, 2) if each.details["state_bound"] == 3]
    assert len(found) > 15
    assert not any(escaping(everything, each) for each in found)


def test_small_machines_are_certified(always_pairs):
    found = [certify(each.model, each, extra_states=1).verdict for each in suites(range(150), 7, 4)]
    assert len(found) > 100
    assert set(found) == {"complete"}


@pytest.mark.parametrize(("seed", "states", "inputs"), [(187, 5, 3), (778, 12, 3), (1193, 4, 2)])
def test_a_rival_is_unknown_from_its_first_open_input(always_pairs, seed, states, inputs):
    """Rare machines whose suites are incomplete if a later such input is taken for the first."""
    (suite,) = suites([seed], states, inputs)
    assert certify(suite.model, suite, extra_states=1).verdict == "complete"


def words_for(machine, **limits):
    spec = Specification.of(machine)
    identifiers = cheaper_harmonised(spec)
    job = Job(spec, 1, 0, "low", 0)
    tests = pair_tests(job, identifiers, identifiers, **NO_LIMITS | limits)
    return tests and [
        tests.symbols[b:e].tolist() for b, e in zip(tests.begin, tests.end, strict=True)
    ]


def test_compiled_and_interpreted_code_give_the_same_tests(monkeypatch):
    machine, found = random_machine(35, 2, 2, seed=1), []  # more rivals than a word has bits
    for policy in "always", "never":
        monkeypatch.setenv("STATEWALK_JIT", policy)
        found.append(words_for(machine))
    assert found[0] == found[1] != []


def test_it_gives_up_at_any_limit_that_is_too_low(monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", "always")
    machine = random_machine(6, 3, 2, seed=1)
    steps = sum(map(len, words_for(machine)))
    assert not any(words_for(machine, most_steps=most) for most in range(steps))
    assert words_for(machine, most_work=10) is None


def test_the_default_is_far_smaller_with_pairs(monkeypatch):
    machine = random_machine(30, 8, 4, seed=1)
    with_pairs = statewalk.generate(machine, extra_states=1, effort="low")
    monkeypatch.setattr(smallest, "_MOST_PAIR_STEPS", 0)
    assert with_pairs.steps < 0.75 * statewalk.generate(machine, extra_states=1, effort="low").steps
    assert certify(machine, with_pairs, extra_states=1).verdict == "complete"
