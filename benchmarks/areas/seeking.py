"""Steps to the first failure on mutants of real libraries, beside Hypothesis and a random walk."""

import gc
from collections import defaultdict
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import import_module
from itertools import product
from statistics import mean
from time import process_time

import statewalk
from benchmarks import ttl_faults
from benchmarks.call_sequences import by_hypothesis, by_random_walk, by_statewalk, first_failure
from benchmarks.harness import ROOT, Report
from benchmarks.libraries import KEPT_ASIDE, TUNED_ON
from benchmarks.source_mutants import mutants_of

SEEDS, STEPS, MISS = range(3), 5_000, 10_000
LONG_STEPS, LONG_LENGTH = 20_000, 200
TOOLS = "statewalk", "Hypothesis", "random walk"
DEFAULTS = "statewalk's default", "Hypothesis's default"


class Trial:
    """For each tool and each mutant that some run kills, the first failure with each seed."""

    def __init__(self, name: str) -> None:
        library = import_module(f"benchmarks.libraries.{name}")
        runs, self.seconds = defaultdict(list), dict.fromkeys(DEFAULTS, 0.0)
        for seed in SEEDS:
            for tool, record in zip(DEFAULTS, (by_statewalk, by_hypothesis), strict=True):
                started = process_time()
                runs[tool].append(record(library, seed))
                self.seconds[tool] += (process_time() - started) / len(SEEDS)
            runs["statewalk"].append(by_statewalk(library, seed, STEPS))
            runs["random walk"].append(by_random_walk(library, seed, STEPS))
        for seed in SEEDS:  # a default run is too short, so the other seeds' follow it
            each = runs["Hypothesis's default"]
            runs["Hypothesis"].append([x for run in each[seed:] + each[:seed] for x in run][:STEPS])
        long = by_random_walk(library, len(SEEDS), LONG_STEPS, LONG_LENGTH)
        traced = [long[:STEPS], *(runs[tool][0] for tool in TOOLS)]
        mutants = mutants_of(library.CODE, lambda: [first_failure(library, x) for x in traced])
        # A default run mostly begins as the longer one does, and then needs no replay of its own.
        longer = {
            (default, seed): tool
            for tool, default in zip(TOOLS, DEFAULTS, strict=False)
            for seed, calls in enumerate(runs[default])
            if runs[tool][seed][: len(calls)] == calls
        }
        gc.freeze()
        self.counted = 0
        self.failures: dict[str, list[int | None]] = defaultdict(list)
        for mutant in mutants:
            found: dict[tuple[str, int], int | None] = {}
            with mutant.switched_on(), redirect_stdout(None):  # a broken tree prints itself
                for tool, seed in product((*TOOLS, *DEFAULTS), SEEDS):
                    calls, same = runs[tool][seed], longer.get((tool, seed))
                    step = found[same, seed] if same else first_failure(library, calls)
                    found[tool, seed] = step if step and step <= len(calls) else None
                if not any(found.values()) and not first_failure(library, long):
                    continue
            self.counted += 1
            for (tool, _), step in found.items():
                self.failures[tool].append(step)


def _steps(trials: list[Trial], tool: str) -> float:
    return float(mean(steps or MISS for trial in trials for steps in trial.failures[tool]))


def _missed(trials: list[Trial], tool: str) -> float:
    return sum(trial.failures[tool].count(None) for trial in trials) / len(SEEDS)


def _seconds(trials: list[Trial], tool: str) -> float:
    return mean(trial.seconds[tool] for trial in trials)


def _row(name: str, trials: list[Trial]) -> list[object]:
    return [
        name,
        sum(trial.counted for trial in trials),
        *(_steps(trials, tool) for tool in TOOLS),
        *(_missed(trials, tool) for tool in DEFAULTS),
        *(_seconds(trials, tool) for tool in DEFAULTS),
    ]


def run(report: Report) -> None:
    _libraries(report)
    _two_slot_cache(report)


def _libraries(report: Report) -> None:
    groups: dict[str, list[Trial]] = {"tuned on": [], "kept aside": []}

    def rows() -> Iterator[list[object]]:
        for (group, trials), names in zip(groups.items(), (TUNED_ON, KEPT_ASIDE), strict=True):
            for name in names:
                trials.append(Trial(name))
                yield _row(name, trials[-1:])
            yield _row(f"all {group}", trials)
        groups["all"] = [*groups["tuned on"], *groups["kept aside"]]
        yield _row("all", groups["all"])

    header = ["Library", "Mutants", *TOOLS]
    header += [f"{what} {tool}" for what in ("Missed by", "CPU s of") for tool in DEFAULTS]
    report.table("Mean steps to the first failure", header, rows())
    for group, trials in groups.items():
        ours, hypothesis, walk = (_steps(trials, tool) for tool in TOOLS)
        report.target(f"{group}: steps over Hypothesis's", ours / hypothesis, at_most=0.1)
        report.target(f"{group}: steps over a random walk's", ours / walk, at_most=0.25)
        ours, theirs = (_missed(trials, tool) for tool in DEFAULTS)
        report.target(f"{group}: misses by default over Hypothesis's", ours / theirs, at_most=0.25)
    ours, theirs = (_seconds(groups["all"], tool) for tool in DEFAULTS)
    report.target("time of the default run over Hypothesis's", ours / theirs, at_most=1)


def _two_slot_cache(report: Report, seeds: int = 10) -> None:
    model, rows, missed = statewalk.load(ROOT / "benchmarks/models/ttl_cache.yaml"), [], 0
    assert statewalk.run(model, ttl_faults.Cache())
    for fault in ttl_faults.FAULTS:
        system = ttl_faults.Cache(fault)
        results = [statewalk.run(model, system, seed=seed, fail_fast=True) for seed in range(seeds)]
        caught = [each for each in results if each.failures]
        shrunk = max((len(each.failures[0].inputs) for each in caught), default=0)
        rows.append([fault, len(caught), float(mean(each.steps for each in results)), shrunk])
        missed += seeds - len(caught)
    header = "Fault", f"Caught, of {seeds} seeds", "Mean steps", "Longest once shrunk"
    report.table("The default run on a two-slot cache in YAML", header, rows)
    report.target("runs that miss their fault", missed, at_most=0)
