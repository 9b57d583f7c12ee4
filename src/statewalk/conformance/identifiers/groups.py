"""Groups: places in the suite that reach the same state and share one identifier for it.

An identifier is a set of words. Each *rival* state must answer one of them differently, and
the suite must also show that answer: that prefix, applied in the rival, is a *reference*.
"""

from typing import NamedTuple

import numpy as np

from statewalk.conformance.obligations import FIRST, Obligations, gathered
from statewalk.conformance.specification import Specification
from statewalk.model.arrays import Flags, Ints, Longs, offsets_of

COVER = -1
"""As a place's input: the place is the state itself, in the state cover."""


class Groups(NamedTuple):
    """Rows are groups, in order of their state. One more row at the end is for drafts."""

    state: Ints
    place_starts: Longs
    place_state: Ints
    place_input: Ints
    words: Ints
    lengths: Ints
    reference_word: Ints
    reference_length: Ints

    @classmethod
    def by_state(cls, spec: Specification, identifiers: Obligations, tested: Flags) -> "Groups":
        """One group for each state, whose references are still to be chosen."""
        states = np.arange(spec.state_count, dtype=np.int32)
        source, symbol = np.nonzero(tested)
        reached = np.append(states, spec.target[source, symbol])
        order = np.argsort(reached, kind="stable")

        identifiers, starts = identifiers.by_state(spec.state_count)
        slot = np.arange(len(identifiers.state)) - starts[identifiers.state]
        words = np.zeros((len(states) + 1, *room_for(identifiers)), dtype=np.int32)
        lengths = np.zeros(words.shape[:2], dtype=np.int32)
        lengths[identifiers.state, slot] = identifiers.lengths
        index = identifiers.begin[:, None] + np.arange(words.shape[2])
        words[identifiers.state, slot] = identifiers.symbols.take(index, mode="clip")
        return cls(
            states,
            offsets_of(np.bincount(reached)),
            np.append(states, source)[order].astype(np.int32),
            np.append(np.full_like(states, COVER), symbol)[order].astype(np.int32),
            words,
            lengths,
            *np.zeros((2, len(states) + 1, len(states)), dtype=np.int32),
        )

    def copy(self) -> "Groups":
        return Groups._make(column.copy() for column in self)

    def with_cover_apart(self) -> "Groups":
        """Each state's place in the cover, which is its first, as a group of its own."""
        starts = np.union1d(self.place_starts, self.place_starts[:-1] + 1)
        parent = np.searchsorted(self.place_starts, starts, side="right") - 1
        return self._replace(
            state=self.state[parent[:-1]],
            place_starts=starts,
            words=self.words[parent],
            lengths=self.lengths[parent],
            reference_word=self.reference_word[parent],
            reference_length=self.reference_length[parent],
        )

    def identifiers(self, *, in_cover: bool) -> Obligations:
        """At each state, the words of the group with its place in the cover, or of its last."""
        states = np.unique(self.state)
        first, stop = (np.searchsorted(self.state, states, side) for side in ("left", "right"))
        row_of_state = first if in_cover else stop - 1
        state, word = np.nonzero(self.lengths[row_of_state])
        group = row_of_state[state]
        return self._obligations(group, word, self.lengths[group, word], state)

    def references(self, spec: Specification) -> Obligations:
        # The proof rests on this, so it is checked rather than trusted to the search.
        assert (np.count_nonzero(self.reference_length[:-1], axis=1) == spec.state_count - 1).all()

        def at_rivals(first: int, stop: int) -> Obligations:
            group, rival = np.nonzero(self.reference_length[:-1, first:stop])
            rival += first
            word, length = self.reference_word[group, rival], self.reference_length[group, rival]
            return self._obligations(group, word, length, rival)

        return gathered(at_rivals, spec.target, per_state=len(self.state))

    def _obligations(
        self, group: Longs, word: Longs | Ints, length: Ints, state: Longs | Ints
    ) -> Obligations:
        begin = (group * self.words.shape[1] + word) * self.words.shape[2]
        due = np.full(len(state), FIRST, dtype=np.int32)
        return Obligations(self.words.ravel(), begin, begin + length, state.astype(np.int32), due)


def room_for(identifiers: Obligations) -> tuple[int, int]:
    """How many words, and how long, a search that starts from these identifiers may try."""
    most_words = int(np.bincount(identifiers.state).max(initial=0))
    return most_words + 3, int(identifiers.lengths.max(initial=0)) * 3 // 2 + 4
