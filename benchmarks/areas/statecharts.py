"""The default suite of a statechart, as its regions multiply."""

import statewalk
from benchmarks.harness import Report, time_call
from tests.charts.support import regions


def run(report: Report) -> None:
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
