"""The tests that catch the most faults of a plain machine within a budget."""

from collections.abc import Iterator

import numpy as np

from statewalk.model.arrays import Flags
from statewalk.model.effort import Effort
from statewalk.model.machine import ANY_OUTPUT
from statewalk.model.suite import Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.killing import killable, killing_walk
from statewalk.mutation.ledger import Ledger
from statewalk.search.hunt.attempts import best_catch
from statewalk.search.terrain import Budget, Terrain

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
    ledger, besides = Ledger.of(space, seed), besides or Walks.of([])
    ledger.record(space, besides)
    catch = best_catch(space, ledger, budget, effort=effort, seed=seed)
    taken = np.zeros(space.machine.transition_count, dtype=np.bool_)
    taken[besides.transitions] = taken[catch.walks.transitions] = True
    parts, terrain, misfits = [catch.walks], Terrain.of(space.machine), 0
    budget = budget.after(catch.walks)
    for walk in _own_tests(space, catch.ledger, taken) if budget.room else ():
        if not (ended := terrain.ended(walk)):
            continue
        if len(ended) <= budget.room:
            parts.append(Walks.of([ended]))
            catch.ledger.record(space, parts[-1])
            taken[ended], budget = True, budget.after(parts[-1])
        elif (misfits := misfits + 1) > _MOST_MISFITS:
            break
    return Walks.joined(parts)


def _own_tests(space: FaultSpace, ledger: Ledger, taken: Flags) -> Iterator[list[int]]:
    """A test for each fault that is still alive when its turn comes.

    The hunt plans as if a faulty machine never took its faulty transition twice, and does not
    aim at output faults, so it can leave a few.
    """
    machine = space.machine
    for transition in np.flatnonzero(ledger.alive).tolist():
        columns = np.flatnonzero(ledger.status[transition])
        faults = space.transfers(np.full(len(columns), transition), ledger.wrong[columns])
        for column in columns[killable(space, faults)].tolist():
            if ledger.status[transition, column]:
                yield killing_walk(space, transition, int(ledger.wrong[column]))
    for transition in space.reachable[~taken[space.reachable]][::-1].tolist():
        if not taken[transition] and machine.output[transition] != ANY_OUTPUT:
            yield [*space.path_to(int(machine.source[transition])), transition]
