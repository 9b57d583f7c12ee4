"""Covering plain machines, where the postman does alone what searches do for models with data."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from statewalk.algorithms.postman import shortest_cover
from statewalk.algorithms.reachability import end_states
from statewalk.conformance.claims import fewest_steps
from statewalk.conformance.priority import likeliest_first
from statewalk.conformance.tour import states_suite, tour_suite, why_unreachable
from statewalk.covering.summary import covering, pair_id
from statewalk.model.arrays import ranges
from statewalk.model.errors import LimitError, Location
from statewalk.model.guarantees import Goals
from statewalk.model.machine import Machine
from statewalk.model.suite import Suite, WalkedTests, Walks

MAX_PAIRS = 5_000_000


def _transitions(machine: Machine, reset_cost: int) -> Suite:
    suite = tour_suite(machine, reset_cost=reset_cost)
    return replace(suite, details={**suite.details, "reasons": suite.claim.goals.unmet})


def _states(machine: Machine, reset_cost: int) -> Suite:
    suite = states_suite(machine, reset_cost=reset_cost)
    goals = suite.claim.goals
    more = {"reasons": goals.unmet, "shortest": suite.details["shortest"]}
    return replace(suite, details=goals.as_json() | more)


def _pairs(machine: Machine, reset_cost: int) -> Suite:
    """A tour of the graph whose nodes are transitions, and whose edges are pairs of them."""
    machine.require_deterministic()
    order, starts = machine.outgoing
    entered = np.append(machine.target, machine.initial)  # the last node is the start
    degree = np.diff(starts)[entered]
    if (total := int(degree[:-1].sum())) > MAX_PAIRS:
        raise LimitError(
            f"the model has {total:,} pairs of transitions, past the limit of {MAX_PAIRS:,}",
            where=Location(machine.origin.file),
            hint="Use --cover transitions, or --budget.",
        )
    first = np.repeat(np.arange(len(entered), dtype=np.int32), degree)
    second = order[ranges(starts[entered], degree)]
    is_pair = first < machine.transition_count
    cover = shortest_cover(
        len(entered),
        first,
        second,
        machine.transition_count,
        required=is_pair,
        ends=end_states(machine)[entered],
        reset_cost=reset_cost,
    )
    names = machine.transition_ids()
    pairs = zip(first[is_pair].tolist(), second[is_pair].tolist(), strict=True)
    ids = [pair_id(names[one], names[other]) for one, other in pairs]
    walks = Walks(second[cover.walks.transitions], cover.walks.offsets)
    tests = WalkedTests.of(machine, likeliest_first(machine, walks))
    claim = fewest_steps(reset_cost) if cover.shortest else ""
    taken = cover.taken[is_pair]
    origins = machine.source[first[is_pair][~taken]]
    goals = Goals([*compress(ids, taken)], why_unreachable(machine, compress(ids, ~taken), origins))
    return covering(machine, tests, goals, "transition pair", claim, {"shortest": cover.shortest})


SUITES: dict[str, Callable[[Machine, int], Suite]] = {
    "transitions": _transitions,
    "states": _states,
    "pairs": _pairs,
}
