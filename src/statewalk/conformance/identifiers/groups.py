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
    deadline: Ints
    """For the references: when the first of the places is verified."""
    rivals: Ints
    """The rivals are the other states below this number."""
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
            np.full_like(states, FIRST),
            np.full_like(states, len(states)),
            offsets_of(np.bincount(reached)),
            np.append(states, source)[order].astype(np.int32),
            np.append(np.full_like(states, COVER), symbol)[order].astype(np.int32),
            words,
            lengths,
            *np.zeros((2, len(states) + 1, len(states)), dtype=np.int32),
        )

    def copy(self) -> "Groups":
        return Groups._make(column.copy() for column in self)

    @property
    def group_of_place(self) -> Longs:
        return np.repeat(np.arange(len(self.state)), np.diff(self.place_starts))

    def due(self, verified_at: Ints) -> Ints:
        """When each place must have been identified."""
        times = verified_at[self.place_state, self.place_input]
        return np.where(self.place_input == COVER, np.int32(FIRST), times)

    def split(self, phase: Longs, verified_at: Ints, *, pairs_once: bool) -> "Groups":
        """Part the places of each group by their phase. The state cover's go on their own.

        With `pairs_once`, only one of each two states in the cover has the other as a rival.
        """
        in_cover = self.place_input == COVER
        keys = self.group_of_place << 32 | np.where(in_cover, 0, phase + 1)
        order = np.argsort(keys, kind="stable")
        _, firsts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        parent = keys[order][firsts] >> 32
        halved = in_cover[order][firsts] & pairs_once
        rivals = np.where(halved, self.state[parent], self.rivals[parent])
        rows = np.append(parent, -1)
        reference_length = self.reference_length[rows]
        reference_length[:-1][np.arange(reference_length.shape[1]) >= rivals[:, None]] = 0
        return Groups(
            self.state[parent],
            np.minimum.reduceat(self.due(verified_at)[order], firsts),
            rivals,
            offsets_of(sizes),
            self.place_state[order],
            self.place_input[order],
            self.words[rows],
            self.lengths[rows],
            self.reference_word[rows],
            reference_length,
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
        expected = self.rivals - (self.state < self.rivals)
        assert (np.count_nonzero(self.reference_length[:-1], axis=1) == expected).all()

        def at_rivals(first: int, stop: int) -> Obligations:
            group, rival = np.nonzero(self.reference_length[:-1, first:stop])
            rival += first
            word, length = self.reference_word[group, rival], self.reference_length[group, rival]
            return self._obligations(group, word, length, rival)

        return gathered(at_rivals, spec.target, per_state=len(self.state))

    def at_places(self, verified_at: Ints) -> Obligations:
        """Each group's words at each of its places, after the place's own input."""
        group_of_place = self.group_of_place
        place, word = np.nonzero(self.lengths[group_of_place])
        group, symbol = group_of_place[place], self.place_input[place]
        lengths = self.lengths[group, word]
        rows = np.column_stack([symbol, self.words[group, word, : lengths.max(initial=0)]])
        begin = np.arange(len(place)) * rows.shape[1]
        return Obligations(
            rows.ravel(),
            begin + (symbol == COVER),
            begin + 1 + lengths,
            self.place_state[place],
            self.due(verified_at)[place],
        )

    def _obligations(
        self, group: Longs, word: Longs | Ints, length: Ints, state: Longs | Ints
    ) -> Obligations:
        begin = (group * self.words.shape[1] + word) * self.words.shape[2]
        return Obligations(
            self.words.ravel(), begin, begin + length, state.astype(np.int32), self.deadline[group]
        )


def room_for(identifiers: Obligations) -> tuple[int, int]:
    """How many words, and how long, a search that starts from these identifiers may try."""
    most_words = int(np.bincount(identifiers.state).max(initial=0))
    return most_words + 3, int(identifiers.lengths.max(initial=0)) * 3 // 2 + 4
