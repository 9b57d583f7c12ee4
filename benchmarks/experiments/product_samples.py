"""Pairwise samples of real feature models, beside YASA and the best published tool.

    python -m benchmarks.experiments.product_samples [--high] [--yasa COMMAND] [MODEL...]

COMMAND is called with a DIMACS file and the CSV file to write. Without it, YASA's rows and
times are the recorded ones. Times are CPU seconds of whole processes.
"""

import argparse
import csv
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import CORPUS, PEER_FIGURES, Report, time_cli, time_process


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
    return CORPUS / f"features/dimacs/{name}.dimacs"


def _measure(
    report: Report, name: str, peer: dict[str, str] | None, high: bool, yasa: str | None
) -> None:
    output, effort = report.scratch / "sample.csv", "high" if high else "normal"
    started = _cpu_seconds()
    done = time_cli("products", "sample", _path(name), "-o", output, "--effort", effort, repeats=1)
    ours = _cpu_seconds() - started
    rows = np.loadtxt(output, dtype=np.int8, delimiter=",", skiprows=1) > 0
    print(f"\n{name}: {done.stdout.splitlines()[0]} {ours:.2f} s, {done.peak_mb:.0f} MB")
    report.target(f"{name}, invalid rows", _invalid_rows(rows, _path(name)), at_most=0)
    if peer is None:
        return
    report.target(f"{name}, pairs off", abs(_pairs(rows) - int(peer["valid_pairs"])), at_most=0)
    if high:
        report.target(f"{name}, rows", len(rows), at_most=int(peer["best_rows"]))
        return
    yasa_rows, seconds = int(peer["yasa_rows"]), float(peer["yasa_cpu_s"])
    slow = seconds > 5
    if yasa:
        started = _cpu_seconds()
        time_process(yasa, _path(name), output, repeats=1)
        seconds = _cpu_seconds() - started
        yasa_rows = len(output.read_text().splitlines()) - 1
    report.target(f"{name}, rows", len(rows), at_most=yasa_rows)
    what = f"{name}, our time over YASA's {seconds:.1f} s"
    if slow or seconds > 5:
        report.target(what, ours / seconds, at_most=0.5)
    else:
        print(f"- {what}: {ours / seconds:.2f}")


def _cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _pairs(rows: np.ndarray) -> int:
    """Counted here from the file, with none of the code under measurement."""
    has = np.hstack([rows, ~rows]).astype(np.float32)
    return int(np.triu(has.T @ has > 0, 1).sum())


def _invalid_rows(rows: np.ndarray, dimacs: Path) -> int:
    valid = np.ones(len(rows), dtype=np.bool_)
    for line in dimacs.read_text().splitlines():
        if line and line[0] not in "cp":
            literals = np.array(line.split()[:-1], dtype=int)
            valid &= (rows[:, abs(literals) - 1] == (literals > 0)).any(axis=1)
    return int((~valid).sum())


if __name__ == "__main__":
    main()
