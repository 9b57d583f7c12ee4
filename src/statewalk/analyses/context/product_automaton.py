"""The product of the context and the expected behaviour: all that an unknown machine faces.

Its states are called positions, to keep them apart from that machine's. At a stable position no
message is in transit, and the tester sends an input. At any other the unknown machine is asked
something, and its reply picks the next position. Every fault model is such an automaton and a set
of machines to run against it.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from statewalk.algorithms.observable import Observable
from statewalk.analyses.context.system import States, WiredSystem
from statewalk.analyses.context.wiring import COMPONENT, Message
from statewalk.model.arrays import Ints
from statewalk.model.errors import LimitError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED

_Position = TypeVar("_Position", bound=Hashable)

STABLE = -1
"""In `asks`: the tester moves."""

UNTESTED = -1
"""In `moves`: the input is unspecified here, so a test ends."""
FAILED = -2

MAX_POSITIONS = 500_000


class ProductAutomaton(NamedTuple):
    """Position 0 is the start."""

    asks: Ints
    moves: Ints
    """By position, and by the tester's input or the machine's reply: the next position.

    Reply number `replies` stands for an output that the model does not name, and always fails.
    """
    situation: Ints
    """By position. Positions in one situation ask the same, and differ only in what is expected."""
    inputs: int
    questions: int
    replies: int
    livelock_is_fault: bool
    """Whether a machine that can livelock must be caught. A test that meets one always fails."""


class _InContext(NamedTuple):
    context: States
    expected_state: int
    expected_output: int = ANY_OUTPUT
    asks: int = STABLE


def product_in_context(
    system: WiredSystem,
    expected: Observable,
    *,
    livelock_is_fault: bool = True,
    universal: bool = False,
    guesses_outputs: bool = False,
) -> ProductAutomaton:
    """The unknown machine is the component.

    A `universal` one also gets each external input, to which it must give one more reply, null.

    Where the context does not name its output and a named one is expected, the component is at
    fault, since the output may be wrong. But it may be right too, so a proof cannot count on a
    test failing there. With `guesses_outputs`, the unknown machine is asked what that output is.
    """
    targets, outputs = expected.target[:, :, 0].tolist(), expected.output[:, :, 0].tolist()
    own_inputs = len(system.component.inputs)
    heard = own_inputs + universal * len(system.inputs)
    guessed = {hop: heard + i for i, hop in enumerate(system.unnamed_outputs * guesses_outputs)}
    replies = max(len(system.replies) + universal, len(system.outputs) + 1 if guessed else 0)

    def after(position: _InContext, message: Message) -> _InContext | int:
        if not (result := system.in_context(position.context, message)):
            return FAILED
        context, (receiver, symbol) = result
        if receiver == COMPONENT:
            return position._replace(context=context, asks=symbol)
        if position.expected_output in (symbol, ANY_OUTPUT):
            return _InContext(context, position.expected_state)
        if symbol == ANY_OUTPUT and guessed:
            last = system.exchange(position.context, message).hops[-1]
            return position._replace(context=context, asks=guessed[last])
        return FAILED

    def sent(position: _InContext, symbol: int) -> _InContext | int:
        state = position.expected_state
        if targets[state][symbol] == UNSPECIFIED:
            return UNTESTED
        position = _InContext(position.context, targets[state][symbol], outputs[state][symbol])
        if universal:
            return position._replace(asks=own_inputs + symbol)
        return after(position, system.entries[symbol])

    def moves(position: _InContext) -> tuple[int, list[_InContext | int]]:
        if position.asks == STABLE:
            return STABLE, [sent(position, symbol) for symbol in range(len(system.inputs))]
        if position.asks < own_inputs:
            return position.asks, [after(position, reply) for reply in system.replies]
        if position.asks < heard:
            null = after(position, system.entries[position.asks - own_inputs])
            return position.asks, [*[FAILED] * (replies - 1), null]
        right = _InContext(position.context, position.expected_state)
        return position.asks, [*[FAILED] * position.expected_output, right]

    return _automaton(
        _InContext(system.initial, expected.initial),
        moves,
        lambda position: position.context,
        inputs=len(system.inputs),
        questions=heard + len(guessed),
        replies=replies,
        livelock_is_fault=livelock_is_fault,
    )


def direct_product(expected: Observable, outputs: int) -> ProductAutomaton:
    """The tester talks to the unknown machine itself, which must be a reduction of the expected."""
    inputs = expected.target.shape[1]

    def moves(position: tuple[int, int]) -> tuple[int, list[tuple[int, int] | int]]:
        state, asks = position
        if asks == STABLE:
            specified = (expected.target[state] != UNSPECIFIED).any(axis=1).tolist()
            return asks, [(state, i) if known else UNTESTED for i, known in enumerate(specified)]
        row: list[tuple[int, int] | int] = [FAILED] * outputs
        branches = expected.output[position].tolist(), expected.target[position].tolist()
        for output, target in zip(*branches, strict=True):
            for reply in range(outputs):
                if target != UNSPECIFIED and output in (reply, ANY_OUTPUT):
                    row[reply] = target, STABLE
        return asks, row

    start = expected.initial, STABLE
    return _automaton(
        start, moves, lambda _: None, inputs=inputs, questions=inputs, replies=outputs
    )


def _automaton(
    start: _Position,
    moves: Callable[[_Position], tuple[int, Iterable[_Position | int]]],
    context_of: Callable[[_Position], Hashable],
    *,
    inputs: int,
    questions: int,
    replies: int,
    livelock_is_fault: bool = False,
) -> ProductAutomaton:
    positions, numbers = [start], {start: 0}
    situations: dict[Hashable, int] = {}
    asks, rows, situation = [], [], []
    for position in positions:
        question, following = moves(position)
        row = [FAILED] * max(inputs, replies + 1)
        for index, after in enumerate(following):
            if isinstance(after, int):
                row[index] = after
            else:
                row[index] = numbers.setdefault(after, len(positions))
                if row[index] == len(positions):
                    positions.append(after)
        asks.append(question)
        rows.append(row)
        situation.append(situations.setdefault((context_of(position), question), len(situations)))
        if len(positions) > MAX_POSITIONS:
            raise LimitError(
                f"the context and the composed machine can be in over {MAX_POSITIONS:,} situations "
                "together, which is past the limit",
                hint="Model a smaller part of the context, or test the component on its own.",
            )
    return ProductAutomaton(
        np.array(asks, dtype=np.int32),
        np.array(rows, dtype=np.int32),
        np.array(situation, dtype=np.int32),
        inputs,
        questions,
        replies,
        livelock_is_fault,
    )


ANYTHING = _automaton((), lambda _: (STABLE, []), lambda _: None, inputs=0, questions=0, replies=1)
"""No machine fails against this one."""
