"""t-way coverage: the share of a model's runs of t consecutive elements that a suite takes."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import kernel, sized
from statewalk.algorithms.reachability import reachable_states
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import Machine
from statewalk.model.suite import Walks

KINDS = ("states", "transitions", "labels", "inputs")
WAYS = (1, 2, 3)

_NOTHING = -1


def label_numbers(machine: Machine) -> Ints:
    """A number for each transition, shared by those with the same input and output."""
    pairs = machine.input.astype(np.int64) * (len(machine.outputs) + 1) + machine.output
    return np.unique(pairs, return_inverse=True)[1].astype(np.int32)


class SequenceCoverage:
    """Coverage of one kind of element, out of the runs that a walk from the start can take."""

    def __init__(self, machine: Machine, kind: str) -> None:
        self._machine, self._kind = machine, kind
        self._opening = machine.initial if kind == "states" else _NOTHING
        if kind == "labels":
            self._element = label_numbers(machine)
        elif kind == "transitions":
            self._element = np.arange(machine.transition_count, dtype=np.int32)
        else:
            self._element = np.array(machine.target if kind == "states" else machine.input)

    def share(self, walks: Walks, way: int) -> float:
        possible = self.possible[way - 1]
        slots = 1 << (2 * min(possible, len(walks.transitions) + 1)).bit_length()
        count = sized(_distinct_runs, 5 * len(walks.transitions))
        return (
            count(walks, self._element, self._opening, way, slots) / possible if possible else 1.0
        )

    @cached_property
    def possible(self) -> tuple[int, int, int]:
        """How many different runs of one, two and three elements the model has."""
        machine, states = self._machine, len(self._machine.states)
        reachable = reachable_states(machine)
        live = reachable[machine.source]
        source, target, element = machine.source[live], machine.target[live], self._element[live]
        if self._kind == "states":
            edges = np.unique(source.astype(np.int64) * states + target)
            one, two, _ = _path_counts(*np.divmod(edges, states), states)
            return int(reachable.sum()), one, two
        if self._kind == "transitions":
            return _path_counts(source, target, states)
        by_source, starts = grouped_by(source, states)
        alike = _first_alike(element[by_source], starts)
        return sized(_word_counts, len(source) ** 3 / states**2)(
            *grouped_by(element, 0), by_source, starts, element, target, alike[target]
        )


def _first_alike(elements: Ints, starts: Longs) -> Ints:
    """For each state, the first that lists the same elements on its transitions."""
    first: dict[bytes, int] = {}
    rows = (elements[start:stop].tobytes() for start, stop in pairwise(starts.tolist()))
    return np.array([first.setdefault(row, state) for state, row in enumerate(rows)], np.int32)


def _path_counts(source: Ints | Longs, target: Ints | Longs, nodes: int) -> tuple[int, int, int]:
    into, out_of = np.bincount(target, minlength=nodes), np.bincount(source, minlength=nodes)
    return len(source), int(into @ out_of), int(into[source] @ out_of[target])


@kernel
def _word_counts(
    by_element: Ints,
    element_starts: Longs,
    by_source: Ints,
    source_starts: Longs,
    element: Ints,
    target: Ints,
    like_target: Ints,
) -> tuple[int, int, int]:
    """The different words of one, two and three elements that some path spells."""
    kinds = len(element_starts) - 1
    # Each mark is the number of the word that last met a state or an element.
    after_one = np.full(len(source_starts), 0, dtype=np.int64)
    after_two = np.full(len(source_starts), 0, dtype=np.int64)
    as_third = np.full(kinds, 0, dtype=np.int64)
    seconds = np.full(kinds, 0, dtype=np.int64)
    head = np.full(kinds, _NOTHING, dtype=np.int64)
    link = np.full(len(element), _NOTHING, dtype=np.int64)
    ends = np.full(len(source_starts), 0, dtype=np.int64)
    ones = twos = threes = thirds = last_size = 0
    for first in range(kinds):
        ones += int(element_starts[first + 1] > element_starts[first])
        found = 0
        for slot in range(element_starts[first], element_starts[first + 1]):
            state = target[by_element[slot]]
            if after_one[state] != ones:
                after_one[state] = ones
                for edge in by_source[source_starts[state] : source_starts[state + 1]]:
                    if head[element[edge]] == _NOTHING:
                        seconds[found] = element[edge]
                        found += 1
                    link[edge], head[element[edge]] = head[element[edge]], edge
        for second in seconds[:found]:
            twos += 1
            middle, head[second], size, same = head[second], _NOTHING, 0, True
            while middle != _NOTHING:
                state, middle = like_target[middle], link[middle]
                if after_two[state] != twos:
                    same = same and after_two[state] == twos - 1
                    after_two[state], ends[size], size = twos, state, size + 1
            # With many inputs, most words of two end in the same states as the word before.
            if not (same and size == last_size):
                thirds, last_size = 0, size
                for state in ends[:size]:
                    for edge in by_source[source_starts[state] : source_starts[state + 1]]:
                        thirds += int(as_third[element[edge]] != twos)
                        as_third[element[edge]] = twos
                    if thirds == kinds:
                        break
            threes += thirds
    return ones, twos, threes


@kernel
def _distinct_runs(walks: Walks, element: Ints, opening: int, way: int, slots: int) -> int:
    table = np.full((slots, 3), _NOTHING, dtype=np.int32)
    count = 0
    for test in range(len(walks.offsets) - 1):
        first = second = third = 0
        start = walks.offsets[test] - (opening != _NOTHING)
        for step in range(start, walks.offsets[test + 1]):
            first, second = second * (way > 2), third * (way > 1)
            third = opening if step < walks.offsets[test] else int(element[walks.transitions[step]])
            if step - start + 1 < way:
                continue
            slot = (first * 506_952_121 + second * 830_770_091 + third * 663_608_943) >> 8
            slot &= slots - 1
            while table[slot, 2] != _NOTHING and not (
                table[slot, 2] == third and table[slot, 1] == second and table[slot, 0] == first
            ):
                slot = (slot + 1) & (slots - 1)
            if table[slot, 2] == _NOTHING:
                table[slot, 0], table[slot, 1], table[slot, 2] = first, second, third
                count += 1
    return count
