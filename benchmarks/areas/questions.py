"""`diff` on the real models of the corpus, and on the largest of them with one change."""

import random
from dataclasses import replace
from itertools import combinations

import statewalk
from benchmarks.harness import CORPUS, LARGEST_REAL, time_call

CHANGES = 20


def with_one_change(rng, machine, what):
    column, transition = getattr(machine, what).copy(), rng.randrange(machine.transition_count)
    count = len(machine.states if what == "target" else machine.outputs)
    column[transition] = (column[transition] + rng.randrange(1, count)) % count
    return replace(machine, **{what: column})


def family_row(folder, rng):
    models = [statewalk.load(each) for each in sorted(folder.glob("*.dot"))]
    pairs = list(combinations(models, 2))
    seconds, found = time_call(lambda: [statewalk.diff(*pair) for pair in pairs], repeats=1)
    changed = [
        statewalk.diff(model, with_one_change(rng, model, "target" if number % 4 else "output"))
        for model in models
        for number in range(CHANGES)
    ]
    counts = [len(each.differences) for each in changed if each.differences]
    alike = sum(map(bool, found))
    return [
        folder.name,
        len(pairs),
        alike,
        1000 * seconds / len(pairs),
        len(counts),
        counts.count(1),
    ]


def run(report):
    if not LARGEST_REAL.is_file():
        return report.skip("diff", "the corpus is not beside the clone")
    rng = random.Random(0)
    folders = sorted(each for each in (CORPUS / "families").iterdir() if each.is_dir())
    rows = [family_row(folder, rng) for folder in folders]
    header = ["family", "pairs", "alike", "ms a pair", "single changes", "shown as one"]
    report.table("Comparing models", header, rows)
    share = sum(row[-1] for row in rows) / sum(row[-2] for row in rows)
    report.target("single changes that are one difference", share, at_least=1)
    loading, model = time_call(lambda: statewalk.load(LARGEST_REAL))
    others = [
        replace(model),
        *(with_one_change(rng, model, x) for x in ["output", *["target"] * 8]),
    ]
    slowest = max(time_call(lambda x=other: statewalk.diff(model, x))[0] for other in others)
    return report.target(
        f"{LARGEST_REAL.name}: the slowest diff over loading both",
        slowest / (2 * loading),
        at_most=1,
    )
