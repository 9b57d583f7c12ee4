"""The likeliest products of a diagram, by MaxSAT over the factors of their probabilities.

A product's cost is minus the logarithm of its probability. The solver starts with the factors of
needed and absent features, and takes all others to be 1, so its optimum is a bound. Each product
that it proposes is then weighed exactly, and the factors that were too hopeful are added to the
problem (a logic-based Benders decomposition), until the bound comes down to a known product.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Set
from decimal import Decimal
from functools import cache
from math import prod

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.diagram_chances.draws import Component, Draws
from statewalk.analyses.products.diagram_chances.origins import Origins
from statewalk.analyses.products.diagram_chances.picks import TOP, Pick, weight_within
from statewalk.analyses.products.maxsat import minimise

_UNITS = 10**15
"""Whole units of cost in a factor of e."""
_WORK_PER_CLAUSE = 200
"""Setting up a clause takes about as long as this many propagations."""


def proposals(
    draws: Draws, valid: Cnf, work: float
) -> Iterator[tuple[frozenset[int] | None, Decimal]]:
    """Different products, each with a bound on its probability and on that of all later ones.

    None says that there are no more, unless the work runs out first.
    """
    problem = _Problem(draws, valid)
    while work > 0:
        cnf, costs = problem.weighted()
        if (optimum := minimise(cnf, costs, propagations=int(work))) is None:
            yield None, Decimal(0)
            return
        work -= optimum.work + _WORK_PER_CLAUSE * len(cnf.clauses)
        product = problem.learn_from(set(optimum.solution))
        yield product, (Decimal(-optimum.bound) / _UNITS).exp()


@cache
def _cost(factor: Decimal) -> int:
    return int(-factor.ln() * _UNITS // 1)


class _Problem:
    def __init__(self, draws: Draws, valid: Cnf) -> None:
        self._draws, self._cnf = draws, valid.extended()
        self._features = range(1, len(draws.picks))
        self._on = [self._cnf.all_of([]), *self._features]
        self._needed = [
            self._cnf.fresh() if feature in draws.addable else literal
            for feature, literal in enumerate(self._on)
        ]
        self._costs: dict[int, int] = defaultdict(int)
        self._learned: dict[Hashable, dict[int, list[list[int]]]] = defaultdict(dict)
        """For each factor and each cost that it has shown, clauses that a cheaper one keeps."""
        self._unmet: dict[Component, int] = {}
        for component in draws.components:
            self._add_component(component)
        self._component_of = {top: component for component in self._unmet for top in component.tops}
        for picks in draws.picks:
            for pick in picks:
                self._add_pick(pick)

    def _add_component(self, component: Component) -> None:
        source = [self._on[component.members[0]], *(-self._on[each] for each in component.bringers)]
        above = self._draws.above_all(component.tops)
        if above in self._draws.addable:
            self._cnf.clauses.append([self._needed[above], *(-literal for literal in source)])
        if len(component.tops) > 1 and above not in component.tops:
            spare = [-self._needed[top] for top in component.tops]
            self._unmet[component] = self._cnf.all_of([*source, *spare])

    def _add_pick(self, pick: Pick) -> None:
        cnf, made, children = self._cnf, self._needed[pick.parent], list(pick.weights)
        self._charge([made], 1 / pick.total)
        more = []
        if 0 < pick.least < pick.allowed:
            more = cnf.at_least(children, pick.least + 1)[-1:]
        for child, (left, taken) in pick.weights.items():
            needed = self._needed[child]
            if needed != child:
                cnf.clauses.append([-needed, child])
                if pick.least:
                    cnf.clauses.append([-made, -child, needed, *more])
            cnf.clauses.append([-needed, made])
            self._charge([needed], taken)
            self._charge([made, -child], left)

    def _charge(self, literals: list[int], factor: Decimal) -> None:
        if not factor:
            self._cnf.clauses.append([-literal for literal in literals])
        elif factor != 1:
            self._costs[self._cnf.all_of(literals)] += _cost(factor)

    def weighted(self) -> tuple[Cnf, dict[int, int]]:
        """A learned factor costs the most that any of its broken clauses says."""
        cnf, costs = self._cnf.extended(), dict(self._costs)
        for levels in self._learned.values():
            lower, lower_cost = None, 0
            for cost, clauses in sorted(levels.items()):
                costs[level := cnf.fresh()] = cost - lower_cost
                cnf.clauses += ([level, *clause] for clause in clauses)
                cnf.clauses += [[-level, lower]] if lower else []
                lower, lower_cost = level, cost
        return cnf, costs

    def learn_from(self, true: Set[int]) -> frozenset[int]:
        """Add the factors of a solution to the problem, and rule out its product."""
        on = {feature for feature, literal in enumerate(self._on) if literal in true}
        needed = {feature for feature, literal in enumerate(self._needed) if literal in true}
        origins = Origins(self._draws, on, needed)
        for pick in origins.picks:
            weights = [origins.weights(pick, child) for child in pick.weights]
            for child, (left, taken) in zip(pick.weights, weights, strict=True):
                if child in on and child not in needed:
                    # This only falls as features go, so the clause names just the absent ones.
                    absent = [each for each in origins.spare_parts([child]) if each not in on]
                    made, own = self._needed[pick.parent], self._needed[child]
                    self._learn(child, left + taken, [-made, -child, own, *absent])
            if len(weights) > 1 and (unlimited := prod(map(sum, weights))):
                within = weight_within(weights, pick.least, pick.most) / unlimited
                self._learn(pick, within, _unless_changed(self._ties(origins, [pick]), true))
        for coupled in origins.coupled_groups(
            [each for each, gate in self._unmet.items() if gate in true]
        ):
            ties = self._ties(origins, coupled.picks)
            ties |= {
                self._unmet[self._component_of[each]] for each in ties & self._component_of.keys()
            }
            clause = _unless_changed(ties, true)
            self._learn(tuple(clause), origins.meets(coupled), clause)
        self._cnf.clauses.append(_unless_changed(self._features, true))
        return frozenset(on - {TOP})

    def _ties(self, origins: Origins, picks: list[Pick]) -> set[int]:
        """The literals that decide what draws these picks can make."""
        children = [child for pick in picks for child in pick.weights]
        features = [*children, *(pick.parent for pick in picks)]
        return {*origins.spare_parts(children), *(self._needed[each] for each in features)}

    def _learn(self, key: Hashable, factor: Decimal, clause: list[int]) -> None:
        if not factor:
            self._cnf.clauses.append(clause)
        elif (cost := _cost(factor)) > 0 and clause not in self._learned[key].get(cost, ()):
            self._learned[key].setdefault(cost, []).append(clause)


def _unless_changed(literals: Iterable[int], true: Set[int]) -> list[int]:
    return sorted(-each if each in true else each for each in literals)
