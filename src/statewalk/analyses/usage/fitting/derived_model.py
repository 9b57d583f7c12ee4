"""A first model from a log alone."""

import numpy as np

from statewalk.analyses.usage.events import EventLog
from statewalk.model.builder import ModelBuilder
from statewalk.model.columns import Column
from statewalk.model.kinds import Model


def derived_model(log: EventLog, name: str) -> Model:
    """A state for each kind of event, with the transitions to those that ever follow it."""
    names, codes = Column.of([event.name for event in log.events])
    events = codes[log.codes].astype(np.int64)
    before = np.roll(events + 1, 1)
    before[log.offsets[:-1]] = 0
    sources, symbols = np.divmod(np.unique(before * len(names) + events), len(names))
    states = ["start", *(f"after {each}" for each in names)]
    builder = ModelBuilder(name, initial="start")
    builder.columns(
        Column(states, sources.astype(np.int32)),
        Column(names, symbols.astype(np.int32)),
        Column(states, symbols.astype(np.int32) + np.int32(1)),
        Column([], np.full(len(sources), -1, np.int32)),
        np.zeros(len(sources), np.int32),
    )
    return builder.final(*(states[last + 1] for last in set(events[log.offsets[1:] - 1]))).build()
