"""With the names that only POSIX has taken away, workers and commands still work."""

import re
import subprocess
import sys

from statewalk.running.system import System
from tests.running.support import AMPLE, DOOR_SPEC

PROGRAM = """
import asyncio, contextlib, os, select, signal, subprocess, sys
import numpy, pytest

for module, names in {
    os: "fork killpg register_at_fork setsid",
    select: "poll POLLIN POLLOUT",
    signal: "setitimer ITIMER_REAL SIGALRM",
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
assert statewalk.run(suite, door, isolate=True, jobs=2)
assert statewalk.run(suite, command=[sys.executable, door.removesuffix(":Door")])
with pytest.raises(statewalk.OptionError, match="isolate=True"):
    statewalk.run(suite, door, timeout=1)
main(["run", suite, "--adapter", door, "--adapter-arg=trouble=crash", "--only=10"])
"""


def test_the_runner_needs_nothing_that_windows_lacks(suite_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    (tmp_path / "taskkill").write_text('#!/bin/sh\necho "$@" >> asked\n')
    (tmp_path / "taskkill").chmod(0o755)
    (tmp_path / "test_it.py").write_text(
        "import pytest\n@pytest.mark.statewalk('suite.jsonl')\n"
        f"def test_it(walk): walk.run({DOOR_SPEC!r})"
    )
    words = [sys.executable, "-c", PROGRAM, suite_file, DOOR_SPEC]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=AMPLE)
    assert done.returncode == 1 and "Crash in test 10" in done.stdout, done.stdout + done.stderr
    asked = (tmp_path / "asked").read_text().splitlines()
    assert len(asked) == 5 and all(re.fullmatch(r"/F /T /PID \d+", each) for each in asked)


def test_a_command_keeps_its_backslashes_on_windows(monkeypatch):
    system = System(command=r"""C:\bin\door.exe "C:\My Files\a #1" it's""")
    monkeypatch.setattr("sys.platform", "win32")
    assert system.words == [r"C:\bin\door.exe", r"C:\My Files\a #1", "it's"]
