"""A usage model as a Markov chain that runs from a start node to an end node."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import closed_groups, reached
from statewalk.analyses.usage.fundamental import Fundamental
from statewalk.model.arrays import Flags, Floats, Ints, totals
from statewalk.model.errors import LimitError, Location, ModelError
from statewalk.model.machine import Machine
from statewalk.model.words import counted, listed

ENDING = -1
"""In `Chain.transition`: the arc by which a use ends."""

EXACT = 1e-9
ROUNDING = 0.002
"""Sums this near to 1, such as three times 0.333, are scaled to 1."""


@dataclass(frozen=True, eq=False)
class Chain:
    """The arcs that a use can take.

    The nodes are the machine's states, then `start`, then `end`. `start` is the initial state
    before the first step, where a use cannot end yet.
    """

    machine: Machine
    source: Ints
    target: Ints
    probability: Floats
    transition: Ints
    notes: tuple[str, ...] = ()

    @property
    def start(self) -> int:
        return len(self.machine.states)

    @property
    def end(self) -> int:
        return self.start + 1

    @cached_property
    def fundamental(self) -> Fundamental:
        with np.errstate(all="ignore"):  # `remaining` reports an overflow
            return self.surviving(np.zeros(len(self.source)))

    @cached_property
    def remaining(self) -> Floats:
        """The steps that a use is expected to take from each node, unless they are too many."""
        steps = self.by_node(self.probability * (self.transition != ENDING))
        with np.errstate(all="ignore"):
            remaining = np.append(self.fundamental.expected_total(steps), 0)
        if not np.abs(remaining).max() <= (most := self.fundamental.most_visits):
            raise self._too_long(most)
        return remaining

    def _too_long(self, most: float) -> LimitError:
        machine, rarest = self.machine, int(np.argmin(self.probability))
        state = machine.initial if self.source[rarest] == self.start else int(self.source[rarest])
        return LimitError(
            f"a use can get to where it lasts more than {most:.0e} steps on average, too long to "
            "work out",
            where=machine.origin.of_state(state),
            hint="Make the way to an exit likelier. The least probability is "
            f"{self.probability[rarest]:.3g}, from {machine.states[state]!r}.",
        )

    def surviving(self, loss: Floats) -> Fundamental:
        """The chain in which each arc loses this share of the uses that take it."""
        inner = self.target != self.end
        leak = self.by_node(self.probability * np.where(inner, loss, 1))
        leak[self.by_node(self.probability) == 0] = 1
        kept = self.probability * (1 - loss)
        return Fundamental(self.source[inner], self.target[inner], kept[inner], leak)

    @cached_property
    def visits(self) -> Floats:
        """How often a use is expected to be at each node but `end`."""
        _ = self.remaining  # which refuses what would overflow
        visits = self.fundamental.visits(np.eye(1, self.end, self.start)[0])
        return np.where(self.by_node(self.probability) > 0, visits, 0)

    @cached_property
    def flow(self) -> Floats:
        """How often a use is expected to take each arc."""
        return self.visits[self.source] * self.probability

    @property
    def expected_length(self) -> float:
        return float(self.flow[self.transition != ENDING].sum())

    @property
    def transition_probability(self) -> Floats:
        """For each transition, the share of the visits to its state that go on by it."""
        initial, share = self.machine.initial, np.ones(self.end)
        share[[initial, self.start]] = self.visits[initial], 1
        share[[initial, self.start]] /= self.visits[initial] + 1
        return self.by_transition(self.probability * share[self.source])

    def by_node(self, values: Floats) -> Floats:
        """Values of arcs, added up by the node that they leave."""
        return totals(self.source, values, self.end)

    def by_transition(self, values: Floats) -> Floats:
        steps = self.transition != ENDING
        return totals(self.transition[steps], values[steps], self.machine.transition_count)


class Choices(NamedTuple):
    """What a user can do in each state: the transitions, then the endings."""

    state: Ints
    given: Floats
    """NaN where the model gives no probability."""

    @classmethod
    def of(cls, machine: Machine) -> "Choices":
        given = machine.probability
        if given is None:
            given = np.full(machine.transition_count, np.nan)
        dead_ends = np.flatnonzero(totals(machine.source, given != 0, len(machine.states)) == 0)
        ends = np.array(machine.final) if machine.final else dead_ends
        state = np.append(machine.source, ends).astype(np.int32)
        return cls(state, np.append(given, np.full(len(ends), np.nan)))


def filled_in(machine: Machine) -> tuple[Floats, list[str]]:
    """A probability for each of the `Choices`: those without one share what their state leaves."""
    state, given = Choices.of(machine)
    count, missing = len(machine.states), np.isnan(given)
    total, open_count = totals(state, np.nan_to_num(given), count), totals(state, missing, count)
    excess = np.where(open_count > 0, np.maximum(total - 1, 0), np.abs(total - 1))
    excess[total == 0] = 0  # a dead end, which matters only if a use gets there
    for wrong in np.flatnonzero(excess > ROUNDING)[:1].tolist():
        raise ModelError(
            f"the probabilities from state {machine.states[wrong]!r} add up to "
            f"{total[wrong]:.6g}, not 1",
            where=machine.origin.of_transition(int(np.argmax(machine.source == wrong))),
            hint="Correct them, or leave one out and it takes the rest."
            + " If a use can end there, add the state to 'final'." * bool(total[wrong] < 1),
        )
    # What ten-digit probabilities leave by rounding is no chance of ending.
    rest, transitions = 1 - total, machine.transition_count
    rest[rest < 1e-6] = rest[rest < 1e-6].round(15)
    meant = totals(machine.source, missing[:transitions], count) > 0
    meant |= totals(state, given > 0, count) == 1
    rest[rest < np.where(meant, 0, EXACT)] = 0
    filled = np.where(missing, (rest / np.maximum(open_count, 1))[state], given)
    notes = []
    if rounded := _names(machine, excess > 1e-6):
        notes.append(f"The probabilities from {rounded} were scaled to add up to exactly 1.")
    if shared := _names(machine, (open_count > 1) & (rest > 0)):
        notes.append(f"In {shared}, choices with no probability are taken as equally likely.")
    return filled / np.maximum(totals(state, filled, count), EXACT)[state], notes


def chain_of(machine: Machine) -> Chain:
    """Raises `ModelError` unless the probabilities add up and every use comes to an end."""
    if machine.outline:
        raise ModelError(
            "a statechart has no probabilities, so it is no usage model",
            where=Location(machine.origin.file),
            hint="`convert` it to a plain machine, and give that probabilities.",
        )
    filled, notes = filled_in(machine)
    state, count = Choices.of(machine).state, machine.transition_count
    start = len(machine.states)
    first = np.flatnonzero((machine.source == machine.initial) & (filled[:count] > 0))
    if not len(first):
        raise ModelError(
            f"no use can begin: nothing from {machine.states[machine.initial]!r} has a probability",
            where=machine.origin.of_state(machine.initial),
        )
    opening = filled[first] / filled[first].sum()
    if not filled[count:].any():
        ends = np.array(machine.final or [machine.initial])
        state = np.append(machine.source, ends)
        filled = np.append(filled[:count] * ~np.isin(machine.source, ends), np.ones(len(ends)))
        names = listed([repr(machine.states[end]) for end in ends])
        notes.append(f"No state leaves a chance of ending, so a use ends on reaching {names}.")
    endings = len(state) - count
    source = np.concatenate([state, np.full(len(first), start)], dtype=np.int32)
    target = np.concatenate(
        [machine.target, np.full(endings, start + 1), machine.target[first]], dtype=np.int32
    )
    transition = np.concatenate([np.arange(count), np.full(endings, ENDING), first], dtype=np.int32)
    probability = np.append(filled, opening)
    taken = probability > 0
    in_use = reached(start + 2, source[taken], target[taken], [start])
    taken &= in_use[source]
    chain = Chain(
        machine, source[taken], target[taken], probability[taken], transition[taken], tuple(notes)
    )
    _refuse_endless(chain, in_use)
    return chain


def _refuse_endless(chain: Chain, in_use: Flags) -> None:
    ending = reached(chain.end + 1, chain.target, chain.source, [chain.end])
    if not (stuck := (in_use & ~ending)[: chain.start]).any():
        return
    machine = chain.machine
    used = np.unique(chain.transition[chain.transition != ENDING])
    group = closed_groups(machine.source[used], machine.target[used], stuck)[0]
    names = listed([repr(machine.states[state]) for state in group])
    raise ModelError(
        f"a use that reaches {names} never ends: no exit can be reached from there",
        where=machine.origin.of_state(group[0]),
        hint="Give a way out a probability above 0, or add a state to 'final' and leave it "
        "a chance of ending.",
    )


def _names(machine: Machine, chosen: Flags) -> str:
    names = [repr(machine.states[state]) for state in np.flatnonzero(chosen)]
    return listed(names) if len(names) <= 6 else counted(len(names), "state")
