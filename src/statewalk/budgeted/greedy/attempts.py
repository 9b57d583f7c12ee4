"""Several attempts, each from part of the best suite so far, and keeping the best."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.algorithms.rng import below, new_rng, uniform
from statewalk.budgeted.budget import Budget
from statewalk.budgeted.greedy.draft import SuiteDraft
from statewalk.budgeted.greedy.gains import Gains
from statewalk.budgeted.greedy.penalties import penalties
from statewalk.budgeted.greedy.plans import Planner
from statewalk.budgeted.greedy.steering import StepWeights, greedy_walk
from statewalk.budgeted.greedy.travel import TravelSearch
from statewalk.budgeted.walk_graph import WalkGraph
from statewalk.model.arrays import Longs
from statewalk.model.effort import Effort, by_effort
from statewalk.model.progress import counting
from statewalk.model.suite import Walks
from statewalk.mutation.faults import FaultSpace
from statewalk.mutation.live_faults import LiveFaults


@dataclass(frozen=True)
class Attempt:
    walks: Walks
    live_faults: LiveFaults
    rank: tuple[int, int]
    """Faults alive, then cost: lower is better."""


def best_attempt(
    space: FaultSpace, live_faults: LiveFaults, budget: Budget, *, effort: Effort, seed: int
) -> Attempt:
    machine, rng = space.machine, new_rng(seed)
    penalty = penalties(machine, budget.restart)
    graph, search = WalkGraph.of(machine), TravelSearch.of(space, budget.restart, penalty)
    # Attempts take turns to plan with and without penalties: each wins on some models.
    variants = [penalty, 0 * penalty] if penalty.any() else [penalty]
    planners = cycle([Planner.of(space.grid, variant) for variant in variants])
    states = len(machine.states)
    # No fault needs more than a shortest test of its own.
    room = min(budget.room, int(live_faults.alive.sum()) * (budget.restart + 4 * states), 2**28)
    step_work = (len(live_faults.wrong) + 10) * (machine.transition_count // states + 20)
    allowance = by_effort(effort, low=0, normal=100_000_000, high=2_000_000_000)
    attempts = by_effort(effort, low=1, normal=1 + states * states // 4, high=10_000)
    run = sized(greedy_walk, attempts * min(room, 10 * machine.transition_count) * step_work / 2)

    def attempt(weights: StepWeights, opening: Walks) -> Attempt:
        draft = SuiteDraft.of(machine, live_faults, room)
        gains = Gains.unknown(states, search.depth[machine.source], penalty)
        run(next(planners), graph, search, draft, gains, weights, opening, rng)
        walks = draft.written()
        cost = budget.cost(len(walks.transitions), len(walks.offsets) - 1)
        return Attempt(walks, draft.faults, (int(draft.faults.alive.sum()), cost))

    best = min((attempt(StepWeights(), Walks.of([])) for _ in variants), key=lambda each: each.rank)
    work = len(best.walks.transitions) * step_work + live_faults.status.size + 10_000
    further = range(min(attempts, allowance // work) - 1)
    for _ in counting("Improving the suite", further, "attempts"):
        other = attempt(_random_weights(rng), _part_of(best.walks, rng))
        best = other if other.rank <= best.rank else best
    return best


def _random_weights(rng: Longs) -> StepWeights:
    """Around the defaults, so that attempts differ."""
    return StepWeights(
        decay=0.5 + 0.4 * uniform(rng),
        travel=0.4 + uniform(rng),
        carry=0.5 + 1.5 * uniform(rng),
        lookahead=4 * uniform(rng),
        noise=uniform(rng) ** 2,
    )


def _part_of(walks: Walks, rng: Longs) -> Walks:
    """Some of the tests, the last of them cut short."""
    count, share = len(walks.offsets) - 1, uniform(rng) ** 0.5
    if not count:
        return walks
    cut = below(rng, count)
    kept = [test for test in range(count) if test != cut and uniform(rng) < share]
    transitions, offsets = walks.take(np.array([*kept, cut]))
    offsets[-1] = offsets[-2] + below(rng, offsets[-1] - offsets[-2])
    return Walks(transitions[: offsets[-1]], offsets)
