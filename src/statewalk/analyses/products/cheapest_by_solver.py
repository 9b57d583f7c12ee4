"""The cheapest product by MaxSAT, for plain costs and for a table of cases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.costs import FREE, CostCase, Costs
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.maxsat import minimise
from statewalk.analyses.products.rules import FeatureRules
from statewalk.model.effort import Effort, by_effort


@dataclass(frozen=True)
class Cheapest:
    trace: tuple[int, ...] = ()
    cost: Decimal | None = None
    """None if no product with a defined cost was found."""
    bound: Decimal | None = None
    """No product costs less. Infinite if none has a defined cost."""

    @property
    def settled(self) -> bool:
        return self.bound is not None and (self.bound == self.cost or self.bound.is_infinite())

    def joined(self, other: "Cheapest") -> "Cheapest":
        """What two searches know together."""
        best = min(self, other, key=lambda found: (found.cost is None, found.cost or 0))
        bounds = [found.bound for found in (self, other) if found.bound is not None]
        return Cheapest(best.trace, best.cost, max(bounds, default=None))


def solve_cheapest(
    model: FeatureModel, rules: FeatureRules, costs: Costs, wanted: Sequence[int], effort: Effort
) -> Cheapest:
    """Which of two features comes first is a variable; cycles are ruled out as they turn up."""
    problem = _Problem(model, rules.cnf.extended([literal] for literal in wanted), costs)
    places = max((-int(cost.as_tuple().exponent) for cost in problem.prices.values()), default=0)
    whole = {literal: int(cost.scaleb(places)) for literal, cost in problem.prices.items()}
    bound = FREE
    for _ in range(by_effort(effort, low=5, normal=30, high=300)):
        work = by_effort(effort, low=10**7, normal=10**8, high=3 * 10**9)
        if (optimum := minimise(problem.cnf, whole, propagations=work)) is None:
            return Cheapest(bound=Decimal("Infinity"))
        bound = Decimal(optimum.bound).scaleb(-places)
        if (trace := problem.ordered(problem.without_spares(optimum.solution))) is not None:
            return Cheapest(trace, Decimal(optimum.cost).scaleb(-places), bound)
        if optimum.bound < optimum.cost:
            break
    return Cheapest(bound=bound)


class _Problem:
    def __init__(self, model: FeatureModel, cnf: Cnf, costs: Costs) -> None:
        self.cnf, self._model = cnf, model
        self.prices: dict[int, Decimal] = defaultdict(Decimal)
        self._sooner: dict[tuple[int, int], int] = {}
        for feature in sorted({*costs.plain, *costs.cases}):
            undecided = feature
            plain = CostCase((), costs.plain.get(feature, FREE))
            for after, cost in (*costs.cases.get(feature, ()), plain):
                applies = cnf.all_of([undecided, *(self._came(each, feature) for each in after)])
                if cost is None:
                    cnf.clauses.append([-applies])
                elif cost:
                    self.prices[applies] += cost
                if after:
                    undecided = cnf.all_of([undecided, -applies])

    def _came(self, literal: int, feature: int) -> int:
        other = abs(literal)
        if (other, feature) not in self._sooner:
            self._sooner[other, feature] = self.cnf.fresh()
            self._sooner[feature, other] = -self._sooner[other, feature]
        came = self.cnf.all_of([other, self._sooner[other, feature]])
        return came if literal > 0 else -came

    def without_spares(self, solution: list[int]) -> set[int]:
        """The solution at the same price, with no free feature that it can do without."""
        true, on = set(solution), list(range(1, len(self._model.features) + 1))
        settled = [literal if literal in true else -literal for literal in self.prices]
        with self.cnf.extended([literal] for literal in settled).solver() as solver:
            while True:
                solver.append_formula([[-each] for each in on if each not in true])
                on = [each for each in on if each in true]
                solver.add_clause(off := [-each for each in on])
                solver.set_phases(off)
                if not solver.solve():
                    return true
                true = set(solver.get_model())

    def ordered(self, true: set[int]) -> tuple[int, ...] | None:
        """The solution's features in its order; or None, after ruling out its cycles."""
        parents, features = self._model.parents, range(1, len(self._model.features) + 1)
        earlier = {
            each: [parents[each]] if each in parents else [] for each in features if each in true
        }
        for (first, second), literal in self._sooner.items():
            if first in true and second in true and literal in true:
                earlier[second].append(first)
        acyclic = True
        while True:
            try:
                order = tuple(TopologicalSorter(earlier).static_order())
            except CycleError as error:
                cycle, acyclic = error.args[1], False
                steps = [step for step in pairwise(cycle) if parents.get(step[1]) != step[0]]
                reasons = [*cycle, *(self._sooner[step] for step in steps)]
                self.cnf.clauses.append([-reason for reason in reasons])
                earlier[steps[0][1]].remove(steps[0][0])
            else:
                return order if acyclic else None
