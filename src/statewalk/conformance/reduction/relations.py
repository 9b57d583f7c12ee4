"""How the states of a partial or non-deterministic model stand to each other."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statewalk.algorithms.observable import Observable
from statewalk.model.arrays import Flags, Floats
from statewalk.model.machine import ANY_OUTPUT, UNSPECIFIED, Word

_PAIRS_REMEMBERED = 100_000


class Relations:
    """Two states are apart (r-distinguishable) if no implementation state conforms to both."""

    def __init__(self, model: Observable) -> None:
        self.model = model
        self.present: Flags = model.target != UNSPECIFIED
        self.specified: Flags = self.present.any(axis=2)
        self.moves: list[dict[int, dict[int, int]]] = [{} for _ in model.states]
        """By state, specified input and branch: the target."""
        cells = np.argwhere(self.present).tolist()
        for (state, symbol, branch), to in zip(
            cells, model.target[self.present].tolist(), strict=True
        ):
            self.moves[state].setdefault(symbol, {})[branch] = to
        self.cost = self._separation_costs()
        """For each pair, the fewest inputs, over all answers, that show the two apart."""
        self.apart: Flags = np.isfinite(self.cost)
        self.ways_apart = lru_cache(_PAIRS_REMEMBERED)(self._ways_apart)
        self.stricter = self._stricter()
        """`[a, b]`: whatever is wrong in state b is wrong in state a too."""

    def agreeing(self, left: NDArray[Any], right: NDArray[Any]) -> Flags:
        """By pair, input and branch: whether both states allow that answer."""
        output = self.model.output
        both = self.present[left] & self.present[right]
        meet: Flags = self._overlap(output[left], output[right]) & both
        return meet

    def cost_after(self, left: NDArray[Any], right: NDArray[Any]) -> Floats:
        """By pair and input: what is left to do after that input, over all its answers."""
        target = self.model.target
        rest = np.where(self.agreeing(left, right), self.cost[target[left], target[right]], 0)
        return np.where(self.specified[left] & self.specified[right], rest.sum(axis=-1), np.inf)

    def separating_words(self, left: int, right: int) -> Iterator[Word]:
        """Words that together show two states apart, whichever answers come."""
        waiting: list[tuple[Word, int, int]] = [((), left, right)]
        while waiting:
            word, left, right = waiting.pop()
            symbol, pairs = self.ways_apart(left, right)[0]
            waiting += [((*word, symbol), *pair) for pair in pairs]
            if not pairs:
                yield *word, symbol

    def _ways_apart(self, left: int, right: int) -> list[tuple[int, list[tuple[int, int]]]]:
        """Each input that keeps two states apart, with the pairs left to separate after it.

        The quickest comes first.
        """
        shared = (symbol for symbol in self.moves[left] if symbol in self.moves[right])
        ways = [(symbol, self.agreed_targets(left, right, symbol)) for symbol in shared]
        return sorted(
            (way for way in ways if all(self.apart.item(pair) for pair in way[1])),
            key=lambda way: sum(self.cost.item(pair) for pair in way[1]),
        )

    def agreed_targets(self, left: int, right: int, symbol: int) -> list[tuple[int, int]]:
        """Where two states that both specify an input go on the answers that both allow."""
        ours, theirs = self.moves[left][symbol], self.moves[right][symbol]
        output = self.model.output.item
        return [
            (target, theirs[branch])
            for branch, target in ours.items()
            if branch in theirs
            and self._overlap(output(left, symbol, branch), output(right, symbol, branch))
        ]

    def _separation_costs(self) -> Floats:
        count = len(self.model.states)
        cost = np.full((count, count), np.inf)
        while True:
            before = cost.copy()
            for symbol, specified in enumerate(self.specified.T):
                total = np.where(specified & specified[:, None], 1.0, np.inf)
                for states, outputs, targets in self._branches(symbol):
                    rest = cost[np.ix_(targets, targets)]
                    meet = self._overlap(outputs, outputs[:, None])
                    total[np.ix_(states, states)] += np.where(meet, rest, 0)
                np.minimum(cost, total, out=cost)
            if np.array_equal(before, cost):
                return cost

    def _stricter(self) -> Flags:
        stricter = ~self.apart
        while True:
            before = stricter.copy()
            for symbol, specified in enumerate(self.specified.T):
                stricter[np.ix_(~specified, specified)] = False
                for states, outputs, targets in self._branches(symbol):
                    stricter[np.ix_(states, specified & ~states)] = False
                    within = (outputs[:, None] == outputs) | (outputs == ANY_OUTPUT)
                    stricter[np.ix_(states, states)] &= within & stricter[np.ix_(targets, targets)]
            if np.array_equal(before, stricter):
                return stricter

    def _branches(self, symbol: int) -> Iterator[tuple[Flags, NDArray[Any], NDArray[Any]]]:
        """For each branch in use: the states that have it, with their outputs and targets."""
        for branch, states in enumerate(self.present[:, symbol].T):
            if states.any():
                cells = states, symbol, branch
                yield states, self.model.output[cells], self.model.target[cells]

    def _overlap(self, output: Any, other: Any) -> Any:
        meet = self.model.overlap[output, other] if len(self.model.overlap) else output == other
        return meet | (output == ANY_OUTPUT) | (other == ANY_OUTPUT)
