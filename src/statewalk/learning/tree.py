"""The observation tree: every answer that the system has given."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

ROOT = 0

Word: TypeAlias = tuple[int, ...]
"""Inputs, by their numbers."""
Trace: TypeAlias = list[tuple[int, str]]
"""Each input since a reset, with its output."""


class ContradictionError(Exception):
    """The system gave two answers to the same inputs."""

    def __init__(self, earlier: Trace, now: Trace) -> None:
        super().__init__()
        self.earlier, self.now = earlier, now


class ObservationTree:
    def __init__(self) -> None:
        self.children: list[dict[int, int]] = [{}]
        self.outputs = [""]
        """For each node, the output of the step into it."""
        self._entered_by = [(ROOT, 0)]

    def add(self, trace: Trace) -> list[int]:
        """The nodes along a trace, from the root."""
        nodes = [ROOT]
        for symbol, output in trace:
            node = self.children[nodes[-1]].setdefault(symbol, len(self.outputs))
            if node == len(self.outputs):
                self.children.append({})
                self.outputs.append(output)
                self._entered_by.append((nodes[-1], symbol))
            elif self.outputs[node] != output:
                now = trace[: len(nodes)]
                raise ContradictionError([*now[:-1], (symbol, self.outputs[node])], now)
            nodes.append(node)
        return nodes

    def path(self, node: int, word: Iterable[int]) -> Iterator[int]:
        """The node after each input, as far as the word has been asked from here."""
        for symbol in word:
            if (child := self.children[node].get(symbol)) is None:
                return
            yield (node := child)

    def answers(self, node: int, word: Iterable[int]) -> list[str]:
        return [self.outputs[each] for each in self.path(node, word)]

    def contradicts(self, node: int, steps: Sequence[tuple[int, str]]) -> bool:
        """Whether these steps gave another output from this node."""
        for symbol, output in steps:
            if (child := self.children[node].get(symbol)) is None:
                return False
            if self.outputs[node := child] != output:
                return True
        return False

    def witness(self, first: int, second: int) -> Word | None:
        """A shortest word that has given different outputs from two nodes, if they are apart."""
        children, outputs = self.children, self.outputs
        pairs = [(first, second)]
        for left, right in pairs:
            beside = children[right]
            for symbol, one in children[left].items():
                if symbol in beside:
                    if outputs[one] != outputs[other := beside[symbol]]:
                        return self.word(first, one)
                    pairs.append((one, other))
        return None

    def word(self, node: int, descendant: int) -> Word:
        symbols = []
        while descendant != node:
            descendant, symbol = self._entered_by[descendant]
            symbols.append(symbol)
        return tuple(reversed(symbols))
