"""Probabilities from a log's counts, smoothed towards what the model already says."""

from collections import Counter
from dataclasses import replace

import numpy as np

from statewalk.analyses.usage.chain import Choices
from statewalk.analyses.usage.fitting.logs import LogCounts
from statewalk.model.arrays import Floats, totals
from statewalk.model.machine import Machine
from statewalk.model.usage import Usage

_LEAST_CHANCE_OF_GOING_ON = 1e-6


def fitted_probabilities(
    machine: Machine, counts: LogCounts, prior: Floats, cases: int, smoothing: float
) -> Floats:
    """For each of the `Choices`. A state gets `smoothing` made-up events a choice."""
    state, count = Choices.of(machine).state, machine.transition_count
    taken = totals(counts.cells.transition, np.array(counts.taken), count)
    seen = np.append(taken, np.array(counts.ended)[state[count:]])
    weights = seen + smoothing * prior * totals(state, prior > 0, 0)[state]
    weights = np.where(totals(state, weights, 0)[state] > 0, weights, prior)
    probability: Floats = weights / np.maximum(totals(state, weights, 0), 1e-300)[state]
    here = state == machine.initial
    onward, ending = here & (np.arange(len(state)) < count), here & (np.arange(len(state)) >= count)
    if ending.any() and (leaving := weights[onward].sum()):
        # A case's first event had no chance of being its end, so only returns tell that chance.
        returns = max(leaving - cases, 0) + weights[ending].sum()
        going_on = max(leaving - cases, 0) / returns if returns else 1
        going_on = max(going_on, _LEAST_CHANCE_OF_GOING_ON)
        probability[onward], probability[ending] = (
            weights[onward] * going_on / leaving,
            1 - going_on,
        )
    return probability


def with_fitted_classes(usage: Usage, counts: LogCounts, smoothing: float) -> Usage:
    """New weights for the inputs whose classes the log names."""
    cells, graph = counts.cells, counts.cells.model.control
    seen: Counter[tuple[str, str]] = Counter()
    for transition, each, times in zip(
        cells.transition, cells.classes, counts.classed, strict=True
    ):
        seen[graph.inputs[graph.input[transition]], each.name] += round(times)
    classes = dict(usage.classes)
    for symbol, known in usage.classes.items():
        if any(named := [seen[symbol, each.name] for each in known]):
            weights = np.array([each.weight for each in known]) / max(c.weight for c in known)
            made_up = (smoothing * len(known) * weights / weights.sum()).tolist()
            classes[symbol] = tuple(
                each._replace(weight=round(times + more, 9))
                for each, times, more in zip(known, named, made_up, strict=True)
            )
    return replace(usage, classes=classes)
