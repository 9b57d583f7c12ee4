"""The faults that an implementation of a plain machine may have, as edits to its table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, ShortestPaths
from statewalk.algorithms.reachability import ways_in
from statewalk.algorithms.separation import equivalence_classes
from statewalk.model.arrays import Flags, Ints, Longs
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine

MOST_FAULTS = 50_000_000
"""Past this many transitions times states, single transfer faults are sampled."""

NO_COPY = -1
_BATCH = 1_000_000


class Faults(NamedTuple):
    """Faulty machines: number `f` replaces the transitions `transition[f]`, all at once.

    Where `copied[f]` is a state, it also has an extra state, numbered last, that starts as a
    copy of that one. The copy of transition `t` is numbered `t + transition_count`.
    """

    transition: Ints
    target: Ints
    output: Ints
    copied: Ints

    @property
    def size(self) -> int:
        return len(self.copied)

    def only(self, which: Longs) -> "Faults":
        return Faults(*(column[which] for column in self))


class Grid(NamedTuple):
    """A machine's tables `[state, input]`, with a spare last row for an extra state."""

    target: Ints
    output: Ints
    source: Ints
    input: Ints
    overlap: Flags
    """As `Machine.overlap`."""


@dataclass(frozen=True, eq=False)
class FaultSpace:
    """Lists and draws the faults of one deterministic machine.

    Faults on unreachable transitions, and those that lead to an equivalent state, are left out.
    """

    machine: Machine

    @cached_property
    def access(self) -> ShortestPaths:
        """Each state's distance from the start, and the transition that first enters it."""
        return ways_in(self.machine)

    @cached_property
    def grid(self) -> Grid:
        machine, table = self.machine, self.machine.table
        spare = np.full((1, len(machine.inputs)), UNSPECIFIED, dtype=np.int32)
        target, output = np.vstack([table.target, spare]), np.vstack([table.output, spare])
        return Grid(target, output, machine.source.copy(), machine.input.copy(), machine.overlap)

    @cached_property
    def faulty_grid(self) -> Grid:
        """A copy in which kernels make and undo one fault after another."""
        return self.grid._replace(target=self.grid.target.copy(), output=self.grid.output.copy())

    @cached_property
    def reachable(self) -> Longs:
        return np.flatnonzero(self.access.distance[self.machine.source] != UNREACHED)

    @cached_property
    def classes(self) -> Ints:
        return equivalence_classes(self.machine)

    @cached_property
    def total(self) -> bool:
        """Whether the machine fixes every output, so that no single fault left is equivalent."""
        machine = self.machine
        return machine.complete and not (len(machine.overlap) or ANY_OUTPUT in machine.output)

    @property
    def listable(self) -> bool:
        return self.machine.transition_count * len(self.machine.states) <= MOST_FAULTS

    @cached_property
    def transfers_of(self) -> Longs:
        """How many transfer faults each transition has."""
        alike = np.bincount(self.classes)[self.classes[self.machine.target]]
        counts = np.zeros(self.machine.transition_count, dtype=np.int64)
        counts[self.reachable] = len(self.machine.states) - alike[self.reachable]
        return counts

    def path_to(self, state: int) -> list[int]:
        """A shortest walk from the start."""
        path = []
        while state != self.machine.initial:
            path.append(int(self.access.edge[state]))
            state = int(self.machine.source[path[-1]])
        return path[::-1]

    def transfers(self, transition: Longs, target: Ints | Longs) -> Faults:
        """These transitions going to these states. With two columns, two faults at once."""
        if transition.ndim == 1:
            transition, target = transition[:, None], target[:, None]
        return _faults(transition, target, self.machine.output[transition])

    def batches(self) -> Iterator[Longs]:
        """The reachable transitions, so few at a time that their transfer faults fit in memory."""
        rows = max(1, _BATCH // len(self.classes))
        for start in range(0, len(self.reachable), rows):
            yield self.reachable[start : start + rows]

    def transfers_on(self, batch: Longs) -> Faults:
        """Every way for one of these transitions to go to a wrong state."""
        row, target = np.nonzero(self.classes[self.machine.target[batch], None] != self.classes)
        return self.transfers(batch[row], target)

    def all_outputs(self) -> Faults:
        """One fault for each transition that has an output: it gives another."""
        machine = self.machine
        transition = self.reachable[machine.output[self.reachable] != ANY_OUTPUT, None]
        foreign = np.full(transition.shape, len(machine.outputs))
        return _faults(transition, machine.target[transition], foreign)

    def some_transfers(self, count: int, rng: np.random.Generator) -> Faults:
        return self.transfers(*self._draw(count, rng))

    def some_doubles(self, count: int, rng: np.random.Generator) -> Faults:
        """Two different transitions that both go to a wrong state."""
        transition, target = (each.reshape(-1, 2) for each in self._draw(2 * count, rng))
        distinct = transition[:, 0] != transition[:, 1]
        return self.transfers(transition[distinct], target[distinct])

    def some_extra_states(self, count: int, rng: np.random.Generator) -> Faults:
        """A transition enters a copy of its target, which has one wrong output or target."""
        machine, states = self.machine, len(self.machine.states)
        order, starts = machine.outgoing
        degree = np.diff(starts)
        entries = self.reachable[degree[machine.target[self.reachable]] > 0]
        count = count if len(entries) else 0
        entry = rng.choice(entries, count)
        copied = machine.target[entry]
        wrong = order[starts[copied] + rng.integers(degree[copied])]
        in_output = (rng.random(count) < 0.5) & (machine.output[wrong] != ANY_OUTPUT)
        target = np.where(in_output, machine.target[wrong], rng.integers(states, size=count))
        output = np.where(in_output, len(machine.outputs), machine.output[wrong])
        faults = _faults(
            np.stack([entry, wrong + machine.transition_count], axis=1),
            np.stack([np.full(count, states), target], axis=1),
            np.stack([machine.output[entry], output], axis=1),
        )._replace(copied=copied)
        moved = self.classes[target] != self.classes[machine.target[wrong]]
        return faults.only(np.flatnonzero(in_output | moved))

    def describe(self, faults: Faults, index: int) -> str:
        """A fault in the model's own words."""
        machine, copied = self.machine, faults.copied[index]
        parts = []
        for number, target in zip(faults.transition[index], faults.target[index], strict=True):
            in_copy, transition = divmod(int(number), machine.transition_count)
            if target == len(machine.states):
                effect = f"goes to a copy of {machine.states[copied]}"
            elif target != machine.target[transition]:
                effect = f"goes to {machine.states[target]} instead"
            else:
                effect = "gives another output"
            parts.append(f"{'in the copy, ' * in_copy}{machine.describe(transition)} {effect}")
        return "; ".join(parts)

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Longs, Longs]:
        """Transfer faults drawn uniformly, with replacement."""
        running = np.cumsum(self.transfers_of)
        if not self.transfers_of.any():
            return running[:0], running[:0]
        draws = rng.integers(running[-1], size=count)
        transition = np.searchsorted(running, draws, side="right")
        rank = running[transition] - draws - 1
        by_class = np.argsort(self.classes, kind="stable")
        own_class = self.classes[self.machine.target[transition]]
        past_own_class = rank >= np.searchsorted(self.classes[by_class], own_class)
        return transition, by_class[rank + past_own_class * np.bincount(self.classes)[own_class]]


def _faults(*columns: Ints | Longs) -> Faults:
    transition, target, output = (np.ascontiguousarray(each, dtype=np.int32) for each in columns)
    return Faults(transition, target, output, np.full(len(transition), NO_COPY, dtype=np.int32))
