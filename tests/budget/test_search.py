import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from statewalk.algorithms.rng import new_rng
from statewalk.budgeted.budget import UNLIMITED, Budget
from statewalk.budgeted.fitness import named_fitness
from statewalk.budgeted.genetic import CROSSOVERS, evolve
from statewalk.budgeted.grammar import Grammar, derived, offspring, random_walks
from statewalk.budgeted.greedy.attempts import best_attempt
from statewalk.budgeted.judges import PlainJudge
from statewalk.budgeted.selection import early_order
from statewalk.budgeted.strongest import strongest_walks
from statewalk.model.suite import Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.live_faults import LiveFaults
from statewalk.mutation.scoring import fault_report, mutation_score
from tests.budget import naive
from tests.random_machines import random_machine


def cases(count):
    for rng, machine in naive.machines(count):
        if rng.random() < 0.4:
            machine = replace(machine, final=(rng.randrange(len(machine.states)),))
        yield rng, machine, Budget(rng.randint(0, 40), rng.choice([0, 0, 3]), rng.random() < 0.8)


def check_fits(machine, budget, walks):
    tests = naive.as_lists(walks)
    assert budget.cost(sum(map(len, tests)), len(tests)) <= budget.steps
    assert budget.reset or len(tests) <= 1
    for test in tests:
        assert [machine.initial, *machine.target[test[:-1]]] == [*machine.source[test]]
        assert not machine.final or machine.target[test[-1]] in machine.final


def test_every_method_keeps_to_the_budget_the_model_and_its_final_states():
    for _, machine, budget in cases(150):
        check_fits(machine, budget, strongest_walks(FaultSpace(machine), budget))
        check_fits(machine, budget, random_walks(machine, budget, new_rng(0)))
        grammar, rng = Grammar.of(machine, budget), new_rng(1)
        pair = derived(grammar, rng), derived(grammar, rng)
        for same_length in (True, False) * 3 if len(pair[0].transitions) else ():
            pair = offspring(grammar, *pair, True, same_length, 0.2, rng)
            for child in pair:
                check_fits(machine, budget, child)


def test_the_hunt_knows_exactly_which_faults_it_caught():
    for _, machine, budget in cases(100):
        space = FaultSpace(machine)
        live_faults = LiveFaults.of(space, seed=0)
        best = best_attempt(space, live_faults, budget, effort="normal", seed=0)
        caught, _ = naive.transfer_score(machine, naive.as_lists(best.walks))
        assert live_faults.alive.sum() - best.live_faults.alive.sum() == caught


def test_killing_tests_leave_no_single_fault():
    for rng, machine in naive.machines(150):
        space, given = FaultSpace(machine), naive.random_suite(rng, machine)
        added = naive.as_lists(strongest_walks(space, UNLIMITED, besides=Walks.of(given)))
        caught, faults = naive.transfer_score(machine, given + added)
        assert caught == faults
        verdict = fault_report(
            space, Walks.of(given + added), most_survivors=1, effort="low", seed=0
        )
        assert verdict.survivors == ()


def test_the_standard_crossover_swaps_steps_and_the_improved_one_also_adds_some():
    machine = random_machine(8, 3, 2, seed=0)
    grammar, rng = Grammar.of(machine, Budget(40)), new_rng(0)
    changed = {True: 0, False: 0}
    for same_length, _ in product(changed, range(20)):
        parents = derived(grammar, rng), derived(grammar, rng)
        children = offspring(grammar, *parents, True, same_length, 0.0, rng)
        before, after = (sorted(np.hstack([s.transitions for s in x])) for x in (parents, children))
        assert [len(child.transitions) for child in children] == [40, 40]
        changed[same_length] += before != after
    assert changed[True] == 0 < changed[False]


def test_the_genetic_method_ends_no_test_early_and_so_beats_a_random_walk():
    machine, budget = random_machine(12, 2, 12, seed=0), Budget(24)
    space, fitness = FaultSpace(machine), named_fitness("bmi", machine, effort="low", seed=0)
    evolved, _ = evolve(machine, budget, fitness, CROSSOVERS["improved"], seed=0)
    assert evolved.offsets.tolist() == [0, 24]
    walks = (random_walks(machine, budget, new_rng(seed)) for seed in range(10))
    best_walk = max(mutation_score(space, walk).value for walk in walks)
    assert mutation_score(space, evolved).value > best_walk


@pytest.mark.parametrize("seed", range(3))
def test_the_default_comes_near_the_ceiling(seed):
    machine = random_machine(12, 4, 12, seed=seed)
    score = mutation_score(space := FaultSpace(machine), strongest_walks(space, Budget(30)))
    assert score.value > 0.95 * 29 / machine.transition_count


def test_compiled_and_interpreted_searches_agree(monkeypatch):
    machine, budget, found = random_machine(9, 3, 2, seed=1), Budget(50, 2), []
    for policy in ("never", "always"):
        monkeypatch.setenv("STATEWALK_JIT", policy)
        found.append(naive.as_lists(strongest_walks(FaultSpace(machine), budget)))
    assert found[0] == found[1]


@pytest.mark.parametrize("policy", ["never", "always"])
def test_selection_takes_the_best_test_for_its_cost_each_time(policy, monkeypatch):
    wide = random.Random(0), random_machine(33, 2, 2, seed=0)  # its faults fill two words
    for rng, machine in [*naive.machines(30), wide]:
        space, tests = FaultSpace(machine), naive.random_suite(rng, machine, tests=6)
        budget, outputs = Budget(rng.randint(1, 25), rng.choice([0, 2])), space.all_outputs()
        mutants = naive.transfer_mutants(machine)
        mutants += [naive.faulty_rules(machine, outputs, f) for f in range(outputs.size)]
        kills = [
            {m for m, rules in enumerate(mutants) if naive.first_kill(machine, rules, [test]) >= 0}
            for test in tests
        ]
        costs = [budget.cost(len(test), 1) for test in tests]
        expected, left = [], budget.steps
        while open_ := [t for t in range(len(tests)) if t not in expected and costs[t] <= left]:
            expected.append(max(open_, key=lambda t: len(kills[t]) / costs[t]))
            kills, left = [each - kills[expected[-1]] for each in kills], left - costs[expected[-1]]
        monkeypatch.setenv("STATEWALK_JIT", policy)
        caught = PlainJudge(space, "normal", seed=0).caught(Walks.of(tests))
        assert early_order(list(map(len, tests)), caught, budget) == expected
        monkeypatch.delenv("STATEWALK_JIT")
