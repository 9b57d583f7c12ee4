"""Formulas as clauses of signed variables, and gates to build them from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

_MOST_PAIRWISE = 100


@dataclass
class Cnf:
    """Each gate's variable is defined by its inputs, so gates add no solutions."""

    variables: int
    clauses: list[list[int]] = field(default_factory=list)
    _gates: dict[frozenset[int], int] = field(default_factory=dict, repr=False)

    def solver(self) -> Any:
        """An incremental SAT solver whose models give every variable a value."""
        from statewalk.algorithms.sat import Minisat

        solver = Minisat()
        solver.add_clause([self.variables, -self.variables])
        solver.append_formula(self.clauses)
        return solver

    def extended(self, clauses: Iterable[list[int]] = ()) -> "Cnf":
        """A copy with more clauses."""
        return Cnf(self.variables, [*self.clauses, *clauses], dict(self._gates))

    def fresh(self) -> int:
        self.variables += 1
        return self.variables

    def any_of(self, literals: Iterable[int]) -> int:
        inputs = frozenset(literals)
        if len(inputs) == 1:
            return min(inputs)
        if inputs not in self._gates:
            self._gates[inputs] = self.fresh()
            self.define(self._gates[inputs], inputs)
        return self._gates[inputs]

    def all_of(self, literals: Iterable[int]) -> int:
        return -self.any_of(-literal for literal in literals)

    def define(self, variable: int, literals: Iterable[int]) -> None:
        """Make a variable true exactly when one of the literals is."""
        inputs = sorted(literals)
        self.clauses.append([-variable, *inputs])
        self.clauses += ([variable, -literal] for literal in inputs)

    def at_least(self, literals: Sequence[int], up_to: int) -> list[int]:
        """Gates for 'at least 1', 'at least 2' and so on of the literals, `up_to` of them."""
        counts: list[int] = []
        for literal in literals:
            raised = [literal, *(self.all_of([count, literal]) for count in counts[: up_to - 1])]
            counts = [
                self.any_of([gate, *counts[place : place + 1]]) for place, gate in enumerate(raised)
            ]
        return counts

    def at_most(self, literals: Sequence[int], most: int) -> list[list[int]]:
        """Clauses, not yet added, that let no more than `most` of the literals be true."""
        if most >= len(literals):
            return []
        if most == 1 and len(literals) <= _MOST_PAIRWISE:
            return [[-first, -second] for first, second in combinations(literals, 2)]
        return [[-self.at_least(literals, most + 1)[most]]]
