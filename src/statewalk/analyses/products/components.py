"""Strongly connected components of a small graph that is held as lists."""

from collections.abc import Sequence


def strong_components(successors: Sequence[Sequence[int]]) -> list[list[int]]:
    """Each component comes before all that it leads to (Kosaraju's two searches)."""
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    components, placed = [], set[int]()
    for root in reversed(_by_finish(successors)):
        if root in placed:
            continue
        placed.add(root)
        components.append(members := [root])
        for member in members:
            new = sorted(set(predecessors[member]) - placed)
            placed.update(new)
            members += new
    return components


def _by_finish(successors: Sequence[Sequence[int]]) -> list[int]:
    finished, seen = [], set[int]()
    path = [(-1, iter(range(len(successors))))]
    while path:
        if (node := next((each for each in path[-1][1] if each not in seen), None)) is None:
            finished.append(path.pop()[0])
        else:
            seen.add(node)
            path.append((node, iter(successors[node])))
    return finished[:-1]
