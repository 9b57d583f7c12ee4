"""Putting the tests that are likeliest to fail first, judged from the model alone.

Real faults mostly show on a transition that does something, or on two such in a row. So the next
test is the one with the most of these that are still new, for its length.
"""

import numpy as np

from statewalk.measures.coverage import label_numbers
from statewalk.model.arrays import Floats, Longs
from statewalk.model.machine import Machine
from statewalk.model.suite import Walks

_MOST_STEPS_RANKED = 6_000
"""A fault that many tests catch is caught by a sample of them, and ranking all would be slow."""

_IN_A_SINK, _LOOPING = 0.05, 0.3
"""The worth of a step that changes nothing, where one that changes the state is worth 1."""
_PAIR_OF_TRANSITIONS = 0.5
_REVISIT_DISCOUNT = 0.5
"""Halved rather than cleared: a second visit still catches faults that need more steps to show."""
_LENGTH_EXPONENT = 0.6
"""Below 1, since a test that fails ends there, and deep states hide more faults than early ones."""
_TIE_BREAK = 0.1
_PICKS_PER_RESCORING = 0.1
"""As a share of the picks so far: the first few matter most, and so are made one by one."""


def scattered(count: int) -> Floats:
    """Numbers from 0 to 1 that spread evenly over any run of neighbours, with no period."""
    return np.arange(count, dtype=np.float64) * ((5**0.5 - 1) / 2) % 1


def sample_of(offsets: Longs) -> Longs:
    """As many tests as can be ranked quickly, from all over a suite."""
    lengths = np.diff(offsets)
    drawn = scattered(len(lengths)) * offsets[-1] < _MOST_STEPS_RANKED
    return np.flatnonzero(drawn & (lengths <= _MOST_STEPS_RANKED))


def likeliest_first(machine: Machine, walks: Walks) -> Walks:
    """The same tests. Those outside the sample of a large suite follow in the order they had."""
    sample = sample_of(walks.offsets)
    rest = np.delete(np.arange(len(walks.offsets) - 1), sample)
    return walks.take(np.concatenate([sample[_ranking(machine, walks.take(sample))], rest]))


def _ranking(machine: Machine, walks: Walks) -> Longs:
    lengths = np.diff(walks.offsets)
    count = len(lengths)
    if count < 2 or not len(walks.transitions):
        return np.arange(count)
    test, feature, worth = _features(machine, walks)
    starts = np.searchsorted(test, np.arange(count + 1)).tolist()
    price = (lengths + 1) ** _LENGTH_EXPONENT * (1 + _TIE_BREAK * scattered(count))
    order: list[int] = []
    left = np.arange(count)
    while len(left):
        scores = np.bincount(test, worth[feature], count) / price
        left = left[np.argsort(-scores[left], kind="stable")]
        picked, left = np.split(left, [1 + int(_PICKS_PER_RESCORING * len(order))])
        for each in picked.tolist():
            worth[feature[starts[each] : starts[each + 1]]] *= _REVISIT_DISCOUNT
            order.append(each)
    return np.array(order)


def _features(machine: Machine, walks: Walks) -> tuple[Longs, Longs, Floats]:
    """Which tests have which features, sorted by test, and what each feature is worth.

    The features are transitions, pairs of transitions, and pairs of inputs with their outputs.
    """
    lengths = np.diff(walks.offsets)
    test, steps = np.repeat(np.arange(len(lengths)), lengths), walks.transitions.astype(np.int64)
    moves = machine.source != machine.target
    can_move = np.zeros(len(machine.states), dtype=np.bool_)
    can_move[machine.source[moves]] = True
    alone = np.where(
        moves[steps], 1, np.where(can_move[machine.source[steps]], _LOOPING, _IN_A_SINK)
    )
    paired = alone * np.roll(alone, 1) * (np.diff(test, prepend=-1) == 0)
    label = label_numbers(machine)[steps].astype(np.int64)
    kinds = steps, steps << 30 | np.roll(steps, 1), label << 30 | np.roll(label, 1)
    keys = np.concatenate([each * 3 + kind for kind, each in enumerate(kinds)])
    feature = np.unique(keys, return_inverse=True)[1]
    worth = np.zeros(feature.max() + 1)
    np.maximum.at(worth, feature, np.concatenate([alone, _PAIR_OF_TRANSITIONS * paired, paired]))
    held = np.sort(np.tile(test, len(kinds)) * len(worth) + feature)
    held = held[np.diff(held, prepend=-1) > 0]
    return held // len(worth), held % len(worth), worth
