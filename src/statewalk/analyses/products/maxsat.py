"""The cheapest solution of a formula, by RC2 with a bound on its work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.sat import OutOfEffortError
from statewalk.algorithms.threads import end_if_abandoned, interruptibly


@dataclass(frozen=True)
class Optimum:
    solution: list[int]
    cost: int
    bound: int
    """No solution costs less. It equals `cost` when that is proved optimal."""
    work: int
    """The propagations that it took."""


def minimise(cnf: Cnf, costs: Mapping[int, int], *, propagations: int) -> Optimum | None:
    """The solution whose true literals cost least, or None if there is no solution."""
    return interruptibly(lambda: _minimise(cnf, costs, propagations))


def _minimise(cnf: Cnf, costs: Mapping[int, int], propagations: int) -> Optimum | None:
    net: dict[int, int] = {}
    for literal, cost in costs.items():
        net[abs(literal)] = net.get(abs(literal), 0) + (cost if literal > 0 else -cost)
    penalties = {(v if cost > 0 else -v): abs(cost) for v, cost in net.items() if cost}
    least = sum(c for literal, c in costs.items() if literal < 0) + sum(
        min(cost, 0) for cost in net.values()
    )
    with cnf.solver() as solver:
        solver.set_phases([-literal for literal in penalties])
        if not solver.solve():
            return None
        first = solver.get_model()
    if not penalties:
        return Optimum(first, least, least, 0)

    problem = WCNF()
    problem.nv, problem.hard = cnf.variables, [*cnf.clauses, [cnf.variables, -cnf.variables]]
    for literal, penalty in penalties.items():
        problem.append([-literal], weight=penalty)
    with RC2Stratified(problem, blo="cluster", adapt=True, exhaust=True, minz=True) as search:
        search.oracle = oracle = _BoundedSolver(search.oracle, penalties, first, propagations)
        try:
            search.compute()
        except OutOfEffortError:
            bound = search.cost
        else:
            bound = oracle.least_penalty
        work = propagations - oracle.left
    return Optimum(oracle.best[: cnf.variables], least + oracle.least_penalty, least + bound, work)


class _BoundedSolver:
    """Stands in for RC2's solver, to stop it in time and to keep the best solution it sees."""

    def __init__(
        self, solver: Any, penalties: Mapping[int, int], first: list[int], propagations: int
    ) -> None:
        self._solver, self._penalties, self._propagations = solver, penalties, propagations
        self.best, self.least_penalty = first, self._penalty(first)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._solver, name)

    def solve_limited(self, assumptions: Sequence[int] = (), **_: object) -> bool | None:
        end_if_abandoned()
        self._solver.prop_budget(self._allowance())
        # Only when it expects an interrupt does PySAT release the interpreter lock.
        answer: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
        self._propagations -= len(assumptions)
        if answer:
            solution = self._solver.get_model()
            if (penalty := self._penalty(solution)) < self.least_penalty:
                self.best, self.least_penalty = solution, penalty
        elif answer is None:
            self._allowance()
        return answer

    solve = solve_limited

    @property
    def left(self) -> int:
        return self._propagations - int(self._solver.accum_stats()["propagations"])

    def _allowance(self) -> int:
        if (left := self.left) <= 0:
            raise OutOfEffortError
        return left

    def _penalty(self, solution: list[int]) -> int:
        return sum(filter(None, map(self._penalties.get, solution)))
