"""Testing in context, a reliability target and learning say only what is true."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import statewalk
from statewalk.context.suites import FAULT_MODELS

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
    pytest.importorskip("aalpy")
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
    pytest.importorskip("aalpy")
    result = cli("learn", *WATCH_INPUTS, "--adapter", "watch.py:Store", "-o", "w.yaml")
    assert result.exit_code == 0 and "Wrote 18 states" in result.stdout
    assert len(statewalk.load("w.yaml").states) == 18
