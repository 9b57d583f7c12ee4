"""Many tests at once as walks through a deterministic machine: the monitor's fast path."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import compress, repeat

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of
from statewalk.model.errors import Location, SuiteError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Machine
from statewalk.model.suite import Test, WalkedTests, Walks
from statewalk.model.words import counted
from statewalk.semantics.monitor import Monitor
from statewalk.semantics.tables import TableSemantics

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
    if stuck.any():  # the monitor knows why, and knows replies that fit without being equal
        monitor, strays = Monitor(TableSemantics(machine)), []
        for index, test in compress(enumerate(tests), stuck):
            if why := monitor.replay(test):
                strays.append((index, test, why))
            else:
                fired = [step.surely_fired[0] for step in monitor.trace()]
                transitions[offsets[index] : offsets[index + 1]] = fired
        if strays:
            raise not_traces(strays, file)
    return Walks(transitions, offsets)


def not_traces(strays: Sequence[tuple[int, Test, str]], file: str | None) -> SuiteError:
    """The error for tests that leave the model, each given with its index and the reason."""
    (index, test, reason), *others = strays
    lines = [
        f"{Location(file, each.line)}: test {number + 1}: {why}.".removeprefix(": ")
        for number, each, why in others[:MOST_NAMED]
    ]
    if len(others) > MOST_NAMED:
        lines.append(f"and {counted(len(others) - MOST_NAMED, 'more test')}")
    return SuiteError(
        f"test {index + 1} is not a trace of the model: {reason}.",
        where=Location(file, test.line),
        hint="\n".join([*lines, "Correct the tests or the model."]),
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
) -> tuple[Ints, Flags]:
    """Each step's transition, and the tests that leave the model."""
    transitions = np.zeros(len(symbols), dtype=np.int32)
    stuck = np.zeros(len(offsets) - 1, dtype=np.bool_)
    for test in range(len(stuck)):
        state = initial
        for step in range(offsets[test], offsets[test + 1]):
            taken = UNSPECIFIED if symbols[step] == _UNKNOWN else table[state, symbols[step]]
            if taken == UNSPECIFIED or (
                stated[step] != output[taken] and ANY_OUTPUT not in (stated[step], output[taken])
            ):
                stuck[test] = True
                break
            transitions[step] = taken
            state = target[taken]
    return transitions, stuck
