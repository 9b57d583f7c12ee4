"""Incremental SAT solvers that Ctrl-C stops.

Left to itself, PySAT takes the signal over and jumps out of the solver, which is then unsound.
It does not when it is off the main thread, or told to expect an interrupt.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import TypeVar

from pysat.solvers import Cadical195, Minisat22

from statewalk.algorithms.threads import interruptibly

_Key = TypeVar("_Key")

TRUE = 1
FALSE = -TRUE

_MOST_PAIRWISE = 8
_SMALL_FORMULA = 150_000
# Each takes a fraction of a second, during which Ctrl-C must wait.
_PROPAGATIONS_AT_A_TIME = 1_000_000
_CONFLICTS_AT_A_TIME = 5_000
# CaDiCaL starts afresh in some ways at each call, so it needs this many to get anywhere.
_FEWEST_CONFLICTS_AT_A_TIME = 500
_NO_BUDGET = -1


class OutOfEffortError(Exception):
    """A search spent what it was allowed, which proves nothing either way."""


class Minisat(Minisat22):  # type: ignore[misc]
    """A solver with no limit on its effort."""

    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        attempt = partial(self.solve_limited, list(assumptions), expect_interrupt=True)
        self.prop_budget(_PROPAGATIONS_AT_A_TIME)  # most questions take less time than a thread
        if (answer := attempt()) is None:
            self.prop_budget(_NO_BUDGET)
            answer = interruptibly(attempt, stop=self.interrupt)
        return bool(answer)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:  # after Ctrl-C its thread may still be using it, and frees it itself
            self.delete()


class Formula:
    """Clauses over literals: a variable's number, or its negative.

    Effort is counted in clauses and conflicts, not in seconds.
    """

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
        # CaDiCaL can be neither interrupted nor run without the interpreter lock.
        at_a_time = max(self._for_this_size(_CONFLICTS_AT_A_TIME), _FEWEST_CONFLICTS_AT_A_TIME)
        while True:
            left = self._conflicts_left()
            self._solver.conf_budget(max(min(left, at_a_time), 1))
            answer = interruptibly(partial(self._solver.solve_limited, assumptions))
            if answer is not None:
                break
            if left <= at_a_time:
                raise OutOfEffortError
        self._true = set(self._solver.get_model() if answer else ())
        return bool(answer)

    def holds(self, literal: int) -> bool:
        return literal in self._true

    def _conflicts_left(self) -> int:
        return self._for_this_size(self._conflicts) - int(self._solver.accum_stats()["conflicts"])

    def _for_this_size(self, conflicts: int) -> int:
        """A conflict takes longer in a large formula, so it counts for more."""
        return conflicts * _SMALL_FORMULA // max(self._clauses, _SMALL_FORMULA)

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
