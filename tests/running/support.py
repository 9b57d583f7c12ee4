import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import psutil

from statewalk import Suite, Test
from statewalk.model.guarantees import Guarantee
from statewalk.model.suite import ListedTests
from tests.running import systems

SYSTEMS = Path(systems.__file__)
DOOR_SPEC = f"{SYSTEMS}:Door"
AMPLE = 300
"""Seconds that no healthy step takes on any machine. A hung `Door` makes them pass at once."""

# A background job of a shell, as in CI, starts with Ctrl-C ignored.
_MAIN = (
    "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "runpy.run_module('statewalk', run_name='__main__')"
)


@contextmanager
def started(*words, **options):
    """A process that is killed at the end, so that a failed assertion never waits for it."""
    with subprocess.Popen(list(map(str, words)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def running(*flags):
    """`statewalk run` in a process of its own."""
    words = sys.executable, "-c", _MAIN, "run", f"--timeout={AMPLE}", *flags
    return started(*words, stdout=subprocess.PIPE, text=True)


def door_command(*args):
    return [sys.executable, "-S", SYSTEMS, *map(str, args)]


def suite_of(tests, model=None, **properties):
    return Suite(ListedTests(tests), "given", Guarantee("It is a door."), model, **properties)


def every_sequence(machine, length):
    """A suite of all input sequences of one length, for a complete machine."""
    tests = []
    for symbols in product(range(len(machine.inputs)), repeat=length):
        state, outputs = machine.initial, []
        for symbol in symbols:
            outputs.append(machine.outputs[machine.table.output[state, symbol]])
            state = machine.table.target[state, symbol]
        tests.append(Test(tuple(machine.inputs[each] for each in symbols), tuple(outputs)))
    return suite_of(tests, machine)


def logged(folder, event):
    """The process id and worker number of each time that a `Door` logged an event."""
    path = Path(folder, event)
    lines = path.read_text().splitlines() if path.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def wait_until(condition, seconds=AMPLE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_gone(pid):
    return _status(pid) in (None, psutil.STATUS_ZOMBIE)


def is_asleep(pid):
    """A signal is sure to wake a process that is; one on its way to sleep may miss it."""
    return _status(pid) == psutil.STATUS_SLEEPING


def _status(pid):
    assert pid != os.getpid()
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return None
