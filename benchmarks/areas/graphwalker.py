"""Covering every edge of a diagram, beside GraphWalker's `quick_random` as a whole process."""

import json
from statistics import median

import statewalk
from benchmarks.harness import CORPUS, time_call, time_cli, time_process
from tests.graphwalker.support import corpus_file, edge, graphwalker_jar, model, write_json
from tests.random_machines import random_machine

LARGEST_WALKS = {"Graph178.graphml": 215, "SuperLarge.json": 1_820}


def graphwalker(path, seed):
    """Its seconds, and the edges in its walk."""
    generator = "quick_random(edge_coverage(100))"
    command = "java", "-jar", graphwalker_jar(), "offline", "-d", seed, "-m", path, generator
    process = time_process(*command, repeats=1)
    return process.seconds, len(process.stdout.splitlines()) // 2


def run(report):
    rows = []
    for count in (1_000, 10_000):
        machine = random_machine(count, 3, 1, seed=1)
        ends = enumerate(zip(machine.source.tolist(), machine.target.tolist(), strict=True))
        edges = [edge(f"e{number}", f"v{a}", f"v{b}") for number, (a, b) in ends]
        path = write_json(report.scratch, model(*edges, start="v0"))
        seconds, _ = time_call(lambda: statewalk.generate(path))  # noqa: B023
        rows.append([len(edges), seconds, time_cli("generate", path).seconds])
    report.table("Random diagrams", ["edges", "library s", "process s"], rows)
    if not CORPUS.is_dir():
        return report.skip("real diagrams", "the corpus is not beside the clone")

    rows, walk = [], report.scratch / "walk.txt"
    for name, most in LARGEST_WALKS.items():
        path = corpus_file(name)
        export = "--format", "graphwalker", "-o", walk, "--json"
        ours = time_cli("generate", path, *export, repeats=5)
        steps = json.loads(ours.stdout)["steps"]
        report.target(f"{name}: steps", steps, at_most=most)
        if not graphwalker_jar():
            report.skip(f"{name} beside GraphWalker", "it needs Java and GRAPHWALKER_JAR")
            continue
        seconds, edges = zip(*(graphwalker(path, seed) for seed in (1, 2, 3)), strict=True)
        rows.append([name, steps, median(edges), ours.seconds, min(seconds)])
        report.target(
            f"{name}: GraphWalker's time over ours", min(seconds) / ours.seconds, at_least=5
        )
    header = "diagram", "steps", "GraphWalker steps", "process s", "GraphWalker s"
    return report.table("Real diagrams", header, rows)
