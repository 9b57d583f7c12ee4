"""Suites that take every transition, or visit every state, of a plain machine."""

from collections.abc import Callable, Iterable

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.algorithms.postman import shortest_cover
from statewalk.algorithms.reachability import end_states, out_of_reach, reachable_states
from statewalk.conformance.claims import NO_WAY_TO_END, fewest_steps, no_path_from
from statewalk.conformance.priority import likeliest_first
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of
from statewalk.model.errors import ModelError
from statewalk.model.guarantees import Goals, Guarantee
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, WalkedTests, Walks
from statewalk.model.words import counted, listed


def tour_suite(machine: Machine, *, reset_cost: int = 0) -> Suite:
    """The shortest tests that take every transition which a test can take.

    No such suite has fewer steps plus `reset_cost` for each test. `NO_RESET` as the cost gives
    the fewest tests, so one walk where one exists.
    """
    _require_deterministic(machine)
    cover = shortest_cover(
        len(machine.states),
        machine.source,
        machine.target,
        machine.initial,
        ends=end_states(machine),
        reset_cost=reset_cost,
    )
    claim = (
        f"Takes {_share(cover.taken, 'transition')}{fewest_steps(reset_cost)}; a pass rules out "
        "wrong outputs on them if each transition leads to the right state, which a tour does not "
        "check."
    )
    goals = _transitions_taken(machine, cover.taken)
    return Suite(
        WalkedTests.of(machine, likeliest_first(machine, cover.walks)),
        method="tour",
        claim=Guarantee(claim, goals=goals),
        model=machine,
        details=goals.as_json() | {"shortest": True},
        notes=_why_left_out(
            machine, ~cover.taken, machine.source, machine.transition_id, "transition"
        ),
    )


def states_suite(machine: Machine, *, reset_cost: int = 0) -> Suite:
    """Short tests that visit every state which a test can visit.

    The shortest are NP-hard to find. The guarantee claims them only when a bound proves it.
    """
    _require_deterministic(machine)
    walks, shortest = _visiting_walks(machine, reset_cost)
    if not shortest and len((other := _walks_along_a_tree(machine, reset_cost)).transitions):
        walks = min(walks, other, key=lambda x: len(x.transitions) + reset_cost * len(x.offsets))
    taken = np.zeros(machine.transition_count, dtype=bool)
    taken[walks.transitions] = True
    visited = np.zeros(len(machine.states), dtype=bool)
    visited[machine.source[taken]] = visited[machine.target[taken]] = True
    names = np.array(machine.states, dtype=object)
    claim = f"Visits {_share(visited, 'state')}{fewest_steps(reset_cost) if shortest else ''}"
    claim += f"; it takes {_share(taken, 'transition')}, and a pass says nothing about any other."
    states = np.arange(len(names), dtype=np.int32)
    goals = Goals(
        names[visited].tolist(), why_unreachable(machine, names[~visited], states[~visited])
    )
    return Suite(
        WalkedTests.of(machine, walks),
        method="states",
        claim=Guarantee(claim, goals=goals),
        model=machine,
        details=_transitions_taken(machine, taken).as_json()
        | {
            "covered_states": goals.covered,
            "unreachable_states": list(goals.unreachable),
            "shortest": shortest,
        },
        notes=_why_left_out(machine, ~visited, states, machine.states.__getitem__, "state"),
    )


def _visiting_walks(machine: Machine, reset_cost: int) -> tuple[Walks, bool]:
    """Split each state into an entrance and an exit, and require the free edge between them."""
    count = len(machine.states)
    entrances = np.arange(count, dtype=np.int32)
    moves = np.flatnonzero(machine.source != machine.target).astype(np.int32)
    is_move = np.arange(len(moves) + count) < len(moves)
    cover = shortest_cover(
        2 * count,
        np.concatenate([machine.source[moves] + count, entrances]),
        np.concatenate([machine.target[moves], entrances + count]),
        machine.initial,
        required=~is_move,
        ends=np.concatenate([np.zeros(count, dtype=bool), end_states(machine)]),
        length=is_move.astype(np.int64),
        reset_cost=reset_cost,
    )
    edges, offsets = cover.walks
    lengths = np.diff(offsets) // 2
    if not lengths.any():  # only the initial state can be visited, and a test needs a step
        loops = (machine.source == machine.initial) & (machine.target == machine.initial)
        return Walks.of([[loop] for loop in np.flatnonzero(loops)[: len(lengths)]]), False
    return Walks(moves[edges[is_move[edges]]], offsets_of(lengths[lengths > 0])), cover.shortest


def _walks_along_a_tree(machine: Machine, reset_cost: int) -> Walks:
    """Take the transitions of a depth-first tree. It does better where short cycles abound."""
    order, starts = machine.outgoing
    in_tree = np.zeros(machine.transition_count, dtype=bool)
    in_tree[order] = sized(_depth_first, len(order))(starts, machine.target[order], machine.initial)
    return shortest_cover(
        len(machine.states),
        machine.source,
        machine.target,
        machine.initial,
        required=in_tree,
        ends=end_states(machine),
        reset_cost=reset_cost,
    ).walks


@kernel
def _depth_first(starts: Longs, heads: Ints, root: int) -> Flags:
    """The slots by which a depth-first search first enters each node."""
    enters = np.zeros(len(heads), dtype=np.bool_)
    seen = np.zeros(len(starts), dtype=np.bool_)
    cursor, stack = starts.copy(), np.empty(len(starts), dtype=np.int32)
    seen[root], stack[0], depth = True, root, 1
    while depth:
        node = stack[depth - 1]
        slot = cursor[node]
        cursor[node] += 1
        if slot == starts[node + 1]:
            depth -= 1
        elif not seen[heads[slot]]:
            enters[slot] = seen[heads[slot]] = True
            stack[depth] = heads[slot]
            depth += 1
    return enters


def _require_deterministic(machine: Machine) -> None:
    try:
        machine.require_deterministic()
    except ModelError as error:
        error.hint = (
            "No fixed test can make the system take a chosen one. `statewalk run --online` "
            "follows the system's choices and steers to what is uncovered."
        )
        raise


def _share(done: Flags, noun: str) -> str:
    total = counted(len(done), noun)
    if done.all():
        return f"all {total}" if len(done) > 1 else f"the model's {total}"
    return f"{int(done.sum()):,} of {total}"


def _transitions_taken(machine: Machine, taken: Flags) -> Goals:
    ids, left_out = np.array(machine.transition_ids(), dtype=object), out_of_reach(machine)
    reasons = why_unreachable(machine, ids[left_out], machine.source[left_out])
    return Goals(ids[taken].tolist(), reasons)


def why_unreachable(machine: Machine, goals: Iterable[str], origins: Ints) -> dict[str, str]:
    """Why no test has these goals, given the state that each starts in."""
    if not len(origins):
        return {}
    reachable, no_path = reachable_states(machine), no_path_from(machine.states[machine.initial])
    return {
        name: NO_WAY_TO_END if reachable[state] else no_path
        for name, state in zip(goals, origins, strict=True)
    }


def _why_left_out(
    machine: Machine, left_out: Flags, state_of: Ints, name_of: Callable[[int], str], noun: str
) -> tuple[str, ...]:
    if not left_out.any():
        return ()
    initial, cut_off = machine.initial, ~reachable_states(machine)[state_of]
    causes = {
        no_path_from(machine.states[initial]): left_out & cut_off,
        NO_WAY_TO_END: left_out & ~cut_off & bool(machine.final),
    }
    return tuple(
        f"No test can reach {counted(int(which.sum()), noun)}, because {cause}: "
        f"{listed([name_of(each) for each in np.flatnonzero(which).tolist()])}."
        for cause, which in causes.items()
        if which.any()
    )
