"""Whether a free state could only be a copy of a pinned one.

Merging equivalent states changes neither whether a machine passes nor whether it is faulty, so only
minimal machines need be searched. In one of those, some shortest word tells the two states apart.
Each pair of states that it passes needs a shorter word than the pairs before, so none of them is
joined by those pairs, and there are no more of them than free states. All such ways are tried.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from statewalk.mutation.escape.demands import NOTHING

if TYPE_CHECKING:
    from statewalk.mutation.escape.sketch import Sketch

_MOST_FREE_STATES = 4


class _At(NamedTuple):
    state: int
    demand: int
    """What the state is known to meet, besides what the sketch says."""


def only_copies(sketch: "Sketch", demand: int, pinned: int) -> bool:
    """True only if every free state that meets the demand behaves as this pinned state."""
    free = len(sketch.pinned)
    return sketch.state_count - free <= _MOST_FREE_STATES and _alike(
        sketch, _At(pinned, NOTHING), _At(free, demand), (demand,), {}
    )


def _alike(
    sketch: "Sketch", one: _At, other: _At, met: tuple[int, ...], joined: dict[int, int]
) -> bool:
    """Free states are numbered as they are met, and `met` has a demand on each.

    `joined` maps a state to the lowest that the pairs so far join it with.
    """
    low, high = sorted(joined.get(at.state, at.state) for at in (one, other))
    if low == high or high < len(sketch.pinned):
        return low == high
    joined = {state: low if to == high else to for state, to in joined.items()} | {high: low}
    for symbol in range(sketch.demands.reference.input_count):
        output, ours = _step(sketch, one, symbol, met)
        other_output, theirs = _step(sketch, other, symbol, met)
        if output != other_output or output < 0 or output.bit_count() != 1:
            return False
        for here, more in _targets(sketch, (one.state, symbol), ours, met):
            for there, most in _targets(sketch, (other.state, symbol), theirs, more):
                if not _alike(sketch, here, there, most, joined):
                    return False
    return True


def _step(sketch: "Sketch", at: _At, symbol: int, met: tuple[int, ...]) -> tuple[int, int]:
    """The outputs that an input may get, and a demand on the state after it."""
    demands, free = sketch.demands, at.state - len(sketch.pinned)
    demands.spend()
    if free >= 0:
        outputs, after, step = -1, NOTHING, demands.rows[met[free]].get(symbol)
    else:
        outputs, after = sketch.outputs[at.state].get(symbol, -1), sketch.summary[at.state, symbol]
        step = demands.rows[at.demand].get(symbol)
    if step and len(step.branches) == 1:
        return outputs & step.outputs, demands.both(after, step.branches[0][1])
    return outputs, after


def _targets(
    sketch: "Sketch", cell: tuple[int, int], demand: int, met: tuple[int, ...]
) -> Iterator[tuple[_At, tuple[int, ...]]]:
    """Where a transition may lead if its target meets a demand."""
    demands, free, every = sketch.demands, len(sketch.pinned), range(sketch.state_count)
    possible = sketch.targets.get(cell, every) if cell[0] < free else every
    for target in possible:
        if target < free and sketch.fits(demand, target):
            yield _At(target, demand), met
    if possible and possible[-1] >= free:
        for index, known in enumerate(met):
            if not demands.apart(demand, known):
                yield _At(free + index, demand), met
        if free + len(met) < sketch.state_count:
            yield _At(free + len(met), demand), (*met, demand)
