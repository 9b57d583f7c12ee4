"""Words that apply all of a state's separators to one and the same state of the implementation.

A loop that is repeated more often than there are states it could start from must start from one
of them again (Hennie, 1964). States already shown to answer otherwise lower that count.
"""

from collections import Counter
from typing import NamedTuple

from statewalk.conformance.resetless.experiments import Separator
from statewalk.conformance.resetless.routes import Routes
from statewalk.model.machine import Word


class Locator(NamedTuple):
    """Answered correctly, it ends with the last separator of a state that passes all the others."""

    loops: tuple[tuple[Word, int], ...]
    """For each separator but the last: it and the way back, and how often that is repeated."""
    last: Word

    @property
    def length(self) -> int:
        length = 0
        for loop, repeats in self.loops:
            length += (length + len(loop)) * repeats
        return length + len(self.last)

    @property
    def word(self) -> Word:
        word: Word = ()
        for loop, repeats in self.loops:
            word = (word + loop) * repeats + word
        return word + self.last


class Locators:
    """Counts the distinct states that the locators given out so far have shown to exist."""

    def __init__(self, routes: Routes, separators: list[list[Separator]], state_bound: int) -> None:
        self._routes = routes
        self._separators = separators
        self._state_bound = state_bound
        # A first separator needs no locator: it is enough that it occurs somewhere.
        self._shown = Counter({own[0].alike for own in separators})
        self._total = len(self._shown)

    def of(self, state: int) -> Locator:
        separators = self._separators[state]
        self._count_in(separators)
        bounds = [self._state_bound]
        bounds += [self._state_bound - self._total + self._shown[each.alike] for each in separators]
        loops = []
        for level, (word, _) in enumerate(separators[:-1]):
            way_back = self._routes.between(self._routes.after(state, word), state)
            loops.append((word + way_back, min(bounds[level], bounds[level + 1] + 1)))
        return Locator(tuple(loops), separators[-1].word)

    def _count_in(self, separators: list[Separator]) -> None:
        """The first state shown within a class is the one that stood for the class already."""
        classes = [separator.alike for separator in separators]
        known = [each for each in classes if each in self._shown]
        if known != classes and any(each < known[-1] for each in self._shown):
            self._total += 1
            self._shown.update(known)
        self._shown.update(classes[len(known) :])
