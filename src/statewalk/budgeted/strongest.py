"""The tests that catch the most faults of a plain machine within a budget."""

from collections.abc import Iterator

import numpy as np

from statewalk.budgeted.budget import Budget
from statewalk.budgeted.greedy.attempts import best_attempt
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Flags
from statewalk.model.effort import Effort
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.suite import Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killable import killable, killing_walk
from statewalk.mutation.live_faults import LiveFaults

_MOST_MISFITS = 20


def strongest_walks(
    space: FaultSpace,
    budget: Budget,
    *,
    besides: Walks | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> Walks:
    """Tests against the single faults that the tests `besides` miss. It stops when none is left."""
    live_faults, besides = LiveFaults.of(space, seed), besides or Walks.of([])
    live_faults.record(space, besides)
    best = best_attempt(space, live_faults, budget, effort=effort, seed=seed)
    taken = np.zeros(space.machine.transition_count, dtype=np.bool_)
    taken[besides.transitions] = taken[best.walks.transitions] = True
    parts, graph, misfits = [best.walks], WalkGraph.of(space.machine), 0
    budget = budget.after(best.walks)
    for walk in _own_tests(space, best.live_faults, taken) if budget.room else ():
        if not (ended := graph.ended(walk)):
            continue
        if len(ended) <= budget.room:
            parts.append(Walks.of([ended]))
            best.live_faults.record(space, parts[-1])
            taken[ended], budget = True, budget.after(parts[-1])
        elif (misfits := misfits + 1) > _MOST_MISFITS:
            break
    return Walks.joined(parts)


def _own_tests(space: FaultSpace, live_faults: LiveFaults, taken: Flags) -> Iterator[list[int]]:
    """A test for each fault that is still alive when its turn comes.

    The greedy walk plans as if a faulty machine never took its faulty transition twice, and does
    not aim at output faults, so it can leave a few.
    """
    machine = space.machine
    for transition in np.flatnonzero(live_faults.alive).tolist():
        columns = np.flatnonzero(live_faults.status[transition])
        faults = space.transfers(np.full(len(columns), transition), live_faults.wrong[columns])
        for column in columns[killable(space, faults)].tolist():
            if live_faults.status[transition, column]:
                yield killing_walk(space, transition, int(live_faults.wrong[column]))
    for transition in space.reachable[~taken[space.reachable]][::-1].tolist():
        if not taken[transition] and machine.output[transition] != ANY_OUTPUT:
            yield [*space.path_to(int(machine.source[transition])), transition]
