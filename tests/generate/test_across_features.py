"""Where one feature's result goes into another."""

import pickle

import pytest

import statewalk
from statewalk import FileError, ModelBuilder, ModelError, SuiteError
from statewalk.model.guarantees import NO_GUARANTEE
from tests.support import EXAMPLES


def lamp(*, on="light", off="dark"):
    builder = ModelBuilder("lamp", initial="off")
    builder.transition("off", "press", "on", output=on)
    builder.transition("on", "press", "off", output=off)
    return builder.build()


def silent():
    builder = ModelBuilder("silent", initial="a")
    for source, target in "ab", "bc", "ca":
        builder.transition(source, "next", target)
    return builder.build()


def gate():
    """Its guards on `coin` leave nothing to `otherwise`, and `jam` is dead."""
    builder = ModelBuilder("gate", initial="shut")
    builder.variable("credit", 0).input("coin", parameters={"value": [1, 2]})
    builder.transition(
        "shut", "coin", "shut", when="credit + value < 3", do="credit += value", output="more"
    )
    builder.transition(
        "shut", "coin", "open", when="credit + value >= 3", do="credit = 0", output="go"
    )
    builder.transition("open", "push", "shut", output="thanks")
    builder.transition("shut", "push", "shut", when="credit > 5", output="jam")
    builder.otherwise(output="error")
    return builder.build()


def coin(sides=("heads", "tails")):
    builder = ModelBuilder("coin", initial="s")
    for side in sides:
        builder.transition("s", "toss", "s", output=side)
    return builder.build()


class Heads:
    def reset(self):
        pass

    def toss(self):
        return "heads"


class Gate:
    def reset(self):
        self.credit = 0

    def coin(self, value):
        if self.credit >= 3:
            return "error"
        self.credit += value
        return "more" if self.credit < 3 else "go"

    def push(self):
        if self.credit < 3:
            return "error"
        self.credit = 0
        return "thanks"


class LampWithNoReset:
    lit = False

    def press(self):
        self.lit = not self.lit
        return "light" if self.lit else "dark"


@pytest.mark.parametrize("options", [{}, {"method": "complete"}, {"online": True, "steps": 60}])
def test_coverage_leaves_out_what_no_test_can_take(options):
    result = statewalk.run(gate(), Gate, min_coverage=100, **options)
    assert (result.coverage, result.ok) == (100, True)
    assert not any("No passing step" in note for note in result.notes)


def test_coverage_still_counts_what_a_test_could_have_taken():
    assert statewalk.run(gate(), Gate, method="states", min_coverage=100).coverage == 40


def test_the_report_does_not_call_an_idle_otherwise_untested(tmp_path):
    statewalk.run(gate(), Gate, html=tmp_path / "report.html")
    assert "no test can come to where" in (tmp_path / "report.html").read_text()


def test_the_states_method_visits_states_in_a_model_with_data():
    suite = statewalk.generate(gate(), method="states")
    assert (suite.steps, suite.details["covered"]) == (2, ["shut", "open"])


def test_a_model_with_no_outputs_is_toured_and_never_called_complete():
    suite = statewalk.generate(silent())
    assert (suite.method, suite.steps) == ("tour", 3)
    assert statewalk.generate(silent(), budget=9).method == "greedy"
    for options in {"method": "complete"}, {"extra_states": 1}:
        with pytest.raises(ModelError, match="gives none"):
            statewalk.generate(silent(), **options)
    with pytest.raises(ModelError, match="gives none"):
        statewalk.score(silent(), suite, certify=True)


def test_a_budget_takes_transitions_whose_only_fault_is_a_wrong_output():
    builder = ModelBuilder("echo", initial="on").input("say", parameters={"n": "0..9"})
    builder.transition("on", "say", "on", output="said(n)")
    builder.transition("on", "ping", "on", output="pong")
    suite = statewalk.generate(builder.build(), budget=50)
    assert {symbol for test in suite for symbol in test.inputs} == {"say", "ping"}
    assert "100" not in suite.guarantee


def test_a_share_of_an_unfolded_models_faults_says_so():
    assert "unfolded model's" in statewalk.generate(gate(), budget=9, method="random").guarantee


@pytest.mark.parametrize("stored", [False, True])
def test_a_suite_for_another_model_is_not_run_and_loses_its_guarantee(stored, tmp_path):
    suite = statewalk.generate(lamp(on="bright"), reset=False)
    if stored:
        statewalk.save_suite(suite, tmp_path / "suite.jsonl")
        suite = tmp_path / "suite.jsonl"
    with pytest.raises(statewalk.SuiteError, match="out of date"):
        statewalk.run(suite, LampWithNoReset, model=lamp())
    assert statewalk.select(lamp(), suite).suite.claim == NO_GUARANTEE


def test_results_of_a_suite_run_without_its_model_fit_no_other_model(tmp_path):
    suite, results = tmp_path / "suite.jsonl", tmp_path / "results.jsonl"
    statewalk.save_suite(statewalk.generate(lamp(), reset=False), suite)
    statewalk.run(suite, LampWithNoReset, results=results)
    assert statewalk.merge(results, model=lamp()).ok
    with pytest.raises(ModelError, match="another model"):
        statewalk.merge(results, model=lamp(on="bright"))


def test_fairness_is_assumed_of_the_runs_that_were_made():
    assert "within 1 run of" in statewalk.run(coin(), Heads, repeats=1).suite.guarantee


@pytest.mark.parametrize(("sides", "repeats"), [(("edge", "tails"), 1), (("heads", "tails"), 10)])
def test_passes_are_not_resumed_under_another_model_or_more_repeats(sides, repeats, tmp_path):
    results = tmp_path / "results.jsonl"
    statewalk.run(coin(), Heads, repeats=1, results=results)
    results.write_bytes(results.read_bytes()[:-20])
    with pytest.raises(FileError, match="another suite"):
        statewalk.run(coin(sides), Heads, repeats=repeats, results=results, resume=True)


def test_a_stored_suite_in_context_is_judged_by_the_whole_and_never_by_the_component(tmp_path):
    folder, path = EXAMPLES / "newlines", tmp_path / "suite.jsonl"
    decoder, adapter = folder / "decoder.yaml", f"{folder / 'adapter.py'}:Newlines"
    suite = statewalk.generate(decoder, context=folder / "wrapper.yaml", effort="low")
    statewalk.save_suite(suite, path)
    result = statewalk.run(path, adapter, min_coverage=50)
    assert (result.ok, result.suite.guarantee) == (True, suite.guarantee)
    with pytest.raises(SuiteError, match="through a context"):
        statewalk.run(path, adapter, model=decoder)


def test_a_suite_can_go_to_another_process():
    suite = statewalk.generate(lamp())
    copy = pickle.loads(pickle.dumps(suite))
    assert (list(copy), copy.guarantee) == (list(suite), suite.guarantee)
    assert copy.model.digest == suite.model.digest


@pytest.mark.parametrize("model", ["sqlite/transactions.yaml", "models/atm.yaml"])
def test_a_reset_may_cost_up_to_the_limit(model):
    assert len(statewalk.generate(EXAMPLES / model, reset_cost=10**9)) == 1
    with pytest.raises(statewalk.LimitError, match="--reset-cost"):
        statewalk.generate(EXAMPLES / model, reset_cost=10**24)
