from dataclasses import replace

import numpy as np
import pytest

from statewalk import ModelBuilder, ModelError, load
from statewalk.algorithms.postman import NO_RESET
from statewalk.conformance.tour import states_suite, tour_suite
from tests.random_machines import random_machine
from tests.support import CORPUS, needs_corpus
from tests.tours.reference import cheapest


def small_machines():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        machine = random_machine(
            int(rng.integers(2, 7)),
            2,
            2,
            seed=seed,
            transitions_per_state=(1, 2),
            sink=seed % 3 == 0,
        )
        final = (len(machine.states) - 1,) if seed % 2 else ()
        yield replace(machine, final=final), int(rng.choice([0, 2, NO_RESET]))


def walked(machine, suite):
    """The transitions and states that a suite passes, checking its outputs and its ends."""
    transitions, states = set(), {machine.initial}
    for test in suite:
        state = machine.initial
        for symbol, output in zip(test.inputs, test.outputs, strict=True):
            transition = machine.table.transition[state, machine.input_index[symbol]]
            assert transition >= 0
            assert output == machine.output_of(transition)
            state = machine.target[transition]
            transitions.add(transition)
            states.add(state)
        assert test.inputs
        assert state in (machine.final or [state])
    return transitions, states


def brute_force(machine, goals, reset_cost, at_start=frozenset()):
    edges = list(zip(machine.source, machine.target, strict=True))
    ends = set(machine.final or range(len(machine.states)))
    return cheapest(edges, machine.initial, ends, goals, reset_cost, at_start)


def test_the_tour_is_shortest_and_sorts_every_transition():
    for machine, reset_cost in small_machines():
        if machine.transition_count > 9:
            continue
        suite = tour_suite(machine, reset_cost=reset_cost)
        every = range(machine.transition_count)
        met, (cost, _) = brute_force(machine, [{each} for each in every], reset_cost)
        assert walked(machine, suite)[0] == met
        assert suite.steps + reset_cost * len(suite) == cost
        assert suite.details["covered"] == [machine.transition_id(t) for t in every if t in met]
        left_out = [machine.transition_id(t) for t in every if t not in met]
        assert suite.details["unreachable"] == left_out
        assert bool(suite.notes) == bool(left_out)


def test_states_are_all_visited_and_shortest_is_claimed_only_if_true():
    best = 0
    for machine, reset_cost in small_machines():
        suite = states_suite(machine, reset_cost=reset_cost)
        goals = [{target} for target in machine.target]
        met, (cost, _) = brute_force(machine, goals, reset_cost, frozenset([machine.initial]))
        assert walked(machine, suite)[1] == met
        assert suite.details["covered_states"] == [machine.states[each] for each in sorted(met)]
        is_best = suite.steps + reset_cost * len(suite) == cost
        assert is_best or "fewest" not in suite.guarantee
        best += is_best
    assert best > 135


def test_notes_give_each_cause():
    builder = ModelBuilder(initial="a").final("b")
    builder.transition("a", "go", "b").transition("a", "fall", "pit").transition("far", "go", "a")
    suite = tour_suite(builder.build())
    assert suite.guarantee.startswith("Takes 1 of 3 transitions in the fewest steps possible;")
    assert suite.notes == (
        "No test can reach 1 transition, because no path leads there from 'a': far --go--> a.",
        "No test can reach 1 transition, because no final state can be reached afterwards: "
        "a --fall--> pit.",
    )


def test_a_single_state_gets_one_step():
    machine = ModelBuilder(initial="a").transition("a", "x", "a").transition("a", "y", "a").build()
    assert [test.inputs for test in states_suite(machine)] == [("x",)]


@pytest.mark.parametrize("method", [tour_suite, states_suite])
def test_a_non_deterministic_machine_is_sent_to_online_runs(method):
    builder = ModelBuilder(initial="a").transition("a", "x", "a", output=1)
    with pytest.raises(ModelError, match="--online"):
        method(builder.transition("a", "x", "b", output=2).build())


@needs_corpus
def test_the_printer_controller_is_toured():
    machine = load(CORPUS / "machines/mealy/esm_controller.dot")
    (walks,) = tour_suite(machine).tests.batches()
    assert len(np.unique(walks.transitions)) == machine.transition_count
    before = np.roll(machine.target[walks.transitions], 1)
    before[walks.offsets[:-1]] = machine.initial
    assert (machine.source[walks.transitions] == before).all()
