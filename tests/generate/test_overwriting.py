import shutil

import pytest

import statewalk
from tests.support import EXAMPLES


@pytest.mark.parametrize(
    "call",
    [
        "generate door.yaml -o ./door.yaml",
        "convert door.yaml -o door.yaml",
        "select door.yaml suite.jsonl --budget 5 -o suite.jsonl",
        "score door.yaml suite.jsonl --kill suite.jsonl",
        "mutants door.yaml suite.jsonl -o suite.jsonl",
        "masking door.yaml --length 2 --plot door.yaml",
        "run suite.jsonl --command true --junit suite.jsonl",
        "merge suite.jsonl --model door.yaml -o door.yaml",
    ],
)
def test_no_command_overwrites_what_it_reads(cli, tmp_path, monkeypatch, call):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "budget/door.yaml", "door.yaml")
    statewalk.save_suite(statewalk.generate("door.yaml"), "suite.jsonl")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    result = cli(*call.split())
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_missing_folder_is_refused_before_the_model_is_read(cli, tmp_path):
    result = cli("generate", tmp_path / "absent.yaml", "-o", tmp_path / "absent" / "suite.jsonl")
    assert "no such folder" in result.stderr


def test_merged_results_replace_results_but_no_suite(cli, tmp_path):
    suite, results = tmp_path / "suite.jsonl", tmp_path / "results.jsonl"
    statewalk.save_suite(statewalk.generate(EXAMPLES / "sqlite/transactions.yaml"), suite)
    statewalk.run(suite, f"{EXAMPLES}/sqlite/adapter.py:SQLite", results=results)
    before = suite.read_bytes()
    refused = cli("merge", results, "-o", suite)
    assert (refused.exit_code, "not a results file" in refused.stderr) == (2, True)
    assert suite.read_bytes() == before
    for _ in range(2):
        assert cli("merge", results, "-o", tmp_path / "all.jsonl").exit_code == 0
