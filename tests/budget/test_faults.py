from collections import Counter

import numpy as np
import pytest

from statewalk.algorithms.rng import new_rng
from statewalk.analyses.code_mutants.model_kills import model_kills
from statewalk.api.score import score
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.grammar import random_walks
from statewalk.model.builder import ModelBuilder
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.suite import ListedTests, Suite, Test, WalkedTests, Walks
from statewalk.mutation import faults as faults_module
from statewalk.mutation.fault_report import Rate
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killable import killable
from statewalk.mutation.killing import Simulator
from statewalk.mutation.live_faults import LiveFaults
from statewalk.mutation.scoring import fault_report, mutation_score
from tests.budget import naive
from tests.random_machines import random_machine
from tests.support import machine_of


def test_the_score_is_that_of_running_every_mutant():
    for rng, machine in naive.machines(200):
        suite, space = naive.random_suite(rng, machine), FaultSpace(machine)
        caught, faults = naive.transfer_score(machine, suite)
        assert mutation_score(space, Walks.of(suite)) == Rate(caught, faults)
        verdict = fault_report(space, Walks.of(suite), most_survivors=99, effort="low", seed=0)
        assert sum(survivor.faults for survivor in verdict.survivors) == faults - caught
        assert verdict.curve[-1] == (sum(map(len, suite)), verdict.overall.value)


def test_the_ledger_strikes_out_the_same_faults():
    for rng, machine in naive.machines(100):
        suite, space = naive.random_suite(rng, machine), FaultSpace(machine)
        live_faults = LiveFaults.of(space, seed=0)
        before = live_faults.alive.sum()
        live_faults.record(space, Walks.of(suite))
        assert before - live_faults.alive.sum() == naive.transfer_score(machine, suite)[0]


def test_every_kind_of_fault_is_caught_at_the_step_where_it_first_shows():
    draws = np.random.default_rng(0)
    for rng, machine in naive.machines(150):
        suite, space = naive.random_suite(rng, machine), FaultSpace(machine)
        drawn = space.some_transfers, space.some_doubles, space.some_extra_states
        for faults in (space.all_outputs(), *(draw(12, draws) for draw in drawn)):
            mutants = [naive.faulty_rules(machine, faults, f) for f in range(faults.size)]
            kills = Simulator(space, Walks.of(suite)).first_kills(faults)
            assert kills.tolist() == [naive.first_kill(machine, m, suite) for m in mutants]
            assert killable(space, faults).tolist() == [naive.differs(machine, m) for m in mutants]


def test_the_matrix_has_a_row_for_each_single_fault():
    for rng, machine in naive.machines(30):
        suite, space = naive.random_suite(rng, machine), FaultSpace(machine)
        found = model_kills(machine, list(WalkedTests.of(machine, Walks.of(suite))), most=999)
        outputs = space.all_outputs()
        mutants = [naive.faulty_rules(machine, outputs, f) for f in range(outputs.size)]
        rows = [
            [naive.first_kill(machine, mutant, [walk]) >= 0 for walk in suite]
            for mutant in mutants + naive.transfer_mutants(machine)
        ]
        assert sorted(found.kills.tolist()) == sorted(rows)
        assert len(set(found.faults)) == len(rows)


def test_drawn_faults_are_equally_likely_though_some_states_are_equivalent():
    rows = [(0, 0, 1, 0), (1, 0, 3, 1), (2, 0, 3, 1), (3, 0, 2, 2)]
    space = FaultSpace(machine_of(rows, states=4, inputs=1, outputs=3))
    drawn = space.some_transfers(9000, np.random.default_rng(0))
    every = space.transfers_on(space.reachable)
    counts = Counter(zip(drawn.transition[:, 0], drawn.target[:, 0], strict=True))
    assert counts.keys() == set(zip(every.transition[:, 0], every.target[:, 0], strict=True))
    assert list(counts.values()) == pytest.approx([900] * 10, rel=0.12)


def test_past_the_limit_the_score_is_an_estimate_around_the_exact_one(monkeypatch):
    machine = random_machine(30, 3, 2, seed=0)
    walks = random_walks(machine, Budget(100), new_rng(0))
    exact = mutation_score(FaultSpace(machine), walks)
    monkeypatch.setattr(faults_module, "MOST_FAULTS", 100)
    estimate = mutation_score(FaultSpace(machine), walks)
    assert exact.exact and not estimate.exact
    low, high = estimate.interval
    assert low < exact.value < high < low + 0.01


def test_wilson_interval():
    assert Rate(8, 10, exact=False).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_a_survivor_names_states_as_the_model_does():
    builder = ModelBuilder(initial="off")
    builder.transition("off", "press", "up and running", output="a")
    builder.transition("up and running", "press", "off", output="b")
    suite = Suite(ListedTests([Test(("press", "press"))]), "given", NO_GUARANTEE)
    (survivor,) = score(builder.build(), suite).suites[0].faults.survivors
    assert survivor.description.endswith("could go to up and running instead")
