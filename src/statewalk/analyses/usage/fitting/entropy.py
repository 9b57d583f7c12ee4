"""The probabilities of most entropy that meet constraints.

With linear constraints the problem is convex, and sparse. With others,
the states that they tie together are solved apart, from several starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, linprog, minimize
from scipy.sparse import csr_array

from statewalk.analyses.usage.fitting.constraints import TOLERANCE, ExpertConstraint
from statewalk.analyses.usage.fitting.formulas import CONSTANT
from statewalk.analyses.usage.fitting.interior_point import most_entropy
from statewalk.model.arrays import Flags, Floats, Ints, totals
from statewalk.model.errors import LimitError

MAX_NON_LINEAR_CHOICES = 300

_NEGLIGIBLE = 1e-11
_INFEASIBLE = 2  # linprog's status


class _LinearRows(NamedTuple):
    """`matrix @ p == bound` where `equal`, and `<=` elsewhere."""

    matrix: Any
    bound: Floats
    equal: Flags


def _negentropy(point: Floats) -> tuple[float, Floats]:
    """With its gradient."""
    return float(point @ np.log(point)), np.log(point) + 1


@dataclass(frozen=True)
class EntropyProblem:
    """Constraints over whole states' choices, whose probabilities add up to 1 in each state."""

    choices: Ints
    state: Ints
    """Of each of the choices, numbered from 0."""
    constraints: Sequence[ExpertConstraint]

    @cached_property
    def _column(self) -> dict[int, int]:
        return {choice: column for column, choice in enumerate(self.choices.tolist())}

    @cached_property
    def _rows(self) -> _LinearRows:
        """The sums, and the linear constraints."""
        state_count = int(self.state.max()) + 1
        rows, columns = self.state.tolist(), list(range(len(self.state)))
        values, bound, equal = [1.0] * len(rows), [1.0] * state_count, [True] * state_count
        for constraint in (each for each in self.constraints if each.linear):
            coefficients = constraint.coefficients()
            constant = coefficients.pop(CONSTANT, 0.0)
            rows += [len(bound)] * len(coefficients)
            columns += map(self._column.__getitem__, coefficients)
            values += coefficients.values()
            bound.append(-constant)
            equal.append(constraint.comparison.equal)
        matrix = csr_array((values, (rows, columns)), shape=(len(bound), len(self.state)))
        return _LinearRows(matrix, np.array(bound), np.array(equal))

    def linear_part_is_feasible(self) -> bool:
        matrix, bound, equal = self._rows
        upper, exact = (matrix[~equal], bound[~equal]), (matrix[equal], bound[equal])
        options: Any = {"primal_feasibility_tolerance": 1e-9}
        result = linprog(np.zeros(len(self.state)), *upper, *exact, options=options)
        return result.status != _INFEASIBLE

    def linear_optimum(self) -> Floats:
        """The optimum under the linear constraints alone, which must be feasible."""
        start = 1 / np.bincount(self.state)[self.state]
        return self._tidied(most_entropy(*self._rows, start))

    def local_optimum(self, first: Floats, starts: int, seed: int) -> Floats | None:
        """The best point that meets every constraint, searching from `first` and at random."""
        if len(first) > MAX_NON_LINEAR_CHOICES:
            raise LimitError(
                f"non-linear constraints tie {len(first):,} probabilities together, past the "
                f"limit of {MAX_NON_LINEAR_CHOICES}",
                where=next(each for each in self.constraints if not each.linear).statement.where,
                hint="Split the constraints that join many states, or make them linear.",
            )
        rng, conditions, found = np.random.default_rng(abs(seed)), self._conditions(), []
        options: Any = {"ftol": 1e-13, "maxiter": 200}
        # Few starts do where any succeeds; giving up takes many more.
        for attempt in range(starts * 5):
            start = self._tidied(rng.exponential(size=len(first)) ** 2) if attempt else first
            point = minimize(
                _negentropy,
                np.maximum(start, 1e-6),
                jac=True,
                method="SLSQP",
                bounds=Bounds(_NEGLIGIBLE / 10, 1),
                constraints=conditions,
                options=options,
            ).x
            sums_hold = np.abs(totals(self.state, point, 0) - 1).max() <= TOLERANCE
            if sums_hold and self.is_met_by(tidy := self._tidied(point)):
                found.append((float(point @ np.log(point)), tidy))
            if found and attempt + 1 >= starts:
                break
        return min(found, key=lambda each: round(each[0], 9))[1] if found else None

    def is_met_by(self, point: Floats) -> bool:
        values = dict(zip(self._column, point.tolist(), strict=True))
        return all(each.holds(values) for each in self.constraints)

    def _conditions(self) -> list[Any]:
        """In SLSQP's form, where an inequality is `>= 0` and no equation may repeat others."""
        matrix, bound, equal = self._rows.matrix.toarray(), self._rows.bound, self._rows.equal
        left, sizes, basis = np.linalg.svd(matrix[equal], full_matrices=False)
        kept = sizes > 1e-10
        basis, level = basis[kept], (left.T @ bound[equal])[kept] / sizes[kept]
        conditions: list[Any] = [
            {"type": "eq", "fun": lambda p: basis @ p - level, "jac": lambda _: basis}
        ]
        if not equal.all():
            rows, limit = matrix[~equal], bound[~equal]
            conditions.append(
                {"type": "ineq", "fun": lambda p: limit - rows @ p, "jac": lambda _: -rows}
            )
        return conditions + [self._condition(each) for each in self.constraints if not each.linear]

    def _condition(self, constraint: ExpertConstraint) -> dict[str, Any]:
        columns = {
            choice: self._column[choice] for some in constraint.references for choice in some
        }

        def slope(point: Floats) -> Floats:
            values = {choice: complex(point[column]) for choice, column in columns.items()}
            gradient = np.zeros(len(point))
            for choice, column in columns.items():
                nudged = values | {choice: values[choice] + 1e-30j}
                gradient[column] = -constraint.value(nudged).imag * 1e30
            return gradient

        def slack(point: Floats) -> float:
            return -constraint.value({choice: point[at] for choice, at in columns.items()}).real

        return {"type": "eq" if constraint.comparison.equal else "ineq", "fun": slack, "jac": slope}

    def _tidied(self, point: Floats) -> Floats:
        point = np.where(point < _NEGLIGIBLE, 0, point)
        return point / np.maximum(totals(self.state, point, 0), _NEGLIGIBLE)[self.state]
