"""States that no test can reach, and states that no test can leave."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.graphs import closed_groups
from statewalk.algorithms.reachability import states_that_reach
from statewalk.model.arrays import Flags
from statewalk.model.machine import Machine
from statewalk.model.words import listed
from statewalk.validation.problems import Problem


def unreachable_states(machine: Machine, reachable: Flags) -> Iterator[Problem]:
    initial = machine.states[machine.initial]
    for state in np.flatnonzero(~reachable).tolist():
        yield Problem(
            "unreachable",
            f"state {machine.states[state]!r} is unreachable from {initial!r}",
            machine.origin.of_state(state),
            "error",
            "Add a transition into it, or remove it.",
        )


def traps(machine: Machine, reachable: Flags) -> Iterator[Problem]:
    """Groups of states with no way out, in which no test may end or start again."""
    ends = list(machine.final) or [machine.initial]
    stuck = reachable & ~states_that_reach(machine, ends)
    for group in closed_groups(machine.source, machine.target, stuck):
        names = listed([repr(machine.states[state]) for state in group])
        subject = f"state {names} is" if len(group) == 1 else f"states {names} are"
        where = machine.origin.of_state(group[0])
        if machine.final:
            message = f"{subject} a trap: no final state can be reached from there"
            yield Problem("trap", message, where, "error", "Add a way out, or add to 'final'.")
        else:
            # Most of a model that only its start-up leads into is no mistake.
            main_part = len(group) > max(1, np.count_nonzero(reachable) / 2)
            yield Problem(
                "trap",
                f"{subject} a trap: only a reset leads out",
                where,
                "note" if main_part else "warning",
                "If that is meant, there is nothing to do.",
            )
