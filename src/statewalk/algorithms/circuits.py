"""Compiling a formula into decisions over independent parts, which makes counting linear.

The circuit is a decision-DNNF (Darwiche, 2004), found by search with a cache of parts.
"""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from heapq import heappop, heappush, nlargest
from itertools import permutations
from math import prod
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from statewalk.algorithms.cnf import Cnf
from statewalk.algorithms.components import strong_components
from statewalk.algorithms.sat import OutOfEffortError

Weights: TypeAlias = Mapping[int, Decimal]
"""By literal; one that is left out weighs 1. Decimals, because floats would underflow."""

_Clause: TypeAlias = tuple[int, ...]
_Ranked: TypeAlias = list[tuple[Decimal, tuple[int, ...]]]
_ONE = Decimal(1)
_MOST_NEIGHBOURS_COMPARED = 40


class _Branch(NamedTuple):
    literals: list[int]
    parts: list[int]
    """Decisions that share no variable, by their place in the circuit."""


class _Decision(NamedTuple):
    variable: int
    branches: list[_Branch]


@dataclass(frozen=True)
class Circuit:
    decisions: list[_Decision]
    """Parts come before what uses them. The last is the whole formula."""
    first: Collection[int]

    def count(self) -> int:
        """The solutions, or if there are `first` variables, their distinct assignments."""
        counts: list[int] = []
        for variable, branches in self.decisions:
            count = sum(prod(counts[part] for part in parts) for _, parts in branches)
            counts.append(min(count, 1) if self.first and self._is_summed(variable) else count)
        return counts[-1]

    def total(self, weights: Weights) -> Decimal:
        """The weight of all solutions, each weighing the product of its literals."""
        return self._totals(weights)[-1]

    def marginals(self, weights: Weights) -> dict[int, Decimal]:
        """For each literal, the weight of the solutions that have it."""
        totals = self._totals(weights)
        through = [Decimal(0)] * (len(totals) - 1) + [totals[-1]]
        marginals: dict[int, Decimal] = defaultdict(Decimal)
        for place in reversed(range(len(totals))):
            for branch in self.decisions[place].branches if through[place] else ():
                share = through[place] * _weight(branch, weights, totals) / totals[place]
                for literal in branch.literals:
                    marginals[literal] += share
                for part in branch.parts:
                    through[part] += share
        return marginals

    def heaviest(self, weights: Weights, top: int) -> _Ranked:
        """The heaviest assignments to the `first` variables, summed over all the others.

        Each comes as its weight and the variables that it makes true.
        """
        ranked: list[_Ranked] = []
        for variable, branches in self.decisions:
            options: _Ranked = []
            for literals, parts in branches:
                true = tuple(literal for literal in literals if literal in self.first)
                best = [(prod((weights.get(each, _ONE) for each in literals), start=_ONE), true)]
                for part in parts:
                    best = _best_pairs(best, ranked[part], top)
                options += best
            if self._is_summed(variable) and options:
                options = [(sum((weight for weight, _ in options), Decimal(0)), ())]
            ranked.append(nlargest(top, options, key=itemgetter(0)))
        return ranked[-1]

    def _is_summed(self, variable: int) -> bool:
        return variable != 0 and variable not in self.first

    def _totals(self, weights: Weights) -> list[Decimal]:
        totals: list[Decimal] = []
        for _, branches in self.decisions:
            totals.append(sum((_weight(each, weights, totals) for each in branches), Decimal(0)))
        return totals


def _weight(branch: _Branch, weights: Weights, totals: list[Decimal]) -> Decimal:
    own = prod(filter(None, map(weights.get, branch.literals)), start=_ONE)
    return prod((totals[part] for part in branch.parts), start=own)


def _best_pairs(left: _Ranked, right: _Ranked, top: int) -> _Ranked:
    # The pair of ranks i and j, counted from 1, is no better than i * j - 1 others.
    pairs = (
        (weight * other, true, more)
        for rank, (weight, true) in enumerate(left, 1)
        for other, more in right[: top // rank]
    )
    return [(weight, true + more) for weight, true, more in nlargest(top, pairs, key=itemgetter(0))]


def compile_circuit(cnf: Cnf, *, work: float, first: Collection[int] = ()) -> Circuit:
    """Raises `OutOfEffortError` after reading `work` literals.

    The variables in `first` are decided before any others that they are tied to.
    """
    compiler = _Compiler(work, first)
    clauses = [tuple(sorted(set(clause))) for clause in cnf.clauses]
    # A generator per open decision takes the place of recursion, which would go too deep.
    stack = [compiler.whole(clauses, cnf.variables)]
    while stack:
        if (part := next(stack[-1], None)) is None:
            stack.pop()
        else:
            stack.append(compiler.decide(part))
    return Circuit(compiler.decisions, first)


_Part: TypeAlias = frozenset[_Clause]


class _Compiler:
    def __init__(self, work: float, first: Collection[int]) -> None:
        self.decisions: list[_Decision] = []
        self._places: dict[_Part, int] = {}
        self._work, self._first = work, first
        self._rank: dict[int, int] = {}
        self._equals: dict[int, list[int]] = {}

    def whole(self, clauses: list[_Clause], variables: int) -> Iterator[_Part]:
        branches = []
        units = [clause[0] for clause in clauses if len(clause) == 1]
        if all(clauses) and (true := _propagated(units, self._index(clauses))) is not None:
            clauses = self._merge_equals([*_left(clauses, true), *zip(true)], variables)
            units = [clause[0] for clause in clauses if len(clause) == 1]
            kept = [each for each in range(1, variables + 1) if each in self._equals]
            branches = yield from self._branch(clauses, self._index(clauses), kept, units)
        self.decisions.append(_Decision(0, branches))

    def _merge_equals(self, clauses: list[_Clause], variables: int) -> list[_Clause]:
        """One literal stands for all that imply each other through clauses of two."""
        implied: list[list[int]] = [[] for _ in range(2 * variables + 1)]
        for clause in clauses:
            for literal, other in permutations(clause) if len(clause) == 2 else ():
                implied[variables - literal].append(variables + other)
        standing_for: dict[int, int] = {}
        for component in strong_components(implied):
            equals = [node - variables for node in component]
            if -equals[0] in equals[1:]:
                return [(equals[0],), (-equals[0],)]
            leader = min(equals, key=lambda each: (abs(each) not in self._first, abs(each)))
            self._equals[leader] = equals
            standing_for |= dict.fromkeys(equals, leader)
        merged = ({standing_for[literal] for literal in clause} for clause in clauses)
        return sorted({tuple(sorted(c)) for c in merged if c.isdisjoint(-each for each in c)})

    def decide(self, part: _Part) -> Iterator[_Part]:
        containing = self._index(part)
        variables = sorted(set(map(abs, containing)))
        if variables[0] not in self._rank:
            self._rank_by_elimination(part)
        candidates = [each for each in variables if each in self._first] or variables
        variable = max(candidates, key=self._rank.__getitem__)
        branches = yield from self._branch(part, containing, variables, [variable])
        branches += yield from self._branch(part, containing, variables, [-variable])
        self._places[part] = len(self.decisions)
        self.decisions.append(_Decision(variable, branches))

    def _rank_by_elimination(self, part: _Part) -> None:
        """Take out the variable that has fewest neighbours to join, until none is left.

        The last ones out separate the others best, so they are decided first.
        """
        neighbours: dict[int, set[int]] = defaultdict(set)
        for clause in part:
            together = set(map(abs, clause))
            for variable in together:
                neighbours[variable] |= together

        def joins(variable: int) -> tuple[int, int, int]:
            around = neighbours[variable]
            if len(around) > _MOST_NEIGHBOURS_COMPARED:
                return len(around) ** 2, len(around), variable
            self._spend(len(around) ** 2 // 20)
            return sum(len(around - neighbours[other]) for other in around), len(around), variable

        latest = {variable: joins(variable) for variable in neighbours}
        waiting = sorted(latest.values())
        while waiting:
            *_, variable = entry = heappop(waiting)
            if variable in self._rank or entry != latest[variable]:
                continue
            self._rank[variable] = len(self._rank)
            (around := neighbours[variable]).remove(variable)
            self._spend(len(around) ** 2 // 20)
            for other in around:
                neighbours[other] |= around
                neighbours[other].remove(variable)
            for other in around:
                latest[other] = joins(other)
                heappush(waiting, latest[other])

    def _spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise OutOfEffortError

    def _index(self, clauses: Collection[_Clause]) -> dict[int, list[_Clause]]:
        self._spend(20 + sum(map(len, clauses)))
        containing = defaultdict(list)
        for clause in clauses:
            for literal in clause:
                containing[literal].append(clause)
        return containing

    def _branch(
        self,
        clauses: Iterable[_Clause],
        containing: dict[int, list[_Clause]],
        variables: Iterable[int],
        literals: list[int],
    ) -> Generator[_Part, None, list[_Branch]]:
        """The branch on which the literals hold, or none. Yields the parts it needs compiled."""
        if (true := _propagated(literals, containing)) is None:
            return []
        places = []
        undecided = [each for each in variables if each not in true and -each not in true]
        for part in _parts(_left(clauses, true), undecided):
            if part not in self._places:
                yield part
            if not self.decisions[self._places[part]].branches:
                return []
            places.append(self._places[part])
        return [_Branch([each for leader in true for each in self._equals[leader]], places)]


def _propagated(literals: list[int], containing: dict[int, list[_Clause]]) -> set[int] | None:
    true, queue = set(literals), list(literals)
    for literal in queue:
        for clause in containing[-literal]:
            if true.isdisjoint(clause):
                remaining = [other for other in clause if -other not in true]
                if not remaining:
                    return None
                if len(remaining) == 1:
                    true.add(remaining[0])
                    queue.append(remaining[0])
        if -literal in true:
            return None
    return true


def _left(clauses: Iterable[_Clause], true: set[int]) -> list[_Clause]:
    false = {-literal for literal in true}
    return [
        clause if false.isdisjoint(clause) else tuple(x for x in clause if x not in false)
        for clause in clauses
        if true.isdisjoint(clause)
    ]


def _parts(clauses: list[_Clause], variables: list[int]) -> Iterator[_Part]:
    """Groups of clauses that share no variable. A variable in no clause gets a trivial one."""
    group_of = {variable: [variable] for variable in variables}
    for clause in clauses:
        group = group_of[abs(clause[0])]
        for literal in clause:
            if (other := group_of[abs(literal)]) is not group:
                if len(other) > len(group):
                    group, other = other, group
                group += other
                for variable in other:
                    group_of[variable] = group
    members: dict[int, list[_Clause]] = {group[0]: [] for group in group_of.values()}
    for clause in clauses:
        members[group_of[abs(clause[0])][0]].append(clause)
    for variable, part in members.items():
        yield frozenset(part or [(-variable, variable)])
