"""The tests as a tree of input words, grown until the points that were counted are separated."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

from statewalk.conformance.reduction.counting import Counting, Trace, TracePoint
from statewalk.conformance.reduction.identifiers import Identifier, longest_of
from statewalk.model.machine import Word

_Node: TypeAlias = dict[int, "_Node"]

_DEEPEST = 200


class _TreePoint(NamedTuple):
    """A point, with its node. That is empty at and past the end of a test."""

    node: _Node
    state: int
    restart: int
    """What it costs to come here in another test."""

    def price(self, symbol: int) -> int:
        return 1 if not self.node else 0 if symbol in self.node else self.restart + 1

    def after(self, symbol: int, state: int) -> "_TreePoint":
        return _TreePoint(self.node.get(symbol, {}), state, self.restart + 1)


class SeparatedTree:
    def __init__(
        self,
        counting: Counting,
        identifier: Callable[[int, list[int], int], Identifier],
        reset_cost: int,
    ) -> None:
        """`identifier` takes a state, its rivals, and what each word costs besides its length."""
        self._counting = counting
        self._relations = counting.relations
        self._identifier = identifier
        self._reset_cost = reset_cost
        self._root: _Node = {}
        self._cover = {
            state: self._in_tree(TracePoint(word, state)) for state, word in counting.cover.items()
        }
        self._tails: dict[tuple[int, int], list[Word]] = {}

    def grow(self, traces: Iterable[Trace]) -> None:
        """Separate the deepest points first: their tests often separate the others for free."""
        from_cover: dict[TracePoint, int] = defaultdict(int)
        pairs: dict[tuple[TracePoint, TracePoint], None] = {}
        bases = set()
        for trace in traces:
            self._add(trace.end.word, self._root)
            if self._counting.counted_out(trace):
                points = trace.counted_points()
                bases.add(basis := self._counting.basis(trace.best.cliques[0].may_precede))
                for point in points:
                    from_cover[point] |= basis & self._counting.apart[point.state]
                pairs |= dict.fromkeys(combinations(points, 2))
        for point in sorted(from_cover, key=lambda each: -len(each.word)):
            self._identify(self._in_tree(point), from_cover[point])
        for earlier, later in pairs:
            if self._counting.apart[earlier.state] >> later.state & 1:
                self._separate(self._in_tree(later), self._in_tree(earlier))
        for state, at in self._cover.items():
            together = 0
            for basis in bases:
                together |= basis if basis >> state & 1 else 0
            for other in self._among(together & ((1 << state) - 1)):
                self._separate(at, self._cover[other])

    def words(self) -> Iterator[Word]:
        waiting: list[tuple[Word, _Node]] = [((), self._root)]
        while waiting:
            word, node = waiting.pop()
            waiting += [((*word, symbol), node[symbol]) for symbol in sorted(node, reverse=True)]
            if word and not node:
                yield word

    def _identify(self, at: _TreePoint, rivals: int) -> None:
        """The many points at which a test ends share one identifier, chosen with care."""
        if at.node:
            for rival in self._among(rivals):
                self._separate(at, self._cover[rival])
            return
        if (at.state, rivals) not in self._tails:
            words = self._identifier(at.state, self._among(rivals), at.restart)
            for rival, separators in words.items():
                for word in separators:
                    self._add(word, self._cover[rival].node)
            self._tails[at.state, rivals] = longest_of(set().union(*words.values()))
        for word in self._tails[at.state, rivals]:
            self._add(word, at.node)

    def _separate(self, one: _TreePoint, other: _TreePoint) -> None:
        if not self._separated(one.node, one.state, other.node, other.state):
            for word in self._cheapest(one, other, math.inf, 0)[1]:
                self._add(word, one.node)
                self._add(word, other.node)

    def _cheapest(
        self, one: _TreePoint, other: _TreePoint, under: float, depth: int
    ) -> tuple[float, list[Word]]:
        """Words that separate two points, and about how many steps they add, if under a limit."""
        if not (one.node or other.node) or depth > _DEEPEST:
            words = list(self._relations.separating_words(one.state, other.state))
            restarts = (len(words) - 1) * (one.restart + other.restart)
            return 2 * self._relations.cost.item(one.state, other.state) + restarts, words
        best: tuple[float, list[Word]] = under, []
        for symbol, pairs in self._relations.ways_apart(one.state, other.state):
            price: float = one.price(symbol) + other.price(symbol)
            words = [] if pairs else [(symbol,)]
            for left, right in pairs:
                if price < best[0]:
                    after = one.after(symbol, left), other.after(symbol, right)
                    more, tails = self._cheapest(*after, best[0] - price, depth + 1)
                    price, words = price + more, [*words, *((symbol, *tail) for tail in tails)]
            if price < best[0]:
                best = price, words
        return best

    def _separated(
        self, node: _Node, state: int, other_node: _Node, other: int, depth: int = 0
    ) -> bool:
        if depth > _DEEPEST or not self._counting.apart[state] >> other & 1:
            return False
        moves = self._relations.moves
        for symbol, child in node.items():
            if symbol in other_node and symbol in moves[state] and symbol in moves[other]:
                for left, right in self._relations.agreed_targets(state, other, symbol):
                    if not self._separated(child, left, other_node[symbol], right, depth + 1):
                        break
                else:
                    return True
        return False

    def _among(self, states: int) -> list[int]:
        return [state for state in self._cover if states >> state & 1]

    def _in_tree(self, point: TracePoint) -> _TreePoint:
        node = self._add(point.word, self._root)
        return _TreePoint(node, point.state, self._reset_cost + len(point.word))

    def _add(self, word: Word, node: _Node) -> _Node:
        for symbol in word:
            node = node.setdefault(symbol, {})
        return node
