"""The goodness-of-fit index (GFI) of tests against observed use (Zhang et al., 2017)."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from statewalk.analyses.usage.events import Event, EventLog
from statewalk.analyses.usage.evidence import RunEvidence

_Use = tuple[Event, ...]


class Goodness(NamedTuple):
    gfi: float | None
    """1 if the tests match observed use, 0 if no better than the baseline; None if that does."""
    chi_squared: float
    baseline_chi_squared: float


def chi_squared(assigned: Sequence[float], observed: Sequence[float]) -> float:
    return float((np.subtract(assigned, observed) ** 2 / observed).sum())


def goodness(
    assigned: Sequence[float], baseline: Sequence[float], observed: Sequence[float]
) -> Goodness:
    """Each sequence has a count for each kind of use that was observed."""
    ours, worst = chi_squared(assigned, observed), chi_squared(baseline, observed)
    return Goodness(max(0.0, 1 - ours / worst) if worst > 1e-9 else None, ours, worst)


def goodness_against(log: EventLog, evidence: RunEvidence) -> Goodness:
    """A kind of use is a sequence of inputs, with their classes where the log gives those.

    The baseline takes each observed path equally often, with its classes at random.
    """
    cells, graph = evidence.cells, evidence.cells.model.control
    log = log.spelt_as(graph.inputs)
    classes = graph.usage.classes if graph.usage else {}
    classed = {event.name for event in log.events if event.data_class} & classes.keys()

    def seen_as(name: str, data_class: str | None) -> Event:
        return Event(name, data_class.casefold() if data_class and name in classed else None)

    events = [seen_as(*event) for event in log.events]
    observed: Counter[_Use] = Counter()
    for variant in log.variants():
        use = (events[each] for each in variant.events)
        observed[tuple(each for each in use if each.name in graph.input_index)] += variant.cases
    symbols = graph.input[cells.transition].tolist()
    steps = [seen_as(graph.inputs[s], c.name) for s, c in zip(symbols, cells.classes, strict=True)]
    tested: Counter[_Use] = Counter()
    (plans, offsets), ran = evidence.distinct.plans, evidence.distinct.ran
    for begin, count, times in zip(offsets, ran, np.bincount(evidence.executions), strict=False):
        tested[tuple(map(steps.__getitem__, plans[begin : begin + count].tolist()))] += int(times)
    paths = len({tuple(event.name for event in use) for use in observed})
    mixes = [prod(len(classes[e.name]) for e in use if e.data_class) for use in observed]
    return goodness(
        [tested[use] * log.case_count / len(evidence.executions) for use in observed],
        [log.case_count / (paths * count) for count in mixes],
        list(observed.values()),
    )
