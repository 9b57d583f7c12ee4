"""Which states of a deterministic machine can be told apart, and by how short a word."""

import numpy as np

from statewalk.algorithms.graphs import grouped_by
from statewalk.algorithms.jit import kernel, lean_kernel, sized
from statewalk.algorithms.reachability import reachable_states
from statewalk.algorithms.refinement import NEVER, refine
from statewalk.model.arrays import Ints, Longs
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine, Origin


def equivalence_classes(machine: Machine) -> Ints:
    """For each state, the first state that specifies exactly the same behaviour."""
    order, gap = refine(machine.table.target, machine.table.output)
    opens_class = gap[:-1] != NEVER
    firsts = np.minimum.reduceat(order, np.flatnonzero(opens_class))
    classes = np.empty_like(order)
    classes[order] = firsts[np.cumsum(opens_class) - 1]
    return classes


def minimised(machine: Machine) -> Machine:
    """The machine without unreachable states, and with equivalent ones merged.

    Inputs and outputs keep their numbers. Only behaviour is kept: no ids, tags or final states.
    """
    state_count = len(machine.states)
    classes = equivalence_classes(machine)
    reachable = np.flatnonzero(reachable_states(machine))
    kept = np.sort(reachable[np.unique(classes[reachable], return_index=True)[1]])
    if len(kept) == state_count:
        return machine
    number_of_class = np.empty(state_count, dtype=np.int32)
    number_of_class[classes[kept]] = np.arange(len(kept))
    renumbered = number_of_class[classes]
    rows = np.isin(machine.source, kept)
    origin = machine.origin
    return Machine(
        name=machine.name,
        states=tuple(machine.states[state] for state in kept),
        inputs=machine.inputs,
        outputs=machine.outputs,
        initial=int(renumbered[machine.initial]),
        source=renumbered[machine.source[rows]],
        input=machine.input[rows],
        target=renumbered[machine.target[rows]],
        output=machine.output[rows],
        origin=Origin(
            origin.file,
            None if origin.transition_lines is None else origin.transition_lines[rows],
            None if origin.state_lines is None else origin.state_lines[kept],
        ),
        dont_care=machine.dont_care,
    )


@lean_kernel
def write_separator(
    target: Ints, output: Ints, distances: Ints, left: int, right: int, word: Ints, begin: int
) -> None:
    """From `begin` on, the first in alphabetical order of two states' shortest separators."""
    for index in range(begin, begin + distances[left, right]):
        for symbol in range(target.shape[1]):
            left_next, right_next = int(target[left, symbol]), int(target[right, symbol])
            if left_next == UNSPECIFIED or right_next == UNSPECIFIED:
                continue
            nearer = distances[left_next, right_next] < distances[left, right]
            if nearer or differ(output[left, symbol], output[right, symbol]):
                word[index], left, right = symbol, left_next, right_next
                break


@kernel
def differ(output: int, other: int) -> bool:
    """Whether no answer meets both expectations."""
    return output != other and output != ANY_OUTPUT and other != ANY_OUTPUT


@lean_kernel
def separating_length(
    target: Ints, output: Ints, symbols: Ints, begin: int, end: int, one: int, other: int
) -> int:
    """How many symbols of the word `symbols[begin:end]` tell two states apart, or 0 if none do."""
    left, right = int(one), int(other)
    for index in range(begin, end):
        symbol = symbols[index]
        if differ(output[left, symbol], output[right, symbol]):
            return int(index + 1 - begin)
        left, right = int(target[left, symbol]), int(target[right, symbol])
        if left == right or left == UNSPECIFIED or right == UNSPECIFIED:
            break
    return 0


def distances_by_search(target: Ints, output: Ints) -> Ints:
    """For each pair of states, the length of its shortest separator, or `NEVER` if it has none.

    The search goes backwards from the pairs that one input splits.
    """
    state_count, input_count = target.shape
    cell_keys = np.where(target == UNSPECIFIED, state_count, target) * input_count
    cell_keys += np.arange(input_count, dtype=np.int32)
    cells, starts = grouped_by(cell_keys.ravel(), (state_count + 1) * input_count)
    distances = np.full((state_count, state_count), NEVER, dtype=np.int32)
    sources = cells // max(input_count, 1)
    sized(_search_pairs, state_count * target.size)(output.copy(), sources, starts, distances)
    return distances


@kernel
def _search_pairs(output: Ints, sources: Ints, starts: Longs, distances: Ints) -> None:
    state_count, input_count = output.shape
    queue = np.empty(state_count * (state_count - 1) // 2, dtype=np.int32)
    queued = 0
    for left in range(state_count):
        for right in range(left):
            for symbol in range(input_count):
                if differ(output[left, symbol], output[right, symbol]):
                    distances[left, right] = distances[right, left] = 1
                    queue[queued] = left * state_count + right
                    queued += 1
                    break
    done = 0
    while done < queued < len(queue):
        left, right = queue[done] // state_count, queue[done] % state_count
        done += 1
        for symbol in range(input_count):
            into_left, into_right = left * input_count + symbol, right * input_count + symbol
            for left_slot in range(starts[into_left], starts[into_left + 1]):
                for right_slot in range(starts[into_right], starts[into_right + 1]):
                    one, other = sources[left_slot], sources[right_slot]
                    if distances[one, other] == NEVER:
                        distances[one, other] = distances[other, one] = distances[left, right] + 1
                        queue[queued] = one * state_count + other
                        queued += 1
