"""Usage models: analysis beside PyDTMC, sampling, logs, constraints and reliability.

Set PYDTMC_PYTHON to an interpreter that has PyDTMC, whose pins clash with ours.
"""

import json
import os
import subprocess
from functools import partial
from itertools import repeat

import numpy as np

import statewalk
from benchmarks.harness import EXAMPLES, Passing, Report, time_call, time_cli
from benchmarks.usage_models import (
    SHAPES,
    constrained_model,
    model_with_classes,
    usage_model,
    write_log,
)

SECONDS = 10
"""What "in seconds" is held to."""

_PEER = """
import json, sys, time
import numpy, pydtmc
matrix = numpy.load(sys.argv[1])
started = time.perf_counter()
chain = pydtmc.MarkovChain(matrix)
built = time.perf_counter()
visits = chain.fundamental_matrix[0]
print(json.dumps([built - started, time.perf_counter() - built, float(visits.sum())]))
"""


def run(report: Report) -> None:
    _beside_pydtmc(report)
    _analysis(report)
    _generation(report)
    _fitting(report)
    _reliability(report)


def _beside_pydtmc(report: Report) -> None:
    if not (python := os.environ.get("PYDTMC_PYTHON")):
        return report.skip("analysis beside PyDTMC", "PYDTMC_PYTHON is not set")
    rows = []
    for shape in ("site", "random"):
        model, file = usage_model(2000, shape), report.scratch / "matrix.npy"
        seconds, ours = time_call(partial(statewalk.analyze_usage, model))
        matrix = np.zeros((len(model.states),) * 2)
        np.add.at(matrix, (model.source, model.target), model.probability)
        matrix[model.final, model.final] = 1
        np.save(file, matrix)
        printed = subprocess.run([python, "-c", _PEER, file], capture_output=True, check=True)
        building, solving, length = json.loads(printed.stdout)
        assert abs(length - ours.expected_length) < 1e-6
        rows.append([shape, seconds, building, solving, (building + solving) / seconds])
    header = "shape", "ours, all figures (s)", "PyDTMC, chain (s)", "PyDTMC, visits (s)", "ratio"
    report.table("Analysis of 2,000 states", header, rows)
    return report.target("times faster than PyDTMC", min(row[-1] for row in rows), at_least=10)


def _analysis(report: Report) -> None:
    rows = []
    for shape, ending in *zip(SHAPES, repeat(0.05)), ("grid", 1e-5):
        for states in (10_000, 100_000):
            model, file = usage_model(states, shape, ending=ending), report.scratch / "large.yaml"
            seconds, result = time_call(partial(statewalk.analyze_usage, model), repeats=1)
            statewalk.save(model, file)
            process = time_cli("usage", "analyze", file, repeats=1)
            chances = "exact" if result.exact else "estimated"
            name = f"{shape}, {1 / ending:,.0f} steps a use"
            rows.append([name, states, seconds, process.seconds, process.peak_mb, chances])
    report.table("Analysis", ["shape", "states", "library (s)", "CLI (s)", "MB", "chances"], rows)
    report.target("100,000 states, CLI (s)", max(row[3] for row in rows), at_most=SECONDS)


def _generation(report: Report) -> None:
    plain, classes = report.scratch / "plain.yaml", report.scratch / "classes.yaml"
    statewalk.save(usage_model(1000, "site"), plain)
    statewalk.save(model_with_classes(1000), classes)
    cart, out, rows = report.scratch / "cart.yaml", report.scratch / "suite.jsonl", []
    example = EXAMPLES / "usage"
    statewalk.fit_usage(example / "cart.yaml", log=example / "visits.csv", output=cart)
    for name, model, method, tests in (
        ("usage.yaml", EXAMPLES / "models" / "usage.yaml", "usage", 1000),
        ("1,000 states", plain, "sample", 100_000),
        ("1,000 states", plain, "sample", 1_000_000),
        ("1,000 states", plain, "usage", 1_000_000),
        ("1,000 states with classes", classes, "sample", 1_000_000),
        ("1,000 states with classes", classes, "usage", 1_000_000),
        ("cart, with classes and a variable", cart, "sample", 1_000_000),
    ):
        flags = "--method", method, "--tests", tests, "-o", out, "--json"
        process = time_cli("generate", model, *flags, repeats=1)
        steps = json.loads(process.stdout)["steps"]
        rows.append([name, method, tests, steps, process.seconds, process.peak_mb])
    report.table("Generating and writing", ["model", "method", "tests", "steps", "s", "MB"], rows)
    slowest = max(row[4] for row in rows if row[1] == "sample")
    report.target("a million sampled tests (s)", slowest, at_most=SECONDS)


def _fitting(report: Report) -> None:
    model, file, rows = usage_model(1000, "site"), report.scratch / "model.yaml", []
    statewalk.save(model, file)

    def timed(name: str, *args: object) -> None:
        process = time_cli("usage", "fit", *args, "-o", report.scratch / "fit.yaml", repeats=1)
        rows.append([name, process.seconds, process.peak_mb])

    for events, suffix in (100_000, "csv"), (1_000_000, "csv"), (1_000_000, "jsonl"):
        write_log(model, events, log := report.scratch / f"log.{suffix}")
        timed(f"{events:,} events, {suffix}", file, "--log", log)
    write_log(model, 1_000_000, log := report.scratch / "log.csv", spelling="%m/%d/%Y %I:%M:%S %p")
    timed("1,000,000 events, csv with US times, no model", "--log", log)
    report.target("a million-row log (s)", max(row[1] for row in rows), at_most=SECONDS)
    for arcs, non_linear in (1000, 0), (10_000, 0), (10_000, 100):
        statewalk.save(constrained_model(arcs, non_linear=non_linear), file)
        timed(f"{arcs:,} arcs, two experts, {2 * non_linear} non-linear constraints", file)
    report.target("a 10,000-arc fit (s)", max(row[1] for row in rows[-2:]), at_most=SECONDS)
    report.table("Fitting, as a whole process", ["input", "s", "MB"], rows)


def _reliability(report: Report) -> None:
    file, results, rows = report.scratch / "model.yaml", report.scratch / "results.jsonl", []
    for name, model, tests in (
        ("1,000 states", usage_model(1000, "site"), 10_000),
        ("1,000 states", usage_model(1000, "site"), 100_000),
        ("1,000 states with classes", model_with_classes(1000), 100_000),
        ("10,000 states", usage_model(10_000, "site"), 10_000),
    ):
        statewalk.save(model, file)
        statewalk.run(statewalk.generate(model, tests=tests), Passing(), results=results)
        flags = "--target", 0.9999
        process = time_cli("usage", "reliability", file, results, *flags, repeats=1, status=1)
        rows.append([name, tests, process.seconds, process.peak_mb])
    report.table("Reliability, with a target", ["model", "tests", "s", "MB"], rows)
