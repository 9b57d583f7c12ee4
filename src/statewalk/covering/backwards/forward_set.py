"""What backward searches aim for: each state's first nodes in the forward-reachable set."""

from contextlib import suppress
from functools import cache
from itertools import islice

import numpy as np

from statewalk.covering.backwards.boxes import Boxes
from statewalk.covering.backwards.global_invariant import global_invariant
from statewalk.covering.backwards.quantities import LARGEST_NUMBER, Box, Interval
from statewalk.covering.graph import SlicedGraph
from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import evaluator
from statewalk.semantics.graph import ROOT

_NODES_PER_STATE = 100
"""Later nodes are far out in a few states only, and would lure a search to stay in those."""
_MOST_SEEN = 2_000
"""Invariants are guessed from a sample of about so many configurations."""
_FAR = LARGEST_NUMBER**3
"""Beyond every bound of a box, yet within a float."""
_WORK_OF_A_LOOKUP, _WORK_OF_A_COLUMN, _VALUES_PER_WORK = 3, 8, 2


class ForwardSet:
    def __init__(self, graph: SlicedGraph) -> None:
        self.graph = graph
        system = graph.system
        seen = graph.values[:: 1 + len(graph.values) // _MOST_SEEN]
        self.boxes = Boxes(system, global_invariant(system, seen))
        slots = {name: slot for slot, name in enumerate(system.variables)}
        self._evaluator = cache(lambda n: evaluator(self.boxes.quantities[n].value, slots))
        self.refresh()

    def refresh(self) -> None:
        """Take in the nodes that were found since."""
        at = self.graph.nodes_at.__getitem__
        self._nodes = cache(lambda state: [*islice(at(state), _NODES_PER_STATE)] or [ROOT])
        self._column = cache(self._column_of)
        self._distances: dict[tuple[int, int, Interval], np.ndarray] = {}

    def nearest(self, state: int, box: Box) -> tuple[float, int]:
        """How far a box is from the nearest node, and that node. The start stands in for none."""
        nodes, distances = self._nodes(state), {}
        self.boxes.work += _WORK_OF_A_LOOKUP + len(box)
        for number, interval in box.items():
            if (key := (state, number, interval)) not in self._distances:
                self._distances[key] = self._distances_of(*key)
            distances[number] = self._distances[key]
        total = None
        for number, distance in distances.items():
            # What brings a sum's variables into their own intervals serves the sum too.
            for term in self.boxes.quantities[number].terms:
                distance = (
                    np.maximum(distance - distances[term], 0) if term in distances else distance
                )
            total = distance if total is None else total + distance
        if total is None:
            return 0, nodes[0]
        best = total.argmin()
        return float(total[best]), nodes[best]

    def _column_of(self, state: int, number: int) -> np.ndarray | None:
        value, values, nodes = self._evaluator(number), self.graph.values, self._nodes(state)
        self.boxes.work += len(nodes) // _VALUES_PER_WORK
        with suppress(LimitError):
            column = np.array([value(values[node]) for node in nodes], dtype=object)
            is_sum = self.boxes.quantities[number].weights
            return column.clip(-_FAR, _FAR).astype(float) if is_sum else column
        return None

    def _distances_of(self, state: int, number: int, interval: Interval) -> np.ndarray:
        """For each node, about how many updates would bring a quantity into an interval."""
        self.boxes.work += _WORK_OF_A_COLUMN
        if (column := self._column(state, number)) is None:
            return np.zeros(len(self._nodes(state)))
        if not (weights := self.boxes.quantities[number].weights):
            # As objects, because numpy's own strings lose their trailing NUL characters.
            low, high = np.array(interval, dtype=object)[:, None]
            return np.asarray((column < low) | (column > high), dtype=float)
        least, most = map(float, interval)
        outside = np.maximum(least - column, column - most).clip(0)
        return np.asarray(np.ceil(outside / float(max(abs(weight) for _, weight in weights))))
