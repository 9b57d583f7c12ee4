"""Everything that an unknown machine faces in a test, as one automaton.

The context, the expected behaviour and the verdict are folded into places. At a resting place
the tester sends an input. At any other the unknown machine is asked something, and its reply
picks the next place. Every fault model is an arena and a set of machines to put into it.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from statewalk.algorithms.observable import Observable
from statewalk.context.system import States, WiredSystem
from statewalk.context.wiring import COMPONENT, Message
from statewalk.model.arrays import Ints
from statewalk.model.errors import LimitError
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED

_Place = TypeVar("_Place", bound=Hashable)

RESTING = -1
"""In `asks`: the tester moves."""

UNTESTED = -1
"""In `moves`: the input is unspecified here, so a test ends."""
FAILED = -2

MAX_PLACES = 500_000


class Arena(NamedTuple):
    """Place 0 is the start."""

    asks: Ints
    moves: Ints
    """By place, and by the tester's input or the machine's reply: the next place.

    Reply number `replies` stands for an output that the model does not name, and always fails.
    """
    situation: Ints
    """By place. Places in one situation ask the same, and differ only in what is expected."""
    inputs: int
    questions: int
    replies: int
    livelock_is_fault: bool
    """Whether a machine that can livelock must be caught. A test that meets one always fails."""


class _InContext(NamedTuple):
    context: States
    expected_state: int
    expected_output: int = ANY_OUTPUT
    asks: int = RESTING


def arena_in_context(
    system: WiredSystem,
    expected: Observable,
    *,
    livelock_is_fault: bool = True,
    overhears: bool = False,
    guesses_outputs: bool = False,
) -> Arena:
    """The unknown machine is the component.

    One that `overhears` also gets each external input, to which it must give one more reply, null.

    Where the context does not name its output and a named one is expected, the component is at
    fault, since the output may be wrong. But it may be right too, so a proof cannot count on a
    test failing there. With `guesses_outputs`, the unknown machine is asked what that output is.
    """
    targets, outputs = expected.target[:, :, 0].tolist(), expected.output[:, :, 0].tolist()
    own_inputs = len(system.component.inputs)
    heard = own_inputs + overhears * len(system.inputs)
    guessed = {hop: heard + i for i, hop in enumerate(system.unnamed_outputs * guesses_outputs)}
    replies = max(len(system.replies) + overhears, len(system.outputs) + 1 if guessed else 0)

    def after(place: _InContext, message: Message) -> _InContext | int:
        if not (result := system.in_context(place.context, message)):
            return FAILED
        context, (receiver, symbol) = result
        if receiver == COMPONENT:
            return place._replace(context=context, asks=symbol)
        if place.expected_output in (symbol, ANY_OUTPUT):
            return _InContext(context, place.expected_state)
        if symbol == ANY_OUTPUT and guessed:
            last = system.exchange(place.context, message).hops[-1]
            return place._replace(context=context, asks=guessed[last])
        return FAILED

    def sent(place: _InContext, symbol: int) -> _InContext | int:
        state = place.expected_state
        if targets[state][symbol] == UNSPECIFIED:
            return UNTESTED
        place = _InContext(place.context, targets[state][symbol], outputs[state][symbol])
        if overhears:
            return place._replace(asks=own_inputs + symbol)
        return after(place, system.entries[symbol])

    def moves(place: _InContext) -> tuple[int, list[_InContext | int]]:
        if place.asks == RESTING:
            return RESTING, [sent(place, symbol) for symbol in range(len(system.inputs))]
        if place.asks < own_inputs:
            return place.asks, [after(place, reply) for reply in system.replies]
        if place.asks < heard:
            null = after(place, system.entries[place.asks - own_inputs])
            return place.asks, [*[FAILED] * (replies - 1), null]
        right = _InContext(place.context, place.expected_state)
        return place.asks, [*[FAILED] * place.expected_output, right]

    return _arena(
        _InContext(system.initial, expected.initial),
        moves,
        lambda place: place.context,
        inputs=len(system.inputs),
        questions=heard + len(guessed),
        replies=replies,
        livelock_is_fault=livelock_is_fault,
    )


def direct_arena(expected: Observable, outputs: int) -> Arena:
    """The tester talks to the unknown machine itself, which must be a reduction of the expected."""
    inputs = expected.target.shape[1]

    def moves(place: tuple[int, int]) -> tuple[int, list[tuple[int, int] | int]]:
        state, asks = place
        if asks == RESTING:
            specified = (expected.target[state] != UNSPECIFIED).any(axis=1).tolist()
            return asks, [(state, i) if known else UNTESTED for i, known in enumerate(specified)]
        row: list[tuple[int, int] | int] = [FAILED] * outputs
        branches = expected.output[place].tolist(), expected.target[place].tolist()
        for output, target in zip(*branches, strict=True):
            for reply in range(outputs):
                if target != UNSPECIFIED and output in (reply, ANY_OUTPUT):
                    row[reply] = target, RESTING
        return asks, row

    start = expected.initial, RESTING
    return _arena(start, moves, lambda _: None, inputs=inputs, questions=inputs, replies=outputs)


def _arena(
    start: _Place,
    moves: Callable[[_Place], tuple[int, Iterable[_Place | int]]],
    context_of: Callable[[_Place], Hashable],
    *,
    inputs: int,
    questions: int,
    replies: int,
    livelock_is_fault: bool = False,
) -> Arena:
    places, numbers = [start], {start: 0}
    situations: dict[Hashable, int] = {}
    asks, rows, situation = [], [], []
    for place in places:
        question, following = moves(place)
        row = [FAILED] * max(inputs, replies + 1)
        for index, after in enumerate(following):
            if isinstance(after, int):
                row[index] = after
            else:
                row[index] = numbers.setdefault(after, len(places))
                if row[index] == len(places):
                    places.append(after)
        asks.append(question)
        rows.append(row)
        situation.append(situations.setdefault((context_of(place), question), len(situations)))
        if len(places) > MAX_PLACES:
            raise LimitError(
                f"the context and the composed machine can be in over {MAX_PLACES:,} situations "
                "together, which is past the limit",
                hint="Model a smaller part of the context, or test the component on its own.",
            )
    return Arena(
        np.array(asks, dtype=np.int32),
        np.array(rows, dtype=np.int32),
        np.array(situation, dtype=np.int32),
        inputs,
        questions,
        replies,
        livelock_is_fault,
    )


ANYTHING = _arena((), lambda _: (RESTING, []), lambda _: None, inputs=0, questions=0, replies=1)
"""The arena in which no machine fails."""
