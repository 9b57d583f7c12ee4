"""Saying, when a session ends, what the passing items prove.

The facts travel on the items' reports: under xdist, the process that prints collects nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from statewalk.model.words import counted, listed


def suite_label(node_id: str, walk_name: str) -> str:
    """An item's id without its walk. Items with one label run one suite on one system."""
    spellings = walk_name, walk_name.encode("unicode_escape").decode()
    walk = rf"(?<=[\[-])(?:{'|'.join(map(re.escape, spellings))})(?=[\]-])"
    return re.sub(walk, "*", node_id, count=1).removesuffix("[*]")


def guarantee_lines(reports: Sequence[Any]) -> Iterator[str]:
    """Each guarantee that holds, and why a suite with no failure has none."""
    if labels := wholly_excused(reports):
        yield f"{listed(labels)}: failed, as no test passed; all failed as known."
    broken = next((report.nodeid for report in reports if _fixture_failed(report)), None)
    labels_by_claim = defaultdict(list)
    for label, runs in sorted(_by_label(reports).items()):
        if all(run["passed"] for run in runs):
            ran, tests = len({run["number"] for run in runs}), runs[0]["tests"]
            size = counted(tests, "test")
            claim: tuple[str, ...]
            if ran < tests:
                claim = (f"no guarantee yet, as only {ran:,} of {size} ran.",)
            elif broken:
                claim = (f"no guarantee, as a fixture failed or was cut short in {broken}.",)
            elif any(run["off_plan"] for run in runs):
                claim = ("no guarantee, as a timer kept a test from going as planned.",)
            elif "verdict" in runs[0]:
                claim = tuple(runs[0]["verdict"])
            else:
                from statewalk.running.observing import ONLY_CRASHES

                alike = len({run["observed"] for run in runs}) == 1
                last = max(runs, key=itemgetter("number"))
                claim = (
                    f"{'all ' * (tests > 1)}{size} passed.",
                    *[ONLY_CRASHES] * (alike and last["observed"] == "crashes"),
                    f"Guarantee: {last['as_observed' if alike else 'guarantee']}",
                )
            labels_by_claim[claim].append(label)
    for (verdict, *guarantee), labels in labels_by_claim.items():
        yield f"{listed(labels)}: {verdict}"
        yield from guarantee


def wholly_excused(reports: Sequence[Any]) -> list[str]:
    """The suites of which every item that ran failed as known."""
    runs = _by_label(reports)
    return [label for label in sorted(runs) if all(run["known"] for run in runs[label])]


def _by_label(reports: Sequence[Any]) -> dict[str, list[dict[str, Any]]]:
    by_label = defaultdict(list)
    for report in reports:
        if record := getattr(report, "statewalk", None):
            by_label[record["label"]].append(record)
    return by_label


def _fixture_failed(report: Any) -> bool:
    """Any item's error counts, since it may be the tear-down of a fixture that the suite used.

    pytest tears a wider fixture down after the last item in its scope, or, for a new parameter,
    while it sets up the next. When a worker dies, xdist reports it under the phase "???".
    """
    return hasattr(report, "statewalk_fixture_failed") or getattr(report, "when", "") == "???"
