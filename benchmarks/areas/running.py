"""The runner's own cost: per step, across jobs, in memory, and under pytest."""

import asyncio
import json
import sys
from pathlib import Path

import numpy as np

import statewalk
from benchmarks.harness import time_call, time_cli, time_process
from statewalk.model.guarantees import NO_GUARANTEE
from statewalk.model.suite import ListedTests, Suite, Test, WalkedTests, Walks
from tests.random_machines import random_machine

STEPS_PER_TEST = 10

SYSTEMS = """
import json, sys, time

class Table:
    def __init__(self, delay: float = 0):
        self.table, self.delay = json.load(open(__file__ + ".json")), delay
    def reset(self):
        self.state = "s0"
    def step(self, name):
        self.state, output = self.table[self.state][name]
        return output

class Slow(Table):
    def step(self, name):
        time.sleep(self.delay)
        return super().step(name)

class Async(Table):
    async def step(self, name):
        return super().step(name)

class Waiting(Table):
    def __init__(self):
        super().__init__()
        from asyncio import sleep
        self.sleep = sleep
    async def step(self, name):
        await self.sleep(0)
        return super().step(name)

if __name__ == "__main__":
    system = Table()
    for request in map(json.loads, sys.stdin):
        answer = system.reset() if "reset" in request else {"output": system.step(request["input"])}
        print(json.dumps(answer), flush=True)
"""


def random_suite(machine, steps):
    """Seeded random walks, made a batch at a time as generated suites are."""
    count = steps // STEPS_PER_TEST

    def batches():
        rng = np.random.default_rng(0)
        for done in range(0, count, 2_000):
            state, taken = np.zeros(min(2_000, count - done), np.int32), []
            for _ in range(STEPS_PER_TEST):
                symbol = rng.integers(len(machine.inputs), size=len(state))
                taken.append(machine.table.transition[state, symbol])
                state = machine.table.target[state, symbol]
            yield Walks(np.stack(taken, axis=1).ravel(), np.arange(len(state) + 1) * STEPS_PER_TEST)

    tests = WalkedTests(machine, batches, count=count, steps=count * STEPS_PER_TEST)
    return Suite(tests, "random", NO_GUARANTEE, machine)


def write_systems(machine, folder: Path) -> Path:
    table = {state: {} for state in machine.states}
    for each in range(machine.transition_count):
        move = machine.states[machine.target[each]], machine.output_of(each)
        table[machine.states[machine.source[each]]][machine.inputs[machine.input[each]]] = move
    (folder / "systems.py.json").write_text(json.dumps(table))
    (folder / "systems.py").write_text(SYSTEMS)
    return folder / "systems.py"


def microseconds_a_step(suite, *args, repeats=2, **options):
    seconds, result = time_call(lambda: statewalk.run(suite, *args, **options), repeats=repeats)
    assert result.guaranteed
    return 1e6 * seconds / result.steps


def microseconds_a_turn_of_the_loop(turns=300_000):
    async def wait():
        for _ in range(turns):
            await asyncio.sleep(0)

    return 1e6 * time_call(lambda: asyncio.run(wait()), repeats=2)[0] / turns


def cost_per_step(report, machine, systems):
    table = f"{systems}:Table"
    small, usual, large = (random_suite(machine, steps) for steps in (20_000, 300_000, 3_000_000))
    stored = report.scratch / "usual.jsonl"
    statewalk.save_suite(usual, stored)
    results = report.scratch / "results.jsonl"
    inputs_only = Suite(ListedTests(Test(test.inputs) for test in small), "", NO_GUARANTEE, machine)
    rows = {
        "in process, 20,000 steps": microseconds_a_step(small, table),
        "in process, 300,000 steps": microseconds_a_step(usual, table),
        "in process, 3,000,000 steps": microseconds_a_step(large, table, repeats=1),
        "in process, read from a file": microseconds_a_step(stored, table),
        "in process, with a results file": microseconds_a_step(usual, table, results=results),
        "in process, judged by the model": microseconds_a_step(inputs_only, table),
        "in process, with a time-out": microseconds_a_step(usual, table, timeout=10),
        "in process, async": microseconds_a_step(small, f"{systems}:Async"),
        "async, with a time-out": microseconds_a_step(small, f"{systems}:Async", timeout=10),
        "async, waiting in each step": microseconds_a_step(small, f"{systems}:Waiting"),
        "that wait alone, with no runner": microseconds_a_turn_of_the_loop(),
        "in a worker process": microseconds_a_step(usual, table, isolate=True),
        "in a worker, judged by the model": microseconds_a_step(inputs_only, table, isolate=True),
        "a command": microseconds_a_step(small, command=[sys.executable, systems]),
    }
    report.table("Cost of a step, a table look-up included", ["adapter", "µs"], rows.items())
    report.target("µs a step in process", rows["in process, 3,000,000 steps"], at_most=2)
    report.target("µs a step in process, async", rows["in process, async"], at_most=50)


def jobs(report, machine, systems):
    """One job cannot beat its own sleeping, so it is timed on a sixteenth of the steps."""

    def seconds_a_step(steps, jobs):
        path = report.scratch / "slow.jsonl"
        statewalk.save_suite(random_suite(machine, steps), path)
        flags = "--adapter", f"{systems}:Slow", "--adapter-arg", "delay=0.01", "--jobs", jobs
        return time_cli("run", path, *flags, repeats=1).seconds / steps

    one, sixteen = seconds_a_step(1_000, 1), seconds_a_step(16_000, 16)
    report.table(
        "A system that takes 10 ms a step, whole process",
        ["jobs", "steps", "ms a step"],
        [(1, 1_000, 1e3 * one), (16, 16_000, 1e3 * sixteen)],
    )
    report.target("16 jobs over 10 ms a step, times faster", 0.01 / sixteen, at_least=12)


def memory(report, machine, systems):
    runs = {}
    for steps in (1_000_000, 10_000_000):
        path = report.scratch / "long.jsonl"
        statewalk.save_suite(random_suite(machine, steps), path)
        runs[steps] = time_cli("run", path, "--adapter", f"{systems}:Table", repeats=1)
    report.table(
        "A stored suite through the command line",
        ["steps", "seconds", "peak MB"],
        [(steps, run.seconds, run.peak_mb) for steps, run in runs.items()],
    )
    growth = runs[10_000_000].peak_mb / runs[1_000_000].peak_mb
    report.target("memory at 10 million steps over 1 million", growth, at_most=1.15)


def under_pytest(report, machine, systems):
    statewalk.save_suite(random_suite(machine, 200_000), report.scratch / "items.jsonl")
    files = {
        "statewalk": "@pytest.mark.statewalk('items.jsonl')\ndef test(walk): walk.run(SYSTEM)",
        "empty": "@pytest.mark.parametrize('n', range(20_000))\ndef test(n): pass",
    }
    seconds = {}
    for name, code in files.items():
        path = report.scratch / f"test_{name}.py"
        path.write_text(f"import pytest, systems\nSYSTEM = systems.Table()\n{code}")
        words = "-m", "pytest", "-qq", "-p", "statewalk", "--rootdir", report.scratch, path
        only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        seconds[name] = time_process(sys.executable, *words, repeats=1, env=only_ours).seconds
    report.table("20,000 pytest items", ["items", "seconds"], seconds.items())
    report.target("ours over empty items", seconds["statewalk"] / seconds["empty"], at_most=1.6)


def run(report):
    machine = random_machine(100, 10, 5, seed=0)
    systems = write_systems(machine, report.scratch)
    for part in cost_per_step, jobs, memory, under_pytest:
        part(report, machine, systems)
