"""Suites and results that 0.1.0 wrote open whole. Never write those in `released` again."""

import json
import shutil
from pathlib import Path

import pytest

import statewalk
from statewalk.model.guarantees import Complete, Fair, Guarantee, NoGuarantee, OfUse

HERE = Path(__file__).parent
SUITES = {
    "complete": ("door.yaml", "door.py:Door", Complete),
    "tour": ("door.yaml", "door.py:Door", Guarantee),
    "captures": ("ids.yaml", "systems.py:Shop", Guarantee),
    "state_counting": ("link.yaml", "systems.py:Link", Fair),
    "no_reset": ("door.yaml", "door.py:Door", Complete),
    "in_context": (None, "store.py:Right", Guarantee),
    "usage": ("target.yaml", "target.py:Ok", OfUse),
    "budget": ("door.yaml", "door.py:Door", Guarantee),
    "diagram": ("shop.json", "target.py:Ok", Guarantee),
    "online_failures": ("door.yaml", "door.py:Door", NoGuarantee),
}


@pytest.fixture(autouse=True)
def _beside_their_models(tmp_path, monkeypatch):
    for folder in "cases", "released":
        shutil.copytree(HERE / folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def lines_of(name):
    return list(map(json.loads, Path(f"{name}.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_opens_whole_and_tells_right_from_wrong(name):
    _, system, kind = SUITES[name]
    suite, (header, *tests) = statewalk.load_suite(f"{name}.jsonl"), lines_of(name)
    assert type(suite.claim) is kind and not suite.outdated
    statewalk.save_suite(suite, "again.jsonl")
    again, *tests_again = lines_of("again")
    assert tests_again == tests
    kept = header.keys() - ({"model_hash", "model_file"} if name == "in_context" else set())
    assert {key: again[key] for key in kept} == {key: header[key] for key in kept}
    assert statewalk.run(f"{name}.jsonl", system).as_json()["guarantee"] == header["guarantee"]
    assert statewalk.run(f"{name}.jsonl", "systems.py:Jammed").errors == len(tests)


def test_a_suite_still_steers_its_run():
    fair = statewalk.run("state_counting.jsonl", "systems.py:Link", repeats=3)
    assert "within 3 runs" in fair.suite.guarantee
    assert not statewalk.run("state_counting.jsonl", "link.py:Link")
    with pytest.raises(statewalk.OptionError, match="needs a reset"):
        statewalk.run("no_reset.jsonl", "door.py:Door", repeats=2)
    assert statewalk.load_suite("in_context.jsonl").in_context


@pytest.mark.parametrize("name", sorted(SUITES.keys() - {"online_failures"}))
def test_results_that_passed_keep_their_guarantee(name):
    model, results = SUITES[name][0], f"{name}_passed.jsonl"
    header, *tests, _ = lines_of(f"{name}_passed")
    merged = statewalk.merge(results, model=model, output="merged.jsonl")
    assert (merged.passed, merged.as_json()["guarantee"]) == (len(tests), header["guarantee"])
    header_again, *tests_again, _ = lines_of("merged")
    assert header_again | header == header_again | {"statewalk_results": 1}
    assert [test | {"seconds": 0} for test in tests_again] == [t | {"seconds": 0} for t in tests]
    if model:
        assert statewalk.write_report(model, results, output="page.html").verdict == "Passed"


@pytest.mark.parametrize(
    ("names", "headline", "passed", "observed"),
    [
        (["shard_1", "shard_2"], "Passed", 5, set()),
        (["shard_1"], "Incomplete", 3, set()),
        (["interrupted"], "Incomplete", 2, set()),
        (["interrupted", "complete_passed"], "Passed", 5, set()),
        (["failed", "complete_passed"], "Failed", 2, {"ok", "refused"}),
        (["error"], "Failed", 0, {"RuntimeError: jammed"}),
        (["online_passed"], "Passed", 1, set()),
        (["online_failed"], "Failed", 6, {"ok", "refused"}),
    ],
)
def test_other_results_merge_and_report(names, headline, passed, observed):
    files = [f"{name}.jsonl" for name in names]
    merged = statewalk.merge(*files, junit="junit.xml")
    assert (merged.ok, merged.passed) == (headline == "Passed", passed)
    assert {fault.observed for fault in merged.failures} == observed
    assert statewalk.write_report("door.yaml", *files, output="page.html").verdict == headline


def test_an_old_shard_merges_with_a_new_one():
    statewalk.run("complete.jsonl", "door.py:Door", shard="2/2", results="new.jsonl")
    assert statewalk.merge("shard_1.jsonl", "new.jsonl").guaranteed


def test_a_sample_still_counts_as_random_uses(cli_json):
    figures = cli_json("usage", "reliability", "target.yaml", "usage_passed.jsonl")
    assert figures["tests"] == 6 and figures["sample_interval"]
