"""Concrete faulty machines: the nearest ones to try first, and the test that exposes one."""

from collections.abc import Iterator
from typing import NamedTuple

from statewalk.mutation.escape.reference import Reference, Response, Row, bits
from statewalk.mutation.escape.subtrees import Subtrees


class IoPair(NamedTuple):
    symbol: int
    output: int


def single_fault_that_escapes(subtrees: Subtrees) -> list[Row] | None:
    """The model with one wrong output or target, if the suite misses one such fault.

    Most incomplete suites do, and these are the machines that a solver finds hardest to guess.
    """
    reference = subtrees.reference
    machine = [_completed(reference, state) for state in range(len(reference.rows))]
    for state, row in enumerate(reference.rows):
        for symbol, specified in row.items():
            steps = {subtrees.rows[subtree].get(symbol) for subtree in subtrees.made_at[state]}
            checks = [subtrees.number({symbol: step}) for step in sorted(filter(None, steps))]
            checks.sort(key=subtrees.sizes.__getitem__, reverse=True)
            right = machine[state][symbol]
            for machine[state][symbol] in _faults(reference, right, specified.outputs):
                if subtrees.met(machine, state, checks):
                    subtrees.spend(len(machine) * reference.input_count)
                    if exposing_trace(reference, machine, 0):
                        return machine
            machine[state][symbol] = right
    return None


def exposing_trace(reference: Reference, machine: list[Row], initial: int) -> list[IoPair] | None:
    """A shortest trace of the machine whose last output the model does not allow."""
    entered: dict[tuple[int, int], tuple[tuple[int, int], IoPair] | None] = {(0, initial): None}
    queue = [(0, initial)]
    for pair in queue:
        for symbol, (allowed, model_targets) in reference.rows[pair[0]].items():
            outputs, targets = machine[pair[1]][symbol]
            if wrong := outputs & ~allowed:
                trace = [IoPair(symbol, next(bits(wrong)))]
                while link := entered[pair]:
                    pair, io_pair = link
                    trace.append(io_pair)
                return trace[::-1]
            for output, (branch, target) in zip(bits(outputs), targets, strict=True):
                if (after := (dict(model_targets)[branch], target)) not in entered:
                    entered[after] = pair, IoPair(symbol, output)
                    queue.append(after)
    return None


def _completed(reference: Reference, state: int) -> Row:
    """A conforming row: one output where any will do, and a loop where nothing is specified."""
    row = dict.fromkeys(range(reference.input_count), Response(1, ((0, state),)))
    for symbol, step in reference.rows[state].items():
        lowest = step.outputs & -step.outputs
        row[symbol] = step._replace(outputs=lowest) if reference.deterministic else step
    return row


def _faults(reference: Reference, right: Response, allowed: int) -> Iterator[Response]:
    if allowed != reference.any_output:
        output = next(bits(reference.any_output & ~allowed))
        yield Response(1 << output, ((reference.branch_of(output), right.branches[0][1]),))
    for branch, target in right.branches:
        for other in range(len(reference.rows)):
            if other != target:
                branches = dict(right.branches) | {branch: other}
                yield Response(right.outputs, tuple(branches.items()))
