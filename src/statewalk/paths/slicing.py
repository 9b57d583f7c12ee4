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
from statewalk.paths.projection import projected


class Move(NamedTuple):
    """A transition. Moves are numbered as the model's transitions are."""

    source: int
    target: int
    parameters: Mapping[str, Domain]
    condition: Expression
    updates: Mapping[str, Expression]


class Step(NamedTuple):
    """A move, with a value for each of its parameters in order."""

    move: int
    args: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class TransitionSystem:
    """Moves over the variables that matter. Build one with `sliced`."""

    initial: int
    final: frozenset[int]
    variables: Mapping[str, Variable]
    moves: Sequence[Move]
    live: Sequence[frozenset[str]]
    """For each state, the variables that may be read before they are next assigned."""

    @property
    def start(self) -> tuple[Value, ...]:
        return tuple(variable.initial for variable in self.variables.values())

    @cached_property
    def tests(self) -> list[list[Apply]]:
        """For each move, the comparisons of variables that decide whether it can be taken."""
        return [
            comparisons(move.condition, self.asked_of_variables(number))
            for number, move in enumerate(self.moves)
        ]

    @cached_property
    def leaving(self) -> list[list[int]]:
        leaving: list[list[int]] = [[] for _ in self.live]
        for number, move in enumerate(self.moves):
            leaving[move.source].append(number)
        return leaving

    @cached_property
    def entering(self) -> list[list[int]]:
        entering: list[list[int]] = [[] for _ in self.live]
        for number, move in enumerate(self.moves):
            entering[move.target].append(number)
        return entering

    def condition(self, move: int, wish: Expression) -> Expression:
        """When a move is enabled and a goal's wish for it holds."""
        return all_of([wish, self.moves[move].condition])

    def asked_of_variables(self, move: int, wish: Expression = TRUE) -> Expression:
        """What must hold, at least, for some arguments to enable a move and meet a wish."""
        return projected(
            self.condition(move, wish), self.moves[move].parameters, self.domains(move)
        )

    def domains(self, move: int) -> dict[str, Domain]:
        """The types of the variables, then of a move's parameters."""
        variables = {name: variable.domain for name, variable in self.variables.items()}
        return {**variables, **self.moves[move].parameters}

    def distances(self, roots: Iterable[int], *, backwards: bool = False) -> list[int | None]:
        """Fewest moves from the roots to each state, or from each to a root, guards aside."""
        if (key := (frozenset(roots), backwards)) not in self._distances:
            source, target = reversed(self._ends) if backwards else self._ends
            found, _ = shortest_paths(len(self.live), source, target, sorted(key[0]))
            self._distances[key] = [None if each == UNREACHED else each for each in found.tolist()]
        return self._distances[key]

    @cached_property
    def _distances(self) -> dict[tuple[frozenset[int], bool], list[int | None]]:
        return {}

    @cached_property
    def _ends(self) -> list[np.ndarray]:
        return [np.array([move[end] for move in self.moves], dtype=np.int32) for end in (0, 1)]


def moves_of(model: DataModel) -> list[Move]:
    ends = zip(model.control.source.tolist(), model.control.target.tolist(), strict=True)
    return [
        Move(source, target, model.parameters_of(number), effect.condition, effect.updates)
        for number, ((source, target), effect) in enumerate(zip(ends, model.effects, strict=True))
    ]


def sliced(
    model: DataModel,
    observed: Iterable[tuple[int, Expression]] = (),
    *,
    moves: Sequence[Move] | None = None,
    monitors: Mapping[str, Variable] | None = None,
) -> TransitionSystem:
    """The model without the assignments that no condition and nothing `observed` depends on.

    `moves` may add updates of `monitors`, variables that remember something about the path.
    """
    moves = moves_of(model) if moves is None else moves
    variables = {**model.variables, **(monitors or {})}
    live: list[set[str]] = [set() for _ in model.states]
    for number, read in (*enumerate(move.condition for move in moves), *observed):
        live[moves[number].source].update(name for name in names_in(read) if name in variables)
    _spread_backwards(live, moves, variables)
    kept = [
        move._replace(updates={n: v for n, v in move.updates.items() if n in live[move.target]})
        for move in moves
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
    live: list[set[str]], moves: Sequence[Move], variables: Mapping[str, Variable]
) -> None:
    entering: list[list[Move]] = [[] for _ in live]
    for move in moves:
        entering[move.target].append(move)
    waiting = [(state, name) for state, names in enumerate(live) for name in names]
    while waiting:
        state, name = waiting.pop()
        for move in entering[state]:
            for read in names_in(move.updates[name]) if name in move.updates else [name]:
                if read in variables and read not in live[move.source]:
                    live[move.source].add(read)
                    waiting.append((move.source, read))
