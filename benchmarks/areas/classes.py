"""Models as Python classes: exploration, and the examples beside their Hypothesis twins."""

import os
import sys
import time
from importlib.util import find_spec

from benchmarks.harness import EXAMPLES, ROOT, time_process
from statewalk.calls.load import as_model
from statewalk.semantics.graph import ROOT as START
from statewalk.semantics.graph import BreadthFirst, StateGraph
from tests.classes.models import cache_of

KEYS = list("abcdef")
PAIRS = {"ttl_cache": ("cache", "Cache"), "rest": ("shop", "Shop")}

WITH_STATEWALK = "import statewalk, {0}_model as m; assert statewalk.run(m.{1}, m.Adapter)"
WITH_HYPOTHESIS = """
import {0}_machine as m
from hypothesis import settings, stateful
stateful.run_state_machine_as_test(m.{1}Machine, settings=settings(database=None, deadline=None))
"""
A_MILLION = (
    "from benchmarks.areas.classes import *; explored(cache_of(KEYS, range(4), size=6), 10**6)"
)


def explored(model, most_configurations):
    """The transitions that a breadth-first search takes, until it has found so many or all."""
    graph = StateGraph(as_model(model).semantics)
    search, transitions = BreadthFirst(graph.edges, [START]), 0
    while not search.finished and len(graph) < most_configurations:
        transitions += len(search.expand())
    return transitions


def transitions_a_second():
    started = time.process_time()
    transitions = sum(explored(cache_of(KEYS, [1, 2], size=2), 10**6) for _ in range(20))
    return transitions / (time.process_time() - started)


def run(report):
    rate = max(transitions_a_second() for _ in range(3))
    report.target("transitions a second, in the cache with six keys", rate, at_least=50_000)
    million = time_process(sys.executable, "-c", A_MILLION, repeats=1, env=_path(ROOT))
    report.target("MB for a million configurations", million.peak_mb, at_most=2_000)
    if not find_spec("cachetools"):
        report.skip("the examples", "cachetools is not installed")
        return
    rows = []
    for folder, names in PAIRS.items():
        files = (EXAMPLES / folder / f"{names[0]}_{kind}.py" for kind in ("model", "machine"))
        lines = [sum(map(bool, file.read_text().splitlines())) for file in files]
        seconds = [
            time_process(
                sys.executable, "-c", code.format(*names), env=_path(EXAMPLES / folder)
            ).cpu_seconds
            for code in (WITH_STATEWALK, WITH_HYPOTHESIS)
        ]
        rows.append([folder, *lines, *seconds])
    header = "example", "lines", "lines in Hypothesis", "CPU seconds", "CPU seconds in Hypothesis"
    report.table("The default run on a correct system", header, rows)
    report.target("the cache's run against Hypothesis's", rows[0][3] / rows[0][4], at_most=1)


def _path(folder):
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}
