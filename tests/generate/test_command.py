import json
import subprocess
import sys

import pytest

import statewalk
from statewalk.formats import suite_writer
from statewalk.model.machine import Machine
from tests.random_machines import random_machine
from tests.support import EXAMPLES

MODEL = EXAMPLES / "models" / "component.dot"


def test_the_file_holds_what_the_summary_says(cli_json, tmp_path):
    summary = cli_json("generate", MODEL, "-o", tmp_path / "suite.jsonl", "--extra-states", 1)
    header, *tests = map(json.loads, (tmp_path / "suite.jsonl").read_text().splitlines())
    assert header["statewalk_suite"] == 1
    assert header["guarantee"] == summary["guarantee"]
    assert "at most 4 states" in summary["guarantee"]
    assert summary["tests"] == len(tests)
    assert summary["steps"] == sum(len(test["inputs"]) for test in tests)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--method", "wpp"], "Did you mean 'wp'?"),
        (["--method", "wp", "--budget", 9], "--budget does not go with --method wp"),
        (
            ["--method", "tour", "--extra-states", 1],
            "--extra-states does not go with --method tour",
        ),
        (["--method", "hsi", "--no-reset"], "needs a reset"),
        (["--tests", 5, "--cover", "states"], "--tests does not go with a covering suite"),
        (["-o", MODEL], "would overwrite"),
        (["-o", "suite.yaml"], "End the file's name with .jsonl"),
        (["-o", "no/such/folder/suite.jsonl"], "cannot write it"),
    ],
)
def test_a_wrong_call_exits_2_with_the_cause(cli, flags, message):
    result = cli("generate", MODEL, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("options", [{"extra_states": -1}, {"budget": 1.5}, {"effort": "max"}])
def test_the_library_checks_what_the_command_line_would(options):
    with pytest.raises(statewalk.OptionError):
        statewalk.generate(MODEL, **options)


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "suite.jsonl"
    path.write_text('{"statewalk_suite": 1}')

    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(suite_writer, "_test_line", interrupted)
    with pytest.raises(KeyboardInterrupt):
        statewalk.save_suite(statewalk.generate(MODEL), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        (path.name, '{"statewalk_suite": 1}')
    ]


def test_the_fast_writer_gives_the_same_bytes(tmp_path, monkeypatch):
    target, output, _ = random_machine(5, 3, 3, seed=1).table
    output = output.copy()
    output[0, 0] = -1
    plain = Machine.from_table(target, output)
    columns = plain.source, plain.input, plain.target, plain.output
    names = ('say "hi"', "é\\", "\n"), ("", "</script>", "日本")
    suite = statewalk.generate(Machine("odd", plain.states, *names, 0, *columns))
    statewalk.save_suite(suite, tmp_path / "slow.jsonl")
    monkeypatch.setattr(suite_writer, "COMPILE_ABOVE", 0)
    statewalk.save_suite(suite, tmp_path / "fast.jsonl")
    assert (tmp_path / "fast.jsonl").read_bytes() == (tmp_path / "slow.jsonl").read_bytes()
    assert list(statewalk.load_suite(tmp_path / "fast.jsonl")) == list(suite)


def test_a_small_model_loads_nothing_heavy():
    program = (
        f"import statewalk, sys; statewalk.generate({str(MODEL)!r}, extra_states=1);"
        "print({'numba', 'scipy', 'z3', 'pysat'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
