"""How reliable is the system in use?"""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from statewalk.analyses.usage.analysis import discriminant
from statewalk.analyses.usage.cells import Cells
from statewalk.analyses.usage.distinct_tests import Execution, distinct_tests
from statewalk.analyses.usage.event_log import DateOrder, read_event_log
from statewalk.analyses.usage.evidence import Counts, RunEvidence
from statewalk.analyses.usage.generator import DEFAULT_STRENGTH
from statewalk.analyses.usage.goodness import Goodness, goodness_against
from statewalk.analyses.usage.miller import Miller, Risk, binomial_interval, tests_to_show
from statewalk.analyses.usage.profile import profile_digest, testable_cells, usage_chain
from statewalk.calls.load import as_model
from statewalk.calls.options import refuse_without
from statewalk.formats.files import PathLike
from statewalk.formats.results_file import (
    Recorded,
    check_same_system,
    read_results,
    read_run_header,
)
from statewalk.model.arrays import totals
from statewalk.model.errors import FileError, Location, ModelError, OptionError, SuiteError
from statewalk.model.guarantees import OfUse
from statewalk.model.kinds import Model
from statewalk.model.progress import stage
from statewalk.model.words import counted

_CURVE_POINTS = 12
_ARCS_LISTED = 10


class CurvePoint(NamedTuple):
    """What was known after the first so many tests."""

    tests: int
    reliability: float
    low: float
    high: float
    discriminant: float | None


class LimitingArc(NamedTuple):
    arc: str
    share: float
    """Of the chance that a use fails."""
    passes: int
    failures: int


class Target(NamedTuple):
    reliability: float
    further_tests: int | None
    """Random uses that must still pass: 0 if the target is met, None if a fault rules it out."""
    fresh_tests: int
    """Random uses that would show it on their own, with no model of failures."""
    seed: int
    """One that the samples so far have not used, for drawing the further tests."""


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """The chance that one use, from start to end, meets no failure."""

    model: str
    reliability: float
    interval: tuple[float, float]
    confidence: float
    tests: int
    distinct_tests: int
    failed: int
    independent: bool
    """Whether every test counted as a trial of its own, repeats included."""
    sample_interval: tuple[float, float] | None
    """If the tests were random uses: the exact binomial interval, which needs no prior."""
    passed_share: float
    """The chance that a use is exactly one of the tests that passed."""
    failed_share: float
    """The chance that it begins with the steps of one that failed."""
    limiting: tuple[LimitingArc, ...]
    discriminant: float | None
    """Kullback's, of use from the tests, in bits; None until every arc has been taken."""
    untested_arcs: int
    curve: tuple[CurvePoint, ...]
    target: Target | None
    goodness: Goodness | None
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether the target, if there is one, is met."""
        return self.target is None or self.target.further_tests == 0

    def __bool__(self) -> bool:
        return self.ok

    @property
    def digits(self) -> int:
        """Decimal places that show three digits of the chance of failing."""
        return max(3, 2 - math.floor(math.log10(max(1 - self.reliability, 1e-12))))

    def as_json(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key != "goodness"}
        return fields | {
            "limiting": [arc._asdict() for arc in self.limiting],
            "curve": [point._asdict() for point in self.curve],
            "target": self.target and self.target._asdict() | {"met": self.ok},
            **(self.goodness._asdict() if self.goodness else dict.fromkeys(Goodness._fields)),
        }


@stage("Estimating reliability")
def reliability(
    model: Model | PathLike,
    results: PathLike,
    *more_results: PathLike,
    confidence: float = 0.95,
    target: float | None = None,
    independent: bool = False,
    observed: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    dates: DateOrder | None = None,
) -> Reliability:
    """Single-use reliability by Miller's model, from the results files of one suite.

    The results of further random samples, each drawn with its own seed, may be added.
    Repeats of a test say nothing of other uses, unless the tests were drawn at random or the
    system fails at random (`independent`). `observed` is an event log to compare the tests with.
    """
    if observed is None:
        refuse_without("--observed", columns=columns, dates=dates)
    for name, value in ("confidence", confidence), ("target", target):
        if value is not None and not 0 < value < 1:
            raise OptionError(f"--{name} must lie between 0 and 1, such as 0.99, not {value:g}")
    model = as_model(model)
    chain = usage_chain(model)
    cells = testable_cells(model, chain)
    planned, samples = _runs([results, *more_results], profile_digest(chain, cells))
    runs = [*filter(None, [planned]), *samples.values()]
    evidence, sizes_of_runs = _evidence(runs, cells)
    tests, header, estimator = len(evidence.executions), runs[0].header, Miller(chain, cells)
    sampled = planned is None
    log = None if observed is None else read_event_log(observed, columns=columns, dates=dates)
    notes = [*chain.notes, *(log.notes if log else ())]
    if missing := sum(run.header.tests for run in runs) - tests:
        notes.append(f"The results lack {counted(missing, 'test')} of the suite.")
    if erratic := evidence.erratic:
        notes.append("The same inputs both passed and failed, so the system fails at random.")
    fails_at_random = independent or erratic
    independent = fails_at_random or sampled
    as_in_use = sampled or cells.sizes.max() == 1
    combined = header.claim.strength if isinstance(header.claim, OfUse) else None
    strength = None if as_in_use else combined or DEFAULT_STRENGTH
    sizes = sorted({-(-tests * part // _CURVE_POINTS) for part in range(1, _CURVE_POINTS + 1)})
    curve = []
    for size, so_far in zip(sizes, evidence.growing(chain, sizes, strength), strict=True):
        ways = [so_far.at_random] if independent else [so_far.at_random, so_far.deterministic]
        risk, bounds = estimator.estimate(ways, confidence)
        taken = totals(cells.transition, so_far.seen.total, model.transition_count)
        curve.append(
            CurvePoint(size, 1 - risk.mean, *bounds, discriminant(chain, taken, so_far.ended))
        )
    if (gap := so_far.at_random.gap) and gap.size.any():
        notes.append(
            "The covering arrays leave out some combinations of classes, which are judged by "
            "those tested. `generate --method sample` leaves none out, and gives a sharper figure."
        )
    progress = None
    if target is not None:
        drawn = evidence.executions[0 if sampled else sizes_of_runs[0] :]
        needed = tests_to_show(target, confidence, int(evidence.distinct.failed[drawn].sum()))
        further: int | None = max(0, needed - len(drawn))
        if not sampled and estimator.lower_bound(ways, confidence) >= target:
            further = 0
        elif further and not fails_at_random and so_far.failed_share >= 1 - target:
            further = None
        unused_seed = min(set(range(len(samples) + 1)) - samples.keys())
        progress = Target(target, further, tests_to_show(target, confidence), unused_seed)
    return Reliability(
        model=model.name,
        reliability=1 - risk.mean,
        interval=bounds,
        confidence=confidence,
        tests=tests,
        distinct_tests=len(evidence.distinct.ran),
        failed=evidence.failed,
        independent=independent,
        sample_interval=binomial_interval(tests, evidence.failed, confidence) if sampled else None,
        passed_share=so_far.passed_share,
        failed_share=so_far.failed_share,
        limiting=tuple(_limiting(cells, risk, so_far.seen)),
        discriminant=curve[-1].discriminant,
        untested_arcs=int(np.count_nonzero(chain.transition_probability[taken == 0])),
        curve=tuple(curve),
        target=progress,
        goodness=goodness_against(log, evidence) if log else None,
        notes=tuple(notes),
    )


def _runs(paths: Sequence[PathLike], profile: str) -> tuple[Recorded | None, dict[int, Recorded]]:
    """The one run whose tests are not random uses, if any, and the random samples by seed."""
    by_seed: dict[int | None, list[PathLike]] = {}
    for path in paths:
        claim = read_run_header(path).claim
        seed = claim.sample_seed if isinstance(claim, OfUse) and claim.profile == profile else None
        by_seed.setdefault(seed, []).append(path)
    runs = {}
    for seed, files in by_seed.items():
        try:
            runs[seed] = read_results(*files)
        except FileError as error:
            error.hint = "Add to a run only tests of `--method sample`, each with its own --seed."
            raise
    named = [run for run in runs.values() if run.header.system]
    for run in named:
        check_same_system(run.header, named[0].header, Location(os.fspath(run.paths[0])), "sample")
    return runs.get(None), {seed: run for seed, run in runs.items() if seed is not None}


def _evidence(runs: Sequence[Recorded], cells: Cells) -> tuple[RunEvidence, list[int]]:
    """With the number of tests that each run gave."""
    sizes: list[int] = []

    def file_being_read() -> Location:
        return Location(os.fspath(runs[len(sizes) - 1].paths[0]))

    def executions() -> Iterator[Execution]:
        for run in runs:
            sizes.append(0)
            if run.header.model_hash not in (None, cells.model.digest):
                raise ModelError(
                    "these results are for another model, or version of it",
                    where=file_being_read(),
                    hint="Name the model that the tests were made from. Only its probabilities "
                    "may differ.",
                )
            for batch in run.batches():
                for _, test, failure in batch:
                    if test.inputs:
                        sizes[-1] += 1
                        yield Execution(test, len(failure.unshrunk.inputs) - 1 if failure else None)

    try:
        evidence = RunEvidence(cells, *distinct_tests(executions(), cells))
    except SuiteError as error:
        error.where = file_being_read()
        raise
    if not len(evidence.executions):
        raise FileError("it holds no test's result", where=file_being_read())
    return evidence, sizes


def _limiting(cells: Cells, risk: Risk, seen: Counts) -> Iterator[LimitingArc]:
    columns = risk.by_cell, *seen
    share, passes, failures = (totals(cells.transition, each, 0) for each in columns)
    for t in np.argsort(-share, kind="stable")[:_ARCS_LISTED].tolist():
        if share[t]:
            arc = cells.model.transition_id(t)
            yield LimitingArc(arc, float(share[t] / risk.mean), int(passes[t]), int(failures[t]))
