"""The machines and methods that the benchmarks of budgeted suites share."""

import csv
from collections.abc import Iterator
from pathlib import Path

import statewalk
from benchmarks.harness import CORPUS
from statewalk import Machine
from tests.random_machines import random_machine
from tests.support import machine_of

PAPER_SETS = {
    "set2": ((50, 5, 5), {"transitions_per_state": (2, 5), "sink": True}),
    "set3": ((50, 25, 25), {"transitions_per_state": (2, 5), "sink": True}),
    "coverage": ((100, 50, 50), {"transitions_per_state": (5, 50)}),
}
FRACTIONS = 10, 4, 2


def paper_machines(name: str, count: int) -> list[Machine]:
    """Machines drawn as Ibias and others describe theirs, or a folder of their own."""
    if name not in PAPER_SETS:
        paths = sorted(Path(name).glob("test*/graph.fst"))[:count]
        return [machine_of(published_arcs(path)) for path in paths]
    sizes, shape = PAPER_SETS[name]
    return [random_machine(*sizes, seed=1_000 + seed, **shape) for seed in range(count)]


def published_arcs(path: Path) -> list[tuple[int, int, int, int]]:
    """Each arc is a line of source, target, input letter and output letter."""
    arcs = [row for line in path.read_text().splitlines() if len(row := line.split()) == 4]
    return [(int(s), ord(i), int(t), ord(o)) for s, t, i, o in arcs]


def real_machines() -> Iterator[tuple[str, Machine, int]]:
    """Each deterministic corpus machine of up to 250 states, with its complete suite's steps.

    Generated machines and second copies are left out, as are those whose complete suite is so
    short that a tenth of it is less than two steps, too few to catch any transfer fault.
    """
    folder, seen = CORPUS / "machines", set()
    with open(folder / "SOURCES.tsv", newline="") as sources:
        rows = list(csv.DictReader(sources, delimiter="\t"))
    for row in rows:
        shape = tuple(row[key] for key in ("states", "inputs", "outputs", "transitions"))
        copy = "ssh" in row["file"] and shape in seen
        seen.add(shape)
        real = row["deterministic"] == "yes" and row["repo"] != "generated" and not copy
        if real and int(row["states"]) <= 250:
            machine = statewalk.load(path := folder / row["file"])
            steps = statewalk.generate(machine, method="complete").steps
            if steps >= 2 * max(FRACTIONS):
                yield path.stem, machine, steps


def caught(machine: Machine, budget: int, **options: object) -> float:
    """The mutation score of a suite generated for a budget."""
    suite = statewalk.generate(machine, budget=budget, **options)
    assert suite.steps <= budget
    if "mutation_score" in suite.details:
        return suite.details["mutation_score"]
    return statewalk.score(machine, suite, effort="low").suites[0].mutation_score
