"""One walk that proves every transition of an implementation with no extra states."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from statewalk.conformance.resetless.experiments import Separator
from statewalk.conformance.resetless.knowledge import Knowledge
from statewalk.conformance.resetless.locators import Locators
from statewalk.conformance.resetless.routes import Routes, shortest_word
from statewalk.conformance.resetless.search import REFUTED, UNKNOWN
from statewalk.model.arrays import Ints
from statewalk.model.errors import LimitError, Location
from statewalk.model.machine import Word

MAX_STEPS = 10_000_000


class SequenceDraft:
    """Inputs from the initial state on."""

    def __init__(self, routes: Routes, most_steps: int) -> None:
        self.routes = routes
        self._most_steps = most_steps
        self.inputs: list[int] = []
        self.state = routes.machine.initial

    def send(self, word: Word) -> None:
        self.inputs += word
        self.state = self.routes.after(self.state, word)

    def expect(self, steps: float) -> None:
        """Refuse if this many more steps would be too many."""
        if (total := len(self.inputs) + steps) > self._most_steps:
            raise LimitError(
                f"a checking sequence would take over {min(total, 10**30):.1e} steps, past the "
                f"limit of {self._most_steps:,}",
                where=Location(self.routes.machine.origin.file),
            )

    def go_to_any(self, states: Iterable[int]) -> None:
        targets = self.routes.target
        self.send(shortest_word(self.state, set(states).__contains__, targets.__getitem__))

    def show_states(
        self, locators: Locators, separators: list[list[Separator]], *, fewest: int
    ) -> list[int]:
        """Apply the locators of the states with `fewest` or more separators; return their order."""
        at = self.state
        plans = {}
        for level in sorted({len(own) for own in separators if len(own) >= fewest}):
            waiting = {state for state, own in enumerate(separators) if len(own) == level}
            while waiting:
                way = shortest_word(at, waiting.__contains__, self.routes.target.__getitem__)
                waiting.remove(state := self.routes.after(at, way))
                plans[state] = way, locators.of(state)
                at = self.routes.after(state, separators[state][-1].word)
        self.expect(sum(locator.length for _, locator in plans.values()))
        for way, locator in plans.values():
            self.send(way + locator.word)
        return list(plans)


class SequenceProver:
    """Takes an unproven transition from a known node, refutes its target's rivals, and repeats."""

    def __init__(
        self, walk: SequenceDraft, separators: list[list[Separator]], *, width: int
    ) -> None:
        self._walk = walk
        self._separators = separators
        self._known = Knowledge(walk.routes, separators, width=width)
        self._locators = Locators(walk.routes, separators, len(separators))
        self._plain = {state for state, own in enumerate(separators) if len(own) == 1}
        self._owed = set(self._plain)
        """States whose one separator the proof already relies on, but the walk has yet to apply."""
        self._uses = Counter(
            symbol for own in separators for separator in own for symbol in separator.word
        )
        self._trail: tuple[int, Word] | None = None
        """A node that the walk is known to have been in, and the inputs since."""

    def prove(self) -> None:
        walk, known = self._walk, self._known
        if walk.state in self._plain and not walk.inputs:
            self._apply_separator()
        if shown := walk.show_states(self._locators, self._separators, fewest=2):
            self._trail = shown[-1], self._separators[shown[-1]][-1].word
        while known.unproven_count:
            walk.expect(0)
            if self._trail is None:
                self._recover()
            elif hanging := self._hanging(*self._trail):
                self._identify(hanging)
            else:
                self._take_unproven()
        while self._owed:
            walk.go_to_any(self._owed)
            self._apply_separator()

    def _hanging(self, node: int, word: Word) -> list[tuple[int, Word]]:
        """The trail's nodes since its last known state, each with the inputs that came after."""
        node = self._known.find(node)
        hanging = [(node, word)] if node >= self._known.count else []
        for length, symbol in enumerate(word, start=1):
            node = self._known.after(node, symbol)
            hanging.append((node, word[length:]))
            if node < self._known.count:
                self._trail, hanging = (node, word[length:]), []
        return hanging

    def _take_unproven(self) -> None:
        walk, known = self._walk, self._known
        way = shortest_word(
            walk.state, lambda at: bool(known.unproven[at]), known.proven.__getitem__
        )
        state = walk.routes.after(walk.state, way)
        # The search for short words gains most from proofs of the inputs that separators use.
        symbol = max(known.unproven[state], key=self._uses.__getitem__)
        if (node := known.after(state, symbol)) != UNKNOWN:
            known.narrow(node, known.rivals(node))
        if symbol in known.unproven[state]:
            known.hang(state, symbol)
            walk.send((*way, symbol))
            self._trail = state, (symbol,)

    def _identify(self, hanging: list[tuple[int, Word]]) -> None:
        """Settle the earliest node that one more word can, or else narrow down the last."""
        known = self._known
        for node, since in hanging:
            state, rivals = known.state_of[node], known.rivals(node)
            if not len(rivals):
                known.narrow(node, rivals)
                return
            if not (options := list(self._words_for(state, rivals, since))):
                continue
            _, word, end, places = min(options, key=lambda option: option[0])
            left = places != REFUTED
            if left.any() and since:
                continue
            self._walk.send(word[len(since) :])
            known.narrow(node, rivals[left])
            self._trail = state, word
            if word == self._separators[state][0].word:
                self._owed.discard(state)
            if (places == UNKNOWN).any():
                self._trail = None
            elif left.any():
                self._home_in(end, places[left])
            return

    def _words_for(
        self, state: int, rivals: Ints, since: Word
    ) -> Iterable[tuple[tuple[int, float], Word, int, Ints]]:
        """Words from the state that begin with `since`: their rank, end and rivals' ends."""
        known = self._known
        words = [word for word, _ in self._separators[state] if word[: len(since)] == since]
        if state not in self._owed:
            node, places = known.follow(state, rivals, since)
            if node != UNKNOWN and not (places == UNKNOWN).any():
                words.append(since + known.refuting_word(node, places[places != REFUTED]))
        for word in words:
            end, places = known.follow(state, rivals, word)
            rank = int((places != REFUTED).sum()), len(word) + known.end_cost(end)
            yield rank, word, end, places

    def _home_in(self, node: int, rivals: Ints) -> None:
        """From a node or one of its rivals, get to a known node, if one word can do that."""
        rivals = rivals[rivals != node]
        word = self._known.refuting_word(node, rivals, homing=True) if len(rivals) else ()
        end, places = self._known.follow(node, rivals, word)
        self._trail = None
        if ((places == REFUTED) | (places == end)).all():
            self._walk.send(word)
            self._trail = end, ()

    def _recover(self) -> None:
        """From anywhere, get to a known node."""
        walk = self._walk
        if walk.state not in self._owed:
            self._home_in(walk.state, self._known.others(walk.state))
        if self._trail is None:
            walk.go_to_any(self._homes)
            locator = self._locators.of(walk.state)
            self._owed.discard(walk.state)
            self._trail = walk.state, locator.last
            walk.send(locator.word)

    @cached_property
    def _homes(self) -> set[int]:
        states = range(len(self._separators))
        return self._plain or {min(states, key=lambda state: self._locators.of(state).length)}

    def _apply_separator(self) -> None:
        state = self._walk.state
        self._trail = state, self._separators[state][0].word
        self._walk.send(self._trail[1])
        self._owed.discard(state)
