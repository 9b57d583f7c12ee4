"""Pairwise samples of real feature models, beside YASA and the best published tool.

    python -m benchmarks.experiments.product_samples [--high] [--yasa COMMAND] [MODEL...]

COMMAND is called with a DIMACS file and the CSV file to write. Without it, YASA's rows and
times are the recorded ones. Times are CPU seconds of whole processes. MODEL is a name in the corpus
or a file, such as one of Sammy's (phillip-keldenich/sammy on GitHub, sammy_benchmark_instances).
"""

import argparse
import csv
import json
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.harness import CORPUS, PEER_FIGURES, Report, time_cli, time_process
from statewalk import load_features
from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.runs import rules_of

_MOST_ROWS = {"FreeBSD-8_0_0": 48, "Automotive02_V1": 37_327 * 11 // 10}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--high", action="store_true")
    parser.add_argument("--yasa")
    parser.add_argument("models", nargs="*")
    options = parser.parse_args()
    with open(PEER_FIGURES / "pairwise.tsv") as file:
        peers = {row["model"]: row for row in csv.DictReader(file, delimiter="\t")}
    with tempfile.TemporaryDirectory() as scratch:
        report = Report(Path(scratch))
        time_cli("products", "sample", _path("uclibc"), repeats=1)  # compiles, the first time
        for name in options.models or [*peers, "linux"]:
            _measure(report, name, peers.get(name), options.high, options.yasa)
    sys.exit(bool(report.missed))


def _path(name: str) -> Path:
    return Path(name) if Path(name).suffix else CORPUS / f"features/dimacs/{name}.dimacs"


def _measure(
    report: Report, name: str, peer: dict[str, str] | None, high: bool, yasa: str | None
) -> None:
    output, effort = report.scratch / "sample.csv", "high" if high else "normal"
    flags = "-o", output, "--effort", effort, "--json"
    done = time_cli("products", "sample", _path(name), *flags, repeats=1)
    ours, result = done.cpu_seconds, json.loads(done.stdout)
    size = f"{result['rows']} rows, at least {result['lower_bound']}"
    print(f"\n{name}: {size}, {ours:.2f} s, {done.peak_mb:.0f} MB")
    model = load_features(_path(name))
    cnf, rows = rules_of(model).cnf, _rows(output)
    report.target(f"{name}, invalid rows", _invalid_rows(cnf, rows), at_most=0)
    report.target(f"{name}, settings that lack a valid partner", _lacking(cnf, rows), at_most=0)
    exclusive = [
        [model.numbers[feature] * (1 if on else -1) for feature, on in each.items()]
        for each in result["exclusive"]
    ]
    report.target(f"{name}, faults in the bound", _bound_faults(cnf, rows, exclusive), at_most=0)
    if most := _MOST_ROWS.get(_path(name).stem):
        report.target(f"{name}, rows", len(rows), at_most=most)
        report.target(f"{name}, seconds", ours, at_most=480)
        report.target(f"{name}, MB", done.peak_mb, at_most=8000)
    if peer is None:
        return
    off = abs(result["interactions"] - int(peer["valid_pairs"]))
    report.target(f"{name}, pairs off the recorded count", off, at_most=0)
    if high:
        report.target(f"{name}, rows", len(rows), at_most=int(peer["best_rows"]))
        return
    yasa_rows, seconds = int(peer["yasa_rows"]), float(peer["yasa_cpu_s"])
    slow = seconds > 5
    if yasa:
        seconds = time_process(yasa, _path(name), output, repeats=1).cpu_seconds
        yasa_rows = len(output.read_text().splitlines()) - 1
    report.target(f"{name}, rows", len(rows), at_most=yasa_rows)
    what = f"{name}, our time over YASA's {seconds:.1f} s"
    if slow or seconds > 5:
        report.target(what, ours / seconds, at_most=0.5)
    else:
        print(f"- {what}: {ours / seconds:.2f}")


def _rows(path: Path) -> np.ndarray:
    with open(path, "rb") as file:
        next(file)
        return np.array([np.frombuffer(line, dtype=np.uint8)[::2] == ord("1") for line in file])


def _invalid_rows(cnf: Cnf, rows: np.ndarray) -> int:
    """This and the checks below ask a SAT solver, and share no code with the sampler."""
    features = np.arange(1, rows.shape[1] + 1)
    with cnf.solver() as solver:
        return sum(not solver.solve(np.where(row, features, -features).tolist()) for row in rows)


def _lacking(cnf: Cnf, rows: np.ndarray) -> int:
    """How many settings of a feature go with another in some product, but in no row."""
    features = np.arange(1, rows.shape[1] + 1)
    has, literals = np.hstack([rows, ~rows]), np.hstack([features, -features])
    by_row, shown = np.packbits(has, axis=1), has.any(axis=0)
    by_column, lacking = np.packbits(has, axis=0).T.copy(), 0
    with cnf.solver() as solver:
        for column, literal in enumerate(literals.tolist()):
            where = np.flatnonzero(np.unpackbits(by_column[column]))
            some = np.bitwise_or.reduce(by_row[where[:: len(where) // 1000 + 1]])
            rest = np.flatnonzero(shown[: column + 1] > np.unpackbits(some, count=column + 1))
            if len(where) >= 1000:
                rest = rest[~(by_column[rest] & by_column[column]).any(axis=1)]
            asked = cnf.variables + 1 + column
            if shown[column]:
                solver.add_clause([-asked, *literals[rest].tolist()])
            lacking += solver.solve([asked, literal])
            solver.add_clause([-asked])
    return lacking


def _bound_faults(cnf: Cnf, rows: np.ndarray, exclusive: list[list[int]]) -> int:
    """How many of the interactions are in no row, or in a product together with an earlier one."""
    cnf, by_column = cnf.extended(), rows.T.copy()
    gates = [cnf.all_of(each) for each in exclusive]
    earlier = list(accumulate(gates, lambda before, gate: cnf.any_of([before, gate])))
    with cnf.solver() as solver:
        faults = sum(map(solver.solve, zip(earlier, gates[1:], strict=False)))
    homes = (np.all([by_column[abs(x) - 1] == (x > 0) for x in each], axis=0) for each in exclusive)
    return faults + sum(not each.any() for each in homes)


if __name__ == "__main__":
    main()
