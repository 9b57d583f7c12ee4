"""A product line as something to walk through, one feature at a time."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Protocol

from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.terms import CERTAIN, END, Guard, Outcomes, Term, Thin, constrained


class Process(Protocol):
    @property
    def start(self) -> Hashable: ...

    def offers(self, state: Any) -> Mapping[int, Decimal]:
        """The features that may come next, and `END`, with their probabilities."""

    def after(self, state: Any, label: int, thin: Thin) -> Sequence[tuple[Decimal, Hashable]]:
        """Where an offer leads. Nowhere, if it turns out not to be possible."""


class TermProcess:
    """The operational semantics of a term, ending only in products with the wanted literals."""

    def __init__(self, term: Term, wanted: Sequence[int] = ()) -> None:
        self.start = constrained([Guard((literal,)) for literal in wanted], term)

    def offers(self, state: Term) -> Mapping[int, Decimal]:
        return state.offers

    def after(self, state: Term, label: int, thin: Thin) -> Outcomes:
        return [(state.offers[END], state)] if label == END else state.after(label, thin)


class DiagramProcess:
    """The valid products of a diagram, in every order that puts a parent before its children."""

    start: frozenset[int] = frozenset()

    def __init__(self, model: FeatureModel, solver: Any, wanted: Sequence[int]) -> None:
        self._model, self._solver, self._wanted = model, solver, wanted
        self._below: dict[int, list[int]] = {}
        for feature in range(1, len(model.features) + 1):
            self._below.setdefault(model.parents.get(feature, 0), []).append(feature)

    def offers(self, state: frozenset[int]) -> Mapping[int, Decimal]:
        ready = (child for parent in (0, *sorted(state)) for child in self._below.get(parent, ()))
        return dict.fromkeys([END, *(child for child in ready if child not in state)], CERTAIN)

    def after(
        self, state: frozenset[int], label: int, thin: Thin
    ) -> list[tuple[Decimal, frozenset[int]]]:
        literals = self._model.literals(state) if label == END else [label, *state]
        possible = self._solver.solve(assumptions=[*self._wanted, *literals])
        return [(CERTAIN, state | {label})] if possible else []
