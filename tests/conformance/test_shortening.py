"""The final pass. Its suites are only as complete as its prover is sound."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from statewalk.algorithms.jit import compiled
from statewalk.algorithms.rng import new_rng
from statewalk.conformance import smallest
from statewalk.conformance.complete import complete_suite
from statewalk.conformance.shortening.linked_suite import CAUGHT, LinkedSuite, fill
from statewalk.conformance.shortening.prover import RESET, Proof, proves
from statewalk.conformance.shortening.search import shortened
from statewalk.conformance.shortening.splices import TransferTable
from statewalk.conformance.specification import Specification
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED
from statewalk.model.suite import Test
from statewalk.mutation.certify import certify
from tests.conformance.machines import awkward_machine
from tests.random_machines import random_machine


@pytest.fixture(autouse=True)
def always_compiled(monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", "always")


def specifications(seeds, most_states):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        spec = Specification.of(
            awkward_machine(rng, int(rng.integers(2, most_states + 1)), int(rng.integers(2, 4)))
        )
        if spec.state_count > 1 and not spec.inseparable_pair:
            yield spec, rng


def random_words(spec, rng, count):
    words = []
    for _ in range(count):
        state, word = spec.machine.initial, []
        for symbol in rng.integers(spec.input_count, size=rng.integers(2, 12)).tolist():
            if spec.target[state, symbol] != UNSPECIFIED:
                state = spec.target[state, symbol]
                word.append(symbol)
        words.append(word)
    return words


def joined(words):
    return np.array([symbol for word in words for symbol in (RESET, *word)], dtype=np.int32)


def split(inputs):
    return [part[1:].tolist() for part in np.split(inputs, np.flatnonzero(inputs == RESET))[1:]]


def hsi_inputs(spec):
    suite = complete_suite(spec.machine, method="hsi")
    return joined([spec.machine.input_index[name] for name in test.inputs] for test in suite)


def is_proved(spec, words):
    inputs = joined(words)
    return compiled(proves)(Proof.with_room(spec, len(inputs)), inputs, len(inputs))


def is_complete(spec, words):
    tests = [Test(tuple(spec.machine.inputs[symbol] for symbol in word)) for word in words]
    return {"complete": True, "incomplete": False}[certify(spec.machine, tests).verdict]


def test_random_tests_that_are_only_just_proved_are_complete():
    seen = Counter()
    for spec, rng in specifications(range(300), most_states=5):
        words = random_words(spec, rng, 60)
        if not is_proved(spec, words):
            continue
        for word in words:
            while word and is_proved(spec, words):
                last = word.pop()
            if not is_proved(spec, words):
                word.append(last)
        assert is_complete(spec, words)
        max(words, key=len).pop()
        seen[is_complete(spec, words)] += 1
    # Most lie on the very edge of completeness, where an unsound rule would show.
    assert seen[False] > 2 * seen[True] > 0
    assert seen.total() > 100


@pytest.mark.parametrize("reset_cost", [0, 1, 20])
def test_shortened_suites_are_complete_and_cheaper(reset_cost):
    def cost(inputs):
        return sum(reset_cost + len(word) for word in split(inputs) if word)

    shares = []
    for spec, _ in specifications(range(100 * reset_cost, 100 * reset_cost + 100), most_states=9):
        before = hsi_inputs(spec)
        after = shortened(spec, before, TransferTable.of(spec, reset_cost), 1_000_000, new_rng(0))
        assert is_complete(spec, split(after))
        shares.append(cost(after) / cost(before))
    assert len(shares) > 50
    assert max(shares) <= 1
    assert np.mean(shares) < 0.8


def test_the_faults_that_seem_caught_are_those_of_the_definition():
    def shows(spec, right, wrong, rest):
        for symbol in rest:
            if wrong == UNSPECIFIED:
                break
            outputs = {spec.output[right, symbol], spec.output[wrong, symbol]}
            if len(outputs - {ANY_OUTPUT}) == 2:
                return True
            right, wrong = spec.target[right, symbol], spec.target[wrong, symbol]
        return False

    for spec, rng in specifications(range(30), most_states=6):
        words, caught = random_words(spec, rng, 4), set()
        for word, wrong in product(words, range(spec.state_count)):
            state = spec.machine.initial
            for place, symbol in enumerate(word):
                if shows(spec, spec.target[state, symbol], wrong, word[place + 1 :]):
                    caught.add((state, symbol, wrong))
                state = spec.target[state, symbol]
        suite = LinkedSuite.with_room(spec, len(joined(words)))
        fill(suite, joined(words))
        assert suite.totals[CAUGHT] == len(caught)


def test_compiled_and_interpreted_agree(monkeypatch):
    spec = Specification.of(random_machine(6, 3, 2, seed=1))
    arguments = spec, hsi_inputs(spec), TransferTable.of(spec, 2), 100_000
    fast = shortened(*arguments, new_rng(0))
    monkeypatch.setenv("STATEWALK_JIT", "never")
    assert shortened(*arguments, new_rng(0)).tolist() == fast.tolist() != arguments[1].tolist()


def test_the_default_suite_gains_from_the_final_pass(monkeypatch):
    machine = random_machine(15, 4, 2, seed=3)
    suite = complete_suite(machine)
    words = sorted(test.inputs for test in suite)
    assert all(longer[: len(word)] != word for word, longer in pairwise(words))
    monkeypatch.setattr(smallest, "_MOST_SHORTENING", 0)
    assert suite.steps < 0.95 * complete_suite(machine).steps
