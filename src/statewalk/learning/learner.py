"""The L# learner (Vaandrager, Garhewal, Rot and Wißmann, 2022), with adaptive queries.

The basis is a set of nodes that are pairwise apart, so each is a state of its own. Its children
are the frontier. A hypothesis is ready once each of those is apart from all but one of the basis.
"""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import TypeAlias

from statewalk.learning.tree import ROOT, ObservationTree, Trace, Word

Query: TypeAlias = Generator[int, str, None]
"""Yields each input to send after a reset, and is sent its output."""

_MOST_WITNESSES_COMPARED = 30
# What is guessed of a transition's target, beside a weight of 1 for any state. Protocols answer
# alike when they go to the same state, and leave their state alone when they refuse an input.
_SAME_STEP, _SAME_OUTPUT, _LOOP = 30, 5, 10


@dataclass(frozen=True)
class Hypothesis:
    """Tables by state and input. States are nodes of the basis."""

    target: Mapping[int, list[int]]
    output: Mapping[int, list[str]]

    @cached_property
    def access_words(self) -> dict[int, Word]:
        words: dict[int, Word] = {ROOT: ()}
        for state in (queue := [ROOT]):
            for symbol, target in enumerate(self.target[state]):
                if target not in words:
                    words[target] = (*words[state], symbol)
                    queue.append(target)
        return words

    def after(self, word: Iterable[int]) -> int:
        state = ROOT
        for symbol in word:
            state = self.target[state][symbol]
        return state

    def trace(self, word: Word) -> Trace:
        state, trace = ROOT, []
        for symbol in word:
            trace.append((symbol, self.output[state][symbol]))
            state = self.target[state][symbol]
        return trace


class Learner:
    def __init__(
        self, inputs: int, ask: Callable[[Sequence[Query]], Iterable[Trace]], jobs: int = 1
    ) -> None:
        """`ask` runs up to `jobs` queries on the system."""
        self.tree = ObservationTree()
        self._inputs, self._ask, self._jobs = range(inputs), ask, jobs
        self._access: dict[int, Word] = {ROOT: ()}
        """The basis, with the word that leads to each of its nodes."""
        self._candidates: dict[tuple[int, int], list[int]] = {}
        """For each transition that leaves the basis, the states that its target may be."""
        self._candidates |= {(ROOT, symbol): [ROOT] for symbol in self._inputs}

    def observe(self, trace: Trace) -> list[int]:
        """Add a trace, and rule out the candidates that it shows to be apart. Gives its nodes."""
        tree, size = self.tree, len(self.tree.outputs)
        nodes = tree.add(trace)
        if len(tree.outputs) == size:
            return nodes
        for depth, state in enumerate(nodes[:-1]):
            rest, cell = trace[depth:], (state, trace[depth][0])
            for (source, symbol), states in self._candidates.items():
                child = tree.children[source].get(symbol)
                if child is not None and state in states and tree.contradicts(child, rest):
                    states.remove(state)
            if (own := self._candidates.get(cell)) is not None:
                own[:] = (each for each in own if not tree.contradicts(each, rest[1:]))
                break
        return nodes

    def hypothesis(self) -> Hypothesis:
        """The next machine that agrees with every answer so far."""
        while True:
            while self._promote() or self._identify():
                pass
            children, outputs = self.tree.children, self.tree.outputs
            target = {
                state: [
                    self._candidates.get((state, each), [children[state][each]])[0]
                    for each in self._inputs
                ]
                for state in self._access
            }
            output = {s: [outputs[children[s][each]] for each in self._inputs] for s in target}
            hypothesis = Hypothesis(target, output)
            if (word := self._disagreement(hypothesis)) is None:
                return hypothesis
            self._narrow(hypothesis, word)

    def _promote(self) -> bool:
        """Take into the basis the nearest node that is apart from all of it."""
        isolated = [cell for cell, states in self._candidates.items() if not states]
        if not isolated:
            return False
        state, symbol = min(isolated, key=lambda cell: len(self._access[cell[0]]))
        del self._candidates[state, symbol]
        new = self.tree.children[state][symbol]
        self._access[new] = (*self._access[state], symbol)
        for cell, states in self._candidates.items():
            states += self._compatible(cell, [new])
        for symbol in self._inputs:
            self._candidates[new, symbol] = self._compatible((new, symbol), self._access)
        return True

    def _compatible(self, cell: tuple[int, int], states: Iterable[int]) -> list[int]:
        child = self.tree.children[cell[0]].get(cell[1])
        return [each for each in states if child is None or not self.tree.witness(child, each)]

    def _identify(self) -> bool:
        """Ask about transitions that have not been taken, or whose target is still open."""
        children = self.tree.children
        unknown = (
            (state, symbol)
            for (state, symbol), states in self._candidates.items()
            if len(states) > 1 or symbol not in children[state]
        )
        queries = [self._identifying(*cell) for cell in islice(unknown, self._jobs)]
        for trace in self._ask(queries) if queries else ():
            self.observe(trace)
        return bool(queries)

    def _identifying(self, state: int, symbol: int) -> Query:
        """Take a transition, and go on for as long as its candidates can still be told apart."""
        tree = self.tree
        for each in self._access[state]:
            yield each
        weights = self._likelihoods(state, symbol, (yield symbol))
        while word := self._separator(weights, len(self._access[state])):
            for each in word:
                output = yield each
                stepped = ((tree.children[node].get(each), w) for node, w in weights.items())
                weights = {n: w for n, w in stepped if n is not None and tree.outputs[n] == output}
                if len(weights) < 2:
                    return

    def _likelihoods(self, state: int, symbol: int, output: str) -> dict[int, float]:
        """How likely each candidate is, by where the transitions that are known lead."""
        tree, votes = self.tree, Counter[int]()
        for (source, other), states in self._candidates.items():
            child = tree.children[source].get(other)
            if len(states) == 1 and child is not None and tree.outputs[child] == output:
                target = state if states[0] == source else states[0]
                votes[target] += _SAME_STEP if other == symbol else _SAME_OUTPUT
        votes[state] += _LOOP
        return {each: 1.0 + votes[each] for each in self._candidates[state, symbol]}

    def _separator(self, weights: Mapping[int, float], depth: int) -> Word | None:
        """The witness that is expected to rule out the most of these nodes for its steps."""
        likeliest = sorted(weights, key=weights.__getitem__, reverse=True)
        witnesses = (self.tree.witness(*pair) for pair in combinations(likeliest, 2))
        words = dict.fromkeys(filter(None, islice(witnesses, _MOST_WITNESSES_COMPARED)))

        def gain(word: Word) -> float:
            groups: dict[tuple[str, ...], list[int]] = {}
            for node in weights:
                groups.setdefault(tuple(self.tree.answers(node, word)), []).append(node)
            ruled_out = sum(
                sum(map(weights.__getitem__, groups[one])) * len(groups[other])
                for one in groups
                for other in groups
                if one[: len(other)] != other[: len(one)]
            )
            return ruled_out / (depth + 2 + len(word))

        return max(words, key=gain, default=None)

    def _disagreement(self, hypothesis: Hypothesis) -> Word | None:
        """A shortest word in the tree on whose last step the hypothesis is wrong."""
        children, outputs = self.tree.children, self.tree.outputs
        waiting = deque([(ROOT, ROOT)])
        while waiting:
            node, state = waiting.popleft()
            for symbol, child in children[node].items():
                if outputs[child] != hypothesis.output[state][symbol]:
                    return self.tree.word(ROOT, child)
                waiting.append((child, hypothesis.target[state][symbol]))
        return None

    def _narrow(self, hypothesis: Hypothesis, word: Word) -> None:
        """Bisect a counterexample until some node of the frontier loses its candidate."""
        tree = self.tree
        while True:
            nodes = [ROOT, *tree.path(ROOT, word)]
            conflicts = (
                (length, witness)
                for length, node in enumerate(nodes)
                if node not in self._access
                and (witness := tree.witness(node, hypothesis.after(word[:length])))
            )
            length, witness = next(conflicts)
            frontier = next(depth for depth, node in enumerate(nodes) if node not in self._access)
            if length == frontier:
                return
            middle = (frontier + length) // 2
            shortcut = self._access[hypothesis.after(word[:middle])] + word[middle:length]
            (trace,) = self._ask([sending(shortcut + witness)])
            self.observe(trace)
            if len(trace) < len(shortcut + witness) or not all(self._candidates.values()):
                return  # the steps ran out, or there is a new state
            apart = tree.witness(nodes[middle], hypothesis.after(word[:middle]))
            word = word[:middle] if apart else shortcut


def sending(word: Word) -> Query:
    for symbol in word:  # noqa: UP028 (each is sent an output)
        yield symbol
