"""Loading, checking and converting models, beside AALpy's DOT reader and PyYAML's C loader."""

import sys
from importlib.util import find_spec

import yaml

import statewalk
from benchmarks.harness import Report, time_call, time_cli, time_process
from tests.random_machines import random_machine

SHAPES = {"small": (7, 7), "usual": (1000, 10), "controller": (3410, 78), "million": (12_800, 78)}
SHAPES["million, many states"] = 100_000, 10
SUFFIXES = (".dot", ".yaml", ".csv", ".mmd")


def run(report: Report) -> None:
    seconds = {}
    rows = []
    for size, (states, inputs) in SHAPES.items():
        machine = random_machine(states, inputs, 20, seed=1)
        for suffix in SUFFIXES:
            statewalk.save(machine, path := report.scratch / f"{size}{suffix}")
            repeats = 3 if machine.transition_count < 500_000 or suffix == ".dot" else 1
            seconds[size, suffix] = time_call(lambda p=path: statewalk.load(p), repeats=repeats)[0]
        rows.append([states, machine.transition_count, *(seconds[size, each] for each in SUFFIXES)])
    report.table("Loading, library (seconds)", ["States", "Transitions", *SUFFIXES], rows)
    report.table(
        "Whole processes on DOT files",
        ["Model", "check (s)", "check (MB)", "convert to YAML (s)"],
        [_processes(report, size) for size in ("small", "usual", "controller", "million")],
    )
    growth = seconds["million", ".dot"] / seconds["controller", ".dot"]
    report.target("DOT load time at 3.75 times the size, as a multiple", growth, at_most=5)
    _against_peers(report, seconds)


def _processes(report: Report, size: str) -> list[object]:
    path = report.scratch / f"{size}.dot"
    checked = time_cli("check", path, repeats=2)
    converted = time_cli("convert", path, "-o", report.scratch / "out.yaml", repeats=2)
    return [size, checked.seconds, checked.peak_mb, converted.seconds]


def _against_peers(report: Report, seconds: dict[tuple[str, str], float]) -> None:
    numpy = time_process(sys.executable, "-c", "import numpy", repeats=5).seconds
    for suffix in (".dot", ".yaml"):
        code = f"import statewalk; statewalk.load({str(report.scratch / f'small{suffix}')!r})"
        ours = time_process(sys.executable, "-c", code, repeats=5).seconds
        report.target(
            f"A process that loads a small {suffix}, over importing numpy", ours / numpy, at_most=2
        )
    text = (report.scratch / "usual.yaml").read_text()
    theirs = time_call(lambda: yaml.load(text, yaml.CSafeLoader))[0]
    report.target(
        "Times faster than PyYAML's C loader", theirs / seconds["usual", ".yaml"], at_least=2
    )
    if not find_spec("aalpy"):
        report.skip("AALpy", "it is not installed")
        return
    from aalpy.utils import load_automaton_from_file

    for size in ("usual", "controller"):
        path = report.scratch / f"{size}.dot"
        theirs = time_call(lambda p=path: load_automaton_from_file(p, "mealy"), repeats=2)[0]
        report.target(
            f"Times faster than AALpy, {size} DOT", theirs / seconds[size, ".dot"], at_least=2
        )
