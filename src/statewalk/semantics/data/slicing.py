"""A model cut down to what decides which paths are feasible."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewalk.algorithms.graphs import UNREACHED, shortest_paths
from statewalk.model.data_model import DataModel
from statewalk.model.effects import Variable
from statewalk.model.expressions.domains import Domain
from statewalk.model.expressions.linear import comparisons
from statewalk.model.expressions.operators import Value
from statewalk.model.expressions.tree import TRUE, Apply, Expression, all_of, names_in
from statewalk.semantics.data.projection import projected


class SymbolicTransition(NamedTuple):
    """A guard and updates over the variables and parameters, numbered as in the model."""

    source: int
    target: int
    parameters: Mapping[str, Domain]
    condition: Expression
    updates: Mapping[str, Expression]


class Firing(NamedTuple):
    """A transition, with a value for each of its parameters in order."""

    transition: int
    args: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class TransitionSystem:
    """Transitions over the variables that matter. Build one with `sliced`."""

    initial: int
    final: frozenset[int]
    variables: Mapping[str, Variable]
    transitions: Sequence[SymbolicTransition]
    live: Sequence[frozenset[str]]
    """For each state, the variables that may be read before they are next assigned."""

    @property
    def start(self) -> tuple[Value, ...]:
        return tuple(variable.initial for variable in self.variables.values())

    @cached_property
    def variable_domains(self) -> Mapping[str, Domain]:
        return {name: variable.domain for name, variable in self.variables.items()}

    @cached_property
    def atoms(self) -> list[list[Apply]]:
        """For each transition, the comparisons of variables that decide whether it can be taken."""
        return [
            comparisons(transition.condition, self.asked_of_variables(number))
            for number, transition in enumerate(self.transitions)
        ]

    @cached_property
    def leaving(self) -> list[list[int]]:
        leaving: list[list[int]] = [[] for _ in self.live]
        for number, transition in enumerate(self.transitions):
            leaving[transition.source].append(number)
        return leaving

    @cached_property
    def entering(self) -> list[list[int]]:
        entering: list[list[int]] = [[] for _ in self.live]
        for number, transition in enumerate(self.transitions):
            entering[transition.target].append(number)
        return entering

    def condition(self, transition: int, predicate: Expression) -> Expression:
        """When a transition is enabled and a goal's predicate for it holds."""
        return all_of([predicate, self.transitions[transition].condition])

    def asked_of_variables(self, transition: int, predicate: Expression = TRUE) -> Expression:
        """The least that must hold for arguments to enable a transition and meet a predicate."""
        return projected(
            self.condition(transition, predicate),
            self.transitions[transition].parameters,
            self.domains(transition),
        )

    def domains(self, transition: int) -> dict[str, Domain]:
        """The types of the variables, then of a transition's parameters."""
        return {**self.variable_domains, **self.transitions[transition].parameters}

    def distances(self, roots: Iterable[int], *, backwards: bool = False) -> list[int | None]:
        """Fewest transitions from the roots to each state, or from each to a root, guards aside."""
        roots = frozenset(roots)
        if (key := (roots, backwards)) not in self._distances:
            source, target = reversed(self._ends) if backwards else self._ends
            found, _ = shortest_paths(len(self.live), source, target, sorted(roots))
            self._distances[key] = [None if each == UNREACHED else each for each in found.tolist()]
        return self._distances[key]

    @cached_property
    def _distances(self) -> dict[tuple[frozenset[int], bool], list[int | None]]:
        return {}

    @cached_property
    def _ends(self) -> list[np.ndarray]:
        return [np.array([each[end] for each in self.transitions], np.int32) for end in (0, 1)]


def transitions_of(model: DataModel) -> list[SymbolicTransition]:
    ends = zip(model.control.source.tolist(), model.control.target.tolist(), strict=True)
    return [
        SymbolicTransition(
            source, target, model.parameters_of(number), effect.condition, effect.updates
        )
        for number, ((source, target), effect) in enumerate(zip(ends, model.effects, strict=True))
    ]


def sliced(
    model: DataModel,
    observed: Iterable[tuple[int, Expression]] = (),
    *,
    transitions: Sequence[SymbolicTransition] | None = None,
    history: Mapping[str, Variable] | None = None,
) -> TransitionSystem:
    """The model without the assignments that no condition and nothing `observed` depends on.

    `transitions` may add updates of `history` variables, which remember something of the path.
    """
    transitions = transitions_of(model) if transitions is None else transitions
    variables = {**model.variables, **(history or {})}
    live: list[set[str]] = [set() for _ in model.states]
    for number, read in (*enumerate(transition.condition for transition in transitions), *observed):
        live[transitions[number].source].update(
            name for name in names_in(read) if name in variables
        )
    _spread_backwards(live, transitions, variables)
    kept = [
        transition._replace(
            updates={n: v for n, v in transition.updates.items() if n in live[transition.target]}
        )
        for transition in transitions
    ]
    ever_live = set().union(*live)
    return TransitionSystem(
        model.control.initial,
        frozenset(model.control.final),
        {name: variable for name, variable in variables.items() if name in ever_live},
        kept,
        [*map(frozenset, live)],
    )


def _spread_backwards(
    live: list[set[str]],
    transitions: Sequence[SymbolicTransition],
    variables: Mapping[str, Variable],
) -> None:
    entering: list[list[SymbolicTransition]] = [[] for _ in live]
    for transition in transitions:
        entering[transition.target].append(transition)
    waiting = [(state, name) for state, names in enumerate(live) for name in names]
    while waiting:
        state, name = waiting.pop()
        for transition in entering[state]:
            for read in (
                names_in(transition.updates[name]) if name in transition.updates else [name]
            ):
                if read in variables and read not in live[transition.source]:
                    live[transition.source].add(read)
                    waiting.append((transition.source, read))
