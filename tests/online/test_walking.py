from collections import Counter
from dataclasses import replace
from itertools import chain

import pytest

from statewalk import ModelBuilder, ModelError, OptionError, generate, load, merge, run
from statewalk.running.online import choosing
from tests.online.systems import Atm, Needle, Simulated
from tests.random_machines import random_machine
from tests.support import EXAMPLES

ATM = EXAMPLES / "models/atm.yaml"
NEEDLE = EXAMPLES / "models/needle.yaml"


@pytest.mark.parametrize("seed", range(5))
def test_a_plain_machine_is_covered_in_little_more_than_a_tour(seed):
    machine = random_machine(40, 4, 3, seed=seed, transitions_per_state=(1, 4), sink=True)
    system, steps = Simulated(machine), generate(machine, method="tour").steps * 3 // 2
    result = run(machine, system, online=True, steps=steps, seed=seed, min_coverage=100)
    assert result.ok
    assert result.steps == steps == sum(map(len, system.walks))
    assert len(set(chain(*system.walks))) == machine.transition_count


def test_coverage_is_what_the_system_saw_and_can_fail_the_run():
    machine = random_machine(30, 3, 2, seed=0)
    system = Simulated(machine)
    result = run(machine, system, online=True, steps=40, min_coverage=90)
    seen = set(chain(*system.walks))
    assert (result.ok, result.failures, result.coverage) == (False, (), 100 * len(seen) / 90)
    assert result.as_json()["covered"] == [machine.transition_id(each) for each in sorted(seen)]


def test_every_walk_ends_in_a_final_state():
    machine = replace(random_machine(12, 3, 2, seed=3, sink=True), final=(4,))
    system = Simulated(machine)
    assert run(
        machine, system, online=True, steps=500, min_coverage=100, ignore_model_errors=True
    ).ok
    assert {machine.target[walk[-1]] for walk in system.walks} == {4}


def coin(*, lands_on_edge):
    builder = ModelBuilder(initial="hand")
    for side in ("heads", "tails", *["edge"] * lands_on_edge):
        builder.transition("hand", "toss", side, output=side)
        builder.transition(side, f"pick up {side}", "hand", output="ok")
    return builder.build()


def test_the_systems_choices_are_followed_and_one_it_never_makes_stays_uncovered():
    result = run(coin(lands_on_edge=True), Simulated(coin(lands_on_edge=False)), online=True)
    assert (result.ok, result.steps) == (True, 1_000)
    assert result.as_json()["uncovered"] == [
        "hand --toss/edge--> edge",
        "edge --pick up edge/ok--> hand",
    ]


def test_no_input_is_sent_that_a_possible_state_leaves_unspecified():
    builder = ModelBuilder(initial="a")
    for state in "bc":
        builder.transition("a", "go", state, output="ok").transition(state, state, "a", output="ok")
    machine = builder.build()
    result = run(machine, Simulated(machine), online=True, steps=20)
    assert (result.ok, result.steps) == (True, 20)


def test_weights_decide_the_detours():
    builder = ModelBuilder(initial="a").transition("a", "often", "a", probability=0.9)
    machine = builder.transition("a", "seldom", "a").build()
    system = Simulated(machine)
    run(machine, system, online=True, steps=2_000)
    often, seldom = map(Counter(chain(*system.walks)).get, (0, 1))
    assert often > 1.5 * seldom


def test_data_is_valid_varied_and_the_same_for_a_seed():
    first, again, other = Atm(), Atm(), Atm()
    for system, seed in ((first, 1), (again, 1), (other, 2)):
        assert run(ATM, system, online=True, seed=seed, min_coverage=100).ok
    assert first.sent == again.sent != other.sent
    amounts = {step[1] for step in first.sent if step[0] in ("withdraw", "deposit")}
    assert len(amounts) > 100
    assert (min(amounts), max(amounts)) == (1, 500)


@pytest.mark.parametrize("searched", [1_000, 5])
def test_the_needle_is_found_by_search_or_else_by_the_solver(searched, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_SEARCHED", searched)
    monkeypatch.setattr(choosing, "MOST_KEPT", 20)
    result = run(NEEDLE, Needle(), online=True, steps=150, min_coverage=100)
    assert result.ok
    assert result.as_json()["unreachable"] == ["never"]


def test_seconds_bound_a_walk():
    result = run(ATM, Atm(), online=True, seconds=0.05)
    assert result.ok
    assert result.seconds >= 0.05


def test_without_resets_there_is_one_walk():
    system = Atm()
    assert run(ATM, system, online=True, reset=False, min_coverage=100).steps == 1_000
    assert system.resets == 1


def test_a_costly_reset_is_made_seldom():
    cheap, costly = Atm(), Atm()
    run(ATM, cheap, online=True)
    run(ATM, costly, online=True, reset_cost=300)
    assert costly.resets <= 4 < cheap.resets


def test_results_are_kept_as_for_any_run(tmp_path):
    files = {"results": tmp_path / "results.jsonl", "junit": tmp_path / "junit.xml"}
    result = run(ATM, Atm("fee"), online=True, **files)
    merged = merge(files["results"])
    assert (merged.passed, merged.failed) == (result.passed, result.failed)
    assert f'failures="{result.failed}"' in files["junit"].read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"save_failures": "f.jsonl"}, "--save-failures goes only with --online"),
        ({"online": True, "jobs": 2}, "--jobs does not go with --online"),
        ({"online": True, "method": "tour"}, "--method does not go with --online"),
        ({"online": True, "steps": 0}, "at least 1 step"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(OptionError, match=cause):
        run(ATM, Atm(), **options)


def test_a_suite_cannot_be_walked():
    with pytest.raises(OptionError, match="this is a suite"):
        run(generate(load(ATM)), Atm(), online=True)


def test_a_model_with_no_first_step_is_an_error():
    machine = ModelBuilder(initial="b").transition("a", "x", "b").build()
    with pytest.raises(ModelError, match="no step can be taken"):
        run(machine, Simulated(machine), online=True, ignore_model_errors=True)
