"""What it costs to take a transition from which there is no way back."""

from graphlib import TopologicalSorter

import numpy as np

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
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.ones(machine.transition_count), (machine.source, machine.target)
    graph = coo_array(edges, shape=(len(machine.states), len(machine.states)))
    count, part = connected_components(graph, connection="strong")
    here, there = part[machine.source], part[machine.target]
    onward: dict[int, set[int]] = {each: set() for each in range(count)}
    for source, target in zip(here.tolist(), there.tolist(), strict=True):
        if source != target:
            onward[source].add(target)
    # The most transitions that one walk can meet from each part on, and after leaving it.
    ahead, after = np.bincount(here, minlength=count) + 1, np.ones(count)
    for each in TopologicalSorter(onward).static_order():
        after[each] = max((ahead[target] for target in onward[each]), default=1)
        ahead[each] += after[each]
    share = _LEAST_SHARE + (1 - _LEAST_SHARE) * (1 - ahead[there] / after[here])
    return np.where(here != there, share * min(restart, 2**30), 0).astype(np.int32)
