"""What it costs to take a transition from which there is no way back."""

import numpy as np

from statewalk.algorithms.graphs import strong_components
from statewalk.model.arrays import Ints
from statewalk.model.machine import Machine

_LEAST_SHARE = 0.25
"""Even the best way onward costs this, so that a component is tested before it is left."""


def penalties(machine: Machine, restart: int) -> Ints:
    """In steps, for each transition: a share of the reset that it brings nearer.

    The share grows as the transition leaves less to test than the best way onward would.
    """
    if not restart:
        return np.zeros(machine.transition_count, dtype=np.int32)
    onward: list[set[int]] = [set() for _ in machine.states]
    for source, target in zip(machine.source.tolist(), machine.target.tolist(), strict=True):
        onward[source].add(target)
    components, part = strong_components(onward), np.empty(len(onward), dtype=np.int32)
    for number, members in enumerate(components):
        part[members] = number
    count, here, there = len(components), part[machine.source], part[machine.target]
    # The most transitions that one walk can meet from each part on, and after leaving it.
    ahead, after = np.bincount(here, minlength=count) + 1, np.ones(count)
    for each in reversed(range(count)):
        entered = part[[target for state in components[each] for target in onward[state]]]
        after[each] = ahead[entered[entered != each]].max(initial=1)
        ahead[each] += after[each]
    share = _LEAST_SHARE + (1 - _LEAST_SHARE) * (1 - ahead[there] / after[here])
    return np.where(here != there, share * min(restart, 2**30), 0).astype(np.int32)
