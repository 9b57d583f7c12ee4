"""Executions and time that `mutants` saves, on kill matrices and on a real package."""

import shutil
import sys
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import statewalk
from benchmarks.harness import CORPUS, time_call, time_cli, time_process

# Executions of the authors' swarm (Ibias and Núñez, 2020), in the order of the files' names.
AUTHORS_SWARM = 1530, 4579, 17970, 9218, 12740, 163988


def corpus(report):
    paths = sorted((CORPUS / "kill").glob("*.dat"))
    if not paths:
        report.skip("the Codeflaws matrices", "the corpus is absent")
        return
    rows, saved, wrong = [], [], 0
    for path, theirs in zip(paths, AUTHORS_SWARM, strict=True):
        cap, full = statewalk.mutants(path), statewalk.mutants(path, full=True)
        swarm = statewalk.mutants(path, method="swarm")
        wrong += (cap.hard, cap.never_killed) != (full.hard, full.never_killed)
        saved += [cap.saved] * path.name.startswith("Codeflaws")
        name = path.name.split("-bug")[0].removesuffix(".SM.dat")
        counts = full.executions, cap.executions, f"{cap.saved:.0%}", swarm.executions, theirs
        rows.append([name, *counts])
    header = ["Matrix", "Brute force", "Cap rule", "Saved", "Our swarm", "Authors' swarm"]
    report.table("Executions", header, rows)
    report.target("mean share saved on Codeflaws", float(np.mean(saved)), at_least=0.85)
    report.target("matrices where the cap rule differs from brute force", wrong, at_most=0)


def write_matrix(mutants, tests, path):
    rng = np.random.default_rng(0)
    chances = rng.beta(0.4, 1, (mutants, 1)) * rng.random(tests)
    cells = np.where(rng.random((mutants, tests)) < chances, "1", "0")
    lines = [f"m{number} {' '.join(each)}" for number, each in enumerate(cells.tolist())]
    path.write_text("\n".join([" ".join(f"t{test}" for test in range(tests)), *lines]))


def sizes(report):
    def row(mutants, tests):
        write_matrix(mutants, tests, path := report.scratch / "matrix.dat")
        library, _ = time_call(lambda: statewalk.mutants(path), repeats=1)
        runs = [time_cli("mutants", path, *flags, repeats=1) for flags in ([], ["--full"])]
        return mutants, tests, library, runs[0].seconds, runs[1].seconds, runs[1].peak_mb

    header = ["Mutants", "Tests", "Library s", "CLI s", "CLI --full s", "CLI --full MB"]
    report.table(
        "Random matrices", header, (row(*each) for each in [(60, 35), (5000, 200), (50000, 200)])
    )


def package(report):
    """toolz comes with Dask, and ships its tests."""
    if not (find_spec("toolz") and find_spec("mutmut")):
        report.skip("a real package", "it needs the dask and mutate extras")
        return
    shutil.copytree(Path(find_spec("toolz").origin).parent, report.scratch / "project" / "toolz")
    code, tests = "toolz/dicttoolz.py", "toolz/tests/test_dicttoolz.py"
    with chdir(report.scratch / "project"):
        runs = {
            name: time_call(lambda o=options: statewalk.mutants(code, tests, **o), repeats=1)
            for name, options in {
                "default": {},
                "--jobs 2": {"jobs": 2},
                "--full": {"full": True},
            }.items()
        }
        rows = [[name, result.executions, seconds] for name, (seconds, result) in runs.items()]
        cells = runs["default"][1].matrix.cells
        once = time_process(sys.executable, "-m", "pytest", "-q", tests, repeats=2).seconds
    rows.append(
        ["a pytest process per mutant (one timed, multiplied)", cells.size, once * len(cells)]
    )
    title = f"{code}: {len(cells)} mutants, {cells.shape[1]} tests"
    report.table(title, ["Run", "Executions", "Seconds"], rows)
    report.target("distinct answers", len({each.hard for _, each in runs.values()}), at_most=1)


def run(report):
    corpus(report)
    sizes(report)
    package(report)
