"""Every command as a whole process, on small, usual and ten-times-usual inputs.

A first run includes compiling, which `first_use` times apart.
"""

from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import statewalk
from benchmarks.areas.context import random_pair
from benchmarks.areas.mutants import write_matrix
from benchmarks.areas.running import write_systems
from benchmarks.data_models import random_data_model
from benchmarks.feature_models import random_uvl
from benchmarks.harness import Passing, Process, Report, time_cli
from benchmarks.usage_models import usage_model, write_log
from tests.random_machines import random_machine

SEED = 2027
TIME_OUT = 60
MOST_GROWTH = 15


class Size(NamedTuple):
    states: int
    """Of plain machines, with 10 inputs, and of usage models."""
    data_transitions: int
    features: int
    component_states: int
    learned_states: int


SIZES = {
    "small": Size(7, 16, 10, 2, 3),
    "usual": Size(100, 100, 100, 3, 10),
    "ten times": Size(1000, 1000, 1000, 30, 100),
}

# In order: later commands read what earlier ones wrote.
COMMANDS = {
    "check": "check machine.dot",
    "convert": "convert machine.dot -o machine.yaml",
    "draw": "draw machine.dot -o machine.svg",
    "generate": "generate machine.dot -o suite.jsonl",
    "generate --method tour": "generate machine.dot --method tour -o tour.jsonl",
    "generate --no-reset": "generate machine.dot --no-reset -o sequence.jsonl",
    "generate --budget": "generate machine.dot --budget {budget} -o budgeted.jsonl",
    "score": "score machine.dot suite.jsonl",
    "select": "select machine.dot suite.jsonl --budget {budget} -o selected.jsonl",
    "mutants, of a model": "mutants machine.dot suite.jsonl",
    "mutants, of a matrix": "mutants matrix.dat",
    "masking": "masking machine.dot --length 10",
    "run": "run suite.jsonl --adapter systems.py:Table --results results.jsonl",
    "run --online": "run machine.dot --adapter systems.py:Table --online --steps {budget}",
    "merge": "merge results.jsonl",
    "report": "report machine.dot results.jsonl -o report.html",
    "learn": "learn {learned_inputs} --adapter learned/systems.py:Table -o learned/model.yaml",
    "check, with data": "check data.yaml",
    "generate, with data": "generate data.yaml -o data.jsonl",
    "score, with data": "score data.yaml data.jsonl",
    "compose": "compose component.dot --context context.dot",
    "usage fit": "usage fit usage.yaml --log log.csv -o fitted.yaml",
    "usage analyze": "usage analyze usage.yaml",
    "generate --tests": "generate usage.yaml --tests {budget} -o uses.jsonl",
    "usage reliability": "usage reliability usage.yaml use_results.jsonl",
    "products check": "products check features.uvl",
    "products likeliest": "products likeliest features.uvl",
    "products cheapest": "products cheapest features.uvl",
    "products sample": "products sample features.uvl -o sample.csv",
    "init": "init starter",
    "schema": "schema",
}


def write_inputs(size: Size, folder: Path) -> dict[str, list[str]]:
    """Fill the folder, and give the words of each command, to be run in it."""
    (folder / "learned").mkdir(parents=True)
    machine = random_machine(size.states, 10, 5, seed=SEED)
    learned = random_machine(size.learned_states, 5, 5, seed=SEED)
    usage = usage_model(size.states, "site", seed=SEED)
    component, context = random_pair(size.component_states, 6, SEED)
    models = {
        "machine.dot": machine,
        "data.yaml": random_data_model(size.data_transitions, seed=SEED),
        "usage.yaml": usage,
        "component.dot": component,
        "context.dot": context,
    }
    for name, model in models.items():
        statewalk.save(model, folder / name)
    write_systems(machine, folder)
    write_systems(learned, folder / "learned")
    write_matrix(50 * size.states, 200, folder / "matrix.dat")
    write_log(usage, 100 * size.states, folder / "log.csv")
    (folder / "features.uvl").write_text(random_uvl(size.features, SEED))
    uses = statewalk.generate(usage, method="sample", tests=10 * size.states)
    statewalk.run(uses, Passing(), results=folder / "use_results.jsonl")
    blanks = {"budget": 10 * size.states, "learned_inputs": " ".join(learned.inputs)}
    return {name: words.format(**blanks).split() for name, words in COMMANDS.items()}


def timed(words: list[str], folder: Path, **options: object) -> Process | None:
    """None if the command had to be stopped."""
    try:
        with chdir(folder):
            return time_cli(*words, repeats=1, timeout=TIME_OUT, **options)
    except TimeoutError:
        return None


def run(report: Report) -> None:
    folders = {name: report.scratch / name for name in SIZES}
    words = {name: write_inputs(size, folders[name]) for name, size in SIZES.items()}
    runs: dict[str, list[Process | None]] = {}

    def row(command: str) -> list[object]:
        runs[command] = [timed(words[size][command], folders[size]) for size in SIZES]
        seconds = [each.cpu_seconds if each else "stopped" for each in runs[command]]
        megabytes = [round(each.peak_mb) if each else "" for each in runs[command][1:]]
        return [command, *seconds, *megabytes]

    header = ["Command", "Small s", "Usual s", "Ten times s", "Usual MB", "Ten times MB"]
    report.table("CPU seconds and peak memory", header, map(row, COMMANDS))
    finished = [each for each in runs.values() if all(each)]
    report.target("commands stopped", len(runs) - len(finished), at_most=0)
    slower = max(large.cpu_seconds / usual.cpu_seconds for _, usual, large in finished)
    larger = max(large.peak_mb / usual.peak_mb for _, usual, large in finished)
    report.target("most growth in time at ten times the size", slower, at_most=MOST_GROWTH)
    report.target("most growth in memory at ten times the size", larger, at_most=MOST_GROWTH)
