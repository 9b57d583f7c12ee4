"""What a correct answer to the sequence so far proves about the implementation.

The locators show as many distinct states as the model has, so there are no others. They are the
first nodes here. Every other node hangs below them until all its rivals, the states it is not
meant to be, are refuted. The proof is done when no node is left hanging on a transition.
"""

import numpy as np

from statewalk.algorithms.jit import sized
from statewalk.conformance.resetless.experiments import Separator
from statewalk.conformance.resetless.routes import Routes
from statewalk.conformance.resetless.search import (
    REFUTED,
    UNKNOWN,
    ConvergenceGraph,
    advance,
    node_after,
    refuting_word,
)
from statewalk.model.arrays import Ints
from statewalk.model.machine import UNSPECIFIED, Word

_COST_OF_MOVING_ON, _COST_OF_LITTLE_LEFT = 1.9, 0.5
"""In steps, for ending a word where no transition, or few, are left to prove."""


class Knowledge:
    def __init__(self, routes: Routes, separators: list[list[Separator]], *, width: int) -> None:
        self._routes = routes
        self.count = count = len(separators)
        words = [
            (state, separator.word) for state, own in enumerate(separators) for separator in own
        ]
        capacity = count + routes.machine.transition_count + sum(len(word) for _, word in words)
        child = np.full((capacity, len(routes.machine.inputs)), UNKNOWN, dtype=np.int32)
        self.graph = ConvergenceGraph(child, child.copy(), np.arange(capacity, dtype=np.int32))
        self.graph.output[:count] = routes.output
        self.state_of = list(range(count))
        self.unproven = [
            {symbol for symbol, target in enumerate(row) if target != UNSPECIFIED}
            for row in routes.target
        ]
        self.unproven_count = routes.machine.transition_count
        self.proven = [[UNSPECIFIED] * len(row) for row in routes.target]
        """The targets of the transitions that are proven."""
        self._rivals: dict[int, Ints] = {}
        self._hanging_on: dict[int, list[tuple[int, int]]] = {}
        self._end_cost = np.zeros(capacity)
        self._width = width
        self._word = np.zeros(max(len(word) for _, word in words) + 3, dtype=np.int32)
        work = 6 * count * routes.machine.transition_count * child.shape[1]
        self._advance, self._refuting_word = sized(advance, work), sized(refuting_word, work)
        for node, word in words:
            for symbol in word:
                node = self.hang(node, symbol)

    def find(self, node: int) -> int:
        while (same := self.graph.same.item(node)) != node:
            node = same
        return node

    def after(self, node: int, symbol: int) -> int:
        return node_after(self.graph.child, self.graph.same, node, symbol)

    def hang(self, node: int, symbol: int) -> int:
        """The node after an input, which is made if there is none."""
        if self.graph.child[node, symbol] == UNKNOWN:
            state = self._routes.target[self.state_of[node]][symbol]
            self.graph.output[len(self.state_of)] = self._routes.output[state]
            self.state_of.append(state)
            self._attach(node, symbol, len(self.state_of) - 1)
        return self.after(node, symbol)

    def others(self, state: int) -> Ints:
        return np.delete(np.arange(self.count, dtype=np.int32), state)

    def rivals(self, node: int) -> Ints:
        """The states that a hanging node could still wrongly be, given all that hangs below it."""
        rivals = self._rivals[node] if node in self._rivals else self.others(self.state_of[node])
        left = np.ones(len(rivals), dtype=bool)
        waiting = [(node, rivals)]
        while waiting:
            below, places = waiting.pop()
            for symbol in np.flatnonzero(self.graph.child[below] != UNKNOWN).tolist():
                after, moved = self.follow(below, places, (symbol,))
                left &= moved != REFUTED
                if after < self.count:
                    left &= (moved == after) | (moved == UNKNOWN) | (moved >= self.count)
                elif (moved >= 0).any():
                    waiting.append((after, moved))
        self._rivals[node] = rivals[left]
        return self._rivals[node]

    def follow(self, node: int, rivals: Ints, word: Word) -> tuple[int, Ints]:
        """Where a word takes a node and its rivals. The node may end `UNKNOWN`."""
        rivals = rivals.copy()
        for symbol in word:
            self._advance(self.graph, node, rivals, symbol)
            if (node := self.after(node, symbol)) == UNKNOWN:
                break
        return node, rivals

    def refuting_word(self, node: int, rivals: Ints, *, homing: bool = False) -> Word:
        length = self._refuting_word(
            self.graph, node, rivals, homing, self._end_cost, self._width, self._word
        )
        return tuple(self._word[:length].tolist())

    def end_cost(self, node: int) -> float:
        return self._end_cost.item(node)

    def narrow(self, node: int, rivals: Ints) -> None:
        """Record the rivals that are left. With none, the node is its state, and so on below."""
        self._rivals[node] = rivals
        waiting = [] if len(rivals) else [(node, self.state_of[node])]
        while waiting:
            kept, merged = sorted(map(self.find, waiting.pop()))
            if kept == merged:
                continue
            self.graph.same[merged] = kept
            if (left := self._rivals.pop(merged, None)) is not None and kept >= self.count:
                self._rivals[kept] = np.intersect1d(left, self._rivals.get(kept, left))
            for state, symbol in self._hanging_on.pop(merged, []):
                self._attach(state, symbol, kept)
            for symbol, child in enumerate(self.graph.child[merged].tolist()):
                if child != UNKNOWN and self.graph.child[kept, symbol] == UNKNOWN:
                    self._attach(kept, symbol, self.find(child))
                elif child != UNKNOWN:
                    waiting.append((child, self.graph.child.item(kept, symbol)))

    def _attach(self, node: int, symbol: int, child: int) -> None:
        self.graph.child[node, symbol] = child
        if node >= self.count:
            return
        if child >= self.count:
            self._hanging_on.setdefault(child, []).append((node, symbol))
            return
        self.proven[node][symbol] = child
        self.unproven[node].remove(symbol)
        self.unproven_count -= 1
        # Ending where much is left to do keeps the walk from stranding later.
        left = len(self.unproven[node])
        self._end_cost[node] = _COST_OF_LITTLE_LEFT / left if left else _COST_OF_MOVING_ON
