"""With the names that only POSIX has taken away, what needs none of them still works."""

import subprocess
import sys

from tests.running.support import AMPLE, DOOR_SPEC

PROGRAM = """
import asyncio, contextlib, os, select, signal, subprocess, sys
import numpy, pytest

for module, names in {
    os: "fork killpg register_at_fork setsid",
    select: "poll POLLIN POLLOUT",
    signal: "setitimer ITIMER_REAL SIGALRM SIGKILL",
}.items():
    for name in names.split():
        delattr(module, name)
sys.modules.update(fcntl=None, resource=None)

import statewalk
from statewalk.cli import main

for name in statewalk.__all__:
    with contextlib.suppress(statewalk.MissingExtraError):
        getattr(statewalk, name)
suite, door = sys.argv[1:]
assert statewalk.run(suite, door, jobs=2, results="results.jsonl", junit="junit.xml")
assert statewalk.merge("results.jsonl")
assert statewalk.run(suite, door.replace(":Door", ":AsyncDoor"))
assert pytest.main(["-qq", "-p", "statewalk", "test_it.py"]) == 0
for options in {"isolate": True}, {"timeout": 1}:
    with pytest.raises(statewalk.OptionError, match="POSIX"):
        statewalk.run(suite, door, **options)
main(["run", suite, "--command", "true"])
"""


def test_only_child_processes_and_alarms_are_refused(suite_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_it.py").write_text(
        "import pytest\n@pytest.mark.statewalk('suite.jsonl')\n"
        f"def test_it(walk): walk.run({DOOR_SPEC!r})"
    )
    words = [sys.executable, "-c", PROGRAM, suite_file, DOOR_SPEC]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=AMPLE)
    assert done.returncode == 2, done.stdout + done.stderr
    assert done.stderr.startswith("error: running the system in a process of its own needs Linux")
