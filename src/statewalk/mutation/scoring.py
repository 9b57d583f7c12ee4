"""The mutation score of a suite for a plain machine."""

import numpy as np

from statewalk.model.arrays import Flags, Longs
from statewalk.model.effort import Effort, by_effort
from statewalk.model.progress import counting
from statewalk.model.suite import Walks
from statewalk.model.words import listed
from statewalk.mutation.fault_report import FaultReport, Rate, Survivor, curve_of, in_words
from statewalk.mutation.faults import Faults, FaultSpace
from statewalk.mutation.killable import killable
from statewalk.mutation.killing import SURVIVED, Simulator

_SAMPLED_TRANSFERS = 1_000_000
_MOST_STEPS, _STEPS_OF_A_SAMPLE = 1_000_000_000, 100_000_000
"""Of faulty machines. These bind only where a fault takes long to show, as in a counter."""


def fault_report(
    space: FaultSpace, walks: Walks, *, most_survivors: int, effort: Effort, seed: int
) -> FaultReport:
    simulator, rng = Simulator(space, walks), np.random.default_rng(abs(seed))
    transfers, kills_at, alive = _single_transfers(space, simulator, rng)
    draws = by_effort(effort, low=200, normal=2_000, high=50_000)

    def estimate(faults: Faults) -> Rate:
        kills, missed = _outcome(space, simulator, faults)
        return Rate(len(kills), len(kills) + missed.size, exact=False)

    output_kills, missed_outputs = _outcome(space, simulator, space.all_outputs())
    kinds = {
        "transfer": transfers,
        "output": Rate(len(output_kills), len(output_kills) + missed_outputs.size),
        "extra_state": estimate(space.some_extra_states(draws, rng)),
        "double": estimate(space.some_doubles(draws, rng)),
    }
    # Only an output fault can hide on a transition whose every transfer fault is equivalent.
    weak = np.union1d(np.flatnonzero(alive), missed_outputs.transition)
    depth = space.access.distance[space.machine.source[weak]]
    worst = weak[np.lexsort((depth, -alive[weak]))][:most_survivors].tolist()
    survivors = tuple(_survivor(space, simulator, transition) for transition in worst)
    return FaultReport(transfers, kinds, survivors, curve_of(kills_at, transfers.faults))


def mutation_score(space: FaultSpace, walks: Walks, *, seed: int = 0) -> Rate:
    """The share of single transfer faults that a suite catches."""
    return _single_transfers(space, Simulator(space, walks), np.random.default_rng(abs(seed)))[0]


def _single_transfers(
    space: FaultSpace, simulator: Simulator, rng: np.random.Generator
) -> tuple[Rate, Longs, Longs]:
    """The score, the faults first caught at each step, and those alive on each transition."""
    count = space.machine.transition_count
    kills_at, alive = np.zeros(simulator.steps, dtype=np.int64), np.zeros(count, dtype=np.int64)
    steps = count * len(space.machine.states) * simulator.steps_per_trial
    if exact := space.listable and steps <= _MOST_STEPS:
        for batch in counting("Trying transfer faults", [*space.batches()], "batches"):
            alive[batch] = _killable_counts(
                space, batch, simulator.surviving_transfers(batch, kills_at)
            )
    else:
        draws = min(_SAMPLED_TRANSFERS, int(_STEPS_OF_A_SAMPLE / simulator.steps_per_trial))
        kills, missed = _outcome(space, simulator, space.some_transfers(draws, rng))
        kills_at += np.bincount(kills, minlength=len(kills_at))
        alive += np.bincount(missed.transition[:, 0], minlength=count)
    caught = int(kills_at.sum())
    return Rate(caught, caught + int(alive.sum()), exact), kills_at, alive


def _killable_counts(space: FaultSpace, transitions: Longs, missed: Flags) -> Longs:
    if space.total:
        return np.asarray(np.count_nonzero(missed, axis=1))
    row, target = np.nonzero(missed)
    row = row[killable(space, space.transfers(transitions[row], target))]
    return np.bincount(row, minlength=len(transitions))


def _outcome(space: FaultSpace, simulator: Simulator, faults: Faults) -> tuple[Longs, Faults]:
    """The steps at which faults are caught, and the survivors that are not equivalent."""
    kills = simulator.first_kills(faults)
    missed = faults.only(np.flatnonzero(kills == SURVIVED))
    return kills[kills != SURVIVED], missed.only(np.flatnonzero(killable(space, missed)))


def _survivor(space: FaultSpace, simulator: Simulator, transition: int) -> Survivor:
    machine = space.machine
    _, missed = _outcome(space, simulator, space.transfers_on(np.array([transition])))
    targets = [machine.states[state] for state in missed.target[:, 0].tolist()]
    if simulator.takes(transition):
        fault = f"could go to {listed(targets, most=4, word='or')} instead"
        right = machine.states[machine.target[transition]]
        why = f"Tests take it, but none goes on to tell `{right}` from such a state."
        remedy = f"Follow it with inputs that only `{right}` answers as the model does."
    else:
        fault = "is never taken, so any fault in it survives"
        why, remedy = "No test takes it.", "Add a test that takes it, and checks where it leads."
    return Survivor(
        f"{machine.describe(transition)} {fault}",
        machine.transition_id(transition),
        machine.origin.of_transition(transition).line,
        f"{in_words(machine, transition)} {fault}.",
        why,
        remedy,
        len(targets),
    )
