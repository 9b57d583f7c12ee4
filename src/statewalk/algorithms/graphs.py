"""Searches over directed graphs given as arrays of edges."""

import numpy as np

from statewalk.algorithms.jit import kernel, sized
from statewalk.model.arrays import Ints, Longs, offsets_of

UNREACHED = -1


def grouped_by(keys: Ints, key_count: int) -> tuple[Ints, Longs]:
    """Indices sorted by key, keeping their order, and where each key's begin."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    return order, offsets_of(np.bincount(keys, minlength=key_count))


def shortest_paths(
    node_count: int, source: Ints, target: Ints, roots: Ints | list[int]
) -> tuple[Ints, Ints]:
    """Breadth-first distances from the roots, and the edge that first enters each node.

    Both are `UNREACHED` where there is none. Swap `source` and `target` to search backwards.
    """
    edges, starts = grouped_by(source, node_count)
    return sized(_breadth_first, len(source))(
        edges, starts, target[edges], np.array(roots, dtype=np.int32)
    )


@kernel
def _breadth_first(edges: Ints, starts: Longs, heads: Ints, roots: Ints) -> tuple[Ints, Ints]:
    node_count = len(starts) - 1
    distance = np.full(node_count, UNREACHED, dtype=np.int32)
    entered_by = np.full(node_count, UNREACHED, dtype=np.int32)
    queue = np.empty(node_count, dtype=np.int32)
    queued = 0
    for root in roots:
        if distance[root] == UNREACHED:
            distance[root] = 0
            queue[queued] = root
            queued += 1
    done = 0
    while done < queued:
        node = queue[done]
        done += 1
        for slot in range(starts[node], starts[node + 1]):
            head = heads[slot]
            if distance[head] == UNREACHED:
                distance[head] = distance[node] + 1
                entered_by[head] = edges[slot]
                queue[queued] = head
                queued += 1
    return distance, entered_by
