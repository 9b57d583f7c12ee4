"""Whether a free state could only be a copy of a pinned one.

Merging equivalent states changes neither whether a machine passes nor whether it is faulty, so only
minimal machines need be searched. In one of those, some shortest word tells the two states apart.
Each pair of states that it passes needs a shorter word than the pairs before, so none of them is
joined by those pairs, and there are no more of them than free states. All such ways are tried.
"""

from collections.abc import Iterator
from typing import NamedTuple

from statewalk.mutation.escape.partial_machine import PartialMachine
from statewalk.mutation.escape.subtrees import NOTHING

_MOST_FREE_STATES = 4


class _At(NamedTuple):
    state: int
    subtree: int
    """What the state is known to meet, besides what the partial machine says."""


def only_copies(partial: PartialMachine, subtree: int, pinned: int) -> bool:
    """True only if every free state that meets the subtree behaves as this pinned state."""
    free = len(partial.pinned)
    return partial.state_count - free <= _MOST_FREE_STATES and _alike(
        partial, _At(pinned, NOTHING), _At(free, subtree), (subtree,), {}
    )


def _alike(
    partial: PartialMachine, one: _At, other: _At, met: tuple[int, ...], joined: dict[int, int]
) -> bool:
    """Free states are numbered as they are met, and `met` has a subtree that each meets.

    `joined` maps a state to the lowest that the pairs so far join it with.
    """
    low, high = sorted(joined.get(at.state, at.state) for at in (one, other))
    if low == high or high < len(partial.pinned):
        return low == high
    joined = {state: low if to == high else to for state, to in joined.items()} | {high: low}
    for symbol in range(partial.subtrees.reference.input_count):
        output, ours = _step(partial, one, symbol, met)
        other_output, theirs = _step(partial, other, symbol, met)
        if output != other_output or output < 0 or output.bit_count() != 1:
            return False
        for here, more in _targets(partial, (one.state, symbol), ours, met):
            for there, most in _targets(partial, (other.state, symbol), theirs, more):
                if not _alike(partial, here, there, most, joined):
                    return False
    return True


def _step(partial: PartialMachine, at: _At, symbol: int, met: tuple[int, ...]) -> tuple[int, int]:
    """The outputs that an input may get, and a subtree that the state after it meets."""
    subtrees, free = partial.subtrees, at.state - len(partial.pinned)
    subtrees.spend()
    if free >= 0:
        outputs, after, step = -1, NOTHING, subtrees.rows[met[free]].get(symbol)
    else:
        outputs, after = (
            partial.outputs[at.state].get(symbol, -1),
            partial.summary[at.state, symbol],
        )
        step = subtrees.rows[at.subtree].get(symbol)
    if step and len(step.branches) == 1:
        return outputs & step.outputs, subtrees.both(after, step.branches[0][1])
    return outputs, after


def _targets(
    partial: PartialMachine, cell: tuple[int, int], subtree: int, met: tuple[int, ...]
) -> Iterator[tuple[_At, tuple[int, ...]]]:
    """Where a transition may lead if its target meets a subtree."""
    subtrees, free, every = partial.subtrees, len(partial.pinned), range(partial.state_count)
    possible = partial.targets.get(cell, every) if cell[0] < free else every
    for target in possible:
        if target < free and partial.fits(subtree, target):
            yield _At(target, subtree), met
    if possible and possible[-1] >= free:
        for index, known in enumerate(met):
            if not subtrees.apart(subtree, known):
                yield _At(free + index, subtree), met
        if free + len(met) < partial.state_count:
            yield _At(free + len(met), subtree), (*met, subtree)
