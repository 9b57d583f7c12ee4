"""Counts, weights and heaviest solutions of a decision-DNNF (Darwiche, 2004)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from heapq import nlargest
from math import prod
from operator import itemgetter
from typing import NamedTuple, TypeAlias

Weights: TypeAlias = Mapping[int, Decimal]
"""By literal; one that is left out weighs 1. Decimals, because floats would underflow."""

_Ranked: TypeAlias = list[tuple[Decimal, tuple[int, ...]]]
_ONE = Decimal(1)


class Branch(NamedTuple):
    literals: list[int]
    parts: list[int]
    """Decisions that share no variable, by their place in the circuit."""


class Decision(NamedTuple):
    variable: int
    branches: list[Branch]


@dataclass(frozen=True)
class Circuit:
    decisions: list[Decision]
    """Parts come before what uses them. The last is the whole formula."""
    first: Collection[int]
    equals: Mapping[int, list[int]]
    """The literals that each one in a branch stands for."""

    def count(self) -> int:
        """The solutions, or if there are `first` variables, their distinct assignments."""
        counts: list[int] = []
        for variable, branches in self.decisions:
            count = sum(prod(counts[part] for part in parts) for _, parts in branches)
            counts.append(min(count, 1) if self.first and self._is_summed(variable) else count)
        return counts[-1]

    def total(self, weights: Weights) -> Decimal:
        """The weight of all solutions, each weighing the product of its literals."""
        return self._weighed(weights)[0][-1]

    def marginals(self, weights: Weights) -> dict[int, Decimal]:
        """For each literal, the weight of the solutions that have it. Under 0, that of all."""
        totals, shares = self._weighed(weights)
        through = [Decimal(0)] * (len(totals) - 1) + [totals[-1]]
        marginals = dict.fromkeys(self.equals, Decimal(0))
        for place in reversed(range(len(totals))):
            scale = through[place] and through[place] / totals[place]
            for branch, share in zip(self.decisions[place].branches, shares[place], strict=True):
                share *= scale
                for literal in branch.literals:
                    marginals[literal] += share
                for part in branch.parts:
                    through[part] += share
        return {each: share for leader, share in marginals.items() for each in self.equals[leader]}

    def heaviest(self, weights: Weights, top: int) -> _Ranked:
        """The heaviest assignments to the `first` variables, summed over all the others.

        Each comes as its weight and the variables that it makes true.
        """
        ranked: list[_Ranked] = []
        by_leader = self._by_leader(weights)
        for variable, branches in self.decisions:
            options: _Ranked = []
            for literals, parts in branches:
                true = tuple(x for each in literals for x in self.equals[each] if x in self.first)
                best = [(prod(map(by_leader.__getitem__, literals), start=_ONE), true)]
                for part in parts:
                    best = _best_pairs(best, ranked[part], top)
                options += best
            if self._is_summed(variable) and options:
                options = [(sum((weight for weight, _ in options), Decimal(0)), ())]
            ranked.append(nlargest(top, options, key=itemgetter(0)))
        return ranked[-1]

    def _is_summed(self, variable: int) -> bool:
        return variable != 0 and variable not in self.first

    def _by_leader(self, weights: Weights) -> dict[int, Decimal]:
        return {
            leader: prod((weights.get(each, _ONE) for each in literals), start=_ONE)
            for leader, literals in self.equals.items()
        }

    def _weighed(self, weights: Weights) -> tuple[list[Decimal], list[list[Decimal]]]:
        """The weight of each decision, and of each of its branches."""
        weight_of, totals, shares = self._by_leader(weights).__getitem__, list[Decimal](), []
        for _, branches in self.decisions:
            own = [
                prod(
                    map(totals.__getitem__, parts), start=prod(map(weight_of, literals), start=_ONE)
                )
                for literals, parts in branches
            ]
            shares.append(own)
            totals.append(sum(own, Decimal(0)))
        return totals, shares


def _best_pairs(left: _Ranked, right: _Ranked, top: int) -> _Ranked:
    # The pair of ranks i and j, counted from 1, is no better than i * j - 1 others.
    pairs = (
        (weight * other, true, more)
        for rank, (weight, true) in enumerate(left, 1)
        for other, more in right[: top // rank]
    )
    return [(weight, true + more) for weight, true, more in nlargest(top, pairs, key=itemgetter(0))]
