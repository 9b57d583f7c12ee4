"""Suites under a budget, and scoring."""

from statistics import fmean

import statewalk
from benchmarks.budget_subjects import FRACTIONS, caught, paper_machines, real_machines
from benchmarks.harness import CORPUS, EXAMPLES, Report, time_call, time_cli
from tests.random_machines import random_machine


def run(report: Report) -> None:
    against_the_ceiling(report)
    genetic_speed(report)
    growth(report)
    if CORPUS.is_dir():
        exact_scoring(report)
        against_a_random_walk(report)
    else:
        report.skip("real machines", "the corpus is not beside the clone")


def against_the_ceiling(report: Report) -> None:
    rows, ratios = [], {}
    for name, budget, count in (("coverage", 1_000, 30), ("set2", 100, 100)):
        machines = paper_machines(name, count)
        ceiling = fmean(budget / machine.transition_count for machine in machines)
        default = fmean(caught(machine, budget) for machine in machines)
        walk = fmean(caught(machine, budget, method="random") for machine in machines)
        rows.append([name, count, budget, *(f"{x:.1%}" for x in (walk, default, ceiling))])
        ratios[name] = default / ceiling
    header = "machines", "count", "steps", "random walk", "default", "steps / transitions"
    report.table("Single transfer faults caught", header, rows)
    report.target("default / ceiling, coverage machines", ratios["coverage"], at_least=0.99)
    report.target("default / ceiling, Set2", ratios["set2"], at_least=0.96)


def genetic_speed(report: Report) -> None:
    rows = []
    for name, budget, fitness, theirs in (
        ("set2", 500, "bmi", 6),
        ("coverage", 1_000, "labels-1", 31),
        ("coverage", 1_000, "states-2", 31),
    ):
        machines, options = paper_machines(name, 5), {"method": "genetic", "fitness": fitness}
        seconds = fmean(
            time_call(lambda m=m, n=budget, o=options: statewalk.generate(m, budget=n, **o))[0]
            for m in machines
        )
        statewalk.save(machines[0], path := report.scratch / "genetic.dot")
        process = time_cli(
            "generate", path, "--budget", budget, "--method", "genetic", "--fitness", fitness
        )
        rows.append([fitness, budget, seconds, process.seconds, theirs])
    header = "fitness", "steps", "library (s)", "whole process (s)", "authors' figure (s)"
    report.table("The genetic method", header, rows)
    for fitness, _, seconds, _, theirs in rows:
        report.target(f"authors' time / ours, {fitness}", theirs / seconds, at_least=20)


def growth(report: Report) -> None:
    rows = []
    for states, budget in ((7, 40), (100, 1_000), (1_000, 10_000), (10_000, 100_000)):
        model, suite = report.scratch / "model.dot", report.scratch / "suite.jsonl"
        statewalk.save(random_machine(states, 10, 5, seed=states), model)
        commands = (
            ("generate", model, "--budget", budget, "-o", suite),
            ("score", model, suite),
            ("select", model, suite, "--budget", budget),
        )
        runs = [time_cli(*command, repeats=2) for command in commands]
        rows.append([states, budget, *(r.seconds for r in runs), max(r.peak_mb for r in runs)])
    atm = EXAMPLES / "models" / "atm.yaml"
    commands = (
        ("generate", atm, "--budget", 40, "-o", suite),
        ("score", atm, suite),
        ("select", atm, suite, "--budget", 40),
    )
    runs = [time_cli(*command, repeats=1) for command in commands]
    rows.append(["atm.yaml", 40, *(r.seconds for r in runs), max(r.peak_mb for r in runs)])
    header = "states", "budget", "generate (s)", "score (s)", "select (s)", "peak (MB)"
    report.table("Whole processes, on random machines with 10 inputs", header, rows)


def exact_scoring(report: Report) -> None:
    path, file = CORPUS / "machines" / "mealy" / "random_1000.dot", report.scratch / "all.jsonl"
    machine = statewalk.load(path)
    statewalk.save_suite(suite := statewalk.generate(machine), file)
    seconds, scores = time_call(lambda: statewalk.score(machine, suite), repeats=2)
    rate, process = scores.suites[0].faults.overall, time_cli("score", path, file, repeats=2)
    assert rate.exact
    report.table(
        "Scoring the complete suite of random_1000 exactly",
        ("steps", "faults", "caught", "library (s)", "whole process (s)"),
        [[suite.steps, rate.faults, rate.caught, seconds, process.seconds]],
    )
    report.target("seconds to score 10 million faults", process.seconds, at_most=10)


def against_a_random_walk(report: Report) -> None:
    rows, alive = [], []
    for name, machine, steps in real_machines():
        default = [caught(machine, steps // fraction) for fraction in FRACTIONS]
        walk = fmean(caught(machine, steps // 2, method="random", seed=seed) for seed in range(3))
        alive.append((1 - default[-1], 1 - walk))
        rows.append([name, steps, *(f"{share:.1%}" for share in (*default, walk))])
    header = "machine", "complete", "a tenth", "a quarter", "half", "random walk, half"
    report.table("Faults caught with part of the complete suite's steps", header, rows)
    ours, theirs = map(fmean, zip(*alive, strict=True))
    halved = sum(default <= walk / 2 for default, walk in alive)
    print(f"- alive at half: {ours:.1%} against {theirs:.1%}; halved on {halved} of {len(alive)}")
    report.target("faults alive at half, default / random walk", ours / theirs, at_most=0.5)
