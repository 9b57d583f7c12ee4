"""The line that says what a long command is doing."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from statewalk.model.progress import Stage, counting, open_stages, stage
from statewalk.terminal.progress import _status

SLOW_CHECK = """
import logging, sys, time
from statewalk.algorithms.threads import interruptibly
from statewalk.api import check
from statewalk.cli import main
from statewalk.model.progress import counting
from statewalk.terminal import progress

progress._SECONDS_UNSHOWN = progress._SECONDS_BETWEEN_LOG_LINES = float(sys.argv[1])
progress._SECONDS_BETWEEN_REDRAWS, progress._SECONDS_TO_BE_NAMED = 0.01, 0

def slowly(*args, quickly=check.check, **options):
    for _ in counting("Waiting", "ab", "naps"):
        interruptibly(lambda: time.sleep(0.15))
        logging.getLogger("statewalk").info("Awake.")
    return quickly(*args, **options)

check.check = slowly
main(["check", "model.csv", "--json"])
"""


@pytest.fixture
def slow_check(tmp_path):
    (tmp_path / "model.csv").write_text("from,input,output,to\na,x,y,a\n")

    def started(seconds_unshown, **streams):
        words = [sys.executable, "-c", SLOW_CHECK, str(seconds_unshown)]
        return subprocess.Popen(words, cwd=tmp_path, text=True, **streams)

    return started


def on_a_terminal(slow_check, seconds_unshown):
    ours, theirs = pytest.importorskip("pty").openpty()
    with slow_check(seconds_unshown, stdout=theirs, stderr=theirs):
        os.close(theirs)
        written = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while part := os.read(ours, 4096):
                written += part
    os.close(ours)
    return written.decode()


def as_seen(line):
    seen = ""
    for overwriting in line.split("\r"):
        seen = overwriting + seen[len(overwriting) :]
    return seen.rstrip()


def test_a_terminal_shows_the_stage_and_keeps_no_trace_of_it(slow_check):
    written = on_a_terminal(slow_check, 0.01)
    assert re.search(r"\r\[0:00:\d\d\] Waiting: 1 of 2 naps", written)
    first, second, *result = map(as_seen, written.split("\n"))
    assert first == second == "Awake."
    assert json.loads("".join(result))


def test_a_quick_command_shows_none(slow_check):
    assert "Waiting" not in on_a_terminal(slow_check, 60)


def test_a_pipe_gets_whole_lines(slow_check):
    out, log = slow_check(0.05, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate()
    assert json.loads(out)
    assert "Waiting: 1 of 2 naps" in log
    assert all(re.fullmatch(r"Awake\.|\[0:00:\d\d\] \w.*\w", line) for line in log.splitlines())


def test_the_line_gives_the_outermost_count_and_the_innermost_lasting_stage():
    stages = [
        Stage("Preparing", started=0),
        Stage("Running", "tests", 4_000, 120, "3 failing", expected_end=100, started=1),
        Stage("Shrinking", "steps", started=60),
        Stage("Brief", started=71.9),
    ]
    assert _status(stages[:1], 0, 72) == "[0:01:12] Preparing"
    line = "[0:01:12] Running: 120 of 4,000 tests, 3 failing, 0:00:28 left (shrinking)"
    assert _status(stages, 0, 72) == line


def test_stages_end_with_their_work():
    with suppress(ZeroDivisionError), stage("Outer"):
        for number in counting("Inner", [1, 0, 2], "numbers"):
            assert open_stages[-1].done == 1 - 1 / number
    assert not open_stages
