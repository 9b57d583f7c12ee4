"""What a newcomer waits for: commands with an empty cache of compiled loops."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.areas.commands import SIZES, write_inputs
from benchmarks.harness import EXAMPLES, Report, time_cli

MOST_SECONDS = 20
TIME_OUT = 120

ON_ANY_MODEL = [
    "check {}",
    "draw {} -o model.svg",
    "generate {} -o suite.jsonl",
    "generate {} --budget 200 -o budgeted.jsonl",
    "score {} suite.jsonl",
    "select {} suite.jsonl --budget 20 -o selected.jsonl",
    "mutants {} suite.jsonl",
    "report {} --suite suite.jsonl -o report.html",
]
HAND_WRITTEN = [
    *(words.format("sqlite/transactions.yaml") for words in ON_ANY_MODEL),
    *(words.format("models/atm.yaml") for words in ON_ANY_MODEL),
    "generate sqlite/transactions.yaml --extra-states 1 -o suite.jsonl",
    "generate sqlite/transactions.yaml --no-reset -o suite.jsonl",
    "masking sqlite/transactions.yaml --length 10",
    "check coffee/behaviour.yaml",
    "products check coffee/features.uvl",
    "products likeliest coffee/features.uvl",
    "products sample coffee/features.uvl -o sample.csv",
]
COMPILING = [
    "generate usual/machine.dot -o suite.jsonl",
    "generate usual/machine.dot --budget 2000",
    "score usual/machine.dot suite.jsonl",
    "masking usual/machine.dot --length 15",
    "generate large/machine.dot --no-reset",
    "products sample large/features.uvl",
    "generate examples/models/component.dot --context examples/models/context.dot",
]


def compiles(words: str) -> bool:
    with tempfile.TemporaryDirectory() as cache:
        time_cli(*words.split(), repeats=1, timeout=TIME_OUT, env={"NUMBA_CACHE_DIR": cache})
        return any(Path(cache).rglob("*.nbi"))


def first_and_second(words: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        options = {"repeats": 1, "timeout": TIME_OUT, "env": {"NUMBA_CACHE_DIR": cache}}
        return [time_cli(*words.split(), **options).cpu_seconds for _ in range(2)]


def run(report: Report) -> None:
    folder = report.scratch / "first_use"
    with chdir(shutil.copytree(EXAMPLES, folder / "examples")):
        waiting = list(filter(compiles, HAND_WRITTEN))
    what = f"of {len(HAND_WRITTEN)} commands on hand-written models, those that compile"
    report.target(" ".join([what, *waiting]), len(waiting), at_most=0)

    write_inputs(SIZES["usual"], folder / "usual")
    write_inputs(SIZES["ten times"], folder / "large")
    with chdir(folder):
        rows = [(f"`{words}`", *first_and_second(words)) for words in COMPILING]
    report.table(
        "CPU seconds where loops are compiled", ["Command", "First run", "Second run"], rows
    )
    longest = max(first - second for _, first, second in rows)
    report.target("longest compilation, CPU seconds", longest, at_most=MOST_SECONDS)
