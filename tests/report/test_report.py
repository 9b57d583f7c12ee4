from collections import Counter

import pytest

import statewalk
from statewalk.model.data_model import with_no_data
from statewalk.report.evidence import Evidence, Fate
from statewalk.running.results import Batch
from tests.random_machines import random_machine
from tests.report.support import FAULTY, SOUND, SQLITE, Echo, data_of, words_of
from tests.support import CORPUS, EXAMPLES, needs_corpus

GUARDED = """
name: guarded
initial: a
variables: {n: 0}
transitions:
  - {id: up, from: a, input: up, when: n < 2, do: n += 1, to: a, output: up, tags: [COUNTS]}
  - {id: go, from: a, input: go, when: n == 2, to: b, output: go, tags: [GOES]}
  - {id: never, from: a, input: burst, when: n > 5, to: b, output: burst, tags: [BURSTS]}
"""
TOKENS = """
initial: out
variables: {token: ""}
inputs: {use: {key: str}}
transitions:
  - {from: out, input: login, to: in, output: "ok(?token)"}
  - {from: in, input: use, when: key == token, to: in, output: "yes"}
  - {from: in, input: use, when: key != token, to: out, output: "no"}
"""


@pytest.fixture
def html(tmp_path):
    return tmp_path / "report.html"


def test_a_pass_leads_with_its_guarantee(html):
    result = statewalk.run(SQLITE, SOUND, html=html)
    words = words_of(html)
    assert f"Passed All {result.passed} tests" in words
    assert words.index("Guarantee: ") < words.index("100.0% ") < words.index("Masking")
    assert "Not guaranteed" not in words
    assert sum(data_of(html)["passes"]) == result.steps
    assert [path.name for path in html.parent.iterdir()] == [html.name]


def test_a_failure_comes_with_its_path_and_its_suspect(cli, html):
    assert cli("run", SQLITE, "--adapter", FAULTY, "--html", html).exit_code == 1
    result, model = statewalk.run(SQLITE, FAULTY), statewalk.load(SQLITE)
    (fault,), data = result.failures, data_of(html)
    (trace,) = data["traces"]
    assert [step[:2] for step in trace["steps"]] == [
        *map(list, zip(fault.states, fault.inputs, strict=True))
    ]
    assert model.describe(trace["suspect"]) == "nested+row --commit/ok--> stored"
    assert sum(data["failures"]) == result.failed
    assert "Not guaranteed" in words_of(html)


def test_shards_make_one_report_and_a_missing_one_shows(cli_json, tmp_path, html):
    shards = [tmp_path / "1.jsonl", tmp_path / "2.json"]
    for number, path in enumerate(shards, 1):
        statewalk.run(SQLITE, SOUND, shard=f"{number}/2", results=path)
    assert cli_json("report", SQLITE, shards[1], "-o", html)["verdict"] == "Incomplete"
    assert "Not guaranteed" in words_of(html)
    assert cli_json("report", SQLITE, *shards, "-o", html)["verdict"] == "Passed"
    first = html.read_bytes()
    statewalk.write_report(SQLITE, *shards, output=html)
    assert html.read_bytes() == first


def test_without_results_it_shows_the_plan_and_the_faults_that_survive(html):
    tour = statewalk.generate(SQLITE, method="tour")
    assert statewalk.write_report(SQLITE, output=html, suite=tour).verdict == "Not run yet"
    faults = statewalk.score(SQLITE, tour, survivors=50).suites[0].faults
    words = words_of(html)
    assert f"{faults.overall.caught} of {faults.overall.faults}" in words
    assert "none goes on to tell" in words
    assert words.count(" could go to ") == len(faults.survivors) > 0
    assert "Faults caught against steps" in words


def test_goals_have_reasons_and_requirements_have_verdicts(tmp_path, html):
    path = tmp_path / "guarded.yaml"
    path.write_text(GUARDED)
    reason = statewalk.generate(path).details["reasons"]["never"]
    statewalk.run(path, Echo(), html=html)
    data = data_of(html)
    assert data["coverage"] == [Fate.COVERED, Fate.COVERED, Fate.UNREACHABLE]
    assert data["reasons"] == {"2": reason}
    for row in "COUNTS passed", "GOES passed", "BURSTS unreachable", "never unreachable":
        assert row in words_of(html)

    statewalk.run(path, Echo(go="stuck"), html=html)
    assert [step[4] for step in data_of(html)["traces"][0]["steps"]] == ["n=0", "n=1", "n=2"]
    assert "GOES failed" in words_of(html)
    assert "COUNTS passed" not in words_of(html)


def test_a_wrong_reply_counts_against_every_transition_that_was_open(html):
    statewalk.run(EXAMPLES / "models" / "lossy_link.yaml", Echo(), online=True, steps=5, html=html)
    data = data_of(html)
    assert not any(data["passes"])
    builder = statewalk.ModelBuilder("coin", initial="a")
    builder.transition("a", "toss", "a", output="heads").transition(
        "a", "toss", "a", output="tails"
    )
    statewalk.run(builder.build(), Echo(), html=html)
    assert all(data_of(html)["failures"])
    statewalk.run(builder.build(), Echo(toss="heads"), html=html)
    assert data_of(html)["coverage"] == [Fate.COVERED, Fate.UNTESTED]


def test_captured_values_are_scored_as_the_suite_wrote_them(tmp_path, html):
    class Tokens:
        def reset(self):
            pass

        def login(self):
            return "ok", "a8f3"

        def use(self, key):
            return "yes" if key == "a8f3" else "no"

    path = tmp_path / "tokens.yaml"
    path.write_text(TOKENS)
    rate = statewalk.score(path, statewalk.generate(path), effort="low").suites[0].faults.overall
    assert statewalk.run(path, Tokens(), method="cover", html=html)
    assert f"would catch {rate.caught} of {rate.faults}" in words_of(html)


def test_an_online_walk_is_reported_shrunk(html):
    result = statewalk.run(SQLITE, FAULTY, online=True, steps=3_000, html=html)
    lengths = [len(trace["steps"]) for trace in data_of(html)["traces"]]
    assert lengths == [len(fault.inputs) for fault in result.failures] != []


def test_a_diagram_is_reported(html):
    folder = EXAMPLES / "graphwalker"
    assert statewalk.run(folder / "shop.json", folder / "tests", html=html)
    assert set(data_of(html)["coverage"]) == {Fate.COVERED}


def test_a_usage_model_gets_usage_and_reliability(tmp_path, html):
    model, results = EXAMPLES / "models" / "usage.yaml", tmp_path / "results.jsonl"
    statewalk.run(model, Echo(), method="usage", results=results, html=html)
    assert sum(data_of(html)["visits"]) == pytest.approx(57 / 13)
    assert f"{statewalk.reliability(model, results).reliability:.3f}"[:4] in words_of(html)
    assert "Reliability as the tests ran" in words_of(html)


@pytest.mark.parametrize("seed", range(3))
def test_counts_agree_with_walking_the_table(seed):
    machine = random_machine(6, 3, 2, seed=seed)
    tests, expected = list(statewalk.generate(machine, budget=25)), Counter()
    for test in tests:
        state = machine.initial
        for symbol in test.inputs:
            transition = machine.table.transition[state, machine.input_index[symbol]]
            expected[transition] += 1
            state = machine.target[transition]
    for model in machine, with_no_data(machine):
        passes = Evidence(model, [Batch(range(1, len(tests) + 1), tests)]).coverage.passes
        assert passes.tolist() == [expected[t] for t in range(machine.transition_count)]


def test_an_interrupted_run_leaves_its_report(html):
    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        statewalk.run(SQLITE, SOUND, on_progress=interrupt, html=html)
    assert "Stopped early: interrupted" in words_of(html)


@pytest.mark.parametrize("name", ["missing/report.html", "results.jsonl"])
def test_a_wrong_place_is_refused_before_the_run(tmp_path, name):
    with pytest.raises(statewalk.FileError, match=name):
        statewalk.run(SQLITE, Echo(), on_progress=pytest.fail, html=tmp_path / name)


def test_results_of_another_model_are_refused(tmp_path, html):
    statewalk.run(SQLITE, SOUND, results=tmp_path / "results.jsonl")
    with pytest.raises(statewalk.ModelError, match="another model"):
        statewalk.write_report(
            EXAMPLES / "models" / "atm.yaml", tmp_path / "results.jsonl", output=html
        )


@needs_corpus
def test_a_real_model_of_3410_states_makes_a_small_page(html):
    model = statewalk.load(CORPUS / "machines" / "mealy" / "esm_controller.dot")
    assert statewalk.write_report(model, output=html).size < 500_000
    assert data_of(html)["target"] == model.target.tolist()
    assert 10 < statewalk.draw(model).states < 100
