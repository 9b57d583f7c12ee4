"""Following named tests through a machine, and naming those that are not its traces."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Ints, Longs, offsets_of
from statewalk.model.errors import Location, SuiteError, did_you_mean
from statewalk.model.follower import MachineFollower
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine
from statewalk.model.suite import Test, WalkedTests, Walks
from statewalk.model.words import counted

MOST_NAMED = 10
_UNKNOWN = -2


def walks_of(machine: Machine, tests: Iterable[Test], *, file: str | None = None) -> Walks:
    """The transitions that each test takes. Raises `SuiteError` if one is not a trace."""
    if isinstance(tests, WalkedTests) and tests.machine is machine:
        return Walks.joined(list(tests.batches()))
    output_index = {name: index for index, name in enumerate(machine.outputs)} | {None: ANY_OUTPUT}
    symbols, stated, lengths = array("i"), array("i"), []
    for test in tests:
        lengths.append(len(test.inputs))
        symbols.fromlist([*map(machine.input_index.get, test.inputs, repeat(_UNKNOWN))])
        outputs: Sequence[str | None] = test.outputs or [None] * lengths[-1]
        if machine.dont_care:
            outputs = _as_the_model_writes(machine, test.inputs, outputs)
        stated.fromlist([*map(output_index.get, outputs, repeat(_UNKNOWN))])
    offsets = offsets_of(np.array(lengths, dtype=np.int64))
    transitions, stuck = sized(_follow, len(symbols))(
        machine.table.transition,
        machine.target,
        machine.output,
        machine.initial,
        np.asarray(symbols),
        np.asarray(stated),
        offsets,
    )
    if np.any(stuck >= 0):
        raise not_traces(
            [
                (index, test, _why_stuck(machine, test, transitions[offsets[index] :][:step]))
                for index, (test, step) in enumerate(zip(tests, stuck.tolist(), strict=True))
                if step >= 0
            ],
            file,
        )
    return Walks(transitions, offsets)


def _as_the_model_writes(
    machine: Machine, inputs: Sequence[str], replies: Sequence[str | None]
) -> list[str | None]:
    """Each reply as the pattern that it fits, up to the first that fits none."""
    follower, outputs = MachineFollower(machine), list(replies)
    for step, (symbol, reply) in enumerate(zip(inputs, replies, strict=True)):
        allowed = follower.allowed(symbol, {})
        if not allowed or not follower.advance(symbol, {}, allowed[0] if reply is None else reply):
            break
        outputs[step] = allowed[0]
    return outputs


def not_traces(strays: Sequence[tuple[int, Test, str]], file: str | None) -> SuiteError:
    """The error for tests that leave the model, each given with its index and the reason."""
    (index, test, reason), *others = strays
    lines = [
        f"{Location(file, each.line)}: test {number + 1}: {why}".removeprefix(": ")
        for number, each, why in others[:MOST_NAMED]
    ]
    if len(others) > MOST_NAMED:
        lines.append(f"and {counted(len(others) - MOST_NAMED, 'more test')}")
    return SuiteError(
        f"test {index + 1} is not a trace of the model: {reason}",
        where=Location(file, test.line),
        hint="\n".join([*lines, "Correct the tests or the model."]),
    )


def _why_stuck(machine: Machine, test: Test, taken: Ints) -> str:
    step, name = len(taken), test.inputs[len(taken)]
    state = machine.target[taken[-1]] if step else machine.initial
    if name not in machine.input_index:
        hint = did_you_mean(name, machine.inputs)
        return f"at step {step + 1}, the model has no input {name!r}. {hint}".rstrip()
    transition = int(machine.table.transition[state, machine.input_index[name]])
    if transition == UNSPECIFIED or not test.outputs:
        return f"at step {step + 1}, state {machine.states[state]!r} has no transition on {name!r}."
    return (
        f"at step {step + 1}, it expects {test.outputs[step]!r} "
        f"where the model has {machine.describe(transition)}."
    )


@kernel
def _follow(
    table: Ints,
    target: Ints,
    output: Ints,
    initial: int,
    symbols: Ints,
    stated: Ints,
    offsets: Longs,
) -> tuple[Ints, Longs]:
    """Each step's transition, and the step at which each test leaves the model, or -1."""
    transitions = np.zeros(len(symbols), dtype=np.int32)
    stuck = np.full(len(offsets) - 1, -1, dtype=np.int64)
    for test in range(len(stuck)):
        state = initial
        for step in range(offsets[test], offsets[test + 1]):
            taken = UNSPECIFIED if symbols[step] == _UNKNOWN else table[state, symbols[step]]
            if taken == UNSPECIFIED or (
                stated[step] != output[taken] and ANY_OUTPUT not in (stated[step], output[taken])
            ):
                stuck[test] = step - offsets[test]
                break
            transitions[step] = taken
            state = target[taken]
    return transitions, stuck
