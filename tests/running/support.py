import os
import sys
import time
from itertools import product
from pathlib import Path

import psutil

from statewalk import Suite, Test
from statewalk.model.suite import ListedTests
from tests.running import systems

SYSTEMS = Path(systems.__file__)
DOOR_SPEC = f"{SYSTEMS}:Door"
STATEWALK = [sys.executable, "-m", "statewalk"]


def door_command(*args):
    return [sys.executable, "-S", SYSTEMS, *map(str, args)]


def suite_of(tests, model=None, **details):
    return Suite(ListedTests(tests), "given", "It is a door.", model, details=details)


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


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_gone(pid):
    assert pid != os.getpid()
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
