import os
import shutil
import subprocess
import sysconfig

import click
import pytest
from click.shell_completion import ShellComplete

from statewalk.analyses.context.suites import FAULT_MODELS
from statewalk.budgeted.fitness import COVERAGES, DIAMETERS
from statewalk.calls import request
from statewalk.cli import main
from statewalk.covering.goals import CRITERIA
from tests.cli.test_contract import COMMANDS

FILE_METAVARS = {"FILE", "SUITE", "CSV", "MODEL", "SVG", "HTML", "YAML", "LOG", "PATH", "SPEC"}


def completions(line):
    *words, typed = line.split(" ")
    found = ShellComplete(main, {}, "statewalk", "").get_completions(words, typed)
    return [each.value if each.type == "plain" else f"<{each.type}>" for each in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ge", ["generate"]),
        ("products ch", ["cheapest", "check"]),
        ("check ", ["<file>"]),
        ("init --folder ", ["<dir>"]),
        ("run m.yaml --ada", ["--adapter", "--adapter-arg"]),
        ("run m.yaml --adapter ", ["<file>"]),
        ("run m.yaml --method W", ["w", "wp"]),
        ("run m.yaml --min-coverage nonsense --effort h", ["high"]),
        ("generate m.yaml --cover states,p", ["states,pairs"]),
        ("generate m.yaml --fitness io", ["io-diameter"]),
        ("nonsense --", ["--version", "--help"]),
    ],
)
def test_completes(line, expected):
    assert completions(line) == expected


def test_every_path_completes_to_files():
    for name, command in COMMANDS.items():
        for each in command.params:
            is_path = isinstance(each, click.Argument) and each.name != "inputs"
            if is_path or each.metavar in FILE_METAVARS:
                assert isinstance(each.type, click.Path), (name, each.name)


def test_the_names_offered_are_those_that_the_library_knows():
    assert set(request.GOALS) == set(CRITERIA)
    assert set(request.FAULT_MODELS) == set(FAULT_MODELS)
    assert set(request.FITNESS_NAMES) == {"bmi", "mutation", *DIAMETERS, *COVERAGES}


SCRIPTS = {
    "bash": 'eval "$(_STATEWALK_COMPLETE=bash_source statewalk)"; COMP_CWORD=3\n'
    "COMP_WORDS=(statewalk generate --method gen)\n"
    '_statewalk_completion statewalk; echo "${COMPREPLY[@]}"',
    # Outside its line editor, zsh needs stand-ins for the two functions that talk to it.
    "zsh": "compdef() {}; compadd() { print ${(P)@[-1]} }\n"
    'eval "$(_STATEWALK_COMPLETE=zsh_source statewalk)"\n'
    "words=(statewalk generate --method gen); CURRENT=4; _statewalk_completion",
    "fish": "_STATEWALK_COMPLETE=fish_source statewalk | source\n"
    "complete -C 'statewalk generate --method gen'",
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_in_a_real_shell(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path)}
    printed = subprocess.check_output([shell, "-c", SCRIPTS[shell]], env=environment, text=True)
    assert printed.split() == ["genetic"]
