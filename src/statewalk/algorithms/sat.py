"""An incremental SAT solver whose effort is counted in clauses and conflicts, not in seconds."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from pysat.solvers import Cadical195

_Key = TypeVar("_Key")

TRUE = 1
FALSE = -TRUE

_MOST_PAIRWISE = 8
_SMALL_FORMULA = 150_000


class OutOfEffortError(Exception):
    """A search spent what it was allowed, which proves nothing either way."""


class Formula:
    """Clauses over literals: a variable's number, or its negative."""

    def __init__(self, *, clauses: int, conflicts: int) -> None:
        self._solver = Cadical195()
        self._solver.add_clause([TRUE])
        self._variables = TRUE
        self._clauses, self._most_clauses = 0, clauses
        self._conflicts = conflicts
        self._true: set[int] = set()

    def variable(self) -> int:
        self._variables += 1
        return self._variables

    def add(self, *literals: int) -> None:
        """Require at least one of the literals."""
        if TRUE in literals:
            return
        self._clauses += 1
        if self._clauses > self._most_clauses:
            raise OutOfEffortError
        self._solver.add_clause(literals)

    def one_of(self, options: Iterable[_Key]) -> dict[_Key, int]:
        """A literal for each option, exactly one of which is true."""
        literals = self.some_of(options)
        self._at_most_one(list(literals.values()))
        return literals

    def some_of(self, options: Iterable[_Key]) -> dict[_Key, int]:
        """A literal for each option, at least one of which is true."""
        keys = list(options)
        literals = {key: TRUE if len(keys) == 1 else self.variable() for key in keys}
        self.add(*literals.values())
        return literals

    def solve(self, *assumptions: int) -> bool:
        """Whether the clauses and assumptions can all hold; if so, `holds` tells how."""
        self._solver.conf_budget(max(self._conflicts_left(), 1))
        answer = self._solver.solve_limited(assumptions=assumptions)
        if answer is None:
            raise OutOfEffortError
        self._true = set(self._solver.get_model() if answer else ())
        return bool(answer)

    def holds(self, literal: int) -> bool:
        return literal in self._true

    def _conflicts_left(self) -> int:
        """A conflict takes longer in a large formula, so it counts for more."""
        allowed = self._conflicts * _SMALL_FORMULA // max(self._clauses, _SMALL_FORMULA)
        return allowed - int(self._solver.accum_stats()["conflicts"])

    def _at_most_one(self, literals: Sequence[int]) -> None:
        if len(literals) <= _MOST_PAIRWISE:
            for first, second in combinations(literals, 2):
                self.add(-first, -second)
            return
        earlier = FALSE
        for literal in literals:
            so_far = self.variable()
            self.add(-earlier, -literal)
            self.add(-earlier, so_far)
            self.add(-literal, so_far)
            earlier = so_far
