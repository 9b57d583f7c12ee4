"""Which test catches which fault of a model, of either kind, as one table."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from statewalk.model.arrays import Flags
from statewalk.model.data_model import DataModel
from statewalk.model.kinds import Model
from statewalk.model.machine import Machine
from statewalk.model.progress import counting
from statewalk.model.suite import ListedTests, Test
from statewalk.mutation.faults import Faults, FaultSpace
from statewalk.mutation.killable import killable
from statewalk.mutation.killing import Simulator
from statewalk.semantics.data.steps import DataSemantics
from statewalk.semantics.unfolding import unfolded
from statewalk.semantics.walks import walks_of

_MOST_STEPS = 400_000_000
"""Of faulty machines. It binds only where a fault takes long to show, as in a counter."""


class ModelKills(NamedTuple):
    faults: list[str]
    """Each in the model's own words."""
    kills: Flags
    """Indexed `[fault, test]`."""
    sampled_past: int | None
    """If these are a sample: the most faults that there was room or time for."""


def model_kills(
    model: Model, tests: Iterable[Test], *, most: int, seed: int = 0, file: str | None = None
) -> ModelKills:
    """Run every test on every single fault, or on a sample of `most` if there are more."""
    if not isinstance(model, Machine | DataModel):
        model = unfolded(model)
        tests = model.machine_tests(ListedTests(tests))
    if isinstance(model, Machine):
        space, walks = FaultSpace(model), walks_of(model, tests, file=file)
        simulator = Simulator(space, walks)
        most = max(1, min(most, int(_MOST_STEPS / max(1, simulator.steps_per_fault))))
        faults, sampled = _single_faults(space, most, np.random.default_rng(abs(seed)))
        names = [space.describe(faults, fault) for fault in range(faults.size)]
        return ModelKills(names, simulator.killers(faults), most if sampled else None)

    from statewalk.mutation.data_faults import data_faults
    from statewalk.mutation.data_killing import Mutant, runs_of

    semantics = DataSemantics(model)
    runs = runs_of(semantics, tests, file)
    listed, complete = data_faults(model, most=most, seed=seed)
    kills = np.zeros((len(listed), len(runs)), dtype=np.bool_)
    tried = counting("Trying the faults", listed, "faults")
    for row, mutant in zip(kills, (Mutant(semantics, fault) for fault in tried), strict=True):
        row[:] = [mutant.caught_at(run) is not None for run in runs]
    return ModelKills([fault.description for fault in listed], kills, None if complete else most)


def _single_faults(space: FaultSpace, most: int, rng: np.random.Generator) -> tuple[Faults, bool]:
    outputs, transfers = space.all_outputs(), int(space.transfers_of.sum())
    if sampled := outputs.size + transfers > most:
        share = most * outputs.size // (outputs.size + transfers)
        drawn = np.sort(rng.choice(outputs.size, share, replace=False))
        batches = [outputs.only(drawn), space.some_transfers(most - share, rng)]
    else:
        batches = [outputs, space.transfers_on(space.reachable)]
    faults = Faults(*map(np.concatenate, zip(*batches, strict=True)))
    _, distinct = np.unique(np.hstack(faults[:2]), axis=0, return_index=True)
    faults = faults.only(distinct)
    return faults.only(np.flatnonzero(killable(space, faults))), sampled
