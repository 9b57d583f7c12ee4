"""Saying, when a session ends, what the passing items prove.

The facts travel on the items' reports: under xdist, the process that prints collects nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from statewalk.model.words import counted, listed


def suite_label(node_id: str, walk_name: str) -> str:
    """An item's id without its walk. Items with one label run one suite on one system."""
    spellings = walk_name, walk_name.encode("unicode_escape").decode()
    walk = rf"(?<=[\[-])(?:{'|'.join(map(re.escape, spellings))})(?=[\]-])"
    return re.sub(walk, "*", node_id, count=1).removesuffix("[*]")


def guarantee_lines(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Each guarantee that holds, and each suite that ran in part with no failure."""
    by_label = defaultdict(list)
    for record in records:
        by_label[record["label"]].append(record)
    labels_by_claim = defaultdict(list)
    for label, runs in sorted(by_label.items()):
        if all(run["passed"] for run in runs):
            ran, tests = len({run["number"] for run in runs}), runs[0]["tests"]
            size = counted(tests, "test")
            claim = (
                (f"{'all ' * (tests > 1)}{size} passed.", f"Guarantee: {runs[0]['guarantee']}")
                if ran == tests
                else (f"no guarantee yet, as only {ran:,} of {size} ran.",)
            )
            labels_by_claim[claim].append(label)
    for (verdict, *guarantee), labels in labels_by_claim.items():
        yield f"{listed(labels)}: {verdict}"
        yield from guarantee
