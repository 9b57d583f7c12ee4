"""Testing in context, a reliability target and learning say only what is true."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import statewalk
from statewalk.analyses.context.suites import FAULT_MODELS

CASES = Path(__file__).parent / "cases"
WATCH_INPUTS = ["b_incr", "b_volatile", "a_watch", "a_multi", "a_exec", "wait"]


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    for pattern in "store.*", "front*.yaml", "target.*", "watch.py":
        for file in CASES.glob(pattern):
            shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)


def system(file, name):
    return runpy.run_path(file)[name]


@pytest.mark.parametrize("fault_model", sorted(FAULT_MODELS.keys() - {"local"}))
def test_an_output_that_the_context_does_not_name_excuses_no_fault(cli, fault_model):
    options = "--context", "front_any.yaml", "--fault-model", fault_model, "--effort", "low"
    assert cli("run", "store.yaml", *options, "--adapter", "store.py:Wrong").exit_code == 1
    suite = statewalk.generate("store.yaml", context="front_any.yaml", fault_model=fault_model)
    assert statewalk.run(suite, system("store.py", "Right"))
    assert not statewalk.run(suite, system("store.py", "Wrong"))


def test_compose_does_not_call_that_fault_tolerated():
    composition = statewalk.compose("store.yaml", "front_any.yaml")
    assert composition.tolerated == ()
    local = composition.export("local")
    assert {local.output_of(each) for each in range(local.transition_count)} == {"good", "bad"}
    assert local.deterministic


def under_pytest(marker, adapter):
    Path("test_store.py").write_text(
        "import pytest, store\n"
        f"@pytest.mark.statewalk({marker})\n"
        f"def test_store(walk): walk.run(store.{adapter}())\n"
    )
    return subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)


def test_pytest_fails_on_that_fault():
    assert "1 failed" in under_pytest("'store.yaml', context='front_any.yaml'", "Wrong").stdout


@pytest.mark.parametrize("context", ["front.yaml", "front_any.yaml"])
@pytest.mark.parametrize("fault_model", ["explicit", "black-box", "local"])
def test_a_stored_suite_keeps_its_guarantee(cli, context, fault_model):
    made = statewalk.generate("store.yaml", context=context, fault_model=fault_model)
    statewalk.save_suite(made, "s.jsonl")
    export = "local" if fault_model == "local" else "composed"
    cli("compose", "store.yaml", "--context", context, "--export", export, "-o", "export.dot")
    for model in None, "export.dot":
        stored = statewalk.load_suite("s.jsonl", model)
        assert (stored.guarantee, stored.outdated) == (made.guarantee, "")
        assert stored.model.digest == made.model.digest


def test_a_suite_of_the_first_release_keeps_its_guarantee(cli):
    """Its hash covers `error 500`, which the composed machine never gives."""
    suite = CASES.parent / "released" / "in_context.jsonl"
    result = cli("run", suite, "--adapter", "store.py:Right")
    assert result.exit_code == 0 and "behave as the composed model" in result.stdout
    assert cli("run", suite, "--adapter", "store.py:Wrong").exit_code == 1


@pytest.mark.parametrize(
    ("file", "old", "new"), [("store.yaml", "good}", "fine}"), ("front.yaml", "dead", "gone")]
)
def test_a_stored_suite_is_refused_once_a_part_has_changed(cli, file, old, new):
    Path("suites").mkdir()
    cli("generate", "store.yaml", "--context", "front.yaml", "-o", "s.jsonl")
    statewalk.save_suite(statewalk.load_suite("s.jsonl"), "suites/copy.jsonl")
    Path(file).write_text(f"# a comment changes nothing\n{Path(file).read_text()}")
    assert cli("run", "s.jsonl", "--adapter", "store.py:Right").exit_code == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    result = cli("run", "s.jsonl", "--adapter", "store.py:Right")
    assert result.exit_code == 2 and file in result.stderr and "generate" in result.stderr
    with pytest.raises(statewalk.SuiteError, match="has changed"):
        statewalk.run("suites/copy.jsonl", system("store.py", "Right"))
    under = under_pytest("'s.jsonl'", "Right")
    assert under.returncode and "has changed" in under.stdout


@pytest.mark.parametrize("parts", [[1], [{}], [{"model_hash": "0", "model_files": [1]}]])
def test_damaged_parts_are_named(parts):
    Path("s.jsonl").write_text(json.dumps({"statewalk_suite": 1, "model_parts": parts}))
    with pytest.raises(statewalk.SuiteError, match="the header's"):
        statewalk.load_suite("s.jsonl")


def test_doing_what_a_target_advises_meets_it(cli):
    def run(results, *options):
        adapter = "--adapter", "target.py:Ok"
        assert cli("run", "target.yaml", *options, *adapter, "--results", results).exit_code == 0

    def gate(*results):
        return cli("usage", "reliability", "target.yaml", *results, "--target", "0.99")

    run("first.jsonl", "--method", "sample", "--tests", 100)
    advice = gate("first.jsonl")
    assert advice.exit_code == 1
    run("more.jsonl", *re.search("run with `(.*)`", advice.stdout)[1].split())
    assert gate("first.jsonl", "more.jsonl").exit_code == 0
    fresh = re.search(r"on its own takes (\d+)", advice.stdout)[1]
    run("fresh.jsonl", "--method", "sample", "--tests", fresh)
    assert (fresh, gate("fresh.jsonl").exit_code) == ("299", 0)


@pytest.mark.parametrize("seed", [3, 8])
def test_a_learned_model_has_every_state_and_contradicts_no_trace(seed):
    store, traces = system("watch.py", "Store")(), []

    class Recorded:
        def reset(self):
            store.reset()
            traces.append([])

        def step(self, name):
            traces[-1].append((name, getattr(store, name)() or "none"))
            return traces[-1][-1][1]

    learned = statewalk.learn(Recorded, inputs=WATCH_INPUTS, seed=seed)
    model = learned.model
    assert len(model.states) == 18 and "at most 19 states" in learned.guarantee
    for trace in traces:
        state = model.initial
        for name, output in trace:
            transition = model.table.transition[state, model.input_index[name]]
            assert model.output_of(transition) == output
            state = model.target[transition]


def test_learn_writes_what_it_says(cli):
    result = cli("learn", *WATCH_INPUTS, "--adapter", "watch.py:Store", "-o", "w.yaml")
    assert result.exit_code == 0 and "Wrote 18 states" in result.stdout
    assert len(statewalk.load("w.yaml").states) == 18


def test_a_usage_suite_is_refused_once_the_probabilities_have_changed(cli):
    statewalk.save_suite(statewalk.generate("target.yaml", method="sample", tests=5), "s.jsonl")
    assert statewalk.run("s.jsonl", "target.py:Ok", results="r.jsonl").guaranteed
    text = Path("target.yaml").read_text()
    Path("target.yaml").write_text(text.replace("0.7", "0.1").replace("0.3", "0.9"))
    result = cli("run", "s.jsonl", "--adapter", "target.py:Ok")
    assert result.exit_code == 2 and "out of date: its model's probabilities" in result.stderr
    assert cli("usage", "reliability", "target.yaml", "r.jsonl").exit_code == 0


def test_the_library_s_advice_meets_its_target():
    def sampled(results, **options):
        statewalk.run("target.yaml", "target.py:Ok", method="sample", results=results, **options)
        return results

    first = sampled("first.jsonl", tests=100)
    target = statewalk.reliability("target.yaml", first, target=0.99).target
    more = sampled("more.jsonl", tests=target.further_tests, seed=target.seed)
    assert target.further_tests
    assert statewalk.reliability("target.yaml", first, more, target=0.99).ok
