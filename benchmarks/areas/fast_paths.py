"""What the bulk readers and the bulk writer gain: each job with its fast path, and without."""

from collections.abc import Callable
from functools import partial
from math import inf
from time import process_time
from types import ModuleType
from unittest.mock import patch

import statewalk
from benchmarks.harness import Report, time_call
from benchmarks.usage_models import model_with_classes
from statewalk.formats import suite_writer
from statewalk.formats.machines.dot import graph
from statewalk.formats.machines.yaml import reader
from tests.random_machines import random_machine


def run(report: Report) -> None:
    rows = []
    for states, inputs in (100, 10), (1000, 10), (3410, 78):
        machine = random_machine(states, inputs, 20, seed=1)
        for suffix, module in (".dot", graph), (".yaml", reader):
            statewalk.save(machine, path := report.scratch / f"model{suffix}")
            seconds = _with_and_without(partial(statewalk.load, path), module, "BULK_ABOVE")
            rows.append([f"load {suffix}, {machine.transition_count:,} transitions", *seconds])
    suite = statewalk.generate(model_with_classes(1000), method="sample", tests=100_000)
    save = partial(statewalk.save_suite, suite, report.scratch / "suite.jsonl")
    seconds = _with_and_without(save, suite_writer, "COMPILE_ABOVE")
    rows.append([f"write {suite.steps:,} steps with arguments", *seconds])
    report.table("Fast paths (CPU seconds)", ["job", "with", "without"], rows)
    gain = min(without / own for _, own, without in rows)
    report.target("least gain, as a multiple", gain, at_least=2)


def _with_and_without(job: Callable[[], object], module: ModuleType, threshold: str) -> list[float]:
    timed = partial(time_call, job, repeats=1, clock=process_time)
    job()  # imports and compiling
    own, _ = timed()
    with patch.object(module, threshold, inf):
        return [own, timed()[0]]
