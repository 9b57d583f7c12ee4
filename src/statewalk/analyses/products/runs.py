"""A term as clauses whose solutions are its runs: one way of making each of its choices.

Interleaving changes neither a product nor its probability, so a run stands for all its traces,
and weighs the product of its choices' probabilities.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

from statewalk.algorithms.cnf import Cnf
from statewalk.analyses.products.feature_model import FeatureModel
from statewalk.analyses.products.rules import FeatureRule, FeatureRules, diagram_rules
from statewalk.analyses.products.terms import (
    NIL,
    OK,
    Both,
    Choice,
    Constrained,
    Guard,
    Prefix,
    Term,
)

_Sources: TypeAlias = dict[int, frozenset[int]]
"""For each feature, the variables any of which puts it in the product."""


@dataclass(frozen=True)
class RunRules(FeatureRules):
    weights: dict[int, Decimal]


def rules_of(model: FeatureModel) -> FeatureRules:
    return runs_of(model, model.term) if model.term else diagram_rules(model)


def runs_of(model: FeatureModel, term: Term) -> RunRules:
    encoder = _Encoder(len(model.features))
    sources = encoder.encode(term, encoder.always)
    for feature, name in enumerate(model.features, 1):
        source = encoder.any_of(sources.get(feature, ()))
        encoder.rules += [
            FeatureRule(
                f"{name} must be off, given the term's choices", None, [[-feature, source]]
            ),
            FeatureRule(f"{name} must be on, given the term's choices", None, [[feature, -source]]),
        ]
    return RunRules(encoder.gates, encoder.rules, encoder.weights)


class _Encoder:
    def __init__(self, feature_count: int) -> None:
        self.gates = Cnf(feature_count)
        self.rules: list[FeatureRule] = []
        self.weights: dict[int, Decimal] = {}
        self.always = self.gates.fresh()
        self.gates.clauses.append([self.always])

    def any_of(self, sources: Iterable[int]) -> int:
        return self.always if self.always in sources else self.gates.any_of(sources)

    def encode(self, term: Term, reached: int) -> _Sources:
        match term:
            case Prefix(feature, rest, probability):
                if probability < 1:
                    reached = self._choose(reached, [probability, 1 - probability])[0]
                return _merged([self.encode(rest, reached), {feature: frozenset([reached])}])
            case Choice(options):
                taken = self._choose(reached, [share for share, _ in options])
                pairs = zip(options, taken, strict=True)
                return _merged([self.encode(option, way) for (_, option), way in pairs])
            case Both(left, right):
                return _merged([self.encode(left, reached), self.encode(right, reached)])
            case Constrained():
                return self._constrain(term, reached)
        assert term in (OK, NIL)
        if term == NIL:
            self.rules.append(FeatureRule("nil has no product", None, [[-reached]]))
        return {}

    def _choose(self, reached: int, shares: list[Decimal]) -> list[int]:
        ways = [self.gates.fresh() for _ in shares]
        self.gates.define(reached, ways)
        self.gates.clauses += self.gates.at_most(ways, 1)
        for way, share in zip(ways, shares, strict=True):
            if share:
                self.weights[way] = share
            else:
                self.rules.append(FeatureRule("a choice has the probability 0", None, [[-way]]))
        return ways

    def _constrain(self, term: Constrained, reached: int) -> _Sources:
        sources: _Sources = defaultdict(frozenset, self.encode(term.body, reached))
        for rule in term.rules:
            if isinstance(rule, Guard):
                clause = [
                    self.any_of(sources[abs(each)]) * (1 if each > 0 else -1)
                    for each in rule.literals
                ]
                self.rules.append(FeatureRule(rule.text, rule.line, [[-reached, *clause]]))
            else:
                sources[rule.needed] |= sources[rule.feature] if rule.feature else {reached}
        return sources


def _merged(parts: list[_Sources]) -> _Sources:
    merged, *others = sorted(parts, key=len, reverse=True)
    for other in others:
        for feature, sources in other.items():
            merged[feature] = merged.get(feature, frozenset()) | sources
    return merged
