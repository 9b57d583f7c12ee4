"""Models with data: covering suites, shortest paths and proofs."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from hypothesis import seed, settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

import statewalk
from benchmarks.data_models import connection_protocol, korel_atm, random_data_model
from benchmarks.harness import CORPUS, EXAMPLES, Report, time_call, time_cli
from statewalk.model.data_model import DataModel
from statewalk.model.semantics import Action
from statewalk.semantics.data.steps import DataSemantics
from tests.data_models.reference import BruteForce, small_model

MODELS = EXAMPLES / "models"
OWN_MODELS = sorted((Path(__file__).parents[1] / "models").glob("*.yaml"))
RANDOM_MODELS = 50


def run(report: Report) -> None:
    _small(report)
    _beside_hypothesis(report)
    _against_brute_force(report)
    _large(report)
    _many_seeds(report)
    _scores(report)


def _counts(suite: statewalk.Suite) -> list[int]:
    return [len(suite.details[key]) for key in ("covered", "unreachable", "undecided")]


def _small(report: Report) -> None:
    deep = report.scratch / "needle_2000.yaml"
    deep.write_text((MODELS / "needle.yaml").read_text().replace("40", "2000"))
    paths = [MODELS / "atm.yaml", MODELS / "needle.yaml", deep, MODELS / "inres.yaml"]
    paths += [EXAMPLES / "h2_flow" / "model.yaml", EXAMPLES / "ftp" / "model.yaml", *OWN_MODELS]
    for build in (korel_atm, connection_protocol) if CORPUS.is_dir() else ():
        paths.append(report.scratch / f"{build.__name__}.yaml")
        statewalk.save(build(CORPUS), paths[-1])
    rows = []
    for path in paths:
        seconds, suite = time_call(lambda path=path: statewalk.generate(path), repeats=2)
        process = time_cli("generate", path, "--json", repeats=2)
        name = path.parent.name if path.stem == "model" else path.stem
        rows.append([name, *_counts(suite), suite.steps, seconds, process.seconds])
    header = ["Model", "Covered", "Unreachable", "Undecided", "Steps", "Library s", "CLI s"]
    report.table("Covering all transitions", header, rows)
    atm, needle, deep_needle = rows[:3]
    report.target(
        "atm steps for 11 transitions", atm[4] if atm[1] == 11 else 0, at_least=1, at_most=14
    )
    report.target("needle steps", needle[4], at_most=44)
    report.target("needle transitions proved unreachable", needle[2], at_least=1)
    report.target("needle at 2,000, seconds", deep_needle[6], at_most=10)
    report.target("goals left undecided", sum(row[3] for row in rows), at_most=0)


def _beside_hypothesis(report: Report) -> None:
    def rows() -> Iterator[list[object]]:
        for name in ("atm", "needle", "inres"):
            model = statewalk.load(MODELS / f"{name}.yaml")
            seconds, taken = time_call(lambda model=model: _by_hypothesis(model), repeats=1)
            ours, suite = time_call(lambda model=model: statewalk.generate(model))
            yield [name, _counts(suite)[0], suite.steps, ours, len(set(taken)), len(taken), seconds]

    header = ["Model", "Covered", "Steps", "s", "Hypothesis covered", "Steps", "s"]
    report.table("Beside Hypothesis at its default budget", header, rows())


def _by_hypothesis(model: DataModel) -> list[int]:
    """The transitions taken when it picks among a state's inputs, and draws their arguments."""
    semantics, taken = DataSemantics(model), []

    class Walk(RuleBasedStateMachine):
        at = semantics.initial

        @rule(data=strategies.data())
        def step(self, data: strategies.DataObject) -> None:
            symbols = [symbol for state, symbol in model.choices if state == self.at.state]
            symbol = data.draw(strategies.sampled_from(symbols))
            ranges = model.parameters.get(symbol, {}).items()
            args = {name: data.draw(strategies.integers(r.low, r.high)) for name, r in ranges}
            for outcome in semantics.step(self.at, Action(symbol, args)):
                taken.extend(outcome.fired)
                self.at = outcome.after

    run_state_machine_as_test(seed(0)(Walk), settings=settings(database=None, deadline=None))
    return taken


def _against_brute_force(report: Report) -> None:
    wrong = longer = 0
    for number in range(1_000, 1_000 + RANDOM_MODELS):
        model = small_model(number, final=number % 3 == 0)
        shortest = BruteForce(model).shortest()
        details = statewalk.generate(model, method="mbfs").details
        wrong += set(details["covered"]) != shortest.keys() or bool(details["undecided"])
        paths = details["paths"].items()
        longer += sum(len(path["transitions"]) != shortest.get(goal) for goal, path in paths)
    report.target(f"of {RANDOM_MODELS} random models, unlike brute force", wrong, at_most=0)
    report.target("mbfs paths longer than the shortest", longer, at_most=0)


def _large(report: Report) -> None:
    rows = []
    for transitions, number in [(50, 7), (500, 7), (500, 8), (500, 9)]:
        path = report.scratch / "controller.yaml"
        statewalk.save(random_data_model(transitions, seed=number), path)
        process = time_cli("generate", path, "--json", repeats=1)
        result = json.loads(process.stdout)
        counts = [len(result[key]) for key in ("covered", "unreachable", "undecided")]
        rows.append(
            [transitions, number, *counts, result["steps"], process.seconds, process.peak_mb]
        )
    header = ["Transitions", "Seed", "Covered", "Unreachable", "Undecided", "Steps", "CLI s", "MB"]
    report.table("Random controllers with 12 variables", header, rows)
    usual = [row for row in rows if row[0] == 500]
    report.target("500 transitions, slowest seconds", max(row[6] for row in usual), at_most=60)
    report.target("500 transitions, goals undecided", sum(row[4] for row in usual), at_most=0)


def _many_seeds(report: Report) -> None:
    """Time follows the hardest goal, so single seeds say little."""

    def row(transitions: int, seeds: int) -> list[object]:
        models = (random_data_model(transitions, seed=5_000 + n) for n in range(seeds))
        runs = [time_call(lambda m=model: statewalk.generate(m), repeats=1) for model in models]
        times = [seconds for seconds, _ in runs]
        undecided = sum(_counts(suite)[2] for _, suite in runs)
        return [transitions, seeds, undecided, median(times), max(times)]

    header = ["Transitions", "Models", "Undecided goals", "Median s", "Slowest s"]
    report.table("Many random controllers", header, [row(50, 30), row(100, 30), row(1_000, 5)])


def _scores(report: Report) -> None:
    models = [statewalk.load(path) for path in (MODELS / "atm.yaml", *OWN_MODELS)]
    models += [random_data_model(transitions, seed=5_000) for transitions in (16, 100, 1_000)]

    def row(model: DataModel) -> list[object]:
        suite = statewalk.generate(model)
        seconds, result = time_call(lambda: statewalk.score(model, suite), repeats=1)
        faults = result.suites[0].faults
        missed = faults.overall.faults - faults.overall.caught
        return [model.name, faults.overall.faults, missed, faults.undecided, seconds]

    header = ["Model", "Faults", "Missed", "Of those, undecided", "s"]
    report.table("Scoring the covering suite", header, map(row, models))
