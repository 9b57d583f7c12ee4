"""A pass is about this model: as it is now, and with no error in it."""

import json
import shutil
from pathlib import Path

import pytest

import statewalk
from statewalk import ModelError, SuiteError
from statewalk.api.check import errors_in
from tests.support import EXAMPLES

CASES = Path(__file__).parent / "cases"
DOOR = "--adapter", "door.py:Door"


@pytest.fixture(autouse=True)
def _among_the_cases(tmp_path, monkeypatch):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    shutil.copy(EXAMPLES / "coffee/behaviour.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def saved(model, path="s.jsonl", *, as_first_released=False, **options):
    statewalk.save_suite(statewalk.generate(model, **options), path)
    if as_first_released:
        first, rest = Path(path).read_text().split("\n", 1)
        header = json.loads(first)
        del header["model_files"], header["start"], header["product"]
        Path(path).write_text(f"{json.dumps(header)}\n{rest}")
    return path


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("named", [(), ("--model", "door.yaml")])
def test_a_suite_whose_model_has_changed_is_refused(cli, named, old):
    saved("door.yaml", as_first_released=old)
    edit("door.yaml", "transitions:", "transitions:  # a comment is no change")
    assert "Guarantee: A system" in cli("run", "s.jsonl", *DOOR, *named).stdout
    edit("door.yaml", "refused", "denied")
    result = cli("run", "s.jsonl", *DOOR, *named)
    assert result.exit_code == 2 and "statewalk generate MODEL -o s.jsonl" in result.stderr
    assert cli("score", "door.yaml", "s.jsonl").exit_code == 0


@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        ("door.yaml", "initial: closed", "initial: locked"),
        ("door.yaml", "transitions:", "transitions: ["),
        ("link.yaml", "bye", "ciao"),  # the suite holds this model
    ],
)
def test_a_change_shows_from_another_folder(model, old, new, monkeypatch):
    Path("suites").mkdir()
    saved(model, "suites/s.jsonl")
    edit(model, old, new)
    monkeypatch.chdir("suites")
    for suite in "s.jsonl", statewalk.load_suite("s.jsonl"):
        with pytest.raises(SuiteError, match="out of date"):
            statewalk.run(suite, "../door.py:Door")


def test_a_loaded_suite_is_refused_with_another_model():
    saved("door.yaml")
    Path("door.yaml").rename("new.yaml")
    edit("new.yaml", "refused", "denied")
    with pytest.raises(SuiteError, match="out of date"):
        statewalk.run(statewalk.load_suite("s.jsonl"), "door.py:Door", model="new.yaml")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    ("model", "options", "word"),
    [
        ("door.yaml", {"start": "locked"}, "refused"),
        ("behaviour.yaml", {"product": "Card,Tea"}, "idle"),
    ],
)
def test_a_start_or_product_is_no_change(model, options, word, old):
    suite = statewalk.load_suite(saved(model, as_first_released=old, **options))
    assert suite.model and not suite.outdated and not suite.guarantee.startswith("None")
    edit(model, word, "other")
    assert statewalk.load_suite("s.jsonl").outdated


def test_each_file_of_a_diagram_counts():
    shop = json.loads((EXAMPLES / "graphwalker/shop.json").read_text())
    files = [f"{number}.json" for number, _ in enumerate(shop["models"])]
    for file, model in zip(files, shop["models"], strict=True):
        Path(file).write_text(json.dumps({"models": [model]}))
    assert len(files) > 1 and statewalk.load_suite(saved(files)).model
    edit(files[-1], '"e_', '"e_new_')
    assert statewalk.load_suite("s.jsonl").outdated


def test_saved_failures_of_a_walk_are_judged_by_the_changed_model():
    assert not statewalk.run("door.yaml", "door.py:Broken", online=True, save_failures="f.jsonl")
    edit("door.yaml", "output: ok", "output: garbage")
    edit("door.yaml", "refused", "garbage")
    assert statewalk.run("f.jsonl", "door.py:Broken")
    assert not statewalk.run("f.jsonl", "door.py:Door")


@pytest.mark.parametrize(
    "call", [["typo.yaml"], ["typo.yaml", "--online"], ["s.jsonl"], ["typo.yaml", "--start=closed"]]
)
def test_a_model_with_an_error_is_refused(cli, call):
    message = "state 'opened' is unreachable"
    assert message in cli("generate", "typo.yaml", "-o", "s.jsonl").stderr
    result = cli("run", *call, *DOOR)
    assert result.exit_code == 2 and f"typo.yaml:4: {message}" in result.stderr
    assert cli("run", *call, *DOOR, "--ignore-model-errors").exit_code == 0


def test_an_error_in_a_context_is_refused():
    with pytest.raises(ModelError, match="unreachable"):
        statewalk.run("door.yaml", "door.py:Door", context="typo.yaml")


def test_what_a_start_cuts_off_is_no_error():
    edit("door.yaml", "initial: closed", "initial: new")
    edit("door.yaml", "transitions:", "transitions:\n  - {from: new, input: open, to: closed}")
    assert statewalk.run("door.yaml", "door.py:Door", start="closed")
    assert statewalk.run(saved("door.yaml", start="closed"), "door.py:Door")


def test_a_choice_that_no_output_shows_is_no_error():
    edit(
        "door.yaml",
        "otherwise",
        "  - {from: closed, input: lock, to: closed, output: ok}\notherwise",
    )
    assert statewalk.check("door.yaml") and statewalk.run("door.yaml", "door.py:Door")


def test_a_run_finds_the_errors_that_check_finds(write):
    row = "initial: a\n{}\ntransitions: [{{from: a, input: x, to: a, {}}}{}]"
    broken = [
        write("1.yaml", row.format("final: [b]", "output: y", ", {from: b, input: x, to: a}")),
        write("2.yaml", row.format("variables: {n: 0..1}", "when: m > 0", "")),
        write(
            "3.yaml",
            row.format(
                "final: [b]", "probability: 1", ", {from: a, input: y, to: b, probability: 0}"
            ),
        ),
    ]
    kinds = set()
    for file in [*broken, *CASES.glob("co*.yaml"), "link.yaml", "typo.yaml"]:
        model = statewalk.load(file)
        errors = {each for each in statewalk.check(model).problems if each.severity == "error"}
        assert set(errors_in(model)) == errors
        kinds |= {each.kind for each in errors}
    assert kinds >= {"unreachable", "trap", "expression", "usage"}
