"""The size of the default complete suite, against the smallest that any peer made."""

import csv
from contextlib import AbstractContextManager
from statistics import geometric_mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import statewalk
from benchmarks.harness import CORPUS, PEER_FIGURES, Report, time_call
from statewalk.conformance import candidates, smallest
from statewalk.conformance.proofs import without_convergence


def _allowing(**changes: int) -> AbstractContextManager[object]:
    allowance = smallest._Allowance.of
    return patch.object(smallest._Allowance, "of", lambda *of: allowance(*of)._replace(**changes))


_WITHOUT = {
    "convergence": patch.object(
        candidates, "verification_times", lambda spec, _: without_convergence(spec)
    ),
    "tuned identifiers": _allowing(work=0),
    "several identifiers for a state": patch.object(candidates.Search, "_stages", lambda *_: [0]),
    "the final pass": _allowing(shortening=0),
    "pairs": patch.object(smallest, "_MOST_PAIR_STEPS", 0),
    "the second search": patch.object(smallest, "_SEARCHES", 1),
}


class Row(NamedTuple):
    model: str
    states: int
    extra_states: int
    held_out: bool
    peer: str
    peer_steps: int
    aalpy_steps: int | None
    steps: int
    seconds: float

    @property
    def ratio(self) -> float:
        return self.steps / self.peer_steps


def _peer_table(name: str) -> list[dict[str, str]]:
    with open(PEER_FIGURES / name, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def _load(name: str) -> statewalk.Machine:
    return statewalk.load(next((CORPUS / "machines").glob(f"*/{name}.*")))


def _measure() -> list[Row]:
    best = [row for row in _peer_table("conformance-best.tsv") if int(row["extra_states"]) < 2]
    aalpy = {
        (row["model"], row["extra_states"]): int(row["steps"])
        for row in _peer_table("conformance-all.tsv")
        if (row["tool"], row["method"], row["status"]) == ("aalpy", "Wp", "ok")
    }
    # Every third model of the table was never run while the search was being tuned.
    held_out = list(dict.fromkeys(row["model"] for row in best))[2::3]
    rows = []
    for row in best:
        name, extra = row["model"], int(row["extra_states"])
        model = _load(name)
        seconds, suite = time_call(
            lambda model=model, extra=extra: statewalk.generate(model, extra_states=extra),
            repeats=1,
        )
        peer = f"{row['tool']} {row['method']}", int(row["steps"])
        wp = aalpy.get((name, row["extra_states"]))
        rows.append(
            Row(name, int(row["states"]), extra, name in held_out, *peer, wp, suite.steps, seconds)
        )
    return rows


def _ablation(report: Report, rows: list[Row]) -> None:
    columns = {
        f"{len(rows) // 2} models, {extra} extra": [
            (_load(row.model), extra) for row in rows if row.extra_states == extra
        ]
        for extra in (0, 1)
    }
    families = [(statewalk.load(path), 0) for path in sorted(CORPUS.glob("families/*/*.dot"))]
    columns[f"{len(families)} protocol models, 0 extra"] = families

    def sizes() -> list[list[int]]:
        return [
            [statewalk.generate(model, extra_states=extra).steps for model, extra in jobs]
            for jobs in columns.values()
        ]

    def without(part: str) -> list[str]:
        with _WITHOUT[part]:
            ratios = map(np.divide, sizes(), default)
        return [part, *(f"{geometric_mean(each):.3f} ({max(each):.2f})" for each in ratios)]

    default, title = sizes(), "Steps without one part over the default's: mean (and worst model)"
    report.table(title, ["Without", *columns], map(without, _WITHOUT))


def run(report: Report) -> None:
    if not PEER_FIGURES.is_dir():
        report.skip("suite sizes", "the corpus is not beside the clone")
        return
    rows = _measure()
    for extra in (0, 1):
        own = [row for row in rows if row.extra_states == extra]
        report.table(
            f"Steps with --extra-states {extra} (* held out)",
            ["Model", "States", "Smallest peer", "Its steps", "statewalk", "Ratio", "Seconds"],
            (
                (
                    row.model + " *" * row.held_out,
                    row.states,
                    row.peer,
                    row.peer_steps,
                    row.steps,
                    f"{row.ratio:.3f}",
                    f"{row.seconds:.2f}",
                )
                for row in own
            ),
        )
        for label, held_out in (("tuned on", False), ("held out", True)):
            ratios = [row.ratio for row in own if row.held_out == held_out]
            report.target(f"{label}, geometric mean", geometric_mean(ratios), at_most=0.85)
            report.target(f"{label}, worst", max(ratios), at_most=1)
        fewer = geometric_mean(row.aalpy_steps / row.steps for row in own if row.aalpy_steps)
        report.target("AALpy's Wp steps over ours, where it finished", fewer, at_least=2.4)
    for label, held_out in (("tuned on", False), ("held out", True)):
        ratios = [row.ratio for row in rows if row.held_out == held_out]
        report.target(f"{label}, 0 and 1 extra states", geometric_mean(ratios), at_most=0.7)
    _ablation(
        report,
        [row for row in rows if not row.held_out and row.states <= 100 and row.steps < 10**6],
    )
