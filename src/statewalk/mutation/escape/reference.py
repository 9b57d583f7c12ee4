"""What a model allows after each trace, and machines held in the same shape."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.sat import OutOfEffortError
from statewalk.model.machine import ANY_OUTPUT, Machine

MAX_SUBSETS = 20_000


class Response(NamedTuple):
    """What one input does: a bit for each output, and what follows on each branch.

    A non-deterministic machine has a branch per output. A deterministic one has only branch 0.
    """

    outputs: int
    branches: tuple[tuple[int, int], ...]


Row: TypeAlias = dict[int, Response]


@dataclass(frozen=True)
class Reference:
    """A model's minimal form in which the trace decides the state. State 0 is the initial one."""

    rows: list[Row]
    names: list[str]
    deterministic: bool
    input_count: int
    output_count: int
    """The model's outputs, and one more that stands for every other."""

    @property
    def any_output(self) -> int:
        return (1 << self.output_count) - 1

    def branch_of(self, output: int) -> int:
        return 0 if self.deterministic else output


def reference_of(machine: Machine) -> Reference:
    rows, subsets = _by_trace(machine)
    block = _equal_states(rows)
    first = {block[state]: state for state in reversed(range(len(rows)))}
    kept = sorted(first.values())
    return Reference(
        rows=[_renumbered(rows[state], block) for state in kept],
        names=[" or ".join(machine.states[each] for each in subsets[state]) for state in kept],
        deterministic=machine.deterministic,
        input_count=len(machine.inputs),
        output_count=len(machine.outputs) + 1,
    )


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def _by_trace(machine: Machine) -> tuple[list[Row], list[tuple[int, ...]]]:
    """The subset construction. An input is specified only if every state of the subset has it."""
    any_output = (2 << len(machine.outputs)) - 1
    moves: list[dict[int, list[tuple[int, int]]]] = [defaultdict(list) for _ in machine.states]
    columns = machine.source, machine.input, machine.output, machine.target
    for source, symbol, output, target in zip(*(each.tolist() for each in columns), strict=True):
        moves[source][symbol].append((any_output if output == ANY_OUTPUT else 1 << output, target))

    subsets: list[tuple[int, ...]] = [(machine.initial,)]
    numbers = {subsets[0]: 0}

    def number(states: set[int]) -> int:
        subset = tuple(sorted(states))
        if subset not in numbers:
            if len(subsets) > len(machine.states) + MAX_SUBSETS:
                raise OutOfEffortError
            numbers[subset] = len(subsets)
            subsets.append(subset)
        return numbers[subset]

    def step(choices: list[tuple[int, int]]) -> Response:
        if machine.deterministic:
            return Response(choices[0][0], ((0, number({choices[0][1]})),))
        targets = defaultdict(set)
        for outputs, target in choices:
            for output in bits(outputs):
                targets[output].add(target)
        branches = tuple((output, number(targets[output])) for output in sorted(targets))
        return Response(sum(1 << output for output in targets), branches)

    rows = []
    for subset in subsets:
        specified = sorted(set.intersection(*(set(moves[state]) for state in subset)))
        rows.append({i: step([m for state in subset for m in moves[state][i]]) for i in specified})
    return rows, subsets


def _equal_states(rows: list[Row]) -> list[int]:
    """Moore's refinement, numbering the blocks in order of their first state."""
    block = [0] * len(rows)
    while True:
        numbers: dict[object, int] = {}
        looks = (tuple(_renumbered(row, block).items()) for row in rows)
        refined = [numbers.setdefault(look, len(numbers)) for look in looks]
        if refined == block:
            return block
        block = refined


def _renumbered(row: Row, numbers: list[int]) -> Row:
    return {
        symbol: Response(outputs, tuple((branch, numbers[target]) for branch, target in branches))
        for symbol, (outputs, branches) in row.items()
    }
