import json
import subprocess
import sys
from itertools import pairwise

import pytest

import statewalk
from benchmarks.data_models import random_data_model
from statewalk import ModelBuilder, ModelError, OptionError
from statewalk.semantics.coverage import Coverage
from tests.data_models.reference import BruteForce, from_yaml
from tests.random_machines import random_machine
from tests.support import EXAMPLES

ATM = EXAMPLES / "models" / "atm.yaml"
NEEDLE = EXAMPLES / "models" / "needle.yaml"


def test_the_atm_takes_14_steps(cli_json):
    result = cli_json("generate", ATM)
    assert (result["tests"], result["steps"], len(result["covered"])) == (1, 14, 11)


@pytest.mark.parametrize("depth", [40, 2_000])
def test_the_needle_is_found_and_never_is_proved_unreachable(depth):
    model = from_yaml(NEEDLE.read_text().replace("40", str(depth)))
    suite = statewalk.generate(model, effort="low")
    assert suite.steps == depth + 4
    assert BruteForce(model).covered_by(suite) == {"inc", "clear", "hit", "miss", "close"}
    assert (suite.details["unreachable"], suite.details["undecided"]) == (["never"], [])
    assert f"`count >= {depth}` always holds" in suite.details["reasons"]["never"]


def test_a_larger_model_is_settled_and_its_tests_are_valid():
    model = random_data_model(64, seed=1)
    suite = statewalk.generate(model, effort="low")
    assert BruteForce(model).covered_by(suite) == set(suite.details["covered"])
    assert len(suite.details["covered"]) + len(suite.details["unreachable"]) == 64


def test_the_same_seed_gives_the_same_bytes_in_another_process(tmp_path):
    for hash_seed in "12":
        command = [sys.executable, "-m", "statewalk", "generate", ATM, "--cover", "def-use"]
        subprocess.run(
            [*command, "-o", tmp_path / f"{hash_seed}.jsonl"],
            env={"PYTHONHASHSEED": hash_seed},
            check=True,
        )
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()


def test_tests_end_in_final_states():
    model = from_yaml(ATM.read_text().replace("initial: idle", "initial: idle\nfinal: [menu]"))
    for options in ({}, {"method": "mbfs"}, {"cover": "states"}, {"to": "locked"}):
        assert BruteForce(model).covered_by(statewalk.generate(model, **options))
    assert statewalk.generate(model, to="locked").steps == 7


def test_a_dear_reset_is_avoided():
    cheap, dear = (statewalk.generate(ATM, cover="states", reset_cost=cost) for cost in (0, 9))
    assert (len(cheap), cheap.steps, len(dear), dear.steps) == (2, 6, 1, 7)


def test_boundaries_put_values_on_and_beside_each_comparison():
    suite = statewalk.generate(ATM, cover="boundaries")
    codes = {args["code"] for test in suite for args in test.args if "code" in args}
    totals = {output for test in suite for output in test.outputs if "total" in output}
    assert codes >= {4710, 4711, 4712} and totals >= {"total(999)", "total(1000)"}
    assert "deposit: balance + amount == 1001" in suite.details["unreachable"]


def test_a_boundary_between_whole_numbers_has_the_two_beside_it():
    builder = ModelBuilder(initial="s").input("i", parameters={"x": int}).otherwise(output="no")
    model = builder.transition("s", "i", "s", when="10 * x < 35", output="ok").build()
    (test,) = statewalk.generate(model, cover="boundaries")
    assert sorted(args["x"] for args in test.args) == [3, 4]


def test_each_definition_use_pair_is_in_a_test():
    model = statewalk.load(ATM)
    suite, met = statewalk.generate(model, cover="def-use"), set()
    for test in suite:
        writer = dict.fromkeys(model.variables, "start")
        for transition in BruteForce(model).walk(test):
            name = model.transition_id(transition)
            met |= {f"{variable} from {source} to {name}" for variable, source in writer.items()}
            writer |= {each.variable: name for each in model.rules[transition].assignments}
    assert len(suite.details["covered"]) == 17 and met >= set(suite.details["covered"])
    assert "tries from insert to pin_lock" in suite.details["unreachable"]


def test_strings_are_solved():
    builder = ModelBuilder(initial="s").input("name", parameters={"first": str, "last": str})
    guards = [
        "first + '.' + last == 'ada.king'",
        "len(first) == 300",
        "last.endswith('z') and 'q' in last and first == ''",
    ]
    for index, guard in enumerate(guards):
        builder.transition("s", "name", "s", when=guard, id=str(index))
    model = builder.build()
    assert BruteForce(model).covered_by(statewalk.generate(model)) == {"0", "1", "2"}


@pytest.mark.parametrize(
    ("target", "steps"),
    [("locked", 4), ("unlock", 5), ("balance == 777", 4), ("state == idle and balance == 0", 4)],
)
def test_to_gives_the_shortest_test(target, steps):
    suite = statewalk.generate(ATM, to=target)
    assert (len(suite), suite.steps, suite.details["shortest"]) == (1, steps, True)


def test_to_says_why_there_is_no_test():
    suite = statewalk.generate(ATM, to="balance > 1000")
    assert len(suite) == 0 and "`balance <= 1000` always holds" in suite.notes[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"to": "lockd"}, "Did you mean 'locked'"),
        ({"to": "balanse > 3"}, "Did you mean 'balance'"),
        ({"to": "idle"}, "takes no step"),
        ({"cover": "pears"}, "Did you mean 'pairs'"),
        ({"conflict_check": False}, "--method mbfs"),
    ],
)
def test_wrong_options_are_explained(options, words):
    with pytest.raises(OptionError, match=words):
        statewalk.generate(ATM, **options)


def test_where_guards_overlap_the_guarantee_and_a_note_say_so():
    model = from_yaml(ATM.read_text().replace("amount > balance", "amount >= balance"))
    suite = statewalk.generate(model)
    assert "provided that the system chooses as the tests were planned" in suite.guarantee
    assert "enables both withdraw_all and denied" in suite.notes[0]


TWO_WAYS = """
initial: s
variables: {v: 0}
inputs: {given: {x: 0..9}}
transitions:
  - {id: computed, from: s, input: computed, do: v += 1, to: t}
  - {id: given, from: s, input: given, do: v = x, to: t}
  - {id: goal, from: t, input: ask, when: v == 1, to: s}
"""


def test_the_measure_and_its_penalties_choose_among_the_shortest(tmp_path):
    def path(**options):
        return statewalk.generate(from_yaml(TWO_WAYS), method="mbfs", **options).details["paths"][
            "goal"
        ]

    assert path() == {"transitions": ["given", "goal"], "feasibility": round(30 * 2**0.5, 6)}
    assert path(feasibility_measure=False)["transitions"] == ["computed", "goal"]
    (file := tmp_path / "penalties.yaml").write_text(
        "tau: 0.25\nconstant: {variable: [7, 1, 1, 1]}"
    )
    assert path(penalties=file) == {
        "transitions": ["computed", "goal"],
        "feasibility": round(7 * 2**0.25, 6),
    }


def transitions_of(machine, test):
    return [transition for (transition,) in Coverage(machine).taken(test)]


def test_pairs_of_a_plain_machine():
    machine = random_machine(6, 3, 2, seed=1, transitions_per_state=(1, 3), sink=True)
    numbers = range(machine.transition_count)
    pairs = {(a, b) for a in numbers for b in numbers if machine.target[a] == machine.source[b]}
    suite = statewalk.generate(machine, cover="pairs")
    assert {pair for test in suite for pair in pairwise(transitions_of(machine, test))} == pairs
    assert len(suite.details["covered"]) == len(pairs)


def test_the_other_goals_of_a_plain_machine():
    builder = ModelBuilder(initial="a").final("a")
    builder.transition("a", "x", "b", output="SYN(V,0)").transition("b", "x", "c", tags="R1")
    builder.transition("c", "x", "a").transition("a", "y", "trap", tags="R2", id="fall")
    machine = builder.build()
    for options in ({"cover": "requirements"}, {"to": "c"}, {"cover": "states"}):
        (test,) = suite = statewalk.generate(machine, **options)
        assert test.outputs == ("SYN(V,0)", None, None) and suite.model is machine
    for cover, goal in {"requirements": "R2", "states": "trap", "transitions": "fall"}.items():
        details = json.loads(json.dumps(statewalk.generate(machine, cover=cover).details))
        assert details["reasons"] == {goal: "no final state can be reached afterwards"}
    with pytest.raises(ModelError, match="nothing to cover"):
        statewalk.generate(machine, cover="boundaries")
