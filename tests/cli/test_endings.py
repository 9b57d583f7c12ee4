"""Ctrl-C and a full disk, in real processes."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.running.support import AMPLE, started

pytest.importorskip("resource")

DOOR = "from,input,to,output\nshut,open,ajar,ok\najar,open,ajar,no\n"
ADAPTER = """
class Door:
    def reset(self): self.reply = "ok"
    def step(self, symbol):
        reply, self.reply = self.reply, "no"
        return reply
"""

# Each defines `work`, which would take hours, and calls `begin` just before it does.
ENDLESS = {
    "compiled loop": """
import numpy as np
from statewalk.algorithms.jit import compiled, kernel

@kernel
def spin(steps):
    value = 1
    for _ in range(steps):
        value = (value * 48271) % 2147483647
    return np.full(1, value), np.zeros(1)

def work():
    compiled(spin)(1)
    begin()
    compiled(spin)(2**60)
""",
    "many brief loops": """
import numpy as np
from statewalk.algorithms.jit import compiled, kernel

@kernel
def pair(size):
    return np.ones(size), np.zeros(size)

def work():
    for _ in range(200):
        compiled(pair)(1)
    begin()
    while True:
        compiled(pair)(100_000)
""",
    "threads": """
from statewalk.algorithms.threads import end_if_abandoned, map_in_threads

def spin(_):
    while True:
        end_if_abandoned()

def work():
    begin()
    map_in_threads(spin, range(4), threads=2)
""",
    "finaliser": """
import time

class Slow:
    def __del__(self):
        begin()
        time.sleep(3600)

def work():
    Slow()
    while True:
        time.sleep(0.01)
""",
    "z3": """
from statewalk.algorithms.smt import Solver

def work():
    solver = Solver(4 * 10**9)
    solver.check()
    cubes = "(+ (* x x x) (* y y y) (* z z z))"
    solver.require(f"(exists ((x Int) (y Int) (z Int)) (= {cubes} 114))")
    begin()
    solver.check()
""",
    "minisat": """
def work():
    with pigeons().solver() as solver:
        begin()
        solver.solve()
""",
    "cadical": """
from statewalk.algorithms.sat import Formula

def work():
    formula = Formula(clauses=10**6, conflicts=10**12)
    for clause in pigeons().clauses:
        formula.add(*clause)
    begin()
    formula.solve()
""",
    "maxsat": """
from statewalk.analyses.products.maxsat import minimise

def work():
    cnf = pigeons()
    escape = cnf.fresh()
    for clause in cnf.clauses:
        clause.append(escape)
    begin()
    minimise(cnf, {escape: 1}, propagations=10**12)
""",
}
PRELUDE = """
import itertools, signal
from statewalk.algorithms.cnf import Cnf

signal.signal(signal.SIGINT, signal.default_int_handler)

def begin():
    print("begun", flush=True)

def pigeons(holes=20):
    rows = [range(2 + holes * each, 2 + holes * (each + 1)) for each in range(holes + 1)]
    apart = [[-a, -b] for hole in zip(*rows) for a, b in itertools.combinations(hole, 2)]
    return Cnf(rows[-1][-1], [*map(list, rows), *apart])
"""
AS_A_COMMAND = """
from statewalk.cli import main
from statewalk.cli.commands import schema
schema.command.callback = lambda **_: work()
main(["schema"])
"""


def interrupted(program, folder):
    """The status and the messages of a program that gets Ctrl-C once its work is under way."""
    (folder / "program.py").write_text(PRELUDE + program)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with started(sys.executable, "program.py", cwd=folder, **pipes) as process:
        assert process.stdout.readline() == "begun\n", process.stderr.read()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        return process.wait(60), process.stderr.read().splitlines()


@pytest.mark.parametrize("place", ENDLESS)
def test_ctrl_c_ends_a_command_with_status_130(place, tmp_path):
    status, messages = interrupted(ENDLESS[place] + AS_A_COMMAND, tmp_path)
    assert (status, messages[-1]) == (130, "Interrupted.")
    assert not any("Traceback" in line for line in messages)


def test_ctrl_c_in_the_library_is_a_keyboard_interrupt(tmp_path):
    status, messages = interrupted(ENDLESS["compiled loop"] + "work()", tmp_path)
    assert (status, messages[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.mark.parametrize("place", ["threads", "z3", "minisat"])
def test_a_program_can_go_on_after_ctrl_c(place, tmp_path):
    caught = "try:\n    work()\nexcept KeyboardInterrupt:\n    raise SystemExit(7)"
    assert interrupted(ENDLESS[place] + caught, tmp_path) == (7, [])


def with_room_for(size, folder, *words, stdout=subprocess.PIPE):
    """Run a command that can write no file past this size."""
    (folder / "door.csv").write_text(DOOR)
    (folder / "door.py").write_text(ADAPTER)
    program = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))\n"
        "from statewalk.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", program, *words],
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=AMPLE,
    )
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    assert not list(folder.glob(".*.part"))
    return done


@pytest.mark.parametrize(
    "words", ["--help", "schema", "check door.csv --json", "generate door.csv"]
)
def test_a_full_standard_output_is_named(words, tmp_path):
    with open(tmp_path / "printed", "w") as printed:
        done = with_room_for(10, tmp_path, *words.split(), stdout=printed)
    assert "error: cannot write to standard output" in done.stderr


@pytest.mark.parametrize("size", [0, 64, 200])
def test_a_full_disk_under_junit_is_an_error(size, tmp_path):
    words = "run door.csv --adapter door.py:Door --junit report.xml --json"
    done = with_room_for(size, tmp_path, *words.split())
    assert "error" in json.loads(done.stdout)
    assert not (tmp_path / "report.xml").exists()
