"""The actions to try when a question turns on replies and values, and not only on paths."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, prod
from typing import Any

from statewalk.model.errors import LimitError, ModelError
from statewalk.model.semantics import Action, Options, Semantics
from statewalk.model.times import ALMOST_DUE, DUE, waiting

FEW_ARGUMENTS, MANY_ARGUMENTS = 32, 5_000
MOST_DEPTH = 1_500
"""For a model that is no table. A value may grow with each step, and so may the step's cost."""

# Why a search that went to its end still proves nothing.
_SAMPLED = "only a sample of the arguments was tried"
_TIMED = "inputs were tried only at the moments when timers start or end"
CHOSEN = "each value that the system chooses was taken to be new"
TOO_LARGE = "some values grew past the limits"


class Candidates:
    """Every action, if at most so many have arguments, and otherwise a sample.

    `Semantics.actions` alone does not do: it may keep one of all the arguments that take a path.
    """

    def __init__(self, semantics: Semantics[Action], inputs: Sequence[str], most: int) -> None:
        self._semantics, self.gap = semantics, _TIMED if semantics.timed else _SAMPLED
        try:
            alphabet = semantics.alphabet()
            self._lists_all = alphabet is None
        except (ModelError, LimitError):
            alphabet, self._lists_all = None, False
        self.size = None if alphabet is None else sum(bool(each.args) for each in alphabet)
        """How many actions have arguments, if they can be counted."""
        self._alphabet = alphabet if (self.size or 0) <= most else None
        self._few = [] if self._alphabet or self._lists_all else [*self._with_few_values(inputs)]

    def at(self, at: Any) -> Options[Action]:
        """They are `whole` only if no other action has an outcome."""
        if self._alphabet is not None:
            return Options(self._alphabet)
        options = self._semantics.actions(at)
        if self._lists_all:
            return options
        more = (other for action in options.actions for other in self._like(at, action))
        return Options(list({str(each): each for each in (*more, *self._few)}.values()), False)

    def _like(self, at: Any, action: Action) -> Iterator[Action]:
        semantics: Any = self._semantics
        if action == DUE and semantics.timed:
            # A wait "until due" would hide when that is.
            last, almost = (semantics.duration(at, each) for each in (DUE, ALMOST_DUE))
            yield from map(waiting, [last, *([almost, almost + 1] if almost else ())])
            return
        yield action
        for outcome in semantics.step(at, action) if action.args else ():
            if outcome.fired and not semantics.structured:
                edges = semantics.boundaries(at, action.input, outcome.fired)
                yield from (Action(action.input, args) for args in edges)

    def _with_few_values(self, inputs: Sequence[str]) -> Iterator[Action]:
        for symbol in inputs:
            domains = self._semantics.domains(symbol)
            if prod(each.size or inf for each in domains.values()) <= FEW_ARGUMENTS:
                for values in product(*(each.values for each in domains.values())):
                    yield Action(symbol, dict(zip(domains, values, strict=True)))
