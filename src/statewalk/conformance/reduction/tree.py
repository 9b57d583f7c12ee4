"""The tests as a tree of input words, grown until the points that were counted are separated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import TypeAlias

from statewalk.conformance.reduction.counting import Counting, Point, Trace
from statewalk.conformance.reduction.identifiers import Identifier, longest_of
from statewalk.conformance.reduction.relations import Word

_Node: TypeAlias = dict[int, "_Node"]

_DEEPEST = 200


class SeparatedTree:
    def __init__(self, counting: Counting, identifiers: Mapping[int, Identifier]) -> None:
        self._counting = counting
        self._relations = counting.relations
        self._identifiers = identifiers
        self._root: _Node = {}
        self._cover = {state: self._add(word) for state, word in counting.cover.items()}
        self._tails: dict[tuple[int, int], list[Word]] = {}

    def grow(self, traces: Iterable[Trace]) -> None:
        """Separate the deepest points first: their tests often separate the others for free."""
        from_cover: dict[Point, int] = defaultdict(int)
        pairs: dict[tuple[Point, Point], None] = {}
        bases = set()
        for trace in traces:
            self._add(trace.end.word)
            if self._counting.counted_out(trace):
                points, _, may_precede = trace.tallies[0]
                bases.add(basis := self._counting.basis(may_precede))
                for point in points:
                    from_cover[point] |= basis & self._counting.apart[point.state]
                pairs |= dict.fromkeys(combinations(points, 2))
        for point in sorted(from_cover, key=lambda each: -len(each.word)):
            self._identify(point, from_cover[point])
        for earlier, later in pairs:
            if self._counting.apart[earlier.state] >> later.state & 1:
                self._separate(
                    self._add(later.word), later.state, self._add(earlier.word), earlier.state
                )
        for state, node in self._cover.items():
            together = 0
            for basis in bases:
                together |= basis if basis >> state & 1 else 0
            for other in self._among(together & ((1 << state) - 1)):
                self._separate(node, state, self._cover[other], other)

    def words(self) -> Iterator[Word]:
        waiting: list[tuple[Word, _Node]] = [((), self._root)]
        while waiting:
            word, node = waiting.pop()
            waiting += [((*word, symbol), node[symbol]) for symbol in sorted(node, reverse=True)]
            if word and not node:
                yield word

    def _identify(self, point: Point, rivals: int) -> None:
        node, state = self._add(point.word), point.state
        if node:
            for rival in self._among(rivals):
                self._separate(node, state, self._cover[rival], rival)
            return
        if (state, rivals) not in self._tails:
            words = {rival: self._identifiers[state][rival] for rival in self._among(rivals)}
            for rival, separators in words.items():
                for word in separators:
                    self._add(word, self._cover[rival])
            self._tails[state, rivals] = longest_of(set().union(*words.values()))
        for word in self._tails[state, rivals]:
            self._add(word, node)

    def _separate(self, node: _Node, state: int, other_node: _Node, other: int) -> None:
        if not self._separated(node, state, other_node, other):
            for word in self._identifiers[state][other]:
                self._add(word, node)
                self._add(word, other_node)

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

    def _add(self, word: Word, below: _Node | None = None) -> _Node:
        node = self._root if below is None else below
        for symbol in word:
            node = node.setdefault(symbol, {})
        return node
