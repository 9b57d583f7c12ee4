"""What holds for all commands at once: shared flags, JSON keys, help and the style of errors."""

import json
import re

import click
import pytest

import statewalk
from statewalk.calls.options import least_coverage
from statewalk.cli import main
from tests.docs.command_reference import contexts
from tests.support import EXAMPLES

COMMANDS = {
    context.command_path.removeprefix("statewalk "): context.command
    for context in contexts(click.Context(main, info_name="statewalk"))
}
DOOR, DOOR_TESTS = EXAMPLES / "budget/door.yaml", EXAMPLES / "budget/door_tests.txt"
LAMP = """
initial: dark
features: [dimmer]
transitions:
  - {from: dark, input: press, to: lit, output: light}
  - {from: lit, input: press, to: dark, output: dark}
  - {from: lit, input: turn, when: dimmer, to: lit, output: dim}
"""


def flags(command):
    return {flag: option for option in command.params for flag in option.opts}


@pytest.mark.parametrize("group", [[], ["products"], ["usage"]])
def test_no_summary_is_cut_off(cli, group):
    assert "..." not in cli(*group, "--help").stdout.split("Options:")[1]


@pytest.mark.parametrize("name", ["run", "generate"])
def test_help_lists_each_flag_once_and_everyday_ones_first(cli, name):
    text = cli(name, "--help").stdout
    listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text)
    assert sorted(listed) == sorted(["--help", *(f for f in flags(COMMANDS[name]) if "--" in f)])
    first_screen = "\n".join(text.splitlines()[:24])
    assert "Everyday options:" in first_screen and "--json" in first_screen


def test_help_lists_each_command_once_and_init_first(cli):
    listed = re.findall(r"(?m)^  (\w+)  ", cli("--help").stdout)
    assert listed[0] == "init" and sorted(listed) == sorted({c.split()[0] for c in COMMANDS})


@pytest.mark.parametrize("flag", ["--start", "--seed", "--effort", "--reset-cost", "--json"])
def test_a_shared_flag_has_one_meaning(flag):
    uses = [flags(command)[flag] for command in COMMANDS.values() if flag in flags(command)]
    assert len({(each.help, each.default, each.metavar) for each in uses}) == 1


def test_flags_come_together():
    for name, command in COMMANDS.items():
        own = flags(command)
        assert "--json" in own or name == "schema"
        assert "--start" not in own or "--product" in own, name
        assert "--output" not in own or own["--output"] is own["-o"], name
        assert "--jobs" not in own or own["--jobs"] is own["-j"], name


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["generate"],
        ["convert", "-o", "copy.yaml"],
        ["masking", "--length", "2"],
        ["score", "tests.txt"],
        ["select", "tests.txt"],
        ["mutants", "tests.txt"],
    ],
    ids=lambda words: words[0],
)
def test_start_and_product_reach_the_model(cli, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lamp.yaml").write_text(LAMP)
    (tmp_path / "tests.txt").write_text("turn press press\n")
    call = words[0], "lamp.yaml", *words[1:]
    assert cli(*call, "--start", "lit", "--product", "dimmer").exit_code == 0
    assert "'lit'" in cli(*call, "--start", "litt", "--product", "dimmer").stderr
    assert "'dimmer'" in cli(*call, "--product", "dimer").stderr


def test_the_library_generates_for_a_product(tmp_path):
    (path := tmp_path / "lamp.yaml").write_text(LAMP)
    for product, inputs in (["dimmer"], {"press", "turn"}), ([], {"press"}):
        suite = statewalk.generate(path, product=product, start="lit")
        assert {symbol for test in suite for symbol in test.inputs} == inputs
        assert suite.model.digest != statewalk.generate(path, product=product).model.digest


@pytest.mark.parametrize(
    ("words", "cause", "remedy"),
    [
        (["chek"], "no such command 'chek'. Did you mean 'check'?", "statewalk --help"),
        (["--colour"], "no such option", "statewalk --help"),
        (["check"], "missing argument", "statewalk check --help"),
        (["usage", "analyze"], "missing argument", "statewalk usage analyze --help"),
        (["generate", DOOR, "--budget", "1k"], "not a valid whole number", "generate --help"),
        (["generate", DOOR, "--method", "wpp"], "'wpp'", "Did you mean 'wp'?"),
        (["score", DOOR, DOOR_TESTS, "--min-score", "900"], "0% to 100%", "as 90%"),
        (["run", DOOR, "door.py:Door"], "door.py:Door is a file too many", "--adapter"),
        (["run", "door.jsonl", "--start", "open"], "this is a suite", "--model"),
        (["generate", DOOR, "door.jsonl"], "door.jsonl is a file too many", "-o SUITE"),
    ],
)
def test_an_error_is_a_cause_and_a_remedy(cli, words, cause, remedy):
    result = cli(*words, "--json")
    first, second = result.stderr.splitlines()
    error = json.loads(result.stdout)["error"]
    assert result.exit_code == 2 and first.endswith(error["message"]) and second == error["hint"]
    assert first.startswith("error: ") and cause in first and remedy in second


def test_only_json_puts_an_error_on_standard_output(cli, cli_json, write):
    model = write("m.yaml", "initial: a\ntransitions:\n- {from: a}\n")
    error = cli_json("check", model, status=2)["error"]
    assert (error["file"], error["line"], cli("check", model).stdout) == (str(model), 3, "")


def test_tests_in_a_text_file_are_said_to_need_their_model(cli):
    assert "with --model" in cli("run", DOOR_TESTS, "--adapter", "door:Door").stderr


@pytest.mark.parametrize(("share", "status"), [("0.5", 0), ("50%", 0), ("3/5", 1), ("60 %", 1)])
def test_a_share_may_be_a_percentage(cli, share, status):
    assert cli("score", DOOR, DOOR_TESTS, "--min-score", share).exit_code == status


def test_a_gate_reads_a_percentage_however_it_is_written():
    for percent in range(2, 101):
        texts = f"{percent}", f"{percent}%", f"{percent},0", f"{percent / 100}", f"{percent}/100"
        assert set(map(least_coverage, (*texts, percent, percent / 100))) == {percent}
    assert list(map(least_coverage, ("1", 1, "1%"))) == [100, 100, 1]
    for text in "101", "101%", "3/2", "-1", "most":
        with pytest.raises(statewalk.OptionError, match="--min-coverage must be"):
            least_coverage(text)


def test_a_gate_may_be_as_low_as_one_percent(cli, tmp_path):
    starter = statewalk.init(tmp_path)
    call = "run", starter.model, "--adapter", f"{starter.adapter}:Adapter"
    assert cli(*call, "--min-coverage", "1%").exit_code == 0


@pytest.mark.parametrize("flag", ["--max-products", "--budget"])
def test_a_sample_is_capped_in_products(cli, flag, tmp_path):
    sample = tmp_path / "sample.csv"
    cli("products", "sample", EXAMPLES / "coffee/features.uvl", flag, 2, "-o", sample)
    assert len(sample.read_text().splitlines()) == 1 + 2
