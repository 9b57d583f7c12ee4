"""Machines unlike random ones: how the time and memory of every command grow with their size."""

import json
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np

import statewalk
from benchmarks.areas.running import write_systems
from benchmarks.harness import Process, Report, time_cli, time_process
from tests import shapes

SIZES = {
    shapes.counter: (100, 1_000),
    shapes.lock: (30, 300),
    shapes.sinks: (100, 1_000),
    shapes.many_inputs: (100, 1_000),
    shapes.sparse: (100, 1_000),
    shapes.product: (100, 1_000),
}
MOST_GROWTH = 2

_CLI, _ADAPTER = "-m statewalk", "--adapter systems.py:Table"
# Python's arguments, in order: later commands read what earlier ones wrote.
ON_THE_MODEL = {
    "check": f"{_CLI} check model.csv",
    "convert": f"{_CLI} convert model.csv -o model.yaml",
    "draw": f"{_CLI} draw model.csv -o model.svg",
    "diff": f"{_CLI} diff model.csv changed.csv",
    "masking": f"{_CLI} masking model.csv --length 10",
    "generate --method tour": f"{_CLI} generate model.csv --method tour -o tour.jsonl",
    "generate --budget": f"{_CLI} generate model.csv --budget 5000 -o budgeted.jsonl",
    "run --online": f"{_CLI} run model.csv {_ADAPTER} --online --steps 5000",
}
ON_THE_SUITE = {
    "generate": f"{_CLI} generate model.csv -o suite.jsonl --json",
    "run": f"{_CLI} run suite.jsonl {_ADAPTER} --results results.jsonl",
    "library": "library.py",
    "pytest": "-m pytest -qq -p statewalk -p no:cacheprovider test_model.py",
    "merge": f"{_CLI} merge results.jsonl",
    "report": f"{_CLI} report model.csv results.jsonl -o report.html",
    "score": f"{_CLI} score model.csv suite.jsonl",
    "select": f"{_CLI} select model.csv suite.jsonl --budget 5000 -o kept.jsonl",
    "mutants": f"{_CLI} mutants model.csv suite.jsonl",
}
LEARN = f"{_CLI} learn {{}} --adapter learned/systems.py:Refusing -o learned/model.csv --json"

FILES = {
    "library.py": """
import statewalk, systems
assert statewalk.run(statewalk.generate("model.csv"), systems.Table())
""",
    "test_model.py": """
import pytest, systems
SYSTEM = systems.Table()
@pytest.mark.statewalk("model.csv")
def test(walk): walk.run(SYSTEM)
""",
}
REFUSING = """
class Refusing(Table):
    def step(self, name):
        return super().step(name) if name in self.table[self.state] else "refused"
"""


def run(report: Report) -> None:
    _at_ten_times_the_size(report)
    _across_the_limit_of_tuning(report)
    _high_effort(report)


def _generate(report: Report, machine, *options: object, repeats: int = 1) -> tuple[int, Process]:
    model, suite = report.scratch / "shape.csv", report.scratch / "shape.jsonl"
    statewalk.save(machine, model)
    process = time_cli("generate", model, "-o", suite, "--json", *options, repeats=repeats)
    return json.loads(process.stdout)["steps"], process


def write_inputs(shape, size: int, folder: Path) -> dict[str, str]:
    """Fill the folder, and give the commands to run in it. It learns a tenth of the size."""
    machine, learned = shape(size), shape(size // 10)
    (folder / "learned").mkdir(parents=True)
    target = np.array(machine.target)
    target[len(target) // 2] = (target[len(target) // 2] + 2) % len(machine.states)
    statewalk.save(machine, folder / "model.csv")
    statewalk.save(replace(machine, target=target), folder / "changed.csv")
    write_systems(machine, folder)
    systems = write_systems(learned, folder / "learned")
    systems.write_text(systems.read_text() + REFUSING)
    for name, code in FILES.items():
        (folder / name).write_text(code)
    return ON_THE_MODEL | ON_THE_SUITE | {"learn": LEARN.format(" ".join(learned.inputs))}


def _every_command(shape, size: int, folder: Path) -> dict[str, Process]:
    commands, only_ours = write_inputs(shape, size, folder), {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with chdir(folder):
        return {
            name: time_process(
                sys.executable,
                *words.split(),
                repeats=1,
                status=int(name == "diff"),
                env=only_ours,
            )
            for name, words in commands.items()
        }


def _steps(command: str, runs: dict[str, Process]) -> int:
    """Those that a command cannot avoid reading, writing or sending."""
    if command in ON_THE_MODEL:
        return 1
    return json.loads(runs["learn" if command == "learn" else "generate"].stdout)["steps"]


def _at_ten_times_the_size(report: Report) -> None:
    _every_command(shapes.product, 1_000, report.scratch / "compiling")
    rows: dict[str, list[str]] = {}
    growths = []
    for shape, sizes in SIZES.items():
        name = shape.__name__
        usual, large = (_every_command(shape, n, report.scratch / f"{name}{n}") for n in sizes)
        steps = (f"{_steps('generate', each):,}" for each in (usual, large))
        rows.setdefault("steps of the suite", []).append(" → ".join(steps))
        for command, small in usual.items():
            big, needed = large[command], max(10, _steps(command, large) / _steps(command, usual))
            growths.append(
                (
                    big.cpu_seconds / small.cpu_seconds / needed,
                    big.peak_mb / small.peak_mb / needed,
                    f"{command}, {name}",
                )
            )
            cell = f"{small.cpu_seconds:.1f} → {big.cpu_seconds:.1f} s, {big.peak_mb:.0f} MB"
            rows.setdefault(command, []).append(cell)
    header = ["Command", *(f"{shape.__name__} {a} → {b:,}" for shape, (a, b) in SIZES.items())]
    report.table("CPU time, and the larger's memory", header, ([k, *v] for k, v in rows.items()))
    for column, what in enumerate(["time", "memory"]):
        ratio, where = max((each[column], each[-1]) for each in growths)
        what = f"worst growth of {what} over that of the model or the steps ({where})"
        report.target(what, ratio, at_most=MOST_GROWTH)


def _across_the_limit_of_tuning(report: Report) -> None:
    (before, smaller), (after, larger) = (_generate(report, shapes.lock(n)) for n in (250, 300))
    # Each pair of states needs a test of its own, so the steps grow with the cube.
    growth = after / before / (300 / 250) ** 3
    report.target("lock from 250 to 300 states: growth of steps over the cube", growth, at_most=1.1)
    report.target("those locks, MB", max(smaller.peak_mb, larger.peak_mb), at_most=600)


def _high_effort(report: Report) -> None:
    tiny, usual = (
        _generate(report, machine, "--effort", "high", "--reset-cost", 50, repeats=repeats)[1]
        for machine, repeats in ((shapes.counter(2), 2), (shapes.counter(100), 1))
    )
    ratio = tiny.cpu_seconds / usual.cpu_seconds
    report.target("high effort: time for 2 states over that for 100", ratio, at_most=0.2)
