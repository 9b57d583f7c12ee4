import json

import numpy as np
import pytest

import statewalk
from statewalk.api.generators import budgeted
from statewalk.calls.request import FITNESS_NAMES
from tests.random_machines import random_machine
from tests.support import CORPUS, EXAMPLES, needs_corpus

DOOR = EXAMPLES / "budget" / "door.yaml"
TESTS = EXAMPLES / "budget" / "door_tests.txt"
FREQUENCIES = EXAMPLES / "budget" / "frequencies.csv"


def cost(suite, reset_cost):
    return suite.steps + reset_cost * len(suite)


def test_one_suite_scores_the_same_in_each_format(cli_json, tmp_path):
    tests = [test.inputs for test in statewalk.load_suite(TESTS, DOOR)]
    lines, table = tmp_path / "tests.jsonl", tmp_path / "tests.csv"
    lines.write_text("\n".join(json.dumps({"inputs": inputs}) for inputs in tests))
    rows = (f"{number};{symbol}\n" for number, inputs in enumerate(tests) for symbol in inputs)
    table.write_text("Test;Input\n" + "".join(rows))
    first, *others = cli_json("score", DOOR, TESTS, lines, table)["suites"]
    assert [other | {"name": first["name"]} for other in others] == [first, first]
    assert first["steps"] == sum(map(len, tests))
    assert first["faults"]["output"]["score"] == first["transition_coverage"] < 1


def test_survivors_are_in_the_models_words_and_can_be_killed(cli, tmp_path):
    result = cli("score", DOOR, TESTS, "--kill", killers := tmp_path / "more.jsonl")
    assert "alarm --reset/quiet--> locked is never taken" in result.stdout
    assert "open --close/shut--> closed could go to" in result.stdout
    both = [*statewalk.load_suite(TESTS, DOOR), *statewalk.load_suite(killers, DOOR)]
    (union := tmp_path / "all.txt").write_text("\n".join(" ".join(t.inputs) for t in both))
    assert cli("score", DOOR, union, "--min-score", 1).exit_code == 0
    assert cli("score", DOOR, TESTS, "--min-score", 1).exit_code == 1


def test_every_test_that_is_not_a_trace_is_named_with_its_line(cli, tmp_path):
    (suite := tmp_path / "mine.jsonl").write_text(
        '{"inputs": ["push"]}\n\n{"inputs": ["push"], "outputs": ["shut"]}\n{"inputs": ["reset"]}\n'
    )
    result = cli("score", DOOR, suite)
    assert result.exit_code == 2
    assert f"{suite}:3: test 2 is not a trace of the model: at step 1, it expects" in result.stderr
    assert f"{suite}:4: test 3: at step 1, state 'closed' has no transition for" in result.stderr


def test_bmi_from_frequencies_alone_is_that_from_the_model(cli_json, tmp_path):
    statewalk.save_suite(statewalk.generate(DOOR, budget=20), suite := tmp_path / "suite.jsonl")
    (alone,) = cli_json("score", "--frequencies", FREQUENCIES, suite)["suites"]
    (modelled,) = cli_json("score", DOOR, suite)["suites"]
    assert alone["bmi"] == pytest.approx(modelled["bmi"]) and alone["bmi"] > 0
    assert alone["diameters"] == modelled["diameters"]
    assert alone["mutation_score"] is None


def test_certify_tells_a_complete_suite_from_one_that_is_not(cli_json, tmp_path):
    statewalk.save(machine := random_machine(4, 2, 2, seed=3), model := tmp_path / "model.dot")
    statewalk.save_suite(statewalk.generate(machine), suite := tmp_path / "suite.jsonl")

    def verdict(*flags, status):
        found = cli_json("score", model, suite, "--certify", *flags, status=status)
        return found["suites"][0]["certificate"]["verdict"]

    assert verdict(status=0) == "complete"
    assert verdict("--extra-states", 1, status=1) == "incomplete"


def test_select_keeps_whole_tests_and_puts_the_strongest_first(cli_json, tmp_path):
    output, given = tmp_path / "kept.jsonl", list(statewalk.load_suite(TESTS, DOOR))
    found = cli_json("select", DOOR, TESTS, "--budget", 12, "--reset-cost", 1, "-o", output)
    kept = statewalk.load_suite(output, DOOR)
    assert [test.inputs for test in kept] == [given[index].inputs for index in found["order"]]
    assert found["steps"] == kept.steps and cost(kept, 1) <= 12
    assert found["mutation_score"] == statewalk.score(DOOR, kept).suites[0].mutation_score
    ordered = statewalk.select(DOOR, TESTS).suite
    before, after = (score.faults.curve for score in statewalk.score(DOOR, TESTS, ordered).suites)
    assert before[-1] == after[-1]
    assert sum(share for _, share in after) > sum(share for _, share in before)


@pytest.mark.parametrize("reset_cost", [0, 3])
def test_the_complete_suite_is_returned_just_when_it_fits(reset_cost):
    machine = random_machine(5, 3, 2, seed=0)
    complete = statewalk.generate(machine, reset_cost=reset_cost)
    enough = cost(complete, reset_cost)
    fitting, short = (
        statewalk.generate(machine, budget=budget, reset_cost=reset_cost)
        for budget in (enough, enough - 1)
    )
    assert list(fitting) == list(complete) and fitting.guarantee == complete.guarantee
    assert short.method == "greedy" and cost(short, reset_cost) < enough
    assert f"The complete suite needs a budget of {enough}." in short.notes


def test_fewer_extra_states_are_promised_when_not_all_fit():
    one = statewalk.generate(DOOR, extra_states=1)
    suite = statewalk.generate(DOOR, extra_states=2, budget=one.steps)
    assert suite.guarantee == one.guarantee
    assert any("for 2 extra states needs a budget of" in note for note in suite.notes)


@pytest.mark.parametrize("fitness", FITNESS_NAMES)
def test_each_fitness_gives_a_suite_that_fits(fitness, monkeypatch):
    monkeypatch.setattr("statewalk.budgeted.genetic.POPULATION", 4)
    crossover = ("standard", "improved")[len(fitness) % 2]
    options = {"method": "genetic", "fitness": fitness, "crossover": crossover, "effort": "low"}
    suite = statewalk.generate(DOOR, budget=14, reset_cost=1, **options)
    assert 10 < cost(suite, 1) <= 14
    assert suite.details["mutation_score"] == statewalk.score(DOOR, suite).suites[0].mutation_score


@pytest.mark.parametrize("crossover", ["standard", "improved"])
def test_evolution_beats_its_first_generation(crossover):
    values = []

    def different_labels(tests):
        values.append(
            len({x for test in tests for x in zip(test.inputs, test.outputs, strict=True)})
        )
        return values[-1]

    machine = random_machine(10, 4, 10, seed=0)
    suite = statewalk.generate(machine, budget=30, fitness=different_labels, crossover=crossover)
    assert max(values) == different_labels(suite) > max(values[:100])


def test_a_users_fitness_is_loaded_by_name(cli_json):
    own = f"{EXAMPLES / 'budget' / 'fitness.py'}:alarms"
    found = cli_json("generate", DOOR, "--budget", 12, "--method", "genetic", "--fitness", own)
    assert (found["method"], found["fitness"], found["steps"]) == ("genetic", own, 12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("generate", DOOR, "--method", "genetic"), "needs a budget"),
        (("generate", DOOR, "--budget", 3, "--reset-cost", 3), "no test fits a budget of 3 steps"),
        (("generate", DOOR, "--budget", 9, "--fitness", "bim"), "Did you mean 'bmi'?"),
        (("generate", DOOR, "--budget", 9, "--fitness", "builtins:str"), "a finite number"),
        (("generate", DOOR, "--budget", 9, "--fitness", "builtins:abs"), "raised TypeError"),
        (
            ("generate", DOOR, "--budget", 9, "--method", "random", "--extra-states", 1),
            "does not go with --method random",
        ),
        (("select", DOOR, TESTS, "--budget", 1), "the shortest needs 2"),
        (("score", DOOR), "no suite to score"),
        (("score", DOOR, TESTS, "--extra-states", 1), "goes with --certify"),
        (("score", DOOR, TESTS, "--kill", TESTS), "would overwrite"),
        (("score", "--frequencies", FREQUENCIES, TESTS), "door_tests.txt:2: there is no frequency"),
    ],
)
def test_wrong_calls_are_explained(cli, arguments, message):
    result = cli(*arguments)
    assert result.exit_code == 2 and message in result.stderr


@needs_corpus
def test_half_the_steps_leave_under_half_of_what_a_random_walk_leaves():
    machine = statewalk.load(CORPUS / "machines" / "mealy" / "tls_OpenSSL_1.0.2_server_regular.dot")
    default, walk = (
        1 - statewalk.generate(machine, budget=89, method=method).details["mutation_score"]
        for method in (None, "random")
    )
    assert default < walk / 2


def test_a_selected_checking_sequence_still_needs_no_reset():
    sequence = statewalk.generate(DOOR, reset=False)
    assert statewalk.select(DOOR, sequence).suite.details["reset"] is False


def test_a_vast_complete_suite_is_not_made_just_to_be_counted(monkeypatch):
    monkeypatch.setattr(budgeted, "MOST_STEPS", 1_000)
    states = 40
    target, output = np.zeros((2, states, 5), np.int32)
    key = np.random.default_rng(0).integers(5, size=states)
    target[np.arange(states), key] = np.arange(1, states + 1) % states
    output[-1, key[-1]] = 1
    suite = statewalk.generate(statewalk.Machine.from_table(target, output), budget=200)
    assert suite.steps <= 200
    assert suite.notes[0].startswith("The complete suite was not made: it is estimated at")


def test_a_suite_too_large_to_keep_by_default_is_read_once(tmp_path, monkeypatch):
    statewalk.save_suite(statewalk.generate(DOOR), path := tmp_path / "suite.jsonl")
    expected = list(statewalk.select(DOOR, path, budget=20).suite)
    monkeypatch.setattr("statewalk.formats.suite_reader._STEPS_KEPT_IN_MEMORY", 0)
    selection = statewalk.select(DOOR, path, budget=20)
    path.unlink()
    assert list(selection.suite) == expected
    assert list(selection.given) == list(statewalk.generate(DOOR))


@pytest.mark.parametrize(("fitness", "unguided"), [("input-diameter", True), ("bmi", False)])
def test_a_diameter_says_when_it_has_only_one_test_to_compare(fitness, unguided):
    suite = statewalk.generate(DOOR, budget=8, fitness=fitness)
    assert len(suite) == 1
    assert any("no diameter" in note for note in suite.notes) == unguided
