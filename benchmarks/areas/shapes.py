"""Machines unlike random ones: how time and memory grow with their size."""

import json

import statewalk
from benchmarks.harness import Process, Report, time_cli
from tests import shapes

SIZES = {
    shapes.counter: (100, 1_000),
    shapes.lock: (30, 300),
    shapes.sinks: (100, 1_000),
    shapes.many_inputs: (100, 1_000),
    shapes.sparse: (100, 1_000),
    shapes.product: (100, 1_000),
}
COMMANDS = "generate", "select", "score"


def run(report: Report) -> None:
    _at_ten_times_the_size(report)
    _across_the_limit_of_tuning(report)
    _high_effort(report)


def _generate(report: Report, machine, *options: object, repeats: int = 1) -> tuple[int, Process]:
    model, suite = report.scratch / "shape.csv", report.scratch / "shape.jsonl"
    statewalk.save(machine, model)
    process = time_cli("generate", model, "-o", suite, "--json", *options, repeats=repeats)
    return json.loads(process.stdout)["steps"], process


def _commands(report: Report, machine, repeats: int) -> tuple[int, list[Process]]:
    steps, generating = _generate(report, machine, repeats=repeats)
    files = report.scratch / "shape.csv", report.scratch / "shape.jsonl"
    kept = report.scratch / "kept.jsonl"
    selecting = time_cli("select", *files, "--budget", 5_000, "-o", kept, repeats=repeats)
    return steps, [generating, selecting, time_cli("score", *files, repeats=repeats)]


def _at_ten_times_the_size(report: Report) -> None:
    rows, growth = [], {}
    for shape, sizes in SIZES.items():
        # The second run at the usual size finds its kernels compiled.
        usual, large = _commands(report, shape(sizes[0]), 2), _commands(report, shape(sizes[1]), 1)
        for size, (steps, processes) in zip(sizes, (usual, large), strict=True):
            figures = (f"{each.cpu_seconds:.1f} s, {each.peak_mb:.0f} MB" for each in processes)
            rows.append([shape.__name__, size, steps, *figures])
        slowdown = max(
            b.cpu_seconds / a.cpu_seconds for a, b in zip(usual[1], large[1], strict=True)
        )
        growth[shape.__name__] = slowdown / (large[0] / usual[0])
    report.table("CPU time and memory", ["Shape", "Size", "Steps", *COMMANDS], rows)
    for name, ratio in growth.items():
        report.target(f"{name}: worst growth of time over that of the suite", ratio, at_most=2)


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
