"""Where backward searches land: the first nodes found in each state."""

from contextlib import suppress
from functools import cache
from itertools import islice

import numpy as np

from statewalk.model.errors import LimitError
from statewalk.model.expressions.evaluate import evaluator
from statewalk.paths.backwards.boxes import Boxes
from statewalk.paths.backwards.known import known_of
from statewalk.paths.backwards.quantities import LARGEST_NUMBER, Box, Span
from statewalk.paths.space import ROOT, Space

_NODES_PER_STATE = 100
"""Later nodes are far out in a few states only, and would lure a search to stay in those."""
_MOST_SEEN = 2_000
_FAR = LARGEST_NUMBER**3


class Shore:
    def __init__(self, space: Space) -> None:
        self.space = space
        system = space.system
        seen = space.values[:: 1 + len(space.values) // _MOST_SEEN]
        self.boxes = Boxes(system, known_of(system, seen))
        slots = {name: slot for slot, name in enumerate(system.variables)}
        self._evaluator = cache(lambda n: evaluator(self.boxes.quantities[n].value, slots))
        self.renew()

    def renew(self) -> None:
        """Take in the nodes that were found since."""
        at = self.space.nodes_at
        self._nodes = cache(lambda state: [*islice(at(state), _NODES_PER_STATE)] or [ROOT])
        self._column = cache(self._column_of)
        self._misses: dict[tuple[int, int, Span], np.ndarray] = {}

    def nearest(self, state: int, box: Box) -> tuple[float, int]:
        """How far a box is from the nearest node, and that node. The start stands in for none."""
        nodes, misses = self._nodes(state), {}
        self.boxes.work += 3 + len(box)
        for number, span in box.items():
            if (key := (state, number, span)) not in self._misses:
                self._misses[key] = self._misses_of(*key)
            misses[number] = self._misses[key]
        total = None
        for number, miss in misses.items():
            # What brings a sum's variables into their own spans serves the sum too.
            for term in self.boxes.quantities[number].terms:
                miss = np.maximum(miss - misses[term], 0) if term in misses else miss
            total = miss if total is None else total + miss
        if total is None:
            return 0, nodes[0]
        best = total.argmin()
        return float(total[best]), nodes[best]

    def _column_of(self, state: int, number: int) -> np.ndarray | None:
        value, values, nodes = self._evaluator(number), self.space.values, self._nodes(state)
        self.boxes.work += len(nodes) // 2
        with suppress(LimitError):
            column = np.array([value(values[node]) for node in nodes], dtype=object)
            is_sum = self.boxes.quantities[number].weights
            return column.clip(-_FAR, _FAR).astype(float) if is_sum else column
        return None

    def _misses_of(self, state: int, number: int, span: Span) -> np.ndarray:
        """For each node, about how many updates would bring a quantity into a span."""
        self.boxes.work += 8
        if (column := self._column(state, number)) is None:
            return np.zeros(len(self._nodes(state)))
        if not (weights := self.boxes.quantities[number].weights):
            # As objects, because numpy's own strings lose their trailing NUL characters.
            low, high = np.array(span, dtype=object)[:, None]
            return np.asarray((column < low) | (column > high), dtype=float)
        outside = np.maximum(float(span[0]) - column, column - float(span[1])).clip(0)
        return np.asarray(np.ceil(outside / float(max(abs(weight) for _, weight in weights))))
