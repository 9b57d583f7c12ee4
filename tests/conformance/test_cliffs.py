"""Machines unlike random ones: their suites stay complete, and in proportion."""

import numpy as np
import pytest

from statewalk.conformance import dedicated, smallest
from statewalk.conformance.candidates import Search
from statewalk.conformance.complete import complete_suite
from statewalk.conformance.harmonised import FEW_WORDS, harmonised_identifiers
from statewalk.conformance.identifiers.tuning import Tuner
from statewalk.conformance.shortening import search
from statewalk.conformance.specification import Job, Specification
from statewalk.model.machine import Machine
from statewalk.mutation.certify import certify
from tests.shapes import lock


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", "always")


def damaged_locks(count):
    """With a few transitions redirected, so that one word does not always do."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        states = int(rng.integers(4, 10))
        target, output, _ = (each.copy() for each in lock(states, 3, seed).table)
        for _ in range(rng.integers(4)):
            target[rng.integers(states), rng.integers(3)] = rng.integers(states)
        yield Machine.from_table(target, output)


def words_at(obligations, state):
    own = obligations.only(obligations.state == state)
    return [tuple(own.symbols[begin:end]) for begin, end in zip(own.begin, own.end, strict=True)]


def separating_prefix(spec, word, state, other):
    for length, symbol in enumerate(word, 1):
        if spec.output[state, symbol] != spec.output[other, symbol]:
            return word[:length]
        state, other = spec.target[state, symbol], spec.target[other, symbol]
    return None


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(dedicated, "_LEAST_SAVED", 0)
    monkeypatch.setattr(dedicated, "_FEWEST_WORDS", 1)


def test_each_rival_is_separated_by_a_word_that_it_has_a_reference_for(eager):
    families = 0
    for machine in damaged_locks(60):
        spec = Specification.of(machine)
        harmonised = harmonised_identifiers(spec, FEW_WORDS)
        family = dedicated.with_dedicated_identifiers(Job(spec, 0, 0, "low", 0), harmonised)
        families += bool(family)
        for state, rival in np.argwhere(~np.eye(spec.state_count, dtype=bool)) if family else ():
            shown = {w[:n] for w in words_at(family.cover, rival) for n in range(1, len(w) + 1)}
            own = words_at(family.last, state)
            assert shown & {separating_prefix(spec, word, state, rival) for word in own}
    assert families > 25


@pytest.mark.parametrize("extra_states", [0, 1, 2])
def test_suites_with_dedicated_identifiers_are_certified(extra_states, eager, monkeypatch):
    monkeypatch.setattr(smallest, "_MOST_DEDICATED_TUNED", 0)
    monkeypatch.setattr(search, "_FEWEST_PROOFS", 0)  # no final pass
    used, untuned = [], Search.untuned

    def watched(self, identifiers):
        used.append((candidate := untuned(self, identifiers)).dedicated)
        return candidate

    monkeypatch.setattr(Search, "untuned", watched)
    for machine in damaged_locks(30):
        suite = complete_suite(machine, extra_states=extra_states, effort="low")
        assert certify(machine, suite, extra_states=extra_states).verdict == "complete"
    assert sum(used) > 12


@pytest.mark.parametrize("states", [100, 280])
def test_a_lock_takes_little_more_than_a_test_for_each_pair_of_states(states):
    assert complete_suite(lock(states)).steps < 0.36 * states**3


def test_high_effort_stops_when_it_gains_nothing(monkeypatch):
    spent, tuned = [], Tuner.tuned

    def watched(self, *arguments, work, rng):
        spent.append(work)
        return tuned(self, *arguments, work=work, rng=rng)

    monkeypatch.setattr(Tuner, "tuned", watched)
    machine = Machine.from_table(np.array([[1, 0, 0], [1, 0, 1]]), np.eye(2, 3, dtype=int))
    suite = complete_suite(machine, effort="high", reset_cost=50, seed=1)
    assert certify(machine, suite).verdict == "complete"
    assert 0 < sum(spent) < smallest._WORK[0]
