"""What a chain says about a use: its length, where it goes, and how much uses vary."""

from dataclasses import dataclass

import numpy as np

from statewalk.analyses.usage.chain import ENDING, Chain
from statewalk.analyses.usage.random_uses import Walker
from statewalk.model.arrays import Floats, totals
from statewalk.model.errors import LimitError, Location

_SIMULATED_STEPS = 2_000_000
_LONGEST_SIMULATED = 10_000_000


@dataclass(frozen=True)
class Figures:
    """For each state, or for each transition, in the model's order."""

    visits: Floats
    """How often one use is expected to come by."""
    chance: Floats
    """That a use comes by at all."""
    variance: Floats
    """Of the visits in one use."""

    @classmethod
    def of(cls, visits: Floats, repeats: Floats) -> "Figures":
        """`repeats` are the visits expected after a first, itself included: a geometric number."""
        variance = np.maximum(visits * (2 * repeats - 1) - visits**2, 0)
        return cls(visits, np.minimum(visits / repeats, 1), variance)

    @property
    def occupancy(self) -> Floats:
        """The share of all visits, in the long run."""
        occupancy: Floats = self.visits / self.visits.sum()
        return occupancy


def state_and_arc_figures(chain: Chain) -> tuple[Figures, Figures]:
    """The chances are exact if `chain.fundamental.exact_entries`, and otherwise estimated."""
    visits, exact = chain.visits[: chain.start].copy(), chain.fundamental.exact_entries
    state_repeats, arc_repeats = _repeats(chain) if exact else _simulated_repeats(chain)
    states = Figures.of(visits, state_repeats)
    states.visits[chain.machine.initial] += 1  # the start, which adds no variance
    states.chance[chain.machine.initial] = 1
    return states, Figures.of(chain.by_transition(chain.flow), arc_repeats)


def _repeats(chain: Chain) -> tuple[Floats, Floats]:
    """The expected visits of each state and transition, in a use that has at least one."""
    inner = (chain.transition != ENDING) & (chain.source != chain.start)
    states = np.arange(chain.start)
    entries = chain.fundamental.entries(
        np.append(states, chain.target[inner]), np.append(states, chain.source[inner])
    )
    again = np.zeros(len(inner))
    again[inner] = entries[chain.start :] * chain.probability[inner]
    return entries[: chain.start], 1 + chain.by_transition(again)


def _simulated_repeats(chain: Chain) -> tuple[Floats, Floats]:
    if chain.expected_length > _LONGEST_SIMULATED:
        raise LimitError(
            f"the model is too large to solve whole, and its uses of {chain.expected_length:.3g} "
            f"steps are past the limit of {_LONGEST_SIMULATED:,} for simulating them",
            where=Location(chain.machine.origin.file),
            hint="Make the way to an exit likelier.",
        )
    count = max(1, int(_SIMULATED_STEPS / chain.expected_length))
    steps, offsets = Walker(chain).uses(count, np.random.default_rng(0))
    use = np.repeat(np.arange(count), np.diff(offsets))

    def repeats(items: np.ndarray, size: int) -> Floats:
        visits = np.sort(use * size + items)
        first = visits[np.diff(visits, prepend=-1) != 0] % size
        # One visit's worth of the mean stands in where the sample has none.
        mean = len(visits) / len(first)
        return (np.bincount(items, minlength=size) + mean) / (
            np.bincount(first, minlength=size) + 1
        )

    machine = chain.machine
    return repeats(machine.target[steps], chain.start), repeats(steps, machine.transition_count)


def length_variance(chain: Chain) -> float:
    """Each step's surprise about the length still to come is uncorrelated with the others'."""
    step, remaining = chain.transition != ENDING, chain.remaining
    surprise = step + remaining[chain.target] - remaining[chain.source]
    return float(chain.flow @ surprise**2)


def trajectory_entropy(chain: Chain, *, by_state: bool = False) -> float:
    """The bits needed to tell one use: its arcs, or only the states that it passes."""
    source, probability = chain.source, chain.probability
    if by_state:
        moves, move = np.unique(
            source * np.int64(chain.end + 1) + chain.target, return_inverse=True
        )
        source, probability = moves // (chain.end + 1), totals(move, probability, len(moves))
    return max(0.0, float(-(chain.visits[source] * probability) @ np.log2(probability)))


def discriminant(chain: Chain, taken: Floats, ended: Floats) -> float | None:
    """Kullback's discriminant of use from testing, in bits a visit.

    The tests took each transition, and ended in each state, so often. Until they have made
    every choice that a use can, it is infinite, which is given as None.
    """
    machine, endings = chain.machine, chain.transition == ENDING
    state = np.concatenate([machine.source, np.arange(chain.start)], dtype=np.int32)
    ending_flow = chain.by_node(chain.flow * endings)[: chain.start]
    used, tested = np.append(chain.by_transition(chain.flow), ending_flow), np.append(taken, ended)
    # Where a use has no choice but to end, tests that failed just before tell nothing.
    counting = (used > 0) & (totals(state, used > 0, 0)[state] > 1)
    counting[: len(taken)] = used[: len(taken)] > 0
    if not tested[counting].all():
        return None
    use, test = (
        np.log2(each[counting]) - np.log2(totals(state, each, 0)[state[counting]])
        for each in (used, tested)
    )
    return max(0.0, float(used[counting] @ (use - test) / used.sum()))
