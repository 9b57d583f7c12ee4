"""Every complete method is held to its guarantee by three independent oracles."""

import re
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import statewalk
from statewalk.conformance import obligations, smallest
from statewalk.conformance.complete import InseparableStatesError, complete_suite
from statewalk.conformance.methods import METHODS
from statewalk.model.machine import Machine
from statewalk.model.suite import ListedTests
from statewalk.mutation.certify import certify
from tests.conformance.implementations import escaping, every_implementation, mutants
from tests.conformance.machines import awkward_machine
from tests.random_machines import random_machine
from tests.support import CORPUS, needs_corpus


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setenv("STATEWALK_JIT", "always")


def suites_of(seeds, sizes, **options):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        states, inputs, extra_states = sizes(rng)
        machine = awkward_machine(rng, states, inputs)
        reset_cost = int(rng.choice([0, 0, 3, 50]))
        try:
            yield complete_suite(
                machine, extra_states=extra_states, reset_cost=reset_cost, seed=seed, **options
            )
        except InseparableStatesError:
            continue


def verdict(suite):
    return certify(suite.model, suite, extra_states=suite.details["extra_states"]).verdict


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("extra_states", [0, 1])
def test_no_implementation_of_a_tiny_machine_escapes(method, extra_states):
    by_bound = {states: every_implementation(states, 2, 2) for states in (1, 2, 3)}
    sizes = lambda _: (3 - extra_states, 2, extra_states)  # noqa: E731
    suites = list(suites_of(range(25), sizes, method=method))
    assert len(suites) > 15
    for suite in suites:
        assert not escaping(by_bound[suite.details["state_bound"]], suite)


def small(rng):
    return (int(rng.integers(low, high)) for low, high in ((1, 10), (1, 4), (0, 3)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("effort", ["low", "normal", "high"])
def test_small_machines_are_certified(method, effort, monkeypatch):
    # All the stages and lanes of a large search, with a thousandth of its work.
    monkeypatch.setattr(smallest, "_WORK", (15_000, 40_000))
    monkeypatch.setattr(smallest, "_SYMBOLS_PLANNED", 20)
    monkeypatch.setattr(smallest, "_MOST_SHORTENING", 150_000)
    first = {"low": 0, "normal": 1_000, "high": 2_000}[effort]
    count = 100
    verdicts = [
        verdict(suite)
        for suite in suites_of(range(first, first + count), small, method=method, effort=effort)
    ]
    assert len(verdicts) > 0.8 * count
    assert set(verdicts) == {"complete"}


@pytest.mark.parametrize("most_symbols", [0, 400])
def test_the_shortcuts_for_large_machines_are_complete_too(most_symbols, monkeypatch):
    monkeypatch.setattr(obligations, "_MOST_GATHERED", 20)
    monkeypatch.setattr(smallest, "_MOST_SYMBOLS_JUDGED", most_symbols)
    suites = suites_of(range(80), small, effort="low")  # so no checking sequence replaces them
    assert {verdict(suite) for suite in suites} == {"complete"}


@pytest.mark.parametrize("extra_states", [0, 1])
def test_a_machine_past_the_tiny_size_is_certified(extra_states):
    machine = random_machine(20, 4, 2, seed=5)
    assert verdict(complete_suite(machine, extra_states=extra_states)) == "complete"


REAL = "tls_OpenSSL_1.0.2_server_regular", "mqtt_mosquitto__two_client_will_retain", "ble_CYW43455"


@needs_corpus
@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("extra_states", [0, 1])
def test_no_mutant_of_a_real_machine_escapes(name, extra_states):
    loaded = statewalk.load(CORPUS / "machines" / "mealy" / f"{name}.dot")
    swap = np.arange(len(loaded.states))
    swap[[0, loaded.initial]] = loaded.initial, 0
    machine = Machine.from_table(swap[loaded.table.target[swap]], loaded.table.output[swap])
    faulty = mutants(machine, 3_000, extra_states, np.random.default_rng(1))
    for method in ("complete", "spyh", "h", "hsi", "wp"):
        assert not escaping(
            faulty,
            statewalk.generate(machine, method=method, extra_states=extra_states, effort="low"),
        )
    assert escaping(faulty, statewalk.generate(machine, method="tour"))


def test_the_oracles_notice_a_missing_test():
    suite = complete_suite(random_machine(3, 2, 2, seed=2))
    assert suite.details["state_bound"] == 3
    tests, everything = list(suite), every_implementation(3, 2, 2)
    cut = [replace(suite, tests=ListedTests(tests[:i] + tests[i + 1 :])) for i in range(len(tests))]
    caught = [verdict(each) == "incomplete" for each in cut]
    assert any(caught)
    assert caught == [bool(escaping(everything, each)) for each in cut]


def test_the_written_argument_names_functions_that_exist():
    page = (Path(__file__).parents[2] / "docs" / "completeness.md").read_text(encoding="utf-8")
    names = set(re.findall(r"`(\w+\.[\w.]+)`", page)) - {"statewalk.conformance"}
    assert len(names) > 20
    for name in names:
        resolve_name(f"statewalk.conformance.{name}")
