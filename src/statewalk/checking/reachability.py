"""States that no test can reach, and states that no test can leave."""

from collections.abc import Iterator

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, grouped_by, shortest_paths
from statewalk.algorithms.jit import kernel, sized
from statewalk.checking.problems import Problem
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import Machine
from statewalk.model.words import listed


def reachable_states(machine: Machine) -> Flags:
    return _reached(machine, machine.source, machine.target, [machine.initial])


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
    stuck = reachable & ~_reached(machine, machine.target, machine.source, ends)
    for group in closed_groups(machine, stuck):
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


def closed_groups(machine: Machine, among: Flags) -> list[list[int]]:
    """The strongly connected components that no transition leaves, of those `among` these."""
    if not among.any():
        return []

    def flood(tails: Ints, heads: Ints, roots: np.ndarray) -> tuple[Ints, np.ndarray]:
        edges, starts = grouped_by(tails, len(among))
        owner = sized(_flood, len(edges))(starts, heads[edges], roots.astype(np.int32))
        return owner, roots[owner[roots] == roots]

    # After flooding backwards, a root that reaches no later root is in a closed component.
    _, roots = flood(machine.target, machine.source, np.flatnonzero(among))
    _, roots = flood(machine.target, machine.source, roots[::-1])
    owner, _ = flood(machine.source, machine.target, roots)
    groups: dict[int, list[int]] = {}
    for state, root in enumerate(owner.tolist()):
        if root != UNREACHED:
            groups.setdefault(root, []).append(state)
    return list(groups.values())


@kernel
def _flood(starts: Longs, heads: Ints, roots: Ints) -> Ints:
    """For each node, the first root that reaches it."""
    owner = np.full(len(starts) - 1, UNREACHED, dtype=np.int32)
    stack = np.empty(len(owner), dtype=np.int32)
    for root in roots:
        size = 0
        if owner[root] == UNREACHED:
            owner[root] = stack[0] = root
            size = 1
        while size:
            size -= 1
            node = stack[size]
            for slot in range(starts[node], starts[node + 1]):
                if owner[heads[slot]] == UNREACHED:
                    owner[heads[slot]] = root
                    stack[size] = heads[slot]
                    size += 1
    return owner


def _reached(machine: Machine, tails: Ints, heads: Ints, roots: list[int]) -> Flags:
    reached: Flags = shortest_paths(len(machine.states), tails, heads, roots)[0] != UNREACHED
    return reached
