import random
from collections import Counter
from itertools import islice, product

import pytest

import statewalk
from statewalk.model.errors import OptionError
from statewalk.model.suite import Test
from statewalk.mutation import certify as certify_module
from statewalk.mutation.certify import certify
from statewalk.mutation.escape.partial_machine import PartialMachine
from tests.certify.machines import (
    KINDS,
    any_faulty,
    as_targets,
    complete_by_enumeration,
    passing,
    random_tests,
    small_machine,
)
from tests.random_machines import random_machine
from tests.support import machine_of


def check_witness(model, tests, certificate):
    faulty = as_targets(certificate.machine)
    assert len(certificate.machine.states) <= certificate.state_bound
    assert len(passing(model, faulty, tests)) == 1
    assert any_faulty(model, faulty)
    assert len(passing(model, faulty, [certificate.test])) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_enumeration(kind, monkeypatch, cases=24):
    """Each suite grows by the exposing test until it is complete, so the last cases are close."""
    rng = random.Random(kind)
    verdicts = Counter()
    while verdicts["complete"] < cases:
        model = small_machine(rng, rng.randint(1, 3), **KINDS[kind])
        states = certify(model, []).state_bound
        extra = (3 if model.deterministic else 2) - states - (rng.random() < 0.5)
        if extra < 0:
            continue
        if verdicts["complete"] == cases // 4:
            monkeypatch.setattr(certify_module, "single_fault_that_escapes", lambda _: None)
        tests = random_tests(rng, model, 2, 6)
        while (certificate := certify(model, tests, extra_states=extra)).verdict == "incomplete":
            check_witness(model, tests, certificate)
            verdicts["incomplete"] += 1
            tests.append(Test(certificate.test.inputs))
        assert certificate.verdict == "complete"
        assert complete_by_enumeration(model, tests, states + extra)
        verdicts["complete"] += 1
    assert verdicts["incomplete"] > cases


def thinned_suites(rng, states, extra):
    """Generated suites with a test or two cut short, so that they are nearly or just complete."""
    while True:
        model = small_machine(rng, states)
        if certify(model, []).state_bound == states:
            tests = list(statewalk.generate(model, extra_states=extra, effort="low"))
            for index in rng.sample(range(len(tests)), min(len(tests), rng.randint(0, 2))):
                tests[index] = Test(tests[index].inputs[: -rng.randint(1, 2)])
            yield model, tests


@pytest.mark.parametrize(("states", "extra"), [(3, 0), (9, 0), (2, 1), (4, 1), (3, 2)])
def test_reasoning_before_the_solver_changes_no_verdict(states, extra, monkeypatch, cases=8):
    """Against enumeration where that is possible, and otherwise against the solver alone."""
    monkeypatch.setattr(certify_module, "single_fault_that_escapes", lambda _: None)
    verdicts = set()
    for model, tests in islice(thinned_suites(random.Random(states), states, extra), cases):
        verdicts.add(verdict := certify(model, tests, extra_states=extra).verdict)
        if states + extra <= 3:
            assert (verdict == "complete") == complete_by_enumeration(model, tests, 3)
        else:
            with monkeypatch.context() as patch:
                patch.setattr("statewalk.mutation.certify.only_copies", lambda *_: False)
                patch.setattr(PartialMachine, "_locate", lambda _: False)
                assert certify(model, tests, extra_states=extra).verdict == verdict
    assert verdicts == {"complete", "incomplete"}


@pytest.mark.parametrize(("states", "extra"), [(60, 0), (30, 1), (12, 2)])
def test_certifies_suites_that_continue_from_earlier_tests(states, extra):
    model = random_machine(states, 4, 4, seed=5)
    suite = statewalk.generate(model, extra_states=extra, effort="low")
    assert certify(model, suite, extra_states=extra, effort="low").verdict == "complete"


def cycle(length):
    """A counter that speaks only when it wraps, with an input that changes nothing."""
    ticks = [(state, 0, (state + 1) % length, state == length - 1) for state in range(length)]
    waits = [(state, 1, state, 0) for state in range(length)]
    return machine_of(ticks + waits, states=length, inputs=2, outputs=2)


def w_suite(length, extra):
    return [
        Test(("i0",) * state + middle + ("i0",) * (length - 1))
        for state in range(length)
        for depth in range(extra + 2)
        for middle in product(["i0", "i1"], repeat=depth)
    ]


@pytest.mark.parametrize("extra", [0, 1, 2])
def test_a_suite_is_complete_for_its_own_bound_and_not_the_next(extra):
    model, tests = cycle(6), w_suite(6, extra)
    assert certify(model, tests, extra_states=extra).verdict == "complete"
    certificate = certify(model, tests, extra_states=extra + 1)
    assert certificate.verdict == "incomplete"
    check_witness(model, tests, certificate)


def test_catches_one_needed_test_removed():
    model, tests = cycle(20), w_suite(20, 0)
    tests.remove(Test(("i0",) * 7 + ("i1",) + ("i0",) * 19))
    certificate = certify(model, tests)
    check_witness(model, tests, certificate)
    assert certificate.test.inputs[:8] == ("i0",) * 7 + ("i1",)
    assert certificate.summary.startswith("Incomplete: a faulty machine with 20 states")
    assert certificate.as_json()["machine"]["initial"] == "s0"


def test_an_output_that_a_test_does_not_check_proves_nothing():
    model = machine_of([(0, 0, 0, 0)], states=1, inputs=1, outputs=1)
    assert certify(model, [Test(("i0",), ("o0",))]).verdict == "complete"
    assert certify(model, [Test(("i0",), (None,))]).test == Test(("i0",), ("unexpected",))


def test_the_bound_counts_the_minimal_model():
    twins = machine_of([(0, 0, 1, 0), (1, 0, 0, 0), (2, 0, 2, 1)], states=3, inputs=1, outputs=2)
    assert certify(twins, [], extra_states=2).state_bound == 3


def test_running_out_of_effort_is_undecided():
    model = random_machine(14, 3, 2, seed=1)
    tests = [Test(("i0",) * 1000)] * 4000
    assert certify(model, tests, effort="low").verdict == "undecided"


def test_refuses_a_negative_bound():
    with pytest.raises(OptionError, match="negative"):
        certify(cycle(2), [], extra_states=-1)
