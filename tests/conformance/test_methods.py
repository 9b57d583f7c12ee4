"""What the complete methods promise besides completeness."""

from itertools import product

import numpy as np
import pytest

import statewalk
from statewalk.conformance import plans
from statewalk.conformance.characterising import characterising_set
from statewalk.conformance.harmonised import FEW_WORDS, SHORTEST_WORDS, harmonised_identifiers
from statewalk.conformance.specification import Specification
from statewalk.model.machine import Machine
from tests.random_machines import random_machine


def words_by_state(obligations, spec):
    words = [[] for _ in range(spec.state_count)]
    for state, begin, end in zip(
        obligations.state, obligations.begin, obligations.end, strict=True
    ):
        words[state].append(tuple(obligations.symbols[begin:end].tolist()))
    return words


def after(spec, state, word):
    answers = []
    for symbol in word:
        answers.append(spec.output[state, symbol])
        state = spec.target[state, symbol]
    return state, answers


def prefixes(words):
    return {word[:length] for word in words for length in range(len(word) + 1)}


def access(spec, state):
    if spec.entered_by[state] < 0:
        return ()
    source, symbol = divmod(int(spec.entered_by[state]), spec.input_count)
    return (*access(spec, source), symbol)


def by_definition(spec, inner, last, extra_states):
    """The state cover, then up to k + 1 inputs, then an identifier; without prefixes."""
    tests = set()
    for state, length in product(range(spec.state_count), range(extra_states + 2)):
        for middle in product(range(spec.input_count), repeat=length):
            words = (last if length > extra_states else inner)[after(spec, state, middle)[0]]
            tests.update(access(spec, state) + middle + word for word in words)
    return tests - {test[:length] for test in tests for length in range(len(test))}


def as_numbers(suite):
    return [tuple(map(suite.model.inputs.index, test.inputs)) for test in suite]


@pytest.mark.parametrize(("seed", "extra_states"), list(product(range(6), range(3))))
def test_w_and_wp_are_the_textbook_suites(seed, extra_states):
    machine = random_machine(7, 2, 2, seed=seed)
    spec = Specification.of(machine)
    whole, own = (words_by_state(each, spec) for each in characterising_set(spec))
    assert all(
        words == whole[0] and prefixes(part) <= prefixes(words)
        for words, part in zip(whole, own, strict=True)
    )
    for method, last in (("w", whole), ("wp", own)):
        suite = statewalk.generate(machine, method=method, extra_states=extra_states)
        assert sorted(as_numbers(suite)) == sorted(by_definition(spec, whole, last, extra_states))


@pytest.mark.parametrize("weights", [SHORTEST_WORDS, FEW_WORDS])
@pytest.mark.parametrize("seed", range(8))
def test_any_two_identifiers_share_a_separating_word(weights, seed):
    spec = Specification.of(random_machine(14, 2, 2, seed=seed))
    words = [prefixes(each) for each in words_by_state(harmonised_identifiers(spec, weights), spec)]
    for left, right in product(range(spec.state_count), repeat=2):
        common = words[left] & words[right]
        apart = any(after(spec, left, word)[1] != after(spec, right, word)[1] for word in common)
        assert apart == (left != right)


@pytest.mark.parametrize("extra_states", [0, 1])
def test_compiled_and_interpreted_give_the_same_suite(extra_states, monkeypatch):
    machine = random_machine(9, 4, 3, seed=3)
    monkeypatch.setenv("STATEWALK_JIT", "never")
    interpreted = list(statewalk.generate(machine, extra_states=extra_states, seed=4))
    monkeypatch.setenv("STATEWALK_JIT", "always")
    assert list(statewalk.generate(machine, extra_states=extra_states, seed=4)) == interpreted


def test_threads_do_not_change_the_suite_but_the_seed_does():
    machine = random_machine(40, 5, 3, seed=1)
    first, again, other = (
        list(statewalk.generate(machine, effort="low", seed=seed)) for seed in (0, 0, 1)
    )
    assert first == again != other


def test_the_default_beats_the_classic_methods_and_more_effort_helps():
    machine = random_machine(40, 5, 3, seed=2)
    classic = min(statewalk.generate(machine, method=method).steps for method in ("w", "wp", "hsi"))
    low, normal = (statewalk.generate(machine, effort=effort).steps for effort in ("low", "normal"))
    assert normal < low < 0.85 * classic


@pytest.mark.parametrize(("extra_states", "share"), [(0, 0.1), (1, 0.8)])
def test_costly_resets_are_traded_for_steps(extra_states, share):
    machine = random_machine(12, 6, 3, seed=2)
    cheap, costly = (
        statewalk.generate(machine, extra_states=extra_states, reset_cost=cost) for cost in (0, 100)
    )
    assert len(costly) < share * len(cheap)
    assert costly.steps + 100 * len(costly) < cheap.steps + 100 * len(cheap)


def test_a_streamed_suite_is_the_same_suite(monkeypatch):
    machine = random_machine(9, 3, 2, seed=1)
    whole = statewalk.generate(machine, method="wp", extra_states=1)
    monkeypatch.setattr(plans, "_PART_SYMBOLS", 40)
    streamed = statewalk.generate(machine, method="wp", extra_states=1)
    assert list(streamed) == list(whole)
    assert (len(streamed), streamed.steps) == (len(list(whole)), sum(len(t.inputs) for t in whole))


def door():
    builder = statewalk.ModelBuilder("door", initial="shut")
    for state in ("shut", "shut_too"):
        builder.transition(state, "pull", "open", output="creak")
        builder.transition(state, "push", "shut_too", output="thud")
    builder.transition("open", "pull", "open", output="quiet")
    builder.transition("open", "push", "shut", output="slam")
    return builder


def test_equivalent_states_lower_the_bound_and_the_suite_says_so():
    suite = statewalk.generate(door().build())
    assert "at most 2 states" in suite.guarantee
    assert "--extra-states 1" in suite.notes[-1]


@pytest.mark.parametrize("options", [{}, {"method": "wp"}, {"extra_states": 1}, {"reset": False}])
def test_every_test_ends_in_a_final_state_of_the_model_as_written(options):
    machine = door().final("shut").build()
    suite = statewalk.generate(machine, **options)
    assert suite.steps == sum(len(test.inputs) for test in suite)
    for test in as_numbers(suite):
        state = machine.initial
        for symbol in test:
            state = machine.table.target[state, symbol]
        assert machine.states[state] == "shut"


def test_a_trap_is_tested_all_the_same_and_named():
    builder = door().final("shut")
    builder.transition("open", "kick", "broken", output="crash")
    builder.transition("broken", "pull", "broken", output="stuck")
    suite = statewalk.generate(builder.build())
    assert any("stuck" in test.outputs for test in suite)
    assert suite.notes[-1].startswith("No final state can be reached from 'broken'")


def test_states_that_nothing_separates_are_counted_or_refused_by_name():
    machine = Machine.from_table(np.array([[1, -1], [-1, 0]]), np.array([[0, 0], [0, 1]]))
    assert statewalk.generate(machine).method == "state-counting"
    with pytest.raises(statewalk.ModelError, match="tells 's0' from 's1'"):
        statewalk.generate(machine, method="wp")


def test_an_exponential_suite_is_refused_with_what_would_fit():
    with pytest.raises(statewalk.LimitError, match=r"--extra-states 5 needs about"):
        statewalk.generate(random_machine(50, 10, 3, seed=0), extra_states=10**9)
