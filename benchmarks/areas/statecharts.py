"""Statecharts: the default suite as regions multiply, and our steps beside others'.

STATEWALK_PEERS names a folder with `node_modules/xstate`, and with the W3C's SCXML tests in `w3c`.
"""

import json
import os
import re
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import statewalk
from benchmarks.harness import Report, time_call
from statewalk.formats.files import read_text
from statewalk.formats.machines.scxml.reader import read_scxml_model
from statewalk.model.semantics import Action
from statewalk.semantics.charts.steps import ChartSemantics
from tests.charts.random_charts import as_xstate, random_chart
from tests.charts.support import regions


def run(report: Report) -> None:
    _regions(report)
    if not (peers := os.environ.get("STATEWALK_PEERS")):
        report.skip("XState and the W3C's tests", "STATEWALK_PEERS is not set")
        return
    _beside_xstate(report, Path(peers).resolve())
    paths = (
        x for x in Path(peers, "w3c").rglob("*.scxml") if re.fullmatch(r"test\d+[a-c]?", x.stem)
    )
    ends = Counter(map(_w3c_result, paths))
    report.table("The W3C's tests", ["Result", "Tests"], sorted(ends.items()))
    report.target("W3C tests within the subset that fail", ends["fail"], at_most=0)


def _regions(report: Report) -> None:
    rows, seconds = [], {}
    for count, coupled in (5, False), (10, False), (10, True), (20, False):
        (path := report.scratch / "regions.mmd").write_text(regions(count, 5, coupled=coupled))
        seconds[count, coupled], suite = time_call(lambda p=path: statewalk.generate(p))
        pairs = len(suite.details["pairs"]["covered"])
        kind = "each guarded by the one before" if coupled else "independent"
        rows.append([count, kind, pairs, suite.steps, seconds[count, coupled]])
    report.table("Regions of five states", ["Regions", "Kind", "Pairs", "Steps", "Seconds"], rows)
    growth = seconds[20, False] / seconds[10, False]
    report.target("Time for twice the regions, as a multiple", growth, at_most=10)


def _beside_xstate(report: Report, peers: Path) -> None:
    cases, traces = [], []
    for seed in range(300):
        (path := report.scratch / "chart.json").write_text(text := as_xstate(random_chart(seed)))
        events, visited = [], []
        with suppress(statewalk.ModelError):  # XState would go round for ever
            model = statewalk.load(path)
            semantics, visited = model.semantics, [model.semantics.initial]
            for event in Random(seed).choices(model.inputs, k=30):
                outcomes = semantics.step(visited[-1], Action(event))
                visited.append(outcomes[0].after if outcomes else visited[-1])
                events.append(event)
        if visited:
            cases.append((json.loads(text), events))
            traces.append([_as_xstate_shows(semantics, at) for at in visited])
    command = ["node", Path(__file__).parents[1] / "xstate_peer.mjs", peers]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(cases), text=True))
    same = sum(ours == other for ours, other in zip(traces, theirs, strict=True))
    row = [len(cases), sum(len(events) for _, events in cases), same]
    report.table("Random charts beside XState", ["Charts", "Steps", "Charts that agree"], [row])


def _as_xstate_shows(semantics: ChartSemantics, at) -> list[object]:
    leaves = sorted(name.rpartition(".")[2] for name in semantics.state(at).split(", "))
    return [leaves, int(semantics.variables(at)["x"])]


def _w3c_result(path: Path) -> str:
    """A test passes if, left to itself, it ends in the state `pass`."""
    try:
        chart = read_scxml_model(read_text(path), str(path)).chart()
    except statewalk.StatewalkError:
        return "refused"
    if chart.origin.notes:
        return "read with a note on what is left to the adapter or left out"
    semantics = ChartSemantics(chart)
    at = semantics.initial
    due = {timer: timer.latest for timer in semantics.timers(at)}
    while due:
        now = due.pop(timer := min(due, key=due.__getitem__))
        for outcome in semantics.expire(at, timer):
            due |= {x: now + x.latest for x in semantics.restarts(at, timer.action, outcome)}
            at = outcome.after
            due = {each: time for each, time in due.items() if each in semantics.timers(at)}
    return "pass" if semantics.state(at) == "pass" else "fail"
